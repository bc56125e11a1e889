"""`diff`: what changed between two releases."""

import os
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from evenhand.release.read import Release, open_release
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.recipe import Recipe

_EXAMPLES = 20


class Change(BaseModel):
    """`before` is None for what was added, and `after` for what was removed."""

    key: str
    before: Any
    after: Any


class RowChanges(BaseModel):
    kept: int
    added: int
    removed: int


class Move(BaseModel):
    id: str  # in the later release
    before: str
    after: str


class Difference(BaseModel):
    before: str
    after: str
    same_content: bool
    recipe: list[Change]
    sources: list[Change]
    models: list[Change]
    audit: list[Change]
    rows: dict[str, RowChanges]
    moved: int  # rows whose text or passage is now in another split
    moves: list[Move]  # the first few


def changes(before: Any, after: Any, key: str = "") -> Iterator[Change]:
    """The values that differ. The items of a list are compared by name where they have one."""
    if (
        isinstance(before, list)
        and isinstance(after, list)
        and all(isinstance(each, dict) for each in before + after)
    ):
        before, after = (
            {each.get("name", place): each for place, each in enumerate(side)} for side in (before, after)
        )
    if isinstance(before, dict) and isinstance(after, dict):
        for name in before | after:
            yield from changes(before.get(name), after.get(name), f"{key}.{name}" if key else str(name))
    elif before != after:
        yield Change(key=key, before=before, after=after)


def _parts(release: Release) -> dict[str, Any]:
    record = release.record
    audits = {
        name: {"verdict": each.verdict, "length_auc": each.length and each.length.auc}
        for name, each in record.audit.subsets.items()
    }
    models = {"requested_model", "served_models", "engines", "prompts"}
    return {
        "recipe": release.manifest.model_dump(mode="json", include=set(Recipe.model_fields)),
        "sources": {each.name: f"{each.sha256[:16]}, {each.license}" for each in record.sources},
        "models": {name: each.model_dump(include=models) for name, each in record.generators.items()},
        "audit": {"verdict": record.audit.verdict, "subsets": audits},
    }


def _index(release: Release) -> pa.Table:
    tables = []
    for name in release.data_files():
        for shard in release.shards(name, ["id", "subset", "split", "passage_id", "text"]):
            hashes = pa.array(map(content_id, shard["text"].to_pylist()), pa.string(), size=shard.num_rows)
            tables.append(shard.drop_columns("text").append_column("text", hashes))
    return pa.concat_tables(tables)


def _moves(before: pa.Table, after: pa.Table) -> pa.Table:
    found = []
    for key in ("text", "passage_id"):
        earlier = before.group_by([key, "split"]).aggregate([]).rename_columns([key, "before"])
        joined = after.join(earlier, key, join_type="inner").filter(pc.field("before") != pc.field("split"))
        found.append(joined.select(["id", "before", "split"]))
    return pa.concat_tables(found).group_by(["id", "before", "split"]).aggregate([]).sort_by("id")


def _with_parent(release: Release) -> tuple[Release, Release]:
    if not release.record.parent:
        raise InputError(f"{release.location} is the first version; name a second release to compare it with")
    return release.version(release.record.parent.version), release


def diff(before: str | os.PathLike[str], after: str | os.PathLike[str] | None = None) -> Difference:
    """What changed from one release to another. Given only one: from its parent to it."""
    releases = (open_release(before), open_release(after)) if after else _with_parent(open_release(before))
    old, new = map(_parts, releases)
    earlier, later = map(_index, releases)
    rows = {}
    for subset in dict.fromkeys(releases[0].subsets + releases[1].subsets):
        was, now = (each.filter(pc.field("subset") == subset)["id"] for each in (earlier, later))
        kept = pc.sum(pc.is_in(now, value_set=was), min_count=0).as_py()
        rows[subset] = RowChanges(kept=kept, added=len(now) - kept, removed=len(was) - kept)
    moves = _moves(earlier, later)
    return Difference(
        before=releases[0].location,
        after=releases[1].location,
        same_content=releases[0].record.digest == releases[1].record.digest,
        rows=rows,
        moved=moves.num_rows,
        moves=[
            Move(id=each["id"], before=each["before"], after=each["split"])
            for each in moves[:_EXAMPLES].to_pylist()
        ],
        **{part: list(changes(old[part], new[part])) for part in old},
    )
