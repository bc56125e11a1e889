"""Writing a release into a staging folder, and making it appear all at once."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from evenhand.release.read import Release, data_file
from evenhand.release.spool import Spool
from evenhand.release.storage import resolve
from evenhand.release.upload import upload
from evenhand.schemas.manifest import FileEntry, Record
from evenhand.schemas.recipe import RECIPE_FILE
from evenhand.schemas.tables import OPTIONAL_COLUMNS, ROWS, SPLITS
from evenhand.schemas.yaml_text import dump_yaml

_GROUP_BYTES = 8 * 2**20
_UNIQUE_COLUMNS = {"id", "pair_id", "passage_id", "group_id", "request_id", "text", "request", "raw"}


class _Writer:
    """Gathers shards into row groups without ever dividing one, so a pair stays in one group."""

    def __init__(self, path: Path, schema: pa.Schema) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        repeating = [name for name in schema.names if name not in _UNIQUE_COLUMNS]
        self._file = pq.ParquetWriter(path, schema, compression="zstd", use_dictionary=repeating)
        self._waiting, self._written = schema.empty_table(), False

    def add(self, shard: pa.Table) -> None:
        self._waiting = pa.concat_tables([self._waiting, shard])
        if self._waiting.nbytes >= _GROUP_BYTES:
            self._flush()

    def _flush(self) -> None:
        self._file.write_table(self._waiting, row_group_size=max(1, self._waiting.num_rows))
        self._waiting, self._written = self._waiting.schema.empty_table(), True

    def close(self) -> None:
        if self._waiting.num_rows or not self._written:
            self._flush()
        self._file.close()


def write_table(path: Path, schema: pa.Schema, shards: Iterable[pa.Table]) -> None:
    with closing(_Writer(path, schema)) as writer:
        for shard in shards:
            writer.add(shard)


def write_data(folder: Path, subsets: Sequence[str], rows: Spool) -> None:
    optional = {column.name for column in OPTIONAL_COLUMNS}
    used = {name for shard in rows for name in optional if shard[name].null_count < shard.num_rows}
    schema = pa.schema([column for column in ROWS if column.name not in optional - used])
    with ExitStack() as stack:
        writers = {
            (subset, split): stack.enter_context(closing(_Writer(folder / data_file(subset, split), schema)))
            for subset in subsets
            for split in SPLITS
        }
        for shard in rows:
            for subset in shard["subset"].unique().to_pylist():
                for split in SPLITS:
                    own = (pc.field("subset") == subset) & (pc.field("split") == split)
                    writers[subset, split].add(shard.select(schema.names).filter(own))


def listing(release: Release) -> list[str]:
    """Every file but the manifest, links to folders included."""
    paths = release.files.find(release.root, withdirs=True, detail=True)
    names = (
        path[len(release.root) + 1 :]
        for path, about in paths.items()
        if about["type"] != "directory" or about.get("islink")
    )
    return sorted(name for name in names if name and name != RECIPE_FILE)


def file_entry(release: Release, name: str) -> FileEntry:
    digest = hashlib.sha256()
    with release.open(name) as file:
        while block := file.read(2**20):
            digest.update(block)
        return FileEntry(sha256=digest.hexdigest(), bytes=file.tell())


def describe_file(release: Release, name: str) -> FileEntry:
    entry = file_entry(release, name)
    if name.endswith(".parquet"):
        with release.open(name) as file:
            entry.rows = pq.read_metadata(file).num_rows
    return entry


def sealed(body: bytes) -> bytes:
    return body + f"checksum: '{hashlib.sha256(body).hexdigest()}'\n".encode()


def write_manifest(folder: Path, recipe: dict[str, Any], record: Record) -> None:
    body = dump_yaml(recipe | {"record": record.model_dump(mode="json")})
    (folder / RECIPE_FILE).write_bytes(sealed(body.encode()))


def make_public(staged: Release, destination: str) -> None:
    """On disk, one rename."""
    files, root = resolve(destination)
    if "file" not in files.protocol:
        upload(
            Release(staged.files, staged.root), destination
        )  # read afresh: the draft's manifest has changed
        return
    for name in (*listing(staged), RECIPE_FILE):
        with Path(staged.root, name).open("rb+") as file:
            os.fsync(file.fileno())
    Path(staged.root).rename(root)
