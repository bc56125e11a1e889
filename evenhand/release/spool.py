"""Tables that wait on disk between stages, so that memory holds only ids and signatures."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import mkdtemp

import numpy as np
import pyarrow as pa
from numpy.typing import ArrayLike

from evenhand.schemas.tables import Indices

SHARD_ROWS = 1000


class Spool:
    """An append-only table. A row's position is its number since the start."""

    def __init__(self, folder: Path, schema: pa.Schema) -> None:
        self.schema = schema
        self._folder = Path(mkdtemp(dir=folder))
        self._starts = [0]

    def __len__(self) -> int:
        return self._starts[-1]

    def append(self, table: pa.Table) -> Indices:
        """Store the rows and give their positions."""
        start = len(self)
        if table.num_rows:
            with pa.ipc.new_file(str(self._folder / str(len(self._starts) - 1)), self.schema) as file:
                file.write_table(table.combine_chunks())
            self._starts.append(start + table.num_rows)
        return np.arange(start, len(self))

    def _shard(self, number: int) -> pa.Table:
        with pa.memory_map(str(self._folder / str(number))) as file:
            return pa.ipc.open_file(file).read_all()

    def __iter__(self) -> Iterator[pa.Table]:
        return map(self._shard, range(len(self._starts) - 1))

    def take(self, positions: ArrayLike) -> pa.Table:
        """The rows at these positions, in the order given. Neighbours are cheapest."""
        wanted = np.asarray(positions, np.int64)
        if not len(wanted):
            return self.schema.empty_table()
        order = np.argsort(wanted, kind="stable")
        shards = np.searchsorted(self._starts, wanted[order], side="right") - 1
        numbers, firsts = np.unique(shards, return_index=True)
        parts = [
            self._shard(number).take(part - self._starts[number])
            for number, part in zip(numbers, np.split(wanted[order], firsts[1:]), strict=True)
        ]
        return pa.concat_tables(parts).take(np.argsort(order))


def by_shard(indices: Indices, positions: Indices) -> Iterator[Indices]:
    """`indices` in runs of shard size, ordered by where their rows lie in a spool."""
    ordered = indices[np.argsort(positions[indices], kind="stable")]
    return (ordered[start : start + SHARD_ROWS] for start in range(0, len(ordered), SHARD_ROWS))
