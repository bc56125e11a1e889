"""What a run takes over from the previous release: splits, pairs, responses and withdrawals."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.curation.candidates import CANDIDATES, Candidate, item_id
from evenhand.curation.pool import Index, find
from evenhand.curation.similarity import COPY_THRESHOLD, copied_share, shingles
from evenhand.curation.split import Pins
from evenhand.flows.recipe_file import generator_essence
from evenhand.release.read import RESPONSES_FILE, Release
from evenhand.release.spool import Spool
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id, number
from evenhand.schemas.manifest import WithdrawalEntry
from evenhand.schemas.recipe import Recipe, Withdrawal
from evenhand.schemas.tables import AI, HUMAN, SPLITS, to_table

_KEPT_COLUMNS = ("wording", "persona", "decoding", "change", "boundary", "spans")


class EarlierPairs:
    """One subset's published pairs, to be looked up by request."""

    def __init__(self, work: Path, shards: Iterator[list[Candidate]]) -> None:
        self._spool = Spool(work, CANDIDATES)
        keys = [np.empty(0, np.uint64)]
        for shard in shards:
            self._spool.append(to_table(shard, CANDIDATES))
            keys.append(np.array([number(each.request_id) for each in shard], np.uint64))
        self._positions = np.argsort(np.concatenate(keys))
        self._keys = np.concatenate(keys)[self._positions]

    def behind(self, request_ids: pa.ChunkedArray) -> pa.Table:
        if not len(self._keys):
            return CANDIDATES.empty_table()
        wanted = np.array([number(each) for each in request_ids.to_pylist()], np.uint64)
        ranges = zip(*(np.searchsorted(self._keys, wanted, side) for side in ("left", "right")), strict=True)
        return self._spool.take(
            [position for start, end in ranges for position in self._positions[start:end]]
        )


def _as_candidate(human: dict[str, Any], ai: dict[str, Any]) -> Candidate:
    name = item_id(ai["request_id"], ai["text"]) if ai["task"] == "list" else ai["request_id"]
    columns = orjson.dumps({key: ai[key] for key in _KEPT_COLUMNS if ai[key] is not None}).decode()
    return Candidate(
        *(name, ai["request_id"], ai["passage_id"], ai["model"], columns, ai["text"], [len(ai["text"])]),
        *(ai["text"], ai["cut_start"], ai["cut_end"]),
        *(
            human["passage_id"],
            human["text"],
            human["cut_start"],
            human["cut_end"],
            ai["method"],
            ai["group_id"],
        ),
    )


class Inheritance:
    def __init__(self, recipe: Recipe, parent: Release | None, work: Path) -> None:
        self._recipe, self._parent, self._work = recipe, parent, work

    @cached_property
    def pins(self) -> Pins:
        if not self._parent:
            return Pins()
        columns = ["passage_id", "document", "split"]
        rows = pa.concat_tables(self._parent.table(name, columns) for name in self._parent.data_files())
        rows = rows.filter(pc.is_valid(rows["passage_id"]))
        splits = pc.index_in(rows["split"], pa.array(SPLITS)).to_numpy().astype(np.int64)
        passages, first_row = np.unique(np.array(rows["passage_id"].to_pylist(), "S20"), return_index=True)
        names = rows["document"].take(first_row).to_pylist()
        documents, first = np.unique(np.array([number(name) for name in names], np.uint64), return_index=True)
        return Pins(
            passages, splits[first_row], documents, splits[first_row][first], self._parent.record.split_by
        )

    def _earlier(self, generator: Generator) -> Generator | None:
        earlier = self._parent.manifest.generators if self._parent else []
        return next((each for each in earlier if each.name == generator.name), None)

    def responses(self, generator: Generator) -> Iterator[pa.Table]:
        """Those that the same settings would ask for again. They count even if the ledger is lost."""
        earlier = self._earlier(generator)
        if not (self._parent and earlier) or self._parent.manifest.seed != self._recipe.seed:
            return
        if generator_essence(self._parent.manifest, earlier) == generator_essence(self._recipe, generator):
            for shard in self._parent.shards(RESPONSES_FILE):
                yield shard.filter(
                    (pc.field("subset") == generator.name) & (pc.field("status") != "unanswered")
                )

    def pairs(self, generator: Generator, pool: Index) -> EarlierPairs:
        """Those whose human passage is still there, unless the recipe now balances another way."""

        def shards() -> Iterator[list[Candidate]]:
            earlier = self._earlier(generator)
            if not (self._parent and earlier) or self._parent.manifest.balance != self._recipe.balance:
                return
            if (earlier.task, earlier.copy_threshold) != (generator.task, generator.copy_threshold):
                return
            for shard in self._parent.rows(generator.name):
                humans, ais = (shard.filter(pc.field("label") == label) for label in (HUMAN, AI))
                present = find(pool["id"], humans["passage_id"].to_pylist()) >= 0
                yield list(
                    map(_as_candidate, humans.filter(present).to_pylist(), ais.filter(present).to_pylist())
                )

        return EarlierPairs(self._work, shards())

    @cached_property
    def withdrawals(self) -> list[WithdrawalEntry]:
        named = [each.row for each in self._recipe.withdraw if each.row]
        known = {each.row: each for each in self._parent.record.withdrawals} if self._parent else {}
        rows = self._published_rows([row for row in named if row not in known])
        copies = self._copies({name: row["text"] for name, row in rows.items() if row["label"] == AI})

        def resolve(withdrawal: Withdrawal) -> WithdrawalEntry:
            entry = WithdrawalEntry(**withdrawal.model_dump())
            if not withdrawal.row:
                return entry
            if withdrawal.row in known:
                return known[withdrawal.row].model_copy(update={"reason": withdrawal.reason})
            if not (row := rows.get(withdrawal.row)):
                raise InputError(
                    f'{self._recipe.file_name}: withdraw: no row of the latest version has the id "{withdrawal.row}"'
                )
            if row["label"] == HUMAN:
                return entry.model_copy(update={"passage_id": row["passage_id"]})
            own = {"request_id": row["request_id"], "text_id": content_id(row["text"])}
            return entry.model_copy(
                update=own | {"copies": sorted(copies[withdrawal.row] - {row["request_id"]})}
            )

        return list(map(resolve, self._recipe.withdraw))

    def _copies(self, texts: dict[str, str]) -> dict[str, set[str]]:
        """Per text, the requests whose responses hold it. One that was a duplicate would take its place."""
        found, runs = {name: set[str]() for name in texts}, shingles("\n".join(texts.values()))
        columns = ["request_id", "text"]
        for shard in self._parent.shards(RESPONSES_FILE, columns) if self._parent and texts else ():
            for request_id, response in zip(*shard.to_pydict().values(), strict=True):
                for name, text in texts.items() if copied_share(runs, response) else ():
                    if copied_share(shingles(response), text) >= COPY_THRESHOLD:
                        found[name].add(request_id)
        return found

    def _published_rows(self, ids: list[str]) -> dict[str, dict[str, Any]]:
        """A perturbed row stands for the row that it was made from."""
        found: dict[str, dict[str, Any]] = {}
        for shard in self._parent.rows() if self._parent and ids else ():
            found |= {row["id"]: row for row in shard.filter(pc.field("id").isin(ids)).to_pylist()}
        clean = (
            self._published_rows([row["clean_id"] for row in found.values() if row["clean_id"]])
            if found
            else {}
        )
        return {name: clean.get(row["clean_id"], row) for name, row in found.items()}

    def withdrawn(self, key: str) -> set[str]:
        copies = {name for each in self.withdrawals if key == "request_id" for name in each.copies}
        return copies | {value for each in self.withdrawals if (value := getattr(each, key))}
