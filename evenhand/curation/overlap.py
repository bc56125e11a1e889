"""A cheap measure of which sentences in two texts say the same thing."""

import re
from collections.abc import Sequence
from itertools import accumulate
from operator import or_

_STEM = re.compile(r" ([^ ]{4})")
_CHARACTER_PAIR = re.compile(r"(?=(..))")  # for Chinese, Japanese and Thai
_MOST = 512  # stems followed, so that a book costs no more per comparison than a page


def shared_stems(first: Sequence[str], second: Sequence[str]) -> tuple[list[int], list[int]]:
    """For each text, one bit per stem that is in exactly one sentence of either text, accumulated.

    The stems of sentences [i, j) are `masks[j] ^ masks[i]`.
    """
    whole = "".join(first)
    pattern = _STEM if whole.isascii() or 16 * whole.count(" ") > len(whole) else _CHARACTER_PAIR
    ours, theirs = _homes(first, pattern), _homes(second, pattern)
    links = [(i, j) for stem, i in ours.items() if i and (j := theirs.get(stem))]
    if len(links) > _MOST:
        links = links[:: len(links) // _MOST + 1]
    a, b = [0] * (len(first) + 1), [0] * (len(second) + 1)
    for bit, (i, j) in enumerate(links):
        a[i] |= 1 << bit
        b[j] |= 1 << bit
    return list(accumulate(a, or_)), list(accumulate(b, or_))


def _homes(sentences: Sequence[str], pattern: re.Pattern[str]) -> dict[str, int]:
    """Each stem's sentence, from 1, or 0 if it is in several."""
    homes: dict[str, int] = {}
    for number, sentence in enumerate(sentences, 1):
        for stem in pattern.findall(" " + sentence.lower()):
            if homes.setdefault(stem, number) != number:
                homes[stem] = 0
    return homes
