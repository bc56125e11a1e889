"""A perturbation is a list of edits, so that offsets into the text can follow them."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import NamedTuple, TypeVar

Site = TypeVar("Site")


class Edit(NamedTuple):
    start: int
    end: int
    text: str  # what takes the place of [start:end]


def some(sites: Sequence[Site], share: float, random: Random) -> list[Site]:
    """Each site at the given odds, in order, and at least one if there are any."""
    return [site for site in sites if random.random() < share] or [one(sites, random) for _ in sites[:1]]


def one(options: Sequence[Site], random: Random) -> Site:
    # Python promises that random() stays the same between its versions, but not that choice() does.
    return options[int(random.random() * len(options))]


def cased_as(original: str, word: str) -> str:
    if len(original) > 1 and original.isupper():
        return word.upper()
    return word[:1].upper() + word[1:] if original[0].isupper() else word


def edited(text: str, edits: Sequence[Edit]) -> str:
    """`edits` ascend and do not overlap."""
    parts: list[str] = []
    done = 0
    for start, end, new in edits:
        parts += text[done:start], new
        done = end
    return "".join(parts) + text[done:]


def moved(spans: Sequence[Sequence[int]], edits: Sequence[Edit]) -> list[list[int]] | None:
    """Where the spans are after the edits, or None if an edit crosses the edge of one."""
    starts, ends = [edit.start for edit in edits], [edit.end for edit in edits]
    shifts = [0, *accumulate(len(new) - (end - start) for start, end, new in edits)]
    if any(bisect_left(starts, edge) > bisect_right(ends, edge) for span in spans for edge in span):
        return None
    # What is inserted at the very edge of a span stays outside it.
    return [
        [start + shifts[bisect_right(ends, start)], end + shifts[bisect_left(starts, end)]]
        for start, end in spans
    ]
