"""The terms that mark each class, by the class-based TF-IDF of "Lying Blindly" (Heppell et al.)."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping

from evenhand.audit.terms import terms
from evenhand.schemas.inspection import Keyword

TOP_SHARE = 0.01


def keywords(
    classes: Mapping[str, Iterable[str]], language: str = "en", human: str = "human", top: float = TOP_SHARE
) -> dict[str, list[Keyword]]:
    """The top share of each class's distinct terms, heaviest first. Every class but `human` is an AI one.

    A term weighs sqrt(its share of the class) * log(1 + mean terms per class / its count in all classes).
    """
    # spaCy splits at spaces first, so each distinct chunk needs tokenising only once.
    chunks = {
        name: Counter(chunk for text in texts for chunk in text.split()) for name, texts in classes.items()
    }
    distinct = sorted(set().union(*chunks.values()))
    found = dict(zip(distinct, terms(distinct, language), strict=True))
    counts: dict[str, Counter[str]] = {name: Counter() for name in classes}
    overall: Counter[str] = Counter()
    for name, own in counts.items():
        for chunk, count in chunks[name].items():
            for term in found[chunk]:
                own[term] += count
        overall.update(own)

    listed = {}
    for name, own in counts.items():
        total, mean = own.total(), overall.total() / len(counts)
        weights = {
            term: math.sqrt(count / total) * math.log(1 + mean / overall[term]) for term, count in own.items()
        }
        heaviest = sorted(weights.items(), key=lambda item: (-item[1], item[0]))[
            : math.ceil(top * len(own) - 1e-9)
        ]
        listed[name] = [
            Keyword(
                term=term,
                weight=weight,
                count=own[term],
                exclusive=own[term] == overall[term],
                ai_only=term not in counts.get(human, ()),
            )
            for term, weight in heaviest
        ]
    return listed
