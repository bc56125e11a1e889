"""The geometry of the charts. Places are percentages, so a chart fits any width and its labels keep their size."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from evenhand.audit.lengths import round_step
from evenhand.schemas.manifest import Histogram


class Axis(NamedTuple):
    low: float
    high: float
    ticks: Sequence[float] = ()

    def at(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{100 * min(1.0, max(0.0, share)):.2f}%"

    def between(self, first: float, second: float) -> str:
        return self.at(self.low + abs(second - first))


def axis_around(centre: float, values: Iterable[float], least: float) -> Axis:
    """Symmetric, reaching at least `least` each way, and as far as the values need in steps of 0.05."""
    reach = max([least, *(abs(value - centre) for value in values)])
    reach = math.ceil(reach * 20 - 1e-9) / 20
    return Axis(centre - reach, centre + reach, [centre - reach, centre, centre + reach])


class Panel(NamedTuple):
    """Two outlines in a square of side 100."""

    human: str
    ai: str
    axis: Axis
    beyond: int  # texts that are too long for the axis


def _shares(counts: Sequence[int]) -> list[float]:
    total = max(1, sum(counts))
    return [count / total for count in counts[:-1]]


def panels(histograms: dict[str, Histogram]) -> dict[str, Panel]:
    """All on one vertical scale."""
    shares = [
        share for each in histograms.values() for side in (each.human, each.ai) for share in _shares(side)
    ]
    top = max(shares, default=0) or 1

    def outline(counts: Sequence[int]) -> str:
        steps = (
            f"V{100 - 97 * share / top:.1f}H{100 * place / (len(counts) - 1):.2f}"
            for place, share in enumerate(_shares(counts), 1)
        )
        return f"M0 100{''.join(steps)}V100"

    def panel(each: Histogram) -> Panel:
        end = each.start + max(1, each.width * (len(each.human) - 1))
        step = round_step((end - each.start) / 6)
        ticks = range(math.ceil(each.start / step) * step, end + 1, step)
        beyond = sum(each.human[-1:] + each.ai[-1:])
        return Panel(outline(each.human), outline(each.ai), Axis(each.start, end, ticks), beyond)

    return {name: panel(each) for name, each in histograms.items()}
