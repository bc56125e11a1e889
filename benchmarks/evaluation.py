"""The time and memory of the default `evaluate`: python -m benchmarks.evaluation RELEASE [PAIRS...]

The release's first subset is repeated up to each size, with new groups and with its words shuffled, so that
no text recurs. The accuracies that result mean nothing.
"""

import random
import resource
import shutil
import sys
import tempfile
import time
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import evenhand
from evenhand.release.read import data_file, open_release
from evenhand.schemas.tables import SPLITS


def enlarge(source: str, folder: Path, pairs: int) -> str:
    release, draw = open_release(source), random.Random(0)
    shutil.copytree(release.root, folder)
    subset = release.subsets[0]
    for split in SPLITS:
        table = release.table(data_file(subset, split))
        rows = sorted(table.to_pylist(), key=lambda row: row["pair_id"])
        left = 2 * round(len(rows) / 2 * pairs / release.record.counts.subsets[subset].pairs)
        with pq.ParquetWriter(folder / data_file(subset, split), table.schema) as writer:
            while left:
                copies = []
                for row in rows[:left]:
                    words = row["text"].split()
                    keys = {key: f"{row[key]}-{left}" for key in ("id", "group_id", "passage_id")}
                    copies.append(row | keys | {"text": " ".join(draw.sample(words, len(words)))})
                writer.write_table(pa.Table.from_pylist(copies, table.schema))
                left -= len(copies)
    return subset


def main(source: str, *sizes: str) -> None:
    for pairs in sorted(map(int, sizes or ("2000", "100000"))):
        with tempfile.TemporaryDirectory() as scratch:
            subset = enlarge(source, Path(scratch, "v1"), pairs)
            cpu, wall = time.process_time(), time.perf_counter()
            evenhand.evaluate(Path(scratch, "v1"), subset=subset)
            cpu, wall = time.process_time() - cpu, time.perf_counter() - wall
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)
        print(f"{pairs:>8,} pairs: {cpu:.1f} s of CPU, {wall:.1f} s in all, {peak:,} MB at most", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
