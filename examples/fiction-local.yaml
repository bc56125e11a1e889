# The follow-up that the fiction study proposes: the same comparison over self-hosted models of growing size.
#
#   evenhand build examples/fiction-local.yaml
#   evenhand evaluate examples/datasets/fiction-local
name: fiction-local

# Six novels by Agatha Christie.
sources:
  - {gutenberg: 863, domain: fiction, license: public-domain-us}
  - {gutenberg: 1155, domain: fiction, license: public-domain-us}
  - {gutenberg: 58866, domain: fiction, license: public-domain-us}
  - {gutenberg: 61168, domain: fiction, license: public-domain-us}
  - {gutenberg: 61262, domain: fiction, license: public-domain-us}
  - {gutenberg: 65238, domain: fiction, license: public-domain-us}

chunk: {words: 100}
pairs: 300
split: {train: 0.7, validation: 0, test: 0.3}

generators:
  - {name: smol-135m, provider: local, model: HuggingFaceTB/SmolLM2-135M-Instruct}
  - {name: smol-360m, provider: local, model: HuggingFaceTB/SmolLM2-360M-Instruct}
  - {name: smol-1700m, provider: local, model: HuggingFaceTB/SmolLM2-1.7B-Instruct}
