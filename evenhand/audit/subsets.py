"""A release's subsets as detectors and readers meet them: test rows, and rows to learn from."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.release.read import Release
from evenhand.schemas.ids import draw
from evenhand.schemas.tables import AI, ROWS, Mask, to_records

Kind = Literal["detection", "boundary", "mixed", "attribution", "attack"]
_FOLDS = 8


class Row(NamedTuple):
    id: str
    group_id: str
    passage_id: str | None
    subset: str
    label: int
    text: str
    domain: str | None
    language: str | None
    generator: str | None
    boundary: int | None
    spans: list[list[int]] | None
    attack: str | None
    clean_id: str | None


class Subset(NamedTuple):
    name: str
    kind: Kind
    test: list[Row]
    trainable: bool


class Training(NamedTuple):
    subsets: list[str]
    train: list[Row]
    validation: list[Row]
    available: int  # training rows before the limit
    domains: frozenset[str | None]


def is_ai(rows: Sequence[Row]) -> Mask:
    return np.array([row.label == AI for row in rows], bool)


def has_both_classes(rows: Iterable[Row]) -> bool:
    return len({row.label for row in rows}) == 2


def _table(release: Release, subsets: Sequence[str], split: str) -> pa.Table:
    shards = [shard for subset in subsets for shard in release.rows(subset, split)]
    return pa.concat_tables(shard.select(Row._fields) for shard in shards or [ROWS.empty_table()])


def _records(table: pa.Table) -> list[Row]:
    return sorted(to_records(table, Row._make), key=lambda row: row.id)


def _first_groups(groups: Sequence[str], limit: int, seed: int) -> list[str]:
    """Whole groups in a seeded order, up to `limit` rows. Subsets that share groups get the same ones."""
    names, sizes = np.unique(np.array(groups, object), return_counts=True)
    order = np.argsort([draw("sample", seed, name) for name in names], kind="stable")
    kept = []
    for index in order:
        # Matching can chain many passages into one group, which must not end the sample early.
        if sizes[index] <= limit:
            kept.append(names[index])
            limit -= sizes[index]
    return kept or list(names[order[:1]])


def sample(rows: Sequence[Row], limit: int, seed: int) -> list[Row]:
    if len(rows) <= limit:
        return list(rows)
    kept = set(_first_groups([row.group_id for row in rows], limit, seed))
    return [row for row in rows if row.group_id in kept]


def _sampled(table: pa.Table, limit: int, seed: int) -> list[Row]:
    if len(table) > limit:
        kept = _first_groups(table["group_id"].to_pylist(), limit, seed)
        table = table.filter(pc.is_in(table["group_id"], pa.array(kept)))
    return _records(table)


def read_rows(release: Release, subset: str, split: str) -> list[Row]:
    return _records(_table(release, [subset], split))


def kind_of(rows: Sequence[Row]) -> Kind:
    marks: dict[Kind, str] = {
        "attack": "attack",
        "attribution": "generator",
        "boundary": "boundary",
        "mixed": "spans",
    }
    found = (kind for kind, column in marks.items() if any(getattr(row, column) for row in rows))
    return next(found, "detection")


def read_subsets(release: Release) -> list[Subset]:
    subsets = []
    for name, counts in release.record.counts.subsets.items():
        test = read_rows(release, name, "test")
        kind = kind_of(test or _records(_table(release, [name], "train")[:100]))
        subsets.append(Subset(name, kind, test, counts.rows.get("train", 0) > 0))
    return subsets


def teachers(subset: Subset, subsets: Sequence[Subset]) -> list[str]:
    """The subsets to train on: its own, or for a held-out generator the others, of its kind if any are."""
    if subset.trainable or subset.kind == "attribution":
        return [subset.name]
    others = [each for each in subsets if each.trainable and each.kind != "attribution"]
    return [each.name for each in [each for each in others if each.kind == subset.kind] or others]


def read_training(release: Release, subsets: list[str], limit: int, seed: int) -> Training:
    """With no validation split, one fold of the training groups stands in for it."""
    table = _table(release, subsets, "train")
    train = _sampled(table, limit, seed)
    validation = _sampled(_table(release, subsets, "validation"), max(2, limit // 5), seed)
    if train and not validation:
        validation = sample(train, len(train) // _FOLDS, seed)
        fold = {row.group_id for row in validation}
        train = [row for row in train if row.group_id not in fold]
    return Training(subsets, train, validation, len(table), frozenset(table["domain"].unique().to_pylist()))
