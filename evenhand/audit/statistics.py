"""Exact tests and intervals. Written on NumPy because importing scipy.stats takes longer than `verify`."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Z95 = 1.959964


def normal_p(z: float) -> float:
    """Two-sided."""
    return math.erfc(abs(z) / math.sqrt(2))


def correlation_p(r: float, count: int) -> float:
    """Two-sided, by Student's t: the incomplete beta function at 1 - r², as a series."""
    a, b, x = count / 2 - 1, 0.5, 1 - r * r
    if not 0 < x < 1:
        return float(x >= 1)
    # The series converges slowly near 1, where its mirror image converges fast.
    if mirrored := r * r < min(0.5, 2 / a):
        a, b, x = b, a, r * r
    n = np.arange(60 / (1 - x))
    total = 1 + np.cumprod((a + b + n) / (a + 1 + n) * x).sum()
    beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    part = float(total * math.exp(a * math.log(x) + b * math.log1p(-x) - beta) / a)
    return 1 - part if mirrored else part


def wilson(hits: int, total: int, z: float = Z95) -> tuple[float, float]:
    centre = hits + z * z / 2
    half = z * math.sqrt(hits * (total - hits) / total + z * z / 4)
    return max(0.0, (centre - half) / (total + z * z)), min(1.0, (centre + half) / (total + z * z))


def _no_likelier(ratios: NDArray[np.floating], observed: int) -> float:
    """The probability of all outcomes no likelier than one, given each outcome's ratio to the last."""
    logs = np.concatenate([[0.0], np.cumsum(np.log(ratios))])
    mass = np.exp(logs - logs.max())
    return min(1.0, float(mass[logs <= logs[observed] + 1e-7].sum() / mass.sum()))


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the counts of discordant pairs."""
    total = only_first + only_second
    k = np.arange(total, dtype=float)
    return _no_likelier((total - k) / (k + 1), only_first)


def fisher(first: int, first_total: int, second: int, second_total: int) -> float:
    """The exact two-sided p, for so many hits out of each total."""
    hits = first + second
    low = max(0, hits - second_total)
    k = np.arange(low, min(hits, first_total), dtype=float)
    return _no_likelier(
        (first_total - k) * (hits - k) / ((k + 1) * (second_total - hits + k + 1)), first - low
    )


def paired_gap_interval(only_first: int, only_second: int, pairs: int) -> tuple[float, float]:
    """Agresti and Min's interval for the second rate less the first."""
    total, difference = pairs + 2, only_second - only_first
    half = Z95 * math.sqrt(only_first + only_second + 1 - difference**2 / total) / total
    return max(-1.0, difference / total - half), min(1.0, difference / total + half)


def gap_interval(first: int, first_total: int, second: int, second_total: int) -> tuple[float, float]:
    """Newcombe's interval for the second rate less the first."""
    a, b = first / first_total, second / second_total
    (a_low, a_high), (b_low, b_high) = wilson(first, first_total), wilson(second, second_total)
    return b - a - math.hypot(b - b_low, a_high - a), b - a + math.hypot(b_high - b, a - a_low)


def holm(ps: Sequence[float]) -> list[float]:
    corrected, floor = [1.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        corrected[index] = floor = min(1.0, max(floor, ps[index] * (len(ps) - rank)))
    return corrected
