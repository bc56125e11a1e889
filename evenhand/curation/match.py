"""Pairing whole texts by length, for what cannot be cut."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.audit.lengths import MIN_PAIRS, RELEASE_LIMITS, compare_lengths

Integers = NDArray[np.int64]

# Inside the gate's 0.02 and 0.05, because the pairs may still be sampled.
_AUC, _KS = 0.015, 0.04
_CHANCE = 0.1  # the p above which a large KS is noise, and not worth losing cut pairs over
# The shares of the tolerance that are tried in turn.
_STEPS = (1, 0.8, 0.6, 0.45, 0.3, 0.2, 0.1, 0.05, 0)


class Matching(NamedTuple):
    """Human text `human[k]` is the partner of AI text `ai[k]`. `ai` ascends."""

    human: Integers
    ai: Integers
    tolerance: float


class _Line(NamedTuple):
    """Texts in order of stratum, length and number, which is the index in the input."""

    number: Integers
    length: Integers
    key: Integers  # stratum and length as one number

    def without(self, taken: Integers) -> "_Line":
        free = np.ones(len(self.number), bool)
        free[taken] = False
        return _Line(*(column[free[self.number]] for column in self))


def match(
    human_lengths: Integers,
    human_strata: Integers,
    ai_lengths: Integers,
    ai_strata: Integers,
    tolerance: float,
    *,
    own: Integers | None = None,
    paired: tuple[Integers, Integers] | None = None,
) -> Matching:
    """As many pairs as the length check allows, each within one stratum and within the tolerance.

    Among texts of one length the lower index is taken first. `own[i]` is the human text that AI text i came
    from, or -1, and is preferred where it fits. `paired` holds the human and AI lengths of the pairs that the
    subset already has, which count in the check.
    """
    human_lengths, ai_lengths = np.asarray(human_lengths, np.int64), np.asarray(ai_lengths, np.int64)
    if not (len(human_lengths) and len(ai_lengths)):
        return Matching(np.empty(0, np.int64), np.empty(0, np.int64), tolerance)
    strata = np.unique(np.concatenate([human_strata, ai_strata]), return_inverse=True)[1]
    human_strata, ai_strata = np.split(strata, [len(human_lengths)])
    # Wide enough that no window of lengths reaches the next stratum.
    width = int(max(human_lengths.max(), ai_lengths.max()) / (1 - tolerance)) + 2
    humans, ais = _line(human_lengths, human_strata, width), _line(ai_lengths, ai_strata, width)
    children = np.empty(0, np.int64) if own is None else np.flatnonzero(np.asarray(own) >= 0)
    parents = children if own is None else np.asarray(own, np.int64)[children]
    alike = human_strata[parents] == ai_strata[children]
    parents, children = parents[alike], children[alike]
    before = [np.asarray(lengths, np.int64) for lengths in paired or ((), ())]
    old_lean, old_ks = map(abs, _lean(*before))

    # The steps reached by the tolerance for AI texts that are shorter, and longer, than their partners.
    under = over = 0
    while True:
        shorter, longer = tolerance * _STEPS[under], tolerance * _STEPS[over]
        low, high = _window(ai_lengths[children], longer, shorter)
        fits = (low <= human_lengths[parents]) & (human_lengths[parents] <= high)
        kept, first = np.unique(parents[fits], return_index=True)
        written = children[fits][first]
        human, ai = _pair(humans.without(kept), ais.without(written), shorter, longer)
        human, ai = np.concatenate([kept, human]), np.concatenate([written, ai])

        lean, ks = _lean(np.append(before[0], human_lengths[human]), np.append(before[1], ai_lengths[ai]))
        # Either statistic moves by 1/n with each pair, so a few pairs can never be closer than that.
        grain = 1 / max(1, len(before[0]) + len(ai))
        # What the subset's own pairs brought is not held against the new ones.
        share = len(before[0]) * grain
        leans = abs(lean) > max(_AUC, grain, min(old_lean, RELEASE_LIMITS.auc), share * old_lean)
        spreads = ks > max(_KS, 2 * grain, min(old_ks, RELEASE_LIMITS.ks), share * old_ks)
        if not (shorter or longer) or not (leans or spreads):
            order = np.argsort(ai)
            return Matching(human[order], ai[order], max(shorter, longer))
        # Gaps against the lean do no harm, so they keep their tolerance for as long as possible.
        if leans and lean > 0 and longer:
            over += 1
        elif leans and lean < 0 and shorter:
            under += 1
        else:
            under, over = under + (shorter > 0), over + (longer > 0)


def level(
    human_lengths: Integers, ai_lengths: Integers, *, paired: tuple[Integers, Integers] | None = None
) -> NDArray[np.bool_]:
    """Which cut pairs to keep: all, unless together they fail the length check. The rest go to `match`.

    That takes passages of nearly one length and responses that follow them sentence by sentence, always a few
    percent longer or always shorter. The widest gaps go first. `paired` is as for `match`.
    """
    human, ai = np.asarray(human_lengths, np.int64), np.asarray(ai_lengths, np.int64)
    before = [np.asarray(lengths, np.int64) for lengths in paired or ((), ())]
    gaps = (ai - human) / np.maximum(np.maximum(human, ai), 1)
    keep = np.ones(len(human), bool)
    while len(before[0]) + keep.sum() >= MIN_PAIRS:
        check = compare_lengths(np.append(before[0], human[keep]), np.append(before[1], ai[keep]))
        lean = check.auc - 0.5
        # Once some must go, enough go to leave the margin that `match` leaves.
        if keep.all():
            if abs(lean) <= RELEASE_LIMITS.auc and not check.blocks:
                break
        elif abs(lean) <= _AUC and (check.ks <= _KS or check.p > _CHANCE):
            break
        harm = keep * (gaps * np.sign(lean) if abs(lean) > _AUC / 2 else np.abs(gaps))
        worst = np.argsort(-harm, kind="stable")[: len(human) // 50 + 1]
        if not (harm[worst] > 0).any():
            break
        keep[worst[harm[worst] > 0]] = False
    return keep


def _lean(human: Integers, ai: Integers) -> tuple[float, float]:
    """How far the AUC is above 0.5, which is where AI texts are longer, and KS."""
    if not len(human):
        return 0, 0
    check = compare_lengths(human, ai)
    return check.auc - 0.5, check.ks


def _line(lengths: Integers, strata: Integers, width: int) -> _Line:
    keys = strata * width + lengths
    order = np.argsort(keys, kind="stable")
    return _Line(order, lengths[order], keys[order])


def _window(lengths: Integers, below: float, above: float) -> tuple[Integers, Integers]:
    """The least and greatest lengths whose gap to each of these is within `below` and `above`."""
    # Rounding can leave an estimate one off, so the division that `gap` makes has the last word.
    low = np.floor(lengths * (1 - below)).astype(np.int64)
    high = np.ceil(lengths / (1 - above)).astype(np.int64)
    low += (lengths - low) / np.maximum(lengths, 1) > below
    high -= (high - lengths) / np.maximum(high, 1) > above
    return low, high


def _reach(seekers: _Line, pool: _Line, below: float, above: float) -> tuple[Integers, Integers]:
    """For each seeker, the places [first, last) in the pool that it may take."""
    low, high = _window(seekers.length, below, above)
    base = seekers.key - seekers.length
    return np.searchsorted(pool.key, base + low), np.searchsorted(pool.key, base + high, "right")


def _pair(humans: _Line, ais: _Line, shorter: float, longer: float) -> tuple[Integers, Integers]:
    """A largest matching, with its gaps drawn towards zero."""
    first, last = _reach(ais, humans, longer, shorter)
    served, free = [], 0
    # Giving each text the shortest partner still free finds the most pairs, but with every gap one way.
    for place, (start, stop) in enumerate(zip(first.tolist(), last.tolist(), strict=True)):
        if start > free:
            free = start
        if free < stop:
            served.append(place)
            free += 1
    ai = np.array(served, np.int64)
    for _ in range(2):
        human = _centre(_Line(*(column[ai] for column in ais)), humans, longer, shorter)
        ai = _centre(_Line(*(column[human] for column in humans)), ais, shorter, longer)
    return humans.number[_earliest(human, humans)], ais.number[_earliest(ai, ais)]


def _centre(seekers: _Line, pool: _Line, below: float, above: float) -> Integers:
    """A place in the pool for every seeker, as near its own length as the others allow. One must exist."""
    first, last = _reach(seekers, pool, below, above)
    rank = np.arange(len(first))

    def upwards(places: Integers) -> Integers:
        return np.maximum.accumulate(places - rank) + rank

    def downwards(places: Integers) -> Integers:
        return np.minimum.accumulate((places - rank)[::-1])[::-1] + rank

    start, stop = np.searchsorted(pool.key, seekers.key), np.searchsorted(pool.key, seekers.key, "right")
    # Seekers of one length spread evenly over the pool's texts of that length, and beyond if need be.
    twins = np.searchsorted(seekers.key, seekers.key) + np.searchsorted(seekers.key, seekers.key, "right")
    doubled = start + stop - twins + 2 * rank
    # A half goes to the nearer neighbour, and ties alternate.
    lower, upper = (pool.key[np.clip(place, 0, len(pool.key) - 1)] for place in (start - 1, stop))
    rises = 2 * (upper - seekers.key) + seekers.length % 2 <= 2 * (seekers.key - lower)
    wanted = np.clip((doubled + rises) // 2, first, last - 1)
    up, down = upwards(wanted), downwards(wanted)
    # Halving must keep the places apart, so every seeker rounds the same way.
    middle: Integers = np.clip((up + down) // 2, upwards(first), downwards(last - 1))
    return middle


def _earliest(places: Integers, line: _Line) -> Integers:
    """Ascending places, each moved to the first texts of its length."""
    keys = line.key[places]
    return np.searchsorted(line.key, keys) + np.arange(len(keys)) - np.searchsorted(keys, keys)
