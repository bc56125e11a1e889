"""The manifest's counts and length statistics, taken from a release's own files."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from evenhand.release.read import PASSAGES_FILE, REJECTED_FILE, RESPONSES_FILE, Release, data_file
from evenhand.schemas.manifest import Counts, Statistics, SubsetCounts
from evenhand.schemas.tables import SPLITS


def statistics(lengths: ArrayLike) -> Statistics:
    values = np.sort(np.asarray(lengths, float))
    if not len(values):
        return Statistics(rows=0, mean=0, median=0, sd=0)
    sd = values.std(ddof=1) if len(values) > 1 else 0.0
    return Statistics(
        rows=len(values), mean=round(values.mean(), 1), median=np.median(values), sd=round(sd, 1)
    )


def _tally(shards: Iterable[pa.Table]) -> Counter[tuple[str, ...]]:
    found: Counter[tuple[str, ...]] = Counter()
    for shard in shards:
        found.update(zip(*(column.to_pylist() for column in shard.columns), strict=True))
    return found


def _by_reason(rejected: Counter[tuple[str, ...]], column: int, value: str) -> dict[str, int]:
    reasons: Counter[str] = Counter()
    for key, count in rejected.items():
        reasons[key[2]] += count * (key[column] == value)
    return dict(sorted((+reasons).items()))


def count(release: Release, subsets: Sequence[str]) -> Counts:
    rejected = _tally(release.shards(REJECTED_FILE, ["subset", "stage", "reason"]))
    responses = _tally(release.shards(RESPONSES_FILE, ["subset"]))
    documents = release.table(PASSAGES_FILE, ["document"])["document"]

    def of_subset(name: str) -> SubsetCounts:
        pairs = {split: release.table(data_file(name, split), ["pair_id"])["pair_id"] for split in SPLITS}
        return SubsetCounts(
            responses=responses[name,],
            pairs=sum(pc.count_distinct(column).as_py() for column in pairs.values()),
            rows={split: len(column) for split, column in pairs.items()},
            rejected=_by_reason(rejected, 0, name),
        )

    return Counts(
        documents=pc.count_distinct(documents).as_py(),
        passages=len(documents),
        rejected={stage: _by_reason(rejected, 1, stage) for stage in sorted({key[1] for key in rejected})},
        subsets={name: of_subset(name) for name in subsets},
    )
