# Claims from your own table, paired with lists from a hosted model. The table needs a text column, and may have
# publisher, url, date, claimant and rating. Run "evenhand topics" first: it writes the review file.
name: my-claims
kind: claims
sources:
  - path: claims.csv
    text: claim
topics:
  review: review.csv
generators:
  - name: luna
    provider: openai
    model: gpt-6-luna
    task: list
    prompt: "List {count} short, checkable statements of about {words} words each about {topic}."
budget: {usd: 1}
