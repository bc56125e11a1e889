# The model summarises each passage, then writes afresh from the summary. A pair takes two requests.
name: mirror

sources:
  - {sotu: [1930, 1949], domain: speeches, language: en, license: public-domain}

chunk: {words: 80}
pairs: 100

generators:
  - name: smol
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: mirror
