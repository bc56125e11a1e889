"""Openings and endings that mark a class, found from the data rather than from a list."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from zlib import crc32

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.audit.comparisons import MIN_GAP, Classes, compare_rates, flag_finding, is_wide
from evenhand.schemas.findings import Finding, FlagCheck

EDGES = ("opening", "ending")
EDGE_CHARACTERS = 70
_DEPTH = 8
_SHOWN = 3
_LEAST_ROWS = 5
# How many times commoner a phrase must be in one class. Below the second it is a matter of style.
_NOTABLE, _BLOCKING = 3, 10
_ONE_WORD_GAP = 0.2  # a taste for opening with "We" is style too, until it is this strong
_TOKEN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|\w+(?:['’]\w+)?|[^\w\s]+")
_TYPOGRAPHY = re.compile(r"""[.,:;!?…"'“”‘’«»()。！？—–-]*""")


def measure_edges(texts: Sequence[str]) -> dict[str, pa.Array]:
    """Each text's two edges, and a hash of the first 1, 2, 3... tokens going inwards from each."""
    columns = {}
    for edge, cut in zip(EDGES, (slice(EDGE_CHARACTERS), slice(-EDGE_CHARACTERS, None)), strict=True):
        strings = [text.strip()[cut] for text in texts]
        hashes = np.array([_hashes(string, edge) for string in strings], np.uint32).reshape(-1, _DEPTH)
        columns[edge] = pa.array(strings, pa.string())
        columns |= {f"{edge}_{depth}": pa.array(hashes[:, depth]) for depth in range(_DEPTH)}
    return columns


def excerpt(opening: str, ending: str, characters: int) -> str:
    """A text by its two edges."""
    beyond = characters - EDGE_CHARACTERS
    rest = f" […] {ending}" if beyond > EDGE_CHARACTERS else ending[-beyond:] * (beyond > 0)
    return opening + rest


def _hashes(string: str, edge: str) -> list[int]:
    tokens = _TOKEN.findall(string.lower().replace("’", "'"))
    inwards = tokens[:_DEPTH] if edge == "opening" else tokens[: -_DEPTH - 1 : -1]
    # Numbered items open alike whatever their number.
    parts = [b"0 " if token.isdigit() else f"{token} ".encode() for token in inwards]
    hashes = list(map(crc32, accumulate(parts)))
    return hashes + [0] * (_DEPTH - len(hashes))


def _phrase(string: str, edge: str, depth: int) -> str:
    tokens = list(_TOKEN.finditer(string))
    depth = min(depth, len(tokens) - 1)
    phrase = string[: tokens[depth].end()] if edge == "opening" else string[tokens[-depth - 1].start() :]
    return " ".join(phrase.split())


def check_telltales(classes: Classes, alpha: float, enforced: bool = True) -> list[Finding]:
    """For two classes. `alpha` is shared among all phrases that are common enough to test."""
    sizes = [len(table) for table in classes.tables.values()]
    least = max(_LEAST_ROWS, MIN_GAP * min(sizes) - 1e-6)
    tested, lopsided = 0, []
    for edge in EDGES:
        for depth in range(_DEPTH):
            hashes = np.concatenate(list(classes.columns(f"{edge}_{depth}").values()))
            phrases, phrase, totals = np.unique(hashes, return_inverse=True, return_counts=True)
            first = np.bincount(phrase[: sizes[0]], minlength=len(phrases))
            rates = np.sort([first / sizes[0], (totals - first) / sizes[1]], axis=0)
            common = (totals >= least) & (phrases != 0)
            tested += int(common.sum())
            for index in np.flatnonzero(common & (rates[1] >= _NOTABLE * rates[0])):
                if is_wide(rates[1, index] - rates[0, index]):
                    lopsided.append((edge, depth, phrase == index))

    findings = []
    for edge in EDGES:
        found = [
            (finding, depth, rows)
            for side, depth, rows in lopsided
            if side == edge and (finding := _finding(classes, edge, depth, rows, tested, alpha))
        ]
        findings += list(_distinct(found))[:_SHOWN]
    return [finding.model_copy(update={"blocks": finding.blocks and enforced}) for finding in findings]


def _finding(
    classes: Classes, edge: str, depth: int, rows: NDArray[np.bool_], tested: int, alpha: float
) -> Finding | None:
    labels, tables = zip(*classes.tables.items(), strict=True)
    first, second = rows[: len(tables[0])], rows[len(tables[0]) :]
    gap, interval, p = compare_rates(first, second, classes.paired)
    if p * tested >= alpha:
        return None
    strings = (tables[1][edge].filter(second) if gap > 0 else tables[0][edge].filter(first)).to_pylist()
    spellings = Counter(sorted(_phrase(string, edge, depth) for string in strings))
    phrase, count = spellings.most_common(1)[0]
    if 2 * count < len(strings):
        phrase = re.sub(r"\b\d+\b", "#", phrase)
    if _TYPOGRAPHY.fullmatch(phrase.replace(" ", "")):
        return None
    rates = float(first.mean()), float(second.mean())
    check = FlagCheck(
        rates=dict(zip(labels, rates, strict=True)),
        gap=gap,
        interval=interval,
        p=p * tested,
        blocks=max(rates) >= _BLOCKING * min(rates)
        and (depth > 0 or not phrase[0].isalpha() or abs(gap) >= _ONE_WORD_GAP),
    )
    return flag_finding(classes, edge, f"the {edge} {phrase!r}", check, {labels[0]: first, labels[1]: second})


def _distinct(found: Sequence[tuple[Finding, int, NDArray[np.bool_]]]) -> Iterator[Finding]:
    """One finding for each family of nested phrases: the longest that covers most of the family's rows."""
    left = sorted(found, key=lambda one: (not one[0].blocks, -int(one[2].sum()), one[0].message))
    while left:
        head, _, rows = left[0]
        covering = [
            one for one in left if one[0].blocks == head.blocks and (one[2] & rows).sum() >= 0.8 * rows.sum()
        ]
        yield max(covering, key=lambda one: one[1])[0]
        left = [one for one in left if not (one[2] & rows).any()]
