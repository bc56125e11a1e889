"""Several subsets as one balanced set. They share human passages, so each passage keeps one generator's pair."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.release.read import Release
from evenhand.schemas.ids import draw, number
from evenhand.schemas.recipe import attack_subset
from evenhand.schemas.tables import HUMAN

_PARTLY_HUMAN = ("boundary", "mixed")


def poolable(release: Release) -> list[str]:
    """The generators' subsets whose labels mean the same: those of wholly AI texts, if there are any."""
    generators = release.manifest.generators
    wholly_ai = [each.name for each in generators if each.task not in _PARTLY_HUMAN]
    return wholly_ai or [each.name for each in generators if each.task == generators[0].task]


def _keys(column: pa.ChunkedArray) -> np.ndarray:
    return np.array([number(value) for value in column.to_pylist()], np.uint64)


def _chosen_pairs(release: Release, subsets: Sequence[str], split: str) -> np.ndarray:
    columns = ["passage_id", "pair_id", "label"]
    tables = [
        release.table(name, columns) for subset in subsets for name in release.data_files(subset, split)
    ]
    humans = pa.concat_tables(tables).filter(pc.field("label") == HUMAN)
    order = np.argsort([draw("pool", pair) for pair in humans["pair_id"].to_pylist()])
    first = np.unique(_keys(humans["passage_id"])[order], return_index=True)[1]
    return _keys(humans["pair_id"])[order][first]


def with_attacks(release: Release, subsets: Sequence[str]) -> dict[str, list[str]]:
    """Clean subsets, each with its perturbed ones. A perturbed subset brings its clean one."""
    recipe, found = release.manifest, {name: list[str]() for name in subsets}
    for generator in recipe.generators:
        for attack in recipe.robustness.attacks if recipe.robustness else ():
            name = attack_subset(generator.name, attack)
            if generator.name in subsets or name in subsets:
                found.pop(name, None)
                found.setdefault(generator.name, []).append(name)
    return found


def pooled(release: Release, subsets: Mapping[str, Sequence[str]], split: str) -> Iterator[pa.Table]:
    """Whole pairs, so the pool is as balanced as its parts, and their rows in the perturbed subsets given."""
    chosen = _chosen_pairs(release, list(subsets), split) if len(subsets) > 1 else None
    for subset, names in subsets.items():
        kept: list[str] = []
        for shard in release.rows(subset, split):
            rows = shard if chosen is None else shard.filter(np.isin(_keys(shard["pair_id"]), chosen))
            kept += rows["id"].to_pylist() if names else []
            yield rows
        for shard in (shard for name in names for shard in release.rows(name, split)):
            yield shard.filter(pc.field("clean_id").isin(pa.array(kept, pa.string())))
