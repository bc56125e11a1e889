"""What report.html adds to a build: python -m benchmarks.report RELEASE"""

import argparse
import resource
import time

import pyarrow.compute as pc

import evenhand.flows.gate  # noqa: F401  (a build has loaded this by then)
from evenhand.release.read import open_release


def peak() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release")
    release = open_release(parser.parse_args().release)
    pairs = sum(each.pairs for each in release.record.counts.subsets.values())
    # A build has also paid for the first use of an Arrow filter.
    release.table("passages.parquet", ["topic"]).filter(pc.field("topic").isin([0]))
    before, wall, cpu = peak(), time.perf_counter(), time.process_time()
    from evenhand.flows.report import release_report

    size = len(release_report(release).encode())
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(
        f"{pairs:,} pairs: {wall:.2f} s, {cpu:.2f} s of CPU, {peak() - before:.0f} MB more, {size >> 10} KB"
    )
