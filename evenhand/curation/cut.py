"""Cutting a human text and what was generated from it to a common length, at sentence boundaries."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, islice
from typing import NamedTuple

from evenhand.curation.edges import (
    LOWER_START,
    NOT_CLOSED,
    UNBALANCED,
    edge_kind,
    gap,
    is_closed,
    starts_lower,
)
from evenhand.curation.overlap import shared_stems
from evenhand.curation.quotations import excerpt
from evenhand.curation.sentences import length
from evenhand.schemas.balance import Balance
from evenhand.schemas.ids import draw
from evenhand.schemas.records import Prose

Accept = Callable[[str, str], bool]

_GAP_WEIGHT = 4
# Bounds on the search, which ordinary passages do not reach.
_EDGES = 12  # starts, and ends, tried in the shorter text
_STARTS = 16  # starts tried in a longer text, for each run of the shorter
_CHECKS = 200  # cuts whose text is looked at
_REFUSALS = 24  # cuts offered to the caller


class Span(NamedTuple):
    """`text` is [start:end] of the whole, plus the marks that close and reopen an interrupted quotation."""

    text: str
    start: int
    end: int


class _Run(NamedTuple):
    span: Span
    size: int
    kind: int


# Cost, signed gap, then the sentences [first, last) of the shorter text and those of the longer.
_Cut = tuple[float, float, int, int, int, int]


class _Side:
    """One text, with the sentences at which a run may start and end."""

    def __init__(self, prose: Prose, settings: Balance) -> None:
        self.prose, self.unit = prose, settings.unit
        text, ends = prose
        self.sentences = [text[a:b].lstrip() for a, b in zip((0, *ends), ends, strict=False)]
        self.offsets = [end - len(sentence) for end, sentence in zip(ends, self.sentences, strict=True)]
        # Where each sentence starts and ends, in the unit of length.
        self.left: Sequence[int] = self.offsets
        self.right: Sequence[int] = ends
        if self.unit != "characters":
            self.left = [0, *accumulate(length(sentence, self.unit) for sentence in self.sentences)]
            self.right = self.left[1:]
        self.size = self.right[-1]
        self.firsts: list[int] = []
        self.lasts: list[int] = []
        self._runs: dict[tuple[int, int], _Run] = {}

    def allow(self, flaws: int) -> None:
        numbered = list(enumerate(self.sentences))
        self.firsts = [i for i, sentence in numbered if flaws & LOWER_START or not starts_lower(sentence)]
        self.lasts = [i + 1 for i, sentence in numbered if flaws & NOT_CLOSED or is_closed(sentence)]

    def measure(self, first: int, last: int) -> int:
        return self.right[last - 1] - self.left[first]

    def run(self, first: int, last: int) -> _Run:
        found = self._runs.get((first, last))
        if found is None:
            start, end = self.offsets[first], self.prose.ends[last - 1]
            text = self.prose.text[start:end]
            # A balanced run that reaches one end of the text interrupts no quotation.
            outer = first == 0 or last == len(self.sentences)
            if not outer or (kind := edge_kind(text)) & UNBALANCED:
                text = excerpt(self.prose, first, last)
                kind = edge_kind(text)
            found = self._runs[first, last] = _Run(Span(text, start, end), length(text, self.unit), kind)
        return found


def cut_pair(
    human: Prose, ai: Prose, settings: Balance, accept: Accept | None = None
) -> tuple[Span, Span] | None:
    """The runs of whole sentences that a pair keeps, or None if no two fit.

    `accept(human text, AI text)` is given the two cut texts and may refuse them; the next best is then tried.
    """
    if not (human.ends and ai.ends):
        return None
    sides = _Side(human, settings), _Side(ai, settings)
    turned = sides[1].size < sides[0].size
    short, long = sides[::-1] if turned else sides
    chance = draw("cut", human.text, ai.text)
    for flaws in _allowances(sides):
        cuts = sorted(_cuts(short, long, settings))
        for _ in range(_REFUSALS):
            cut = _choose(cuts, short, long, settings, flaws, chance)
            if cut is None:
                break
            spans = short.run(cut[2], cut[3]).span, long.run(cut[4], cut[5]).span
            kept, written = spans[::-1] if turned else spans
            if accept is None or accept(kept.text, written.text):
                return kept, written
            cuts.remove(cut)
    return None


def cut_together(
    texts: Sequence[Prose], settings: Balance, accept: Accept | None = None
) -> list[Span] | None:
    """Cuts a human text (the first) and several AI texts so that any two are within the tolerance."""
    if not all(text.ends for text in texts):
        return None
    sides = [_Side(text, settings) for text in texts]
    short = min(sides, key=lambda side: side.size)
    others = [side for side in sides if side is not short]
    for flaws in _allowances(sides):
        options = [sorted(_cuts(short, long, settings)) for long in others]
        for cuts in islice(_windows(options, settings.tolerance), _REFUSALS):
            runs = {}
            for long, fitting in zip(others, cuts, strict=True):
                chance = draw("cut", short.prose.text, long.prose.text)
                cut = _choose(fitting, short, long, settings, flaws, chance)
                if cut is None:
                    break
                runs[short], runs[long] = short.run(cut[2], cut[3]), long.run(cut[4], cut[5])
            else:
                sizes = [run.size for run in runs.values()]
                human, *written = spans = [runs[side].span for side in sides]
                if gap(min(sizes), max(sizes)) <= settings.tolerance and (
                    accept is None or all(accept(human.text, span.text) for span in written)
                ):
                    return spans
    return None


def _allowances(sides: Sequence[_Side]) -> Iterator[int]:
    """Opens the sides to clean edges, and then to the flaws that a whole text came with."""
    for side in sides:
        side.allow(0)
    yield 0
    flaws = 0
    for side in sides:
        flaws |= edge_kind(side.prose.text)
    if flaws:
        for side in sides:
            side.allow(flaws)
        yield flaws


def _cuts(short: _Side, long: _Side, settings: Balance) -> Iterator[_Cut]:
    """Each run of the shorter text with the runs of the longer that are nearest in length."""
    if not (short.size and long.lasts):
        return
    least, tolerance = settings.keep * short.size, settings.tolerance
    stems, long_stems = shared_stems(short.sentences, long.sentences)
    lefts, rights = short.left, short.right
    reach = [long.right[last - 1] for last in long.lasts]
    opening = [(0, 0)] if long.firsts[:1] == [0] else []
    later = [(first, long.left[first]) for first in long.firsts if first]
    lasts = _thin([last for last in reversed(short.lasts) if rights[last - 1] >= least], _EDGES)
    for first in _thin([first for first in short.firsts if short.size - lefts[first] >= least], _EDGES):
        starts = _near(later, lefts[first] * long.size / short.size) if first else opening
        for last in lasts:
            size = rights[last - 1] - lefts[first]
            if size < least:
                break
            lost, held = 1 - size / short.size, stems[last] ^ stems[first]
            low, high = max(size * (1 - tolerance), least), size / (1 - tolerance)
            for long_first, left in starts:
                if long.size - left < low:
                    break
                at = bisect_left(reach, left + size)
                for end in (at - 1, at):
                    if 0 <= end < len(reach) and low <= (other := reach[end] - left) <= high:
                        long_last = long.lasts[end]
                        long_held = long_stems[long_last] ^ long_stems[long_first]
                        overlap = (held & long_held).bit_count() / ((held | long_held).bit_count() or 1)
                        signed = (other - size) / (other if other > size else size)
                        cost = lost + _GAP_WEIGHT * abs(signed) + 1 - overlap
                        yield cost, signed, first, last, long_first, long_last


def _thin(edges: list[int], most: int) -> list[int]:
    """At most `most` edges: the outermost all, since they lose least, and the rest evenly spaced."""
    if len(edges) <= most:
        return edges
    half = most // 2
    return edges[:half] + edges[half :: -((half - len(edges)) // half)]


def _near(starts: list[tuple[int, int]], place: float) -> list[tuple[int, int]]:
    """The starts around the place where the same content is to be expected."""
    if len(starts) <= _STARTS:
        return starts
    at = max(0, bisect_left(starts, place, key=lambda start: start[1]) - _STARTS // 2)
    return starts[at : at + _STARTS]


def _choose(
    cuts: Sequence[_Cut], short: _Side, long: _Side, settings: Balance, flaws: int, chance: float
) -> _Cut | None:
    """The cheapest cut, or one whose gap has the other sign, at odds that make the expected gap zero.

    Always taking the cheapest would leave the longer text a little longer in most pairs. Where all
    passages have nearly one length, that is enough to tell the classes apart.
    """

    def sound(ranked: Sequence[_Cut]) -> Iterator[tuple[_Cut, int]]:
        for cut in ranked[:_CHECKS]:
            a, b = short.run(cut[2], cut[3]), long.run(cut[4], cut[5])
            if a.kind == b.kind and not a.kind & ~flaws and gap(a.size, b.size) <= settings.tolerance:
                yield cut, b.size - a.size

    best, excess = next(sound(cuts), (None, 0))
    if best is None or not excess:
        return best
    cost, lean = best[0], abs(best[1])
    # The least expected cost comes first.
    opposed = [cut for cut in cuts if cut[1] * excess <= 0]
    opposed.sort(key=lambda cut: (cut[0] - cost) / (lean + abs(cut[1]) or 1))

    def wins(other: int) -> bool:
        return chance * abs(excess - other) < abs(excess)

    # Looking at a cut's text costs more than the offsets do, and only quotation marks set the two apart.
    if opposed and wins(long.measure(*opposed[0][4:]) - short.measure(*opposed[0][2:4])):
        for cut, other in sound(opposed):
            if other * excess <= 0:
                return cut if wins(other) else best
    return best


def _windows(options: Sequence[Sequence[_Cut]], tolerance: float) -> list[list[list[_Cut]]]:
    """Cheapest first: for each longer text, its cuts of one run of the shorter, all near one length."""
    by_run: dict[tuple[int, int], list[list[tuple[float, _Cut]]]] = {}
    for index, cuts in enumerate(options):
        for cut in cuts:
            ratio = 1 / (1 - cut[1]) if cut[1] > 0 else 1 + cut[1]
            by_run.setdefault(cut[2:4], [[] for _ in options])[index].append((ratio, cut))
    windows = []
    for rated in filter(all, by_run.values()):
        floors = sorted({min(ratio, 1) for cuts in rated for ratio, _ in cuts})
        for floor in floors[:: len(floors) // _EDGES + 1]:
            ceiling = floor / (1 - tolerance)
            window = [[cut for ratio, cut in cuts if floor <= ratio <= ceiling] for cuts in rated]
            if all(window):
                windows.append(window)
    return sorted(windows, key=lambda window: sum(cuts[0][0] for cuts in window))
