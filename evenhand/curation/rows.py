"""From chosen candidates to the rows of `data/`."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import orjson
import pyarrow as pa

from evenhand.curation.candidates import Candidate
from evenhand.curation.cut import Span
from evenhand.schemas.ids import content_id
from evenhand.schemas.records import Passage
from evenhand.schemas.tables import AI, HUMAN, ROWS, to_records

Row = dict[str, Any]


class Placed(NamedTuple):
    """One shard of a subset's pairs. Each table or list has an entry per pair."""

    subset: str
    task: str
    method: str  # for those that were matched
    candidates: pa.Table
    partners: pa.Table
    sources: pa.Table  # the partner again, for a text that came from no passage
    matched: Sequence[bool]
    splits: Sequence[str]
    groups: Sequence[str]


def class_row(shared: Row, span: Span, passage: Passage, candidate: Candidate | None = None) -> Row:
    """A human row from its passage, or an AI row from its candidate."""
    row = shared | {
        "label": HUMAN,
        "text": span.text,
        "model": "human",
        "passage_id": passage.id,
        "domain": passage.domain,
        "language": passage.language,
        "document": passage.document,
        "cut_start": span.start,
        "cut_end": span.end,
        "topic": passage.topic,
    }
    if candidate:
        row |= {"label": AI, "model": candidate.model, "request_id": candidate.request_id}
        row |= orjson.loads(candidate.columns)
        if not candidate.passage_id:
            row |= {"passage_id": None, "document": None}
    return row


def identified(rows: list[Row]) -> list[Row]:
    """The rows of one pair, with ids that derive from their subset and texts."""
    pair_id = content_id(rows[0]["subset"], *(row["text"] for row in rows))
    for place, row in enumerate(rows):
        row["pair_id"], row["id"] = pair_id, content_id(pair_id, place)
    return rows


def pair_rows(placed: Placed) -> pa.Table:
    rows = []
    for candidate, partner, source, matched, split, group in zip(
        to_records(placed.candidates, Candidate._make),
        to_records(placed.partners, Passage._make),
        to_records(placed.sources, Passage._make),
        placed.matched,
        placed.splits,
        placed.groups,
        strict=True,
    ):
        human = Span(candidate.human_text, candidate.human_start, candidate.human_end)
        human = Span(partner.text, 0, len(partner.text)) if matched else human
        ai = Span(candidate.ai_text, candidate.ai_start, candidate.ai_end)
        method = placed.method if matched else candidate.method
        shared = {
            "group_id": group,
            "subset": placed.subset,
            "split": split,
            "task": placed.task,
            "method": method,
        }
        rows += identified([class_row(shared, human, partner), class_row(shared, ai, source, candidate)])
    return pa.Table.from_pylist(rows, ROWS)
