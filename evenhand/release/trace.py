"""`trace`: where one row came from."""

import os
from typing import Any

import orjson
import pyarrow.compute as pc
from pydantic import BaseModel

from evenhand.curation.candidates import clean_exchange
from evenhand.generators.requests import messages_of
from evenhand.release.lookup import matching, rows_where
from evenhand.release.read import PASSAGES_FILE, REJECTED_FILE, RESPONSES_FILE, Release, open_release
from evenhand.schemas.errors import InputError
from evenhand.schemas.manifest import SourceEntry
from evenhand.schemas.records import Exchange, Passage, Prose
from evenhand.schemas.tables import HUMAN

Row = dict[str, Any]


class Origin(BaseModel):
    passage_id: str
    document: str
    source: SourceEntry | None
    place: str
    text: str
    fields: dict[str, Any]


class Call(BaseModel):
    request_id: str
    model: str
    status: str
    prompt: list[dict[str, str]]  # empty for recorded text
    response: str  # as received
    raw: str | None
    input_tokens: int
    output_tokens: int
    usd: float | None


class Side(BaseModel):
    """One row of the pair."""

    id: str
    label: int
    model: str
    text: str
    cut_before: str | None  # what the cut removed; None where the row is no slice of one text
    cut_after: str | None
    spans: list[list[int]] | None  # of the AI text, in a row that has two authors
    origin: Origin | None
    calls: list[Call]


class Trace(BaseModel):
    id: str
    subset: str | None = None
    split: str | None = None
    method: str | None = None
    attack: str | None = None
    sides: list[Side] = []  # under an attack, of the clean pair and then the perturbed row
    rejections: list[Row] = []  # where the id names something that is not in the data
    usd: float | None = None


def _pair_of(release: Release, name: str) -> list[Row]:
    for shard in release.rows():
        found: list[Row] = shard.filter((pc.field("id") == name) | (pc.field("pair_id") == name)).to_pylist()
        if found and found[0]["clean_id"]:
            return _pair_of(release, found[0]["clean_id"]) + found[:1]
        if found:
            return list(shard.filter(pc.field("pair_id") == found[0]["pair_id"]).to_pylist())
    return []


def _call(release: Release, exchange: Exchange) -> Call:
    sent = (
        messages_of(release.manifest.author(exchange.subset), orjson.loads(exchange.request))
        if exchange.request
        else []
    )
    kept = {key: getattr(exchange, key) for key in Call.model_fields.keys() & set(Exchange._fields)}
    return Call(prompt=[message._asdict() for message in sent], response=exchange.text, **kept)


def _cuts(release: Release, row: Row, passage: Passage | None, exchanges: list[Exchange]) -> list[str | None]:
    wholes = [passage.text] if passage and row["label"] == HUMAN else []
    if exchanges and not (row["spans"] or row["attack"]):
        generator, source = release.manifest.author(exchanges[-1].subset), passage.text if passage else None
        texts = clean_exchange(release.manifest, generator, exchanges[-1], source, row["language"])
        wholes = [cleaned.text for _, cleaned in texts if isinstance(cleaned, Prose)]
    start, end = row["cut_start"], row["cut_end"]
    # A cut may have added the marks that close and reopen a quotation.
    whole = next(
        (each for each in wholes if end and each[start:end] and each[start:end] in row["text"]), None
    )
    return [whole[:start], whole[end:]] if whole else [None, None]


def sides_of(release: Release, rows: list[Row]) -> list[Side]:
    """Any rows of a release, each with its history. It reads each file once."""
    passage_ids = {row["passage_id"] for row in rows}
    passages = {each["id"]: Passage(**each) for each in matching(release, PASSAGES_FILE, "id", passage_ids)}
    requests = {row["request_id"] for row in rows}
    asked = pc.field("request_id").isin([*filter(None, requests)] or [""])
    asked |= pc.field("passage_id").isin([*passages] or [""]) & ~pc.field("final")
    found = rows_where(release, RESPONSES_FILE, ["request_id", "passage_id", "final"], asked)
    exchanges = [Exchange(**each) for each in found]
    sources = {each.name: each for each in release.record.sources}

    def history(row: Row) -> list[Exchange]:
        own = [each for each in exchanges if each.request_id == row["request_id"]]
        own.sort(key=lambda each: each.subset != (row["generator"] or row["subset"]))
        job = [(each.subset, each.passage_id, each.sample) for each in own[:1]]
        return [
            each
            for each in exchanges
            if not each.final and (each.subset, each.passage_id, each.sample) in job
        ] + own[:1]

    def side(row: Row) -> Side:
        passage, steps, origin = passages.get(row["passage_id"]), history(row), None
        if passage:
            place = {key: getattr(passage, key) for key in ("document", "place", "text")}
            origin = Origin(
                passage_id=passage.id,
                source=sources.get(passage.source),
                fields=orjson.loads(passage.fields),
                **place,
            )
        before, after = _cuts(release, row, passage, steps)
        own = {key: row[key] for key in ("id", "label", "model", "text", "spans")}
        return Side(
            cut_before=before,
            cut_after=after,
            origin=origin,
            calls=[_call(release, each) for each in steps],
            **own,
        )

    return list(map(side, rows))


def trace(release: str | os.PathLike[str], id: str) -> Trace:
    """`id` is a row's or a pair's, or one from rejected.parquet."""
    opened, id = open_release(release), id.strip().lower()
    rows = _pair_of(opened, id)
    if not rows:
        if rejections := matching(opened, REJECTED_FILE, "id", [id]):
            return Trace(id=id, rejections=rejections)
        withdrawn = [each.reason for each in opened.record.withdrawals if each.row == id]
        cause = (
            f"it was withdrawn: {withdrawn[0]}" if withdrawn else "give a value of the id or pair_id column"
        )
        raise InputError(f'{opened.location} has no row "{id}"; {cause}')
    sides = sides_of(opened, rows)
    prices = list({call.request_id: call.usd for side in sides for call in side.calls}.values())
    about = {key: rows[-1][key] for key in ("subset", "split", "method", "attack")}
    return Trace(id=id, sides=sides, usd=None if None in prices else sum(filter(None, prices)), **about)
