"""Whether a release's files are the ones that its manifest describes, and account for every input."""

import os
import re
from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.compute as pc

from evenhand.release.counts import count
from evenhand.release.read import (
    PASSAGES_FILE,
    REJECTED_FILE,
    RESPONSES_FILE,
    Release,
    data_file,
    open_release,
)
from evenhand.release.storage import NoAccess
from evenhand.release.write import describe_file, file_entry, listing, sealed
from evenhand.schemas.errors import CheckFailed, InputError
from evenhand.schemas.recipe import RECIPE_FILE
from evenhand.schemas.tables import SPLITS

# What a file manager, git or the Hugging Face Hub adds to a folder. No reader of a release opens these.
_LITTER = re.compile(
    r"(.*/)?(\.DS_Store|Thumbs\.db|desktop\.ini)|\.gitattributes|\.(git|cache/huggingface)/.*"
)


def _changes(release: Release, names: Iterable[str], present: set[str]) -> Iterator[str]:
    """To these files of the manifest's, and to the manifest itself."""
    for name in names:
        try:
            found = file_entry(release, name) if name in present else None
        except NoAccess:
            raise
        except InputError:
            yield f"{name} is a link, not a file"
            continue
        entry = release.record.files[name]
        if not found:
            yield f"{name} is missing"
        elif (found.sha256, found.bytes) != (entry.sha256, entry.bytes):
            yield f"{name} has changed: its SHA-256 is not the manifest's"
    if sealed(release.manifest_bytes.rpartition(b"checksum: ")[0]) != release.manifest_bytes:
        yield f"{RECIPE_FILE} has changed: its checksum does not fit"


def file_problems(release: Release) -> list[str]:
    """A changed byte, or a missing or extra file. Nothing is parsed but the manifest."""
    listed, present = release.record.files, set(listing(release))
    extra = (name for name in sorted(present - listed.keys()) if not _LITTER.fullmatch(name))
    return [*(f"{name} is not in the manifest" for name in extra), *_changes(release, listed, present)]


def data_changes(release: Release) -> Iterator[str]:
    data = [name for name in release.data_files() if name in release.record.files]
    return _changes(release, data, set(listing(release)))


def open_intact(path: str | os.PathLike[str]) -> Release:
    """For handing rows on as the release's, in a form that nobody can check against its hashes."""
    release = open_release(path)
    if change := next(data_changes(release), None):
        raise CheckFailed(f"{release.location}: {change}; get a fresh copy of the release")
    return release


def differences(recorded: object, found: object, place: str) -> list[str]:
    if isinstance(recorded, dict) and isinstance(found, dict):
        keys = recorded | found
        return [
            each for key in keys for each in differences(recorded.get(key), found.get(key), f"{place}.{key}")
        ]
    return [] if recorded == found else [f"{place} is {recorded} in the manifest, but {found} in the files"]


def count_problems(release: Release) -> list[str]:
    record = release.record
    problems = differences(record.counts.model_dump(), count(release, release.subsets).model_dump(), "counts")
    for name, entry in record.files.items():
        if name.endswith(".parquet"):
            problems += differences(entry.rows, describe_file(release, name).rows, f"files.{name}.rows")
    stray = {name for name in record.files if name.startswith("data/")} - set(release.data_files())
    problems += [f"{name} belongs to no subset" for name in sorted(stray)]

    rejected = release.table(REJECTED_FILE, ["id", "subset"])
    responses = release.table(RESPONSES_FILE, ["request_id", "subset", "final"])
    passages, used = release.table(PASSAGES_FILE, ["id"])["id"], [rejected["id"]]
    for subset in release.subsets:
        own, tables = pc.field("subset") == subset, []
        for split in SPLITS:
            rows = release.table(data_file(subset, split), ["request_id", "passage_id", "subset", "split"])
            if rows.filter(own & (pc.field("split") == split)).num_rows != rows.num_rows:
                problems.append(f"{data_file(subset, split)} holds rows of another subset or split")
            tables.append(rows)
        rows = pa.concat_tables(tables)
        used.append(rows["passage_id"])
        # An item of a list is rejected under its request's id and a suffix.
        lost = pc.replace_substring_regex(rejected.filter(own)["id"], r"\..*", "")
        asked = responses.filter(own & pc.field("final"))["request_id"]
        problems += _absent(
            asked, [rows["request_id"], lost], f"responses of {subset} are neither used nor rejected"
        )
        problems += _absent(
            rows["request_id"], [responses["request_id"]], f"rows of {subset} have no response"
        )
        problems += _absent(rows["passage_id"], [passages], f"rows of {subset} have no passage")
    return problems + _absent(passages, used, "passages are neither used nor rejected")


def _absent(ids: pa.ChunkedArray, among: list[pa.ChunkedArray], complaint: str) -> list[str]:
    known = pa.chunked_array([chunk for column in among for chunk in column.chunks], pa.string())
    ids = ids.drop_null()
    missing = ids.filter(pc.invert(pc.is_in(ids, value_set=known)))
    return [f"{len(missing):,} {complaint}, such as {missing[0]}"] if len(missing) else []
