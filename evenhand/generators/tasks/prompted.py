"""`prompt`: the model writes from a template over a row's columns, or the passage's keywords or entities."""

import regex

from evenhand.curation.sentences import sentences
from evenhand.generators.tasks.task import Task
from evenhand.schemas.records import Passage

PROMPT = (
    "Write a passage of about {words} words of prose that uses the following words, in their language. "
    "Reply with the passage only.\n\n{keywords}"
)
MOST = 6
_WORD = regex.compile(r"\p{Han}{2}|[\p{L}\p{M}]+")
_NAME = regex.compile(r"(?<=\w,? )\p{Lu}\p{L}+(?:\.?[ -]\p{Lu}\p{L}+)*")


def keywords(passage: Passage) -> str:
    """Long and repeated words, in the passage's order. Length stands in for rarity in any language."""
    weights: dict[str, float] = {}
    for word in _WORD.findall(passage.text):
        weights[word] = weights.get(word, len(word)) + (len(word) > 4 or not word.isascii())
    best = set(sorted(weights, key=weights.__getitem__, reverse=True)[:MOST])
    return ", ".join(word for word in weights if word in best)


def entities(passage: Passage) -> str:
    """Capitalised runs inside sentences, or the keywords where there are none."""
    names = dict.fromkeys(name for sentence in sentences(passage.prose) for name in _NAME.findall(sentence))
    return ", ".join(list(names)[:MOST]) or keywords(passage)


PROMPTED = Task((PROMPT,), from_memory=True)
