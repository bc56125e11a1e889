"""The `attribution` subset, from the responses that the generators' own subsets already paid for."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.attribution import Shared, class_rows, levelled, rejection, repeats, strays
from evenhand.curation.pool import Index
from evenhand.curation.selection import REASONS, Choice, delivered_signatures
from evenhand.flows.rows import Dataset
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.schemas.manifest import Counts
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import ATTRIBUTION, Recipe
from evenhand.schemas.tables import ROWS, SPLITS, Indices, Mask

# A text that found no partner in its own subset is still a sound text.
_SOUND = [REASONS.index(reason) for reason in (None, Reason.UNMATCHED, Reason.NOT_NEEDED)]


def _groups(pool: Index, choices: Mapping[str, Choice]) -> NDArray[np.bytes_]:
    """Per passage, its group, or nothing if no subset holds it or a text made from it."""
    groups = np.zeros(len(pool) + 1, "S20")  # the last place is for texts without a passage
    for choice in choices.values():
        rows = choice.delivered
        groups[choice.source[rows]] = groups[choice.partner[rows]] = choice.group[rows]
    return groups[:-1]


def _published(run: Run, column: str) -> NDArray[np.bytes_]:
    parent = run.parent
    files = parent.data_files(ATTRIBUTION) if parent and ATTRIBUTION in parent.subsets else []
    columns = [parent.table(name, [column])[column] for name in files] if parent else []
    return np.array([value for each in columns for value in each.drop_null().to_pylist()], "S20")


def _preferred(subset: Subset, choice: Choice, published: NDArray[np.bytes_]) -> Indices:
    """The sound candidates, passage by passage: first the one that was published, then as they were asked."""
    ids = np.array([each for shard in subset.candidates for each in shard["request_id"].to_pylist()], "S20")
    order = np.lexsort((ids, choice.index["sample"], ~np.isin(ids, published), choice.source))
    return order[(np.isin(choice.verdict, _SOUND) & (choice.source >= 0))[order]]


def _places(ordered: Indices, wanted: Indices) -> Indices:
    firsts, lasts = (np.searchsorted(ordered, wanted, side) for side in ("left", "right"))
    return np.concatenate(list(map(np.arange, firsts, lasts)))


def _sift(run: Run, pool: Index, choices: Mapping[str, Choice], indices: Indices, summary: Index) -> Mask:
    """Which of the passages that were cut stay. The others are rejected."""
    old = np.isin(pool["id"][indices], _published(run, "passage_id"))
    standing = np.lexsort((pool["rank"][indices], ~old))

    def drop(lost: Mask, reason: Reason, detail: str) -> Indices:
        names = pool["id"][indices[standing[lost]]].astype(str).tolist()
        run.reject([rejection(name, reason, detail) for name in names])
        return standing[~lost]

    standing = drop(repeats(summary["hash"][standing]), Reason.DUPLICATE, "one of its texts occurs twice")
    others = np.concatenate([choice.group[choice.delivered] for choice in choices.values()] * 2)
    signed, groups = delivered_signatures(choices.values(), pool), _groups(pool, choices)
    lost = strays(summary[standing], groups[indices[standing]], signed, others)
    standing = drop(lost, Reason.BRIDGES_SPLITS, "one of its cuts nearly copies a text of another group")
    surplus = np.arange(len(standing)) >= (run.recipe.pairs or len(standing))
    standing = drop(surplus, Reason.NOT_NEEDED, "the subset is full")
    if run.recipe.balance.method != "none":
        lost = ~levelled(summary["length"][standing], old[standing])
        standing = drop(lost, Reason.UNMATCHED, "its small gaps in length lean as too many others do")
    return np.isin(np.arange(len(indices)), standing)


def attribution_shortfall(recipe: Recipe, counts: Counts) -> dict[str, str]:
    found = counts.subsets.get(ATTRIBUTION) if recipe.attribution else None
    if not found or found.pairs >= (recipe.pairs or 1):
        return {}
    have = f"{found.pairs:,} of {recipe.pairs:,}" if recipe.pairs else "no"
    return {
        ATTRIBUTION: f"{have} pairs: it takes only passages whose texts from all generators fit one length"
    }


def add_attribution(
    run: Run, subsets: Sequence[Subset], choices: Mapping[str, Choice], dataset: Dataset
) -> Dataset:
    if not run.recipe.attribution:
        return dataset
    passages, pool, published = subsets[0].passages, subsets[0].passages.pool, _published(run, "request_id")
    groups, classes = _groups(pool, choices), 1 + len(run.recipe.attributed)
    members = [
        (each, choices[each.generator.name]) for each in subsets if each.generator in run.recipe.attributed
    ]
    preferred = [_preferred(subset, choice, published) for subset, choice in members]
    sources = [choice.source[rows] for (_, choice), rows in zip(members, preferred, strict=True)]
    asked = np.unique(np.concatenate(sources))
    shards = list(passages.shards(asked[groups[asked] != b""]))

    def shared() -> Iterator[Shared]:
        for shard in shards:
            candidates = [
                subset.candidates.take(rows[_places(source, shard)])
                for (subset, _), rows, source in zip(members, preferred, sources, strict=True)
            ]
            splits = [SPLITS[split] for split in pool["split"][shard]]
            yield Shared(
                run.recipe, passages.table(shard), splits, groups[shard].astype(str).tolist(), candidates
            )

    drafts, indices, summaries = run.spool(ROWS), [], []
    for shard, classed in zip(shards, run.engine.workers(class_rows, shared()), strict=True):
        drafts.append(classed.rows)
        run.reject(classed.rejections)
        indices.append(shard[classed.cut])
        summaries.append(classed.summary.reshape(-1, classes))
    if len(drafts):
        kept = np.repeat(
            _sift(run, pool, choices, np.concatenate(indices), np.concatenate(summaries)), classes
        )
        for rows in drafts:
            dataset.rows.append(rows.filter(kept[: rows.num_rows]))
            kept = kept[rows.num_rows :]
    return dataset._replace(subsets=[*dataset.subsets, ATTRIBUTION])
