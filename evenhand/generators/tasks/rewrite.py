"""`rewrite`: the same content in the model's own words."""

from evenhand.generators.tasks.task import Task

PROMPT = (
    "Rewrite this text using different wording, keeping all of its details. "
    "Keep its language, and write about {words} words.\n\n{text}"
)
CLAIM_PROMPT = (
    "Restate the following claim in different words, in the same language, as one sentence of about "
    "{words} words. Add nothing to it. Reply with the sentence only.\n\n{text}"
)

REWRITE = Task((PROMPT,), (CLAIM_PROMPT,))
