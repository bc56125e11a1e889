# "Cat & Mouse: Can Fake Text Generation Outpace Detector Systems?", with current models: does the deception
# rate rise from one version to the next? The models that the study used are retired or about to be.
# It needs OPENAI_API_KEY and GEMINI_API_KEY.
#
#   evenhand plan examples/fiction-study.yaml
#   evenhand build examples/fiction-study.yaml
#   evenhand evaluate examples/datasets/fiction-study
name: fiction-study

# Six novels by Agatha Christie.
sources:
  - {gutenberg: 863, domain: fiction, license: public-domain-us}
  - {gutenberg: 1155, domain: fiction, license: public-domain-us}
  - {gutenberg: 58866, domain: fiction, license: public-domain-us}
  - {gutenberg: 61168, domain: fiction, license: public-domain-us}
  - {gutenberg: 61262, domain: fiction, license: public-domain-us}
  - {gutenberg: 65238, domain: fiction, license: public-domain-us}

chunk: {words: 100}
pairs: 2713
split: {train: 0.8, validation: 0, test: 0.2}
budget: {usd: 10}

generators:
  - {name: gpt-5-6, provider: openai, model: gpt-5.6-luna}
  - {name: gpt-6, provider: openai, model: gpt-6-luna}
  - {name: gemini-3-1, provider: gemini, model: gemini-3.1-flash-lite}
  - {name: gemini-3-5, provider: gemini, model: gemini-3.5-flash-lite}
