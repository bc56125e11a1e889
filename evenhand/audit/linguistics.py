"""How two sets of texts differ: the point-biserial correlation of each measure with the label."""

import heapq
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from evenhand.audit.dictionary import Dictionary, open_dictionary, read_dictionary, read_scores, split_words
from evenhand.audit.keywords import keywords, plain_terms
from evenhand.audit.labelled import counterparts
from evenhand.audit.statistics import correlation_p
from evenhand.audit.terms import start_tokeniser, terms
from evenhand.curation.language import base_language, detect_language
from evenhand.curation.sentences import to_prose
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.inspection import STRONG, Contrast, Correlation, Labelled, Linguistics

SAMPLE = 5000
PUNCTUATION = {
    "full_stops": ".。",
    "commas": ",，、،",
    "colons": ":：",
    "semicolons": ";；",
    "question_marks": "?？؟",
    "exclamation_marks": "!！",
    "dashes": "—–",
    "hyphens": "-",
    "quotation_marks": '"“”„«»「」',
    "apostrophes": "'’",
    "parentheses": "()（）",
}
_LONG_WORD = 7
_MOST_PAIRED_GENERATORS = 5


def profile(
    texts: Iterable[str], language: str = "en", dictionary: Dictionary | None = None
) -> dict[str, list[float]]:
    """Each measure of each text, per 100 words unless it is a count of words. The open lists are English."""
    dictionary = dictionary or (open_dictionary() if language == "en" else Dictionary([], []))
    measures = defaultdict(list)
    for text in texts:
        words = split_words(text)
        found = dictionary.count(words)
        marks = {name: sum(map(text.count, marks)) for name, marks in PUNCTUATION.items()}
        counts = {
            "long_words": sum(len(word) >= _LONG_WORD for word in words),
            "numbers": sum(word[0].isdigit() for word in words),
            "punctuation": sum(marks.values()),
            **marks,
            **{category: found[category] for category in dictionary.categories},
        }
        measures["word_count"].append(float(len(words)))
        measures["words_per_sentence"].append(len(words) / max(1, len(to_prose(text, language).ends)))
        for name, count in counts.items():
            measures[name].append(100 * count / max(1, len(words)))
    return dict(measures)


def correlate(
    first: Mapping[str, ArrayLike], second: Mapping[str, ArrayLike], classes: tuple[str, str]
) -> Contrast:
    """Compare two results of `profile`."""
    correlations, sizes = [], (0, 0)
    for measure in first.keys() & second.keys():
        a, b = np.asarray(first[measure], float), np.asarray(second[measure], float)
        sizes = len(a), len(b)
        a, b = np.sort(a[np.isfinite(a)]), np.sort(b[np.isfinite(b)])
        both = np.concatenate([a, b])
        if not len(a) or not len(b) or len(both) < 3 or both.min() == both.max():
            continue
        r = float(np.clip((b.mean() - a.mean()) / both.std() * math.sqrt(len(a) * len(b)) / len(both), -1, 1))
        p = correlation_p(r, len(both))
        correlations.append(Correlation(measure=measure, r=r, p=p, means=(a.mean(), b.mean())))
    correlations.sort(key=lambda one: (-abs(one.r), one.measure))
    favours = {
        name: [one.measure for one in correlations if sign * one.r >= STRONG]
        for name, sign in zip(classes, (-1, 1), strict=True)
    }
    return Contrast(classes=classes, texts=sizes, correlations=correlations, favours=favours)


def sample(rows: Iterable[Labelled], size: int = SAMPLE) -> list[Labelled]:
    """Up to `size` rows of each class of each subset, in any order of input, favouring the same passages."""
    kept: dict[tuple[str, bool], list[tuple[int, Labelled]]] = defaultdict(list)
    for row in rows:
        heap = kept[row.subset, row.human]
        entry = int(content_id(row.passage or row.text), 16), row
        (heapq.heappush if len(heap) < size else heapq.heappushpop)(heap, entry)
    return sorted(row for heap in kept.values() for _, row in heap)


def describe(
    rows: Sequence[Labelled],
    language: str | None = None,
    liwc: Path | None = None,
    between: tuple[str, str] | None = None,
    publisher: str | None = None,
    quick: bool = False,
) -> Linguistics:
    """Human against each generator, two generators, one publisher against the rest, and keywords.

    By default every two generators are compared, if there are at most five, and the largest publisher.
    `quick` finds keywords without loading spaCy.
    """
    if not quick:
        start_tokeniser()
    language = base_language(language or _commonest_language(rows))
    if liwc and liwc.suffix.lower() != ".dic":
        scores = read_scores(liwc, rows)
    else:
        scores = profile((row.text for row in rows), language, read_dictionary(liwc) if liwc else None)
    columns = {name: np.array(values) for name, values in scores.items()}

    def contrast(first: Sequence[int], second: Sequence[int], classes: tuple[str, str]) -> Contrast:
        a, b = (
            {name: values[list(chosen)] for name, values in columns.items()} for chosen in (first, second)
        )
        return correlate(a, b, classes)

    def once(chosen: Iterable[int]) -> list[int]:
        """Subsets share passages, which count once."""
        return list({rows[index].passage or rows[index].text: index for index in chosen}.values())

    humans = [index for index, row in enumerate(rows) if row.human]
    written: dict[str, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        if not row.human:
            written[row.subset].append(index)
    classes = {
        name: contrast(
            [index for index in humans if rows[index].subset in own], written[name], ("human", name)
        )
        for name, own in counterparts(written, {rows[index].subset for index in humans}).items()
    }

    _require(between or (), list(classes), "generator")
    pairs = (
        [between] if between else combinations(classes, 2) if len(classes) <= _MOST_PAIRED_GENERATORS else []
    )
    generators = [contrast(*_shared(rows, written[a], written[b]), (a, b)) for a, b in pairs]

    humans = once(humans)
    publishers = Counter(sorted(rows[index].publisher for index in humans if rows[index].publisher))
    _require([publisher] if publisher else [], [name for name, _ in publishers.most_common()], "publisher")
    against = None
    if publisher or len(publishers) > 1:
        one = publisher or publishers.most_common(1)[0][0]
        rest, own = ([index for index in humans if (rows[index].publisher == one) == side] for side in (0, 1))
        against = contrast(rest, own, ("other publishers", one))

    members = {"human": humans} | {name: written[name] for name in classes}
    return Linguistics(
        measures=liwc.name if liwc else "open",
        classes=classes,
        generators=generators,
        publisher=against,
        keywords=keywords(
            {name: [rows[i].text for i in chosen] for name, chosen in members.items()},
            language,
            tokenise=plain_terms if quick else terms,
        ),
    )


def _shared(rows: Sequence[Labelled], first: list[int], second: list[int]) -> tuple[list[int], list[int]]:
    """Two generators' rows for the passages that both wrote from, where there are such."""
    both = {rows[index].passage for index in first} & {rows[index].passage for index in second} - {""}
    if len(both) < 2:
        return first, second
    return [i for i in first if rows[i].passage in both], [i for i in second if rows[i].passage in both]


def _commonest_language(rows: Sequence[Labelled]) -> str:
    votes = Counter(detect_language(row.text)[0] for row in rows[:: 1 + len(rows) // 50])
    return votes.most_common(1)[0][0] if votes else "en"


def _require(asked: Iterable[str], known: Sequence[str], word: str) -> None:
    for name in asked:
        if name not in known:
            raise InputError(f'there is no {word} "{name}"; the data has {", ".join(known[:20]) or "none"}')
