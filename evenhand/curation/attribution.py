"""Attribution: a passage and one text per generator, all cut to a common length."""

from collections.abc import Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.curation.candidates import Candidate
from evenhand.curation.cut import Span, cut_together
from evenhand.curation.edges import edge_kind, gap
from evenhand.curation.match import level
from evenhand.curation.pool import SIGNATURE, Index, leaders
from evenhand.curation.rows import Row, class_row, identified
from evenhand.curation.sentences import length
from evenhand.curation.similarity import is_copy, relatives, signatures
from evenhand.generators.tasks import TASKS, copy_threshold
from evenhand.generators.tasks.task import Job, whole, within
from evenhand.schemas.balance import Balance
from evenhand.schemas.ids import number
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import ATTRIBUTION, Recipe
from evenhand.schemas.records import Passage, Prose, Rejection
from evenhand.schemas.tables import ROWS, Mask, to_records

SUMMARY = np.dtype([("length", "i4"), ("hash", "u8"), ("signature", *SIGNATURE)])
_COMBINATIONS = 8  # tried for a passage that has several responses from a generator


class Shared(NamedTuple):
    """One shard of passages, with what each generator wrote from them."""

    recipe: Recipe
    passages: pa.Table
    splits: Sequence[str]
    groups: Sequence[str]
    candidates: Sequence[pa.Table]  # per generator, the preferred first


class Classed(NamedTuple):
    rows: pa.Table  # for each passage that was cut, the human row and then one per generator
    cut: Mask  # per passage
    summary: Index  # per row
    rejections: list[Rejection]


def rejection(passage_id: str, reason: Reason, detail: str) -> Rejection:
    stage = {Reason.BRIDGES_SPLITS: "split", Reason.NOT_NEEDED: "sample"}.get(reason, "balance")
    return Rejection(passage_id, ATTRIBUTION, stage, reason, None, detail)


def _fit(texts: Sequence[Prose], balance: Balance) -> bool:
    sizes = [length(each.text, balance.unit) for each in texts]
    alike = len({edge_kind(each.text) for each in texts}) == 1
    return balance.method == "none" or (alike and gap(min(sizes), max(sizes)) <= balance.tolerance)


def _cut(recipe: Recipe, passage: Passage, written: Sequence[Candidate]) -> list[Span] | None:
    generators, balance = recipe.attributed, recipe.balance
    wholes = [passage.prose, *(Prose(each.whole, each.ends) for each in written)]
    sides = [
        TASKS[each.task].sides(Job(passage, 0, recipe.seed, each.provider == "recorded"), ai)
        for each, ai in zip(generators, wholes[1:], strict=True)
    ]
    texts = [min((human for human, _ in sides), key=lambda prose: len(prose.text)), *(ai for _, ai in sides)]
    thresholds = list(map(copy_threshold, generators))
    # The search cannot say whose text it offers, so it may take a second one under the strictest threshold.
    for threshold in sorted({max(thresholds), min(thresholds)}, reverse=True):
        if balance.method == "cut":
            spans = cut_together(texts, balance, lambda _, ai: not is_copy(passage.text, ai, threshold))  # noqa: B023
        else:
            spans = list(map(whole, texts)) if _fit(texts, balance) else None
        if spans is None:
            break
        if not any(
            is_copy(passage.text, ai.text, own) for ai, own in zip(spans[1:], thresholds, strict=True)
        ):
            return list(map(within, spans, texts, wholes))
    return None


def _rows(
    recipe: Recipe, passage: Passage, shared: Row, written: Sequence[Candidate], spans: Sequence[Span]
) -> list[Row]:
    tasks = {each.task for each in recipe.attributed}
    task = tasks.pop() if len(tasks) == 1 else ATTRIBUTION
    rows = [class_row(shared | {"generator": "human", "task": task}, spans[0], passage)]
    for generator, candidate, span in zip(recipe.attributed, written, spans[1:], strict=True):
        row = class_row(
            shared | {"generator": generator.name, "task": generator.task}, span, passage, candidate
        )
        columns = TASKS[generator.task].columns
        rows.append(row | dict(columns(passage.text, span.text) if columns else {}))
    return identified(rows)


def class_rows(shard: Shared) -> Classed:
    recipe, passages = shard.recipe, to_records(shard.passages, Passage._make)
    written: dict[str | None, list[list[Candidate]]] = {
        each.id: [[] for _ in shard.candidates] for each in passages
    }
    for place, table in enumerate(shard.candidates):
        for candidate in to_records(table, Candidate._make):
            written[candidate.passage_id][place].append(candidate)
    rows: list[Row] = []
    cut, rejections = np.zeros(len(passages), bool), []
    for place, (passage, split, group) in enumerate(zip(passages, shard.splits, shard.groups, strict=True)):
        shared = {"subset": ATTRIBUTION, "split": split, "group_id": group, "method": recipe.balance.method}
        for chosen in islice(product(*written[passage.id]), _COMBINATIONS):
            if spans := _cut(recipe, passage, chosen):
                rows += _rows(recipe, passage, shared, chosen, spans)
                cut[place] = True
                break
        else:
            own = zip(recipe.attributed, written[passage.id], strict=True)
            lacking = ", ".join(generator.name for generator, texts in own if not texts)
            detail = f"no usable text from {lacking}" if lacking else "its texts have no common length"
            rejections.append(rejection(passage.id, Reason.UNMATCHED, detail))
    texts = [row["text"] for row in rows]
    summary = np.zeros(len(rows), SUMMARY)
    summary["length"] = [length(text, recipe.balance.unit) for text in texts]
    summary["hash"] = list(map(number, texts))
    summary["signature"] = signatures(texts)
    return Classed(pa.Table.from_pylist(rows, ROWS), cut, summary, rejections)


def repeats(hashes: NDArray[np.uint64]) -> Mask:
    """Of passages by classes, the passages that have a text twice, or one that an earlier passage has."""
    order = np.arange(hashes.size)
    return np.asarray((leaders(hashes.ravel(), order) != order).reshape(hashes.shape).any(axis=1))


def strays(
    summary: Index, groups: NDArray[np.bytes_], signed: NDArray[np.uint8], their_groups: NDArray[np.bytes_]
) -> Mask:
    """The passages whose new cuts nearly copy a text of another group, here or among the `signed` rows."""
    family = relatives(np.concatenate([summary.ravel()["signature"], signed]))
    group = np.concatenate([np.repeat(groups, summary.shape[1]), their_groups])
    divided = np.zeros(len(family), bool)
    divided[family[group != group[family]]] = True
    return np.asarray(divided[family[: summary.size]].reshape(summary.shape).any(axis=1))


def levelled(lengths: NDArray[np.int32], old: Mask) -> Mask:
    """The passages to keep so that no two classes fail the length check. The `old` all stay."""
    keep, settled = np.ones(len(lengths), bool), False
    while not settled:
        before = keep.sum()
        for first, second in combinations(lengths.T.astype(np.int64), 2):
            new = np.flatnonzero(keep & ~old)
            keep[new] = level(first[new], second[new], paired=(first[old], second[old]))
        settled = bool(keep.sum() == before)
    return keep
