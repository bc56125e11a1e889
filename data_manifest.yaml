# A working recipe: "evenhand plan" shows what it takes, and "evenhand build" runs it on this machine.
# docs/recipe.md lists every key.
name: addresses

sources:
  - sotu: [1900, 1949]
    domain: speeches
    license: public-domain

chunk: {words: 100}
pairs: 100

generators:
  - name: smol
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
