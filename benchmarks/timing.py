"""Wall time and peak memory of a command, with all the processes that it starts."""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile
from typing import NamedTuple

import psutil

EVENHAND = [sys.executable, "-m", "evenhand"]


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    status: int
    output: str

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB" + (
            f" (exit {self.status})" if self.status else ""
        )


def timed(line: Sequence[str], folder: Path) -> Timing:
    with TemporaryFile("w+") as output:
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(line, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            with suppress(psutil.TimeoutExpired):
                process.wait(min(0.25, 0.02 + (time.perf_counter() - start) / 20))
        seconds = time.perf_counter() - start
        output.seek(0)
        return Timing(seconds, peak / 2**20, process.wait(), output.read())
