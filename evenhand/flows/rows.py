"""The rows of a release, and a reason for everything that is not among them."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evenhand.curation.rows import Placed, pair_rows
from evenhand.curation.selection import REASONS, Choice
from evenhand.flows.passages import Passages
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.release.spool import Spool, by_shard
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Rejection
from evenhand.schemas.tables import ROWS, SPLITS

_STAGES = {Reason.DUPLICATE: "clean", Reason.UNMATCHED: "balance", Reason.NOT_NEEDED: "sample"}


class Dataset(NamedTuple):
    subsets: list[str]
    rows: Spool
    responses: list[Spool]


def _placed(subset: Subset, choice: Choice) -> Iterator[Placed]:
    passages, generator = subset.passages, subset.generator
    for shard in by_shard(choice.delivered, np.arange(len(choice.index))):
        partner, source = choice.partner[shard], choice.source[shard]
        yield Placed(
            generator.name,
            generator.task,
            "none" if subset.run.recipe.balance.method == "none" else "match",
            subset.candidates.take(shard),
            passages.table(partner),
            passages.table(np.where(source >= 0, source, partner)),
            choice.matched[shard].tolist(),
            [SPLITS[split] for split in passages.pool["split"][partner]],
            choice.group[shard].astype(str).tolist(),
        )


def _reject_unused(
    run: Run, passages: Passages, subsets: list[Subset], choices: Mapping[str, Choice]
) -> None:
    used = np.zeros(len(passages.pool), bool)
    for subset in subsets:
        name, choice = subset.generator.name, choices[subset.generator.name]
        used[choice.partner[choice.delivered]] = True
        for shard in by_shard(np.flatnonzero(choice.verdict), np.arange(len(choice.index))):
            lost = subset.candidates.take(shard).select(["id", "whole"]).to_pydict().values()
            reasons = [Reason(str(REASONS[code])) for code in choice.verdict[shard]]
            each = zip(*lost, reasons, strict=True)
            run.reject(
                [Rejection(key, name, _STAGES.get(why, "split"), why, text) for key, text, why in each]
            )
    asked = np.any([subset.tries > 0 for subset in subsets], axis=0)
    for shard in passages.shards(np.flatnonzero(~used)):
        rejections = []
        for index, passage in zip(shard, passages.records(shard), strict=True):
            reason = Reason.UNMATCHED if asked[index] else Reason.NOT_NEEDED
            reason = reason if passages.pool["usable"][index] else Reason.BRIDGES_SPLITS
            rejections.append(Rejection(passage.id, None, _STAGES.get(reason, "split"), reason, passage.text))
        run.reject(rejections)


def assemble_rows(run: Run, subsets: list[Subset], choices: Mapping[str, Choice]) -> Dataset:
    rows = run.spool(ROWS)
    placed = (shard for subset in subsets for shard in _placed(subset, choices[subset.generator.name]))
    for shard in run.engine.workers(pair_rows, placed):
        rows.append(shard)
    _reject_unused(run, subsets[0].passages, subsets, choices)
    return Dataset(list(choices), rows, [subset.exchanges for subset in subsets])
