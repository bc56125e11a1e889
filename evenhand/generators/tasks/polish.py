"""`polish`: a light edit. Most words stay, so only a text with next to no change counts as a copy."""

from evenhand.curation.similarity import similarity
from evenhand.generators.tasks.task import Task

PROMPT = (
    "Edit the following text lightly, so that it reads more clearly and fluently. Improve a few words in "
    "each sentence, and keep its meaning, its language and its length. "
    "Reply with the edited text only.\n\n{text}"
)


def _change(passage: str, ai: str) -> dict[str, float]:
    return {"change": round(1 - similarity(passage, ai), 4)}


POLISH = Task((PROMPT,), columns=_change, copy_threshold=0.98)
