"""A seeded sample of a release's pairs, at a cost that does not grow with the release."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evenhand.release.lookup import parquet_file
from evenhand.release.read import Release
from evenhand.schemas.ids import draw
from evenhand.schemas.tables import ROWS

Row = dict[str, Any]

_ROW_GROUPS = 24
_USUAL_CHARACTERS = 2000  # of a pair; longer texts make for a smaller sample


def _row_groups(release: Release, subset: str, most: int) -> list[tuple[str, int]]:
    """Evenly spaced, since neighbouring groups hold neighbouring sources."""
    places: list[tuple[str, int]] = []
    for name in release.data_files(subset):
        with parquet_file(release, name) as file:
            places += [(name, group) for group in range(file.num_row_groups) if file.metadata.num_rows]
    step, offset = max(1, len(places) / most), draw("report", release.manifest.seed)
    return [places[int((index + offset) * step)] for index in range(min(most, len(places)))]


def _drawn(release: Release, subset: str, count: int, groups: int) -> Iterator[tuple[float, str, Row]]:
    """A pair is drawn by its human passage, so that generators are sampled on the same ones."""
    seed = release.manifest.seed
    shards = []
    for name, group in _row_groups(release, subset, groups):
        with parquet_file(release, name) as file:
            ids = file.read_row_group(group, ["pair_id", "passage_id"])
        pair = pc.dictionary_encode(ids["pair_id"].fill_null("").combine_chunks()).indices.to_numpy()
        firsts = ids["passage_id"].take(np.unique(pair, return_index=True)[1]).to_pylist()
        shards.append((name, group, np.array([draw("report", seed, each) for each in firsts])[pair]))
    classes = sum(release.record.counts.subsets[subset].rows.values()) // max(1, pairs_in(release, subset))
    ordered = np.sort(np.concatenate([[0.0], *(draws for *_, draws in shards)]))
    limit = ordered[min(len(ordered) - 1, count * max(2, classes))]
    for name, group, draws in shards:
        if len(kept := np.flatnonzero(draws <= limit)):
            with parquet_file(release, name) as file:
                rows = file.read_row_group(group).take(kept).to_pylist()
            for key, row in zip(draws[kept], rows, strict=True):
                yield key, row["pair_id"] or "", dict.fromkeys(ROWS.names) | row | {"text": row["text"] or ""}


def pairs_in(release: Release, subset: str) -> int:
    return release.record.counts.subsets[subset].pairs


def sample_pairs(release: Release, subsets: Sequence[str], count: int) -> dict[str, list[list[Row]]]:
    """Up to `count` pairs of each subset, in the order drawn, so that the first few are a sample too."""
    found: dict[str, list[list[Row]]] = {subset: [] for subset in subsets}
    for subset, pairs in found.items():
        drawn = _drawn(release, subset, count, max(2, _ROW_GROUPS // len(subsets)))
        room = count * _USUAL_CHARACTERS
        for _, members in groupby(sorted(drawn, key=lambda each: each[:2]), key=lambda each: each[:2]):
            if room <= 0 or len(pairs) == count:
                break
            pairs.append([row for *_, row in members])
            room -= sum(len(row["text"]) for row in pairs[-1])
    return found
