# Writing from a template. A slot can also name any column of a table, as in {title} or {question}.
# Each passage draws one wording, one persona and one point of the decoding grid, and its row records which.
name: prompt

sources:
  - {sotu: [1930, 1949], domain: speeches, language: en, license: public-domain}

chunk: {words: 80}
pairs: 100

generators:
  - name: smol
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: prompt
    prompt:
      - "Write one paragraph of about {words} words from a speech to Congress. Use these words: {keywords}"
      - "Write one paragraph of about {words} words from a president's address on this subject: {entities}"
    persona:
      - You are a speechwriter who likes plain words.
      - You are a civil servant who writes formal reports.
    decoding:
      temperature: [0.6, 1.0]
      repetition_penalty: [1.0, 1.2]
