# Fact-checked claims about one subject from the Data Commons ClaimReview feed (about 200 MB, updated daily),
# each paired with AI text of its length. The method follows "Lying Blindly" (Heppell, Bakir and Bontcheva),
# with evenhand's own prompts. It needs the "claims" and "local" extras, and no key.
#
#   evenhand topics examples/claims-feed.yaml    list the topics; write the map and the review file
#   evenhand build examples/claims-feed.yaml
name: ukraine-claims
kind: claims
sources:
  - url: https://storage.googleapis.com/datacommons-feeds/claimreview/latest/data.json
    license: see https://datacommons.org/factcheck/faq
language: en
# filter: {since: 2022-02-24, exclude_ratings: [satire]}
topics:
  min_size: 10
  select: ["war in Ukraine"]      # or topic ids, or {keyword: zelensky}
  # review: ukraine-review.csv    # write keep or drop beside single claims
generators:
  - name: restated
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: rewrite
  - name: listed
    provider: local
    model: HuggingFaceTB/SmolLM2-360M-Instruct
    task: list
