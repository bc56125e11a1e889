"""Checks of texts that switch between a human and an AI writer: the boundary and mixed tasks."""

from bisect import bisect_left
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.audit.lengths import MIN_PAIRS
from evenhand.audit.statistics import wilson
from evenhand.curation.sentences import join, to_prose
from evenhand.schemas.findings import PositionCheck

_COUNTS = range(1, 21)
_SHARES = range(5, 100, 5)
# Ways to guess where AI text starts without reading. A row records which were right, a bit each.
GUESSES = (
    *(f"sentence {count}" for count in _COUNTS),
    *(f"sentence {count} from the end" for count in _COUNTS),
    *(f"the sentence nearest {share}% of the text" for share in _SHARES),
)
NEARLY_ALWAYS = 0.9
_BEYOND_CHANCE = NormalDist().inv_cdf(1 - 0.01 / len(GUESSES))


class Switches(NamedTuple):
    fault: str | None  # the rule that the row breaks: offsets, sentence_start or join_spacing
    guesses: int = 0
    chance: float = 0.0


def inspect_switches(
    text: str, spans: Sequence[Sequence[int]], language: str, anywhere: bool = False
) -> Switches:
    """`spans` are the AI stretches, as [start, end). A boundary is the one span [boundary, len(text)).

    `anywhere` says that the task can make the first sentence AI text too, so a guess may fall on it.
    """
    edges = [edge for span in spans for edge in span]
    if (
        not spans
        or any(len(span) != 2 or None in span or span[0] == span[1] for span in spans)
        or [0, *edges, len(text)] != sorted([0, *edges, len(text)])
        or sum(end - start for start, end in spans) == len(text)
    ):
        return Switches("offsets")

    for edge in edges:
        before, after = text[:edge].rstrip(), text[edge:].lstrip()
        # Inside a word there is no join to space; such an offset is reported as off its sentence.
        if before and after and not before[-1].isalnum() and join([before, after], language).text != text:
            return Switches("join_spacing")

    ends = to_prose(text, language).ends
    starts = [0, *(end + text[end : end + 1].isspace() for end in ends[:-1])]
    answers = set(edges[::2])
    if not answers <= set(starts) or not set(edges[1::2]) <= set(ends):
        return Switches("sentence_start")

    choices = starts if anywhere else starts[1:]
    guessed = (
        *(starts[count - 1] if count <= len(starts) else None for count in _COUNTS),
        *(starts[-count] if count <= len(starts) else None for count in _COUNTS),
        *(_nearest(choices, len(text) * share / 100) for share in _SHARES),
    )
    right = sum(1 << bit for bit, guess in enumerate(guessed) if guess in answers)
    return Switches(None, right, len(answers) / len(choices))


def _nearest(choices: Sequence[int], target: float) -> int:
    index = bisect_left(choices, target)
    return min(choices[max(0, index - 1) : index + 1], key=lambda choice: abs(choice - target))


def check_position(guesses: NDArray[np.uint64], chances: NDArray[np.float32]) -> PositionCheck:
    """Blocks when one guess is nearly always right, or gets over halfway from chance to certainty."""
    total = len(guesses)
    hits = [int(np.count_nonzero(guesses & np.uint64(1 << bit))) for bit in range(len(GUESSES))]
    best = max(hits)
    chance = float(np.sort(chances).mean(dtype=np.float64))
    skilled = best / total > (1 + chance) / 2 and wilson(best, total, _BEYOND_CHANCE)[0] > chance
    return PositionCheck(
        guess=GUESSES[hits.index(best)],
        rate=best / total,
        interval=wilson(best, total),
        chance=chance,
        blocks=total >= MIN_PAIRS and (best / total >= NEARLY_ALWAYS or skilled),
    )
