"""Opening a release, on disk or at an fsspec URL."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import IO, cast

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.release.storage import resolve
from evenhand.schemas.errors import InputError
from evenhand.schemas.manifest import FORMAT, Manifest, Record
from evenhand.schemas.recipe import RECIPE_FILE
from evenhand.schemas.tables import ROWS, SPLITS
from evenhand.schemas.yaml_text import parse_yaml, validate

PASSAGES_FILE = "passages.parquet"
RESPONSES_FILE = "responses.parquet"
REJECTED_FILE = "rejected.parquet"
MAX_MANIFEST_BYTES = 256 * 2**20
_INSIDE = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*", re.ASCII)


class NewerFormat(InputError):
    pass


def data_file(subset: str, split: str) -> str:
    return f"data/{subset}/{split}.parquet"


@dataclass(frozen=True)
class Release:
    files: fsspec.AbstractFileSystem
    root: str

    @property
    def is_local(self) -> bool:
        return "file" in self.files.protocol

    @property
    def location(self) -> str:
        return self.root if self.is_local else str(self.files.unstrip_protocol(self.root))

    def open(self, name: str) -> IO[bytes]:
        """A stranger's manifest or link may point anywhere; only plain files inside the release open."""
        path = f"{self.root}/{name}"
        linked = self.is_local and os.path.realpath(path) != os.path.normpath(path)
        if linked or not _INSIDE.fullmatch(name):
            raise InputError(f"{self.location}: {name} is a link or leads outside the release")
        if not self.files.isfile(path):
            raise InputError(f"{self.location}: {name} is missing")
        return cast("IO[bytes]", self.files.open(path))

    @cached_property
    def manifest_bytes(self) -> bytes:
        with self.open(RECIPE_FILE) as file:
            if self.files.size(f"{self.root}/{RECIPE_FILE}") > MAX_MANIFEST_BYTES:
                raise InputError(f"{self.location}: the manifest is over {MAX_MANIFEST_BYTES >> 20} MB")
            return file.read()

    @cached_property
    def manifest(self) -> Manifest:
        name = f"{self.location}/{RECIPE_FILE}"
        values = parse_yaml(self.manifest_bytes.decode(errors="replace"), name)
        record = values.get("record")
        if not isinstance(record, dict):
            raise InputError(f"{name} has no record, so it is not a release's manifest")
        if isinstance(record.get("format"), int) and record["format"] > FORMAT:
            raise NewerFormat(
                f"{name} has format {record['format']}, and this evenhand reads up to {FORMAT}: upgrade evenhand"
            )
        return validate(Manifest, values, name)

    @property
    def record(self) -> Record:
        return self.manifest.record

    @property
    def subsets(self) -> list[str]:
        return list(self.record.counts.subsets)

    @property
    def columns(self) -> list[str]:
        """Of the data, which is the same in every subset."""
        with self.open(self.data_files()[0]) as file:
            return list(pq.read_schema(file).names)

    def shards(self, name: str, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
        """One of the parquet files, a row group at a time. A pair never spans two row groups."""
        with self.open(name) as file:
            try:
                parquet = pq.ParquetFile(file)
                for group in range(parquet.num_row_groups):
                    yield parquet.read_row_group(group, columns=columns)
            except (pa.ArrowException, OSError) as error:
                raise InputError(f"{self.location}: {name} is damaged: {error}") from None

    def table(self, name: str, columns: Sequence[str] | None = None) -> pa.Table:
        return pa.concat_tables(self.shards(name, columns))

    def data_files(self, subset: str | None = None, split: str | None = None) -> list[str]:
        for asked, known, word in ((subset, self.subsets, "subset"), (split, SPLITS, "split")):
            if asked is not None and asked not in known:
                raise InputError(f'{self.location} has no {word} "{asked}"; it has {", ".join(known)}')
        return [
            data_file(each, part)
            for each in ([subset] if subset else self.subsets)
            for part in ([split] if split else SPLITS)
        ]

    def rows(self, subset: str | None = None, split: str | None = None) -> Iterator[pa.Table]:
        """The data, by shard, with every column of `ROWS` whether the release uses it or not."""
        for name in self.data_files(subset, split):
            for shard in self.shards(name):
                if shard.num_rows:
                    whole = pa.concat_tables([ROWS.empty_table(), shard], promote_options="default")
                    yield whole.select(ROWS.names).combine_chunks()

    def version(self, number: int) -> "Release":
        """Another version of the same dataset."""
        return open_release(f"{self.location.rpartition('/')[0]}/v{number}")


def latest_release(dataset: str | os.PathLike[str]) -> Release | None:
    """The highest version that is complete, which its manifest marks."""
    files, root = resolve(dataset)
    names = files.ls(root, detail=False) if files.isdir(root) else []
    numbers = [int(found[1]) for name in names if (found := re.search(r"/v([1-9]\d*)/?$", name))]
    complete = (number for number in sorted(numbers)[::-1] if files.exists(f"{root}/v{number}/{RECIPE_FILE}"))
    newest = next(complete, None)
    return Release(*resolve(Release(files, f"{root}/v{newest}").location)) if newest else None


def open_release(path: str | os.PathLike[str]) -> Release:
    """A release's folder or manifest, `DATASET/latest`, or a dataset's folder for its latest release."""
    files, root = resolve(path)
    release = Release(files, root.removesuffix(f"/{RECIPE_FILE}"))
    if all(files.exists(f"{release.root}/{name}") for name in (RECIPE_FILE, RESPONSES_FILE)):
        return release
    if latest := latest_release(release.location.removesuffix("/latest")):
        return latest
    if files.exists(f"{release.root}/{PASSAGES_FILE}"):  # a damaged one, for `verify` to describe
        return release
    raise InputError(
        f"{path}: no release here; name a folder such as datasets/NAME/v1 or datasets/NAME/latest"
    )


def load(path: str | os.PathLike[str], subset: str | None = None, split: str | None = None) -> pa.Table:
    """A release's rows as an Arrow table: all of them, or one subset or split."""
    release = open_release(path)
    return pa.concat_tables(release.table(name) for name in release.data_files(subset, split))
