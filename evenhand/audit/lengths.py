"""Whether length tells two classes apart."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from evenhand.audit.statistics import Z95, normal_p
from evenhand.schemas.findings import LengthCheck
from evenhand.schemas.manifest import Histogram

MIN_PAIRS = 100


class Limits(NamedTuple):
    auc: float  # from 0.5
    ks: float
    alpha: float


RELEASE_LIMITS = Limits(auc=0.02, ks=0.05, alpha=0.01)


def compare_lengths(
    human: ArrayLike, ai: ArrayLike, limits: Limits = RELEASE_LIMITS, comparisons: int = 1
) -> LengthCheck:
    """Blocks from 100 texts a class, when AUC or KS is over its limit by more than chance explains.

    `comparisons` is how many such checks share the risk of a false alarm.
    """
    first, second = np.asarray(human), np.asarray(ai)
    m, n = len(first), len(second)
    if not m or not n:
        return LengthCheck(auc=0.5, interval=(0, 1), ks=0, p=1, means=(0, 0), within=True, blocks=False)

    # Working on counts of each distinct length makes every sum independent of the order of the rows.
    values = np.unique(np.concatenate([first, second]))
    a = np.bincount(np.searchsorted(values, first), minlength=len(values)) / m
    b = np.bincount(np.searchsorted(values, second), minlength=len(values)) / n
    shorter_human, shorter_ai = np.cumsum(a) - a / 2, np.cumsum(b) - b / 2
    auc = float((b * shorter_human).sum())
    ks = float(np.abs(np.cumsum(a - b)).max())

    delong = (b * (shorter_human - auc) ** 2).sum() / n + (a * (1 - shorter_ai - auc) ** 2).sum() / m
    half = Z95 * math.sqrt(delong)
    tied = a * m + b * n
    null_variance = (m + n + 1 - (tied**3 - tied).sum() / ((m + n) * (m + n - 1))) / (12 * m * n)
    auc_p = normal_p((auc - 0.5) / math.sqrt(null_variance)) if len(values) > 1 else 1.0
    ks_p = 2 * math.exp(-2 * ks * ks * m * n / (m + n))

    tests = [(auc_p, abs(auc - 0.5) - limits.auc), (ks_p, ks - limits.ks)]
    over = [p for p, excess in tests if excess > 1e-9]
    p = min(1.0, min(over or [auc_p, ks_p]) * len(tests) * comparisons)
    return LengthCheck(
        auc=auc,
        interval=(max(0.0, auc - half), min(1.0, auc + half)),
        ks=ks,
        p=p,
        means=(float((a * values).sum()), float((b * values).sum())),
        within=not over,
        blocks=bool(over) and p < limits.alpha and min(m, n) >= MIN_PAIRS,
    )


def histograms(lengths: Mapping[str, tuple[ArrayLike, ArrayLike]]) -> dict[str, Histogram]:
    """Each entry is the human and the AI lengths. All get the same bins, which a few outliers do not stretch."""
    sides = {name: [np.asarray(side, np.int64) for side in both] for name, both in lengths.items()}
    sides = {name: both for name, both in sides.items() if all(map(len, both))}
    if not sides:
        return {}
    each = [side for both in sides.values() for side in both]
    low = min(int(side.min()) for side in each)
    high = max(int(np.quantile(side, 0.98, method="higher")) for side in each)
    wanted = np.clip(4 * np.cbrt(min(map(len, each))), 10, 40)
    width = round_step((high - low) / wanted)
    start = low // width * width
    bins = (high - start) // width + 1

    def counts(side: ArrayLike) -> list[int]:
        places = np.minimum((np.asarray(side) - start) // width, bins)
        return [int(count) for count in np.bincount(places, minlength=bins + 1)]

    return {
        name: Histogram(
            start=start, width=width, human=counts(human), ai=counts(ai), auc=compare_lengths(human, ai).auc
        )
        for name, (human, ai) in sides.items()
    }


def round_step(least: float) -> int:
    """The smallest round whole number that is no less than `least`."""
    power = 10 ** math.floor(math.log10(max(least, 1)))
    steps = (factor * power for factor in (1, 2, 2.5, 4, 5, 10))
    return next(int(step) for step in steps if step >= least and step == int(step))
