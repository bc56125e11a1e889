"""From the sources of a claims recipe to distinct claims: read, filter, check the language, fold."""

from collections.abc import Collection, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from evenhand.curation.claims.fold import Claim, fold
from evenhand.curation.claims.screen import screen
from evenhand.curation.deduplicate import deduplicate
from evenhand.curation.pool import POOL, Index, index_passages
from evenhand.flows.passages import check_names, dropped_passage, in_shards, prompt_columns, source_entries
from evenhand.flows.run import Run, SourceFiles
from evenhand.generators.recorded import recorded_beside
from evenhand.release.spool import SHARD_ROWS, Spool
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Exchange, Passage, Rejection
from evenhand.schemas.tables import PASSAGES, REJECTED, RESPONSES, Indices, Mask, to_records, to_table
from evenhand.sources.claims import read_claims

_FIELDS = ("publisher", "url", "date", "day", "claimant", "rating")


class Feed(NamedTuple):
    claims: list[Claim]
    passages: Spool  # in the same order
    recorded: Spool  # responses from columns beside the claims
    withdrawn: set[str]  # ids


class _Screened(NamedTuple):
    passages: pa.Table  # of every review that has a text, so that a withdrawal finds all its wordings
    summary: Index
    withdrawn: Mask
    passed: Mask
    left_out: pa.Table  # a rejection for each of those that did not pass
    unread: pa.Table
    recorded: pa.Table


def _screen_shard(recipe: Recipe, withdrawn: set[str], entries: list[Document | Rejection]) -> _Screened:
    screened: list[tuple[Passage, Rejection | None]] = []
    unread: list[Rejection] = []
    recorded: list[Exchange] = []
    wanted = [*_FIELDS, *prompt_columns(recipe)]
    for entry in entries:
        if isinstance(entry, Rejection):
            unread.append(entry)
            continue
        passage, rejection = screen(recipe, entry._replace(fields={key: entry.fields[key] for key in wanted}))
        recorded += recorded_beside(recipe, entry, passage.id if passage else content_id(entry.name))
        if passage:
            screened.append((passage, rejection))
        elif rejection:
            unread.append(rejection)
    passages = [passage for passage, _ in screened]
    return _Screened(
        to_table(passages, PASSAGES),
        index_passages(recipe, passages),
        np.array([each.id in withdrawn or each.is_from(withdrawn) for each in passages], bool),
        np.array([not rejection for _, rejection in screened], bool),
        to_table([rejection for _, rejection in screened if rejection], REJECTED),
        # There is no telling whether a broken entry quotes a withdrawn claim.
        to_table([each._replace(text=None) for each in unread] if withdrawn else unread, REJECTED),
        to_table(recorded, RESPONSES),
    )


def read_feed(run: Run, files: SourceFiles, known: Collection[str]) -> Feed:
    """Of a claim's wordings a published one is kept, or else one of the `known` ids."""
    names = run.inherited.withdrawn("document") | run.inherited.withdrawn("passage_id")
    reviews, left_out, recorded = run.spool(PASSAGES), run.spool(REJECTED), run.spool(RESPONSES)
    parts = [(np.empty(0, POOL), np.empty(0, bool), np.empty(0, bool))]
    shards = in_shards(source_entries(run, files, read_claims))
    for shard in run.engine.workers(partial(_screen_shard, run.recipe, names), shards):
        shard.summary["position"] = reviews.append(shard.passages)
        left_out.append(shard.left_out)
        run.rejected.append(shard.unread)
        recorded.append(shard.recorded)
        parts.append((shard.summary, shard.withdrawn, shard.passed))
    index, withdrawn, passed = map(np.concatenate, zip(*parts, strict=True))
    del parts
    check_names(run, files, index)

    # Each wording counts as its own document, since known documents are the ones that `deduplicate` prefers.
    index["document"] = index["hash"]
    pins = run.inherited.pins._replace(
        documents=np.array(sorted(int(each[:16], 16) for each in known), np.uint64)
    )
    if withdrawn.any():
        withdrawn = deduplicate(index, (), withdrawn, pins).withdrawn
        gone = to_records(reviews.take(np.flatnonzero(withdrawn)), Passage._make)
        run.reject([dropped_passage(each, True, b"") for each in gone])
    start, shown = 0, ~withdrawn[~passed]
    for table in left_out:
        run.rejected.append(table.filter(shown[start : start + table.num_rows]))
        start += table.num_rows
    gone_ids, index = set(index["id"][withdrawn].astype(str).tolist()), index[passed & ~withdrawn]
    if not len(index):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in rejection_counts(run).items())
        hint = '; check "language" and "filter"' * (
            Reason.FILTERED in reasons or Reason.WRONG_LANGUAGE in reasons
        )
        raise InputError(f"{run.recipe.file_name}: the sources leave no claim (rejected: {reasons}){hint}")
    original = deduplicate(index, (), np.zeros(len(index), bool), pins).original
    return Feed(*_fold_all(run, reviews, index, original), recorded, gone_ids)


def _families(original: Indices) -> Iterator[list[Indices]]:
    """The rows that share an original, a shard of families at a time."""
    order = np.argsort(original, kind="stable")
    families = np.split(order, np.flatnonzero(np.diff(original[order])) + 1)
    return (families[start : start + SHARD_ROWS] for start in range(0, len(families), SHARD_ROWS))


def _fold_all(run: Run, reviews: Spool, index: Index, original: Indices) -> tuple[list[Claim], Spool]:
    claims, spool = [], run.spool(PASSAGES)
    ids, held_out = index["id"], index["held_out"]
    for families in _families(original):
        records = iter(to_records(reviews.take(index["position"][np.concatenate(families)]), Passage._make))
        passages, rejections = [], []
        for rows in families:
            kept = ids[original[rows[0]]]
            passage, claim, folded = fold(
                kept.decode(), [next(records) for _ in rows], held_out[rows].tolist()
            )
            passages.append(passage)
            claims.append(claim)
            rejections += [dropped_passage(each, False, kept) for each in folded]
        spool.append(to_table(passages, PASSAGES))
        run.reject(rejections)
    return claims, spool


def rejection_counts(run: Run) -> dict[str, int]:
    reasons = pa.chunked_array([shard["reason"].combine_chunks() for shard in run.rejected], pa.string())
    return dict(sorted((each["values"], each["counts"]) for each in reasons.value_counts().to_pylist()))
