"""Texts as the page shows them: side by side, in pieces that are kept, cut away or written by a model."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise, zip_longest
from typing import Literal, NamedTuple, TypeVar

from evenhand.audit.report.sample import Row
from evenhand.curation.sentences import length
from evenhand.release.read import Release
from evenhand.release.trace import sides_of
from evenhand.schemas.inspection import Labelled
from evenhand.schemas.tables import HUMAN

Item = TypeVar("Item")

SHOWN = 80
_EDGE = 700  # characters shown at each end of a long piece


class Piece(NamedTuple):
    kind: Literal["kept", "cut", "ai", "gap"]
    text: str


class Text(NamedTuple):
    id: str
    human: bool
    writer: str
    length: int
    pieces: list[Piece]


class Pair(NamedTuple):
    subset: str
    about: list[str]
    texts: list[Text]


def in_turn(lists: Sequence[Sequence[Item]], most: int) -> list[Item]:
    """One of each list in turn. Each starts further in, since lists may open with the same passage."""
    staggered = ([*each[place:], *each[:place]] for place, each in enumerate(lists))
    return list(islice(filter(None, chain.from_iterable(zip_longest(*staggered))), most))


def _shortened(pieces: Sequence[Piece]) -> Iterator[Piece]:
    for kind, text in pieces:
        if len(text) > 3 * _EDGE:
            gap = Piece("gap", f"{len(text) - 2 * _EDGE:,} characters not shown")
            yield from (Piece(kind, text[:_EDGE]), gap, Piece(kind, text[-_EDGE:]))
        elif text:
            yield Piece(kind, text)


def _by_writer(row: Row) -> list[Piece]:
    edges = [0, *chain.from_iterable(row["spans"] or ()), None]
    return [
        Piece("ai" if index % 2 else "kept", row["text"][start:end])
        for index, (start, end) in enumerate(pairwise(edges))
    ]


def _about(rows: Sequence[Row]) -> list[str]:
    first = rows[0]
    how = {"cut": "cut to a common length", "match": "matched by length", "none": "not balanced"}
    facts = [
        first["split"],
        f"attack: {first['attack']}" if first["attack"] else how.get(first["method"]),
        first["document"],
        None if first["topic"] in (None, -1) else f"topic {first['topic']}",
    ]
    return [fact for fact in facts if fact]


def release_pairs(release: Release, pairs: Sequence[Sequence[Row]]) -> list[Pair]:
    cut = [row for rows in pairs for row in rows if row["method"] == "cut" and not row["attack"]]
    cuts = {side.id: (side.cut_before, side.cut_after) for side in sides_of(release, cut)} if cut else {}

    def text(row: Row) -> Text:
        before, after = (Piece("cut", each or "") for each in cuts.get(row["id"], ("", "")))
        writer = row["generator"] or row["model"] or ""
        size = length(row["text"], release.manifest.balance.unit)
        pieces = list(_shortened([before, *_by_writer(row), after]))
        return Text(row["id"], row["label"] == HUMAN, writer, size, pieces)

    return [Pair(rows[0]["subset"], _about(rows), list(map(text, rows))) for rows in pairs]


def table_pairs(generator: str, humans: Sequence[Labelled], written: Sequence[Labelled]) -> list[Pair]:
    """Each AI text beside its own human one where the table names one, and otherwise beside any."""
    own = {key: row for row in humans for key in (("pair", row.pair), ("passage", row.passage)) if key[1]}

    def text(row: Labelled) -> Text:
        pieces = list(_shortened([Piece("kept", row.text)]))
        return Text(row.id, row.human, generator, len(row.text), pieces)

    pairs = []
    for row, stranger in zip(written[:SHOWN], humans, strict=False):
        partner = own.get(("pair", row.pair)) or own.get(("passage", row.passage))
        about = [fact for fact in (row.split, "" if partner else "unrelated texts") if fact]
        pairs.append(Pair(generator, about, [text(partner or stranger), text(row)]))
    return pairs
