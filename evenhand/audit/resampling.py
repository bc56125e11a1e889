"""Intervals from a bootstrap over groups, since a passage and what came of it are not independent."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.audit.statistics import wilson
from evenhand.schemas.evaluation import Estimate

Weights = NDArray[np.int32]  # how often each row (axis 0) is in each resample (axis 1)
Values = NDArray[np.float64]  # one per resample; the first is of the data as it is

_MOST, _FEWEST = 1000, 200
_CELLS = 4_000_000


@lru_cache(4)
def _draws(groups: int) -> NDArray[np.uint8]:
    resamples = min(_MOST, max(_FEWEST, _CELLS // groups))
    random = np.random.RandomState(0)  # NumPy keeps this generator's stream the same between versions
    counts = np.ones((resamples + 1, groups), np.uint8)
    for row in counts[1:]:
        row[:] = np.bincount(random.randint(groups, size=groups), minlength=groups)
    return np.ascontiguousarray(counts.T)


def total(weights: Weights, counts: NDArray[Any]) -> Values:
    """The sum of a figure that each row has, in every resample."""
    return np.asarray(np.einsum("r,rb->b", counts.astype(np.float64), weights))


class Resampling:
    """Rows with the same groups get the same resamples, so differences between detectors are paired."""

    def __init__(self, groups: Sequence[str]) -> None:
        places = {group: place for place, group in enumerate(sorted(set(groups)))}
        self.groups = len(places)
        self._places = np.array([places[group] for group in groups])

    def run(self, statistic: Callable[[Weights], dict[str, Values]]) -> dict[str, Values]:
        draws, step = _draws(self.groups), max(1, _CELLS // len(self._places))
        with np.errstate(divide="ignore", invalid="ignore"):  # a resample may lack a class
            blocks = [
                statistic(draws[self._places, start : start + step].astype(np.int32))
                for start in range(0, draws.shape[1], step)
            ]
        return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}

    def share(self, values: Values, rows: int = 0) -> Estimate:
        """A figure from 0 to 1. For a plain rate, give the number of `rows` that it is over.

        Resamples vary too little near 0 and 1, and not at all there, so Wilson's interval is the floor.
        """
        low, high = _percentiles(values)
        if trials := min(rows or self.groups, self.groups) if low == high else rows:
            floor = wilson(round(values[0] * trials), trials)
            low, high = min(low, floor[0]), max(high, floor[1])
        return Estimate(value=values[0], interval=(low, high))

    def difference(self, values: Values) -> Estimate:
        """Of two shares. Where no resample varies, a group like none that was seen may still exist."""
        low, high = _percentiles(values)
        unseen = wilson(0, self.groups)[1] if low == high else 0.0
        return Estimate(value=values[0], interval=(max(-1.0, low - unseen), min(1.0, high + unseen)))

    def amount(self, values: Values) -> Estimate:
        return Estimate(value=values[0], interval=_percentiles(values))


def _percentiles(values: Values) -> tuple[float, float]:
    low, high = np.percentile(values[np.isfinite(values)], [2.5, 97.5])
    return float(min(low, values[0])), float(max(high, values[0]))
