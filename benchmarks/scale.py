"""Recorded pairs from file to audited release: python -m benchmarks.scale DATA [PAIRS ...]"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.inputs import write_pairs
from benchmarks.timing import timed

SCRIPT = """
import time, evenhand
marks = []
def mark(name):
    marks.append((name, time.perf_counter(), time.process_time()))
built = evenhand.build(on_stage=mark)
mark("")
print(f"{built.counts.subsets['recorded'].pairs:,} pairs, audit {built.verdict}")
for (name, start, used), (_, end, spent) in zip(marks, marks[1:]):
    print(f"  {name}: {end - start:.1f} s, with {spent - used:.1f} s of the driver's CPU")
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("pairs", type=int, nargs="*", default=[100_000, 1_000_000])
    arguments = parser.parse_args()
    for count in arguments.pairs:
        with TemporaryDirectory() as name:
            write_pairs(arguments.data, Path(name), "ordinary", count)
            result = timed([sys.executable, "-c", SCRIPT], Path(name))
            size = sum(path.stat().st_size for path in Path(name).glob("datasets/set/v1/**/*.*")) / 2**20
            print(f"{count:,} rows: {result}, release {size:,.0f} MB\n{result.output}", flush=True)


if __name__ == "__main__":
    main()
