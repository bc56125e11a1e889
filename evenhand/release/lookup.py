"""Finding a few rows of a large file, without reading the texts of all the others."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evenhand.release.read import Release
from evenhand.schemas.errors import InputError


@contextmanager
def parquet_file(release: Release, name: str) -> Iterator[pq.ParquetFile]:
    with release.open(name) as file:
        try:
            yield pq.ParquetFile(file)
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{release.location}: {name} is damaged: {error}") from None


def rows_where(release: Release, name: str, keys: list[str], wanted: pc.Expression) -> list[dict[str, Any]]:
    """`keys` are the columns that `wanted` reads. The rest are read only in row groups that have a match."""
    with parquet_file(release, name) as file:
        groups = range(file.num_row_groups)
        hit = [group for group in groups if len(file.read_row_group(group, keys).filter(wanted))]
        return [row for group in hit for row in file.read_row_group(group).filter(wanted).to_pylist()]


def matching(
    release: Release, name: str, column: str, values: Collection[str | None]
) -> list[dict[str, Any]]:
    wanted = [value for value in values if value]
    return rows_where(release, name, [column], pc.field(column).isin(wanted)) if wanted else []
