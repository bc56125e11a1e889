"""Show how generation is going, on standard error: a live table on a terminal, and sparse lines elsewhere."""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from time import monotonic
from typing import TYPE_CHECKING

from evenhand.schemas.records import Progress

if TYPE_CHECKING:
    from rich.live import Live

_RATE_OVER_SECONDS = 60.0
_FIRST_LINE_SECONDS = 5.0
_SPARSEST_SECONDS = 300.0


class Meter:
    """One generator's latest figures, and its recent rate."""

    def __init__(self, progress: Progress, now: float) -> None:
        self.progress = progress
        self.started = self.printed_at = now
        self.printed: Progress | None = None
        self._history = deque([(now, progress.done)])

    @property
    def left(self) -> int:
        return max(0, self.progress.total - self.progress.done - self.progress.cached)

    def update(self, progress: Progress, now: float) -> None:
        # Time spent finished belongs to other stages, and would drag the rate down.
        if not self.left and progress.total > self.progress.total:
            self._history = deque([(now, self.progress.done)])
        if progress != self.progress or self.left:
            self._history.append((now, progress.done))
        self.progress = progress
        while len(self._history) > 2 and now - self._history[1][0] > _RATE_OVER_SECONDS:
            self._history.popleft()

    def figures(self) -> list[str]:
        (then, before), (now, done) = self._history[0], self._history[-1]
        rate = (done - before) / (now - then) if now > then else 0.0
        progress = self.progress
        figures = [
            f"{progress.done:,}/{progress.total - progress.cached:,} done",
            f"{progress.cached:,} cached",
            f"{progress.rejected:,} rejected",
            f"{rate:,.0f}/s" if rate >= 10 else f"{60 * rate:,.0f}/min",
            f"${progress.usd:,.{2 if progress.usd >= 1 else 4}f}",
        ]
        if self.left:
            figures.append(f"{timedelta(seconds=round(self.left / rate))} left" if rate else "waiting")
        return figures

    def line_is_due(self, now: float) -> bool:
        if not self.left:
            return self.progress != self.printed
        # Lines thin out as a run goes on, so that a day's log stays short.
        gap = min(max(_FIRST_LINE_SECONDS, (now - self.started) / 3), _SPARSEST_SECONDS)
        return now - self.printed_at >= gap

    def print_line(self, now: float) -> None:
        self.printed, self.printed_at = self.progress, now
        print(f"{self.progress.generator}: {', '.join(self.figures())}", file=sys.stderr, flush=True)


@contextmanager
def live_progress() -> Iterator[Callable[[Progress], None]]:
    """Yields the callback that a build reports to. Shows nothing until it is called."""
    meters: dict[str, Meter] = {}
    live: Live | None = None

    def on_progress(progress: Progress) -> None:
        nonlocal live
        now = monotonic()
        meter = meters.setdefault(progress.generator, Meter(progress, now))
        meter.update(progress, now)
        if sys.stderr.isatty():
            live = live or stack.enter_context(_terminal())
            _draw(live, list(meters.values()))
        elif meter.line_is_due(now):
            meter.print_line(now)

    with ExitStack() as stack:
        try:
            yield on_progress
        finally:
            for meter in meters.values():
                if not live and meter.progress != meter.printed:
                    meter.print_line(monotonic())


def _terminal() -> "Live":
    from rich.console import Console
    from rich.live import Live

    return Live(console=Console(stderr=True), auto_refresh=False, redirect_stdout=False)


def _draw(live: "Live", meters: list[Meter]) -> None:
    from rich.progress_bar import ProgressBar
    from rich.table import Table

    grid = Table.grid(padding=(0, 1))
    for meter in meters:
        total = meter.progress.total
        bar = [ProgressBar(total or 1, total - meter.left, width=20)] if live.console.width >= 110 else []
        grid.add_row(meter.progress.generator, *bar, ", ".join(meter.figures()))
    live.update(grid, refresh=True)
