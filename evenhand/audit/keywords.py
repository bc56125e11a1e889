"""The terms that mark each class, by the class-based TF-IDF of "Lying Blindly" (Heppell et al.)."""

import math
import re
import runpy
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from evenhand.audit.dictionary import split_words
from evenhand.audit.terms import terms
from evenhand.schemas.inspection import Keyword

TOP_SHARE = 0.01
_LONGEST = 60
_CLITIC = re.compile(r"n't$|'(?:s|d|m|ll|re|ve)$|^(?:[cdjlmnst]|qu)'")


def keywords(
    classes: Mapping[str, Iterable[str]],
    language: str = "en",
    human: str = "human",
    top: float = TOP_SHARE,
    tokenise: Callable[[Sequence[str], str], list[list[str]]] = terms,
) -> dict[str, list[Keyword]]:
    """The top share of each class's distinct terms, heaviest first. Every class but `human` is an AI one.

    A term weighs sqrt(its share of the class) * log(1 + mean terms per class / its count in all classes).
    """
    # spaCy splits at spaces first, so each distinct chunk needs tokenising only once.
    chunks = {
        name: Counter(chunk for text in texts for chunk in text.split()) for name, texts in classes.items()
    }
    distinct = sorted(set().union(*chunks.values()))
    found = dict(zip(distinct, tokenise(distinct, language), strict=True))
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


def plain_terms(chunks: Sequence[str], language: str = "en") -> list[list[str]]:
    """Like `terms`, with spaCy's stop words but not its tokeniser, which loads slower than a small build runs."""
    ignored = _stop_words(language)
    words = (
        [_CLITIC.sub("", word) if "'" in word else word for word in split_words(each)] for each in chunks
    )
    return [[word for word in own if word not in ignored and 0 < len(word) <= _LONGEST] for own in words]


@cache
def _stop_words(language: str) -> frozenset[str]:
    """Each list is a file that imports nothing, so it can be run without its package."""
    spec = find_spec("spacy") if language.isalpha() else None
    path = Path(spec.origin).parent / "lang" / language / "stop_words.py" if spec and spec.origin else None
    listed = runpy.run_path(str(path)).get("STOP_WORDS", ()) if path and path.is_file() else ()
    return frozenset([*listed, "cannot"])
