# AI sentences inside human text. `spans` holds the start and end of each AI stretch.
name: mixed

sources:
  - {sotu: [1930, 1949], domain: speeches, language: en, license: public-domain}

chunk: {words: 100}
pairs: 100

generators:
  - name: smol
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: mixed
