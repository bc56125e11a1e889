# A generator, a domain and a document that appear in the test split alone.
name: hold-out

sources:
  - {sotu: [1920, 1939], domain: peacetime, language: en, license: public-domain}
  - {sotu: [1942, 1945], domain: wartime, language: en, license: public-domain}

chunk: {words: 80}
pairs: 100

generators:
  - name: seen
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
  - name: unseen
    provider: local
    model: HuggingFaceTB/SmolLM2-135M-Instruct
    task: continue

hold_out:
  generators: [unseen]
  domains: [wartime]
  documents: ["sotu:1925-Coolidge-1"]
