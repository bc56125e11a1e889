# Light edits. The `change` column says how much of each AI text is new.
name: polish

sources:
  - {sotu: [1930, 1949], domain: speeches, language: en, license: public-domain}

chunk: {words: 80}
pairs: 100

generators:
  - name: smol
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: polish
