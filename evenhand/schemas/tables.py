"""The Arrow tables of a release, and their conversion to and from records."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Record = TypeVar("Record")
Indices = NDArray[np.int64]
Mask = NDArray[np.bool_]

SPLITS = ("train", "validation", "test")
HUMAN, AI = 0, 1


def _strings(*names: str) -> list[pa.Field]:
    return [pa.field(name, pa.string()) for name in names]


# A release leaves out those that none of its rows uses.
OPTIONAL_COLUMNS = [
    pa.field("topic", pa.int32()),
    *_strings("generator"),  # attribution: the class, "human" or a generator's name
    pa.field("wording", pa.int32()),  # the index into the generator's prompts
    *_strings("persona", "decoding"),  # decoding is JSON
    pa.field("change", pa.float64()),  # polish: 0 for a copy, 1 for nothing in common
    pa.field("boundary", pa.int32()),  # the offset of the first AI character
    pa.field("spans", pa.list_(pa.list_(pa.int32()))),  # [start, end) of each AI stretch
    *_strings("attack", "clean_id"),  # robustness: the perturbation and the row it was applied to
]
ROWS = pa.schema(
    [
        # An AI row's passage_id is the passage it was generated from, or null if there is none.
        *_strings("id", "pair_id", "passage_id", "group_id", "subset", "split"),
        pa.field("label", pa.int64()),
        *_strings("text", "model", "task", "domain", "language", "document", "request_id"),
        *_strings("method"),  # how the pair was balanced: cut, match or none
        pa.field("cut_start", pa.int32()),  # the row is [cut_start:cut_end] of the whole normalised text
        pa.field("cut_end", pa.int32()),
        *OPTIONAL_COLUMNS,
    ]
)
PASSAGES = pa.schema(
    [
        *_strings("id", "text"),
        pa.field("ends", pa.list_(pa.int32())),
        *_strings("document", "source", "place", "domain", "language", "fields"),
        pa.field("topic", pa.int32()),
    ]
)
RESPONSES = pa.schema(
    [
        *_strings("request_id", "subset", "status", "text", "model", "passage_id"),
        pa.field("topic", pa.int32()),
        *_strings("clean_id"),
        pa.field("sample", pa.int32()),
        pa.field("step", pa.int32()),
        pa.field("final", pa.bool_()),
        pa.field("wording", pa.int32()),
        *_strings("persona", "decoding", "request"),
        pa.field("input_tokens", pa.int64()),
        pa.field("output_tokens", pa.int64()),
        pa.field("usd", pa.float64()),
        *_strings("engine", "raw"),
    ]
)
REJECTED = pa.schema(_strings("id", "subset", "stage", "reason", "text", "detail"))


def to_table(records: Sequence[Sequence[Any]], schema: pa.Schema) -> pa.Table:
    """Records whose fields are in the schema's order, as a table."""
    if not records:
        return schema.empty_table()
    columns = zip(zip(*records, strict=True), schema, strict=True)
    return pa.Table.from_arrays([pa.array(values, field.type) for values, field in columns], schema=schema)


def to_records(table: pa.Table, make: Callable[[Iterable[Any]], Record]) -> list[Record]:
    """The reverse of `to_table`; `make` is a named tuple's `_make`."""
    return list(map(make, zip(*(column.to_pylist() for column in table.columns), strict=True)))
