"""Which claims a recipe's `topics.select` picks."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.topics.embed import embed, on_grid
from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.neighbours import Rows
from evenhand.curation.words import words
from evenhand.schemas.errors import InputError
from evenhand.schemas.topics import UNASSIGNED, Selector, Topic

Mask = NDArray[np.bool_]

_LEAST_SCORE = 0.29
_SHARE_OF_BEST = 0.47  # of the ten best scores: some models find everything somewhat similar
_TOPIC_WEIGHT = 0.4
_FEEDBACK = 0.3  # the weight of the clearest claims beside the query
_FEEDBACK_CLAIMS = 50
_LEADING = 0.75  # a clearest claim scores at least this share of the best


def select(
    selectors: Sequence[Selector],
    texts: Sequence[str],
    vectors: Floats,
    topics: Rows,
    described: Sequence[Topic],
    model: str,
) -> Mask:
    """Whether any selector picks each claim; all are picked when there is none. `model` made the vectors.

    `described` is read only for keywords. A selector that picks nothing is an error.
    """
    picked = np.full(len(texts), not selectors)
    for index, selector in enumerate(selectors):
        if selector.query is not None:
            found = _about(embed([selector.query], model)[0], vectors, topics) if len(texts) else picked
            found = found | _holding(selector.query, texts)
            fault = f'no claim is about "{selector.query}"'
        elif selector.keyword is not None:
            wanted = words(selector.keyword)
            listing = [topic.id for topic in described if wanted in map(words, topic.keywords)]
            found = np.isin(topics, listing) | _holding(selector.keyword, texts)
            fault = f'no claim has the keyword "{selector.keyword}"'
        else:
            found = topics == selector.topic
            fault = f"there is no topic {selector.topic}"
        if not found.any():
            raise InputError(f"topics.select[{index}]: {fault}: `evenhand topics` lists what there is")
        picked |= found
    return picked


def _holding(phrase: str, texts: Sequence[str]) -> Mask:
    def spaced(text: str) -> bytes:
        return b" ".join([b"", *words(text), b""])

    wanted = spaced(phrase)
    return np.array([bool(wanted.strip()) and wanted in spaced(text) for text in texts], bool)


def _about(query: Floats, vectors: Floats, topics: Rows) -> Mask:
    scores = _scores(query, vectors, topics)
    best = scores >= max(_LEAST_SCORE, _LEADING * scores.max(), np.sort(scores)[-_FEEDBACK_CLAIMS:][0])
    if not best.any():
        return best
    # A few words cannot name everyone and everything in a subject. Its clearest claims supply the rest.
    clearest = on_grid(vectors[best].sum(axis=0, dtype=np.float64).astype(np.float32))
    scores = _scores(on_grid((1 - _FEEDBACK) * query + _FEEDBACK * clearest), vectors, topics)
    return scores >= max(_LEAST_SCORE, _SHARE_OF_BEST * np.sort(scores)[-10:].mean())


def _scores(query: Floats, vectors: Floats, topics: Rows) -> NDArray[np.float64]:
    """Each claim's similarity to the query, drawn towards the mean of its topic."""
    own = (vectors @ query).astype(np.float64)
    _, label, sizes = np.unique(topics, return_inverse=True, return_counts=True)
    around = np.where(topics == UNASSIGNED, own, (np.bincount(label, own) / sizes)[label])
    return (1 - _TOPIC_WEIGHT) * own + _TOPIC_WEIGHT * around
