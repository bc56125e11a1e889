"""Several subsets as one balanced set. They share human passages, so each passage keeps one generator's pair."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand.audit.lengths import MIN_PAIRS, Limits, compare_lengths
from evenhand.release.read import Release
from evenhand.schemas.ids import draw, number
from evenhand.schemas.recipe import attack_subset
from evenhand.schemas.tables import HUMAN, Indices

_PARTLY_HUMAN = ("boundary", "mixed")
_COLUMNS = ["pair_id", "passage_id", "label", "text"]
_PAIR = np.dtype([("id", "u8"), ("passage", "u8"), ("draw", "f8"), ("subset", "i4"), ("length", "i4")])
_LIMITS = Limits(auc=0.03, ks=0.06, alpha=0.05)  # inside those at which `audit` fails a table
_BANDS = 10

Pairs = NDArray[np.void]


def poolable(release: Release) -> list[str]:
    """The generators' subsets whose labels mean the same: those of wholly AI texts, if there are any."""
    generators = release.manifest.generators
    wholly_ai = [each.name for each in generators if each.task not in _PARTLY_HUMAN]
    return wholly_ai or [each.name for each in generators if each.task == generators[0].task]


def _keys(column: pa.ChunkedArray) -> np.ndarray:
    return np.array([number(value) for value in column.to_pylist()], np.uint64)


def _pairs(release: Release, subsets: Sequence[str]) -> Pairs:
    """In a random order that depends on their ids alone."""
    parts = [np.zeros(0, _PAIR)]
    for place, subset in enumerate(subsets):
        files = release.data_files(subset)
        for shard in (shard for name in files for shard in release.shards(name, _COLUMNS)):
            humans = shard.filter(pc.field("label") == HUMAN)
            parts.append(part := np.zeros(humans.num_rows, _PAIR))
            part["id"], part["passage"] = _keys(humans["pair_id"]), _keys(humans["passage_id"])
            part["draw"] = [draw("pool", pair) for pair in humans["pair_id"].to_pylist()]
            part["subset"], part["length"] = place, pc.utf8_length(humans["text"])
    pairs = np.concatenate(parts)
    return pairs[np.argsort(pairs["draw"])]


def _one_per_passage(pairs: Pairs) -> Pairs:
    return pairs[np.sort(np.unique(pairs["passage"], return_index=True)[1])]


def _leans(pairs: Pairs, least: int = 0) -> bool:
    """Whether length tells the pairs of some generator that has `least` from the pool's."""
    own = (pairs["length"][pairs["subset"] == subset] for subset in np.unique(pairs["subset"]))
    checks = (compare_lengths(pairs["length"], lengths, _LIMITS) for lengths in own if len(lengths) >= least)
    return any(not check.within and check.p < _LIMITS.alpha for check in checks)


def _alike(pairs: Pairs) -> Indices:
    """The most pairs that give every generator the same share of its own in each band of lengths."""
    edges = np.quantile(pairs["length"], np.arange(1, _BANDS) / _BANDS)
    band = np.searchsorted(edges, pairs["length"])
    own = [np.flatnonzero(pairs["subset"] == subset) for subset in np.unique(pairs["subset"])]
    shares = np.min([np.bincount(band[rows], minlength=_BANDS) / len(rows) for rows in own], axis=0)
    kept = [
        rows[band[rows] == each][: round(share * len(rows))]
        for rows in own
        for each, share in enumerate(shares)
    ]
    return np.sort(np.concatenate(kept))


def choose_pairs(release: Release, subsets: Sequence[str], level: bool) -> tuple[NDArray[np.uint64], int]:
    """One pair per passage, and how many passages were left out to `level` the generators.

    Each generator's pairs are cut to lengths of their own. Where a layout does not say whose partner a human text
    is, each generator is read against all of them, so all generators need the same lengths.
    """
    pairs = _pairs(release, subsets)
    chosen = _one_per_passage(pairs)
    passages = len(chosen)
    if level and _leans(chosen, MIN_PAIRS):
        # Where a passage has a choice, it first takes a pair of a length that the other generators have too.
        common = _alike(pairs)
        chosen = _one_per_passage(np.concatenate([pairs[common], np.delete(pairs, common)]))
        while _leans(chosen) and len(kept := _alike(chosen)) < len(chosen):
            chosen = chosen[kept]
    return chosen["id"], passages - len(chosen)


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


def pooled(
    release: Release, subsets: Mapping[str, Sequence[str]], split: str, chosen: NDArray[np.uint64] | None
) -> Iterator[pa.Table]:
    """The chosen pairs, or else all, and their rows in the perturbed subsets given."""
    for subset, names in subsets.items():
        kept: list[str] = []
        for shard in release.rows(subset, split):
            rows = shard if chosen is None else shard.filter(np.isin(_keys(shard["pair_id"]), chosen))
            kept += rows["id"].to_pylist() if names else []
            yield rows
        for shard in (shard for name in names for shard in release.rows(name, split)):
            yield shard.filter(pc.field("clean_id").isin(pa.array(kept, pa.string())))
