"""The audit gate and the digest, over rows that are about to be published or already are."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.audit.gate import judge
from evenhand.audit.measures import measure
from evenhand.curation.pool import find
from evenhand.generators.tasks import copy_threshold
from evenhand.release.digest import content_digest, row_hashes
from evenhand.release.read import PASSAGES_FILE, Release
from evenhand.release.spool import SHARD_ROWS, Spool
from evenhand.schemas.findings import Audit
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Workers
from evenhand.schemas.tables import AI, ROWS, Indices


class Gated(NamedTuple):
    audit: Audit
    digest: str


def with_sources(
    recipe: Recipe, shards: Iterable[pa.Table], passages: Spool, position: Callable[[list[str]], Indices]
) -> Iterator[pa.Table]:
    """Rows as `measure` takes them: each AI row with the passage that it came from, and its copy threshold."""
    names = pa.array([generator.name for generator in recipe.generators], pa.string())
    thresholds = pa.array([copy_threshold(generator) for generator in recipe.generators], pa.float64())
    for whole in shards:
        for start in range(0, whole.num_rows, 2 * SHARD_ROWS):
            rows = whole.slice(start, 2 * SHARD_ROWS)
            places = position(rows["passage_id"].fill_null("").to_pylist())
            known = (places >= 0) & (rows["label"].to_numpy() == AI)
            sources = passages.take(places[known])["text"].take(pa.array(np.cumsum(known) - 1, mask=~known))
            generator = pc.index_in(pc.coalesce(rows["generator"], rows["subset"]), names)
            yield rows.append_column("source", sources).append_column(
                "copy_threshold", thresholds.take(generator)
            )


@contextmanager
def release_shards(release: Release) -> Iterator[Iterator[pa.Table]]:
    """`with_sources` for a published release."""
    with TemporaryDirectory(prefix="evenhand-") as work:
        spool, ids = Spool(Path(work), pa.schema([("text", pa.string())])), [np.empty(0, "S20")]
        for shard in release.shards(PASSAGES_FILE, ["id", "text"]):
            spool.append(shard.select(["text"]))
            ids.append(np.array(shard["id"].to_pylist(), "S20"))
        order = np.argsort(np.concatenate(ids))
        ordered, positions = np.concatenate(ids)[order], np.append(order, -1)
        yield with_sources(
            release.manifest, release.rows(), spool, lambda names: positions[find(ordered, names)]
        )


def _inspect(rows: pa.Table) -> tuple[pa.Table, bytes]:
    return measure(rows), row_hashes(rows.select(ROWS.names))


def gate(recipe: Recipe, shards: Iterable[pa.Table], workers: Workers) -> Gated:
    inspected = list(workers(_inspect, shards)) or [_inspect(ROWS.empty_table())]
    measures, hashes = zip(*inspected, strict=True)
    return Gated(judge(pa.concat_tables(measures), recipe.balance), content_digest(hashes))
