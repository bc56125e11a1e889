"""The one table reader: CSV, TSV, JSON, JSON Lines, parquet and xlsx, each also gzipped."""

import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from difflib import get_close_matches
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from evenhand.schemas.errors import InputError
from evenhand.sources.delimited import open_delimited
from evenhand.sources.files import Broken, format_of, open_bytes, read_bytes, reading
from evenhand.sources.grid import Row, Table, fold, has_columns
from evenhand.sources.json_entries import json_entries
from evenhand.sources.workbook import open_workbook

_HOLDERS = frozenset({"data", "rows", "records", "items", "results"})
_SAMPLE_ENTRIES = 1000


def read_table(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = (), name: str | None = None
) -> Iterator[Row]:
    """Rows keyed by the names as asked for, or by all columns if none are. Blank rows are skipped.

    An optional column that the table lacks is left out of the rows. Cells of a CSV are strings; other
    formats keep their types. `name` is what messages call the file.
    """
    for number, row in enumerate(table_rows(path, required, optional, name), 1):
        if isinstance(row, Broken):
            raise InputError(f"{name or path.name}: row {number} {row.problem}")
        yield row


def table_rows(
    path: Path, required: Sequence[str] = (), optional: Sequence[str] = (), name: str | None = None
) -> Iterator[Row | Broken]:
    """As `read_table`, for callers that carry on past a broken row."""
    with reading(name or path.name), _opener(path)(path, required) as table:
        if not required and not optional:
            yield from table.rows
            return
        found = {wanted: _match(wanted, table.columns) for wanted in (*required, *optional)}
        if missing := [wanted for wanted in required if found[wanted] is None]:
            raise InputError(_no_such_column(missing, table.columns))
        pairs = [(wanted, column) for wanted, column in found.items() if column is not None]
        late = [wanted for wanted, column in found.items() if column is None]
        known = set(table.columns)
        for row in table.rows:
            if isinstance(row, Broken):
                yield row
                continue
            try:
                picked = {wanted: row[column] for wanted, column in pairs}
            except KeyError:
                # The entries of a JSON file, and the sheets of a workbook, need not agree.
                folded = {fold(key): value for key, value in row.items()}
                picked = {wanted: row.get(column, folded.get(fold(column))) for wanted, column in pairs}
            if late and not row.keys() <= known:
                picked |= {wanted: row[key] for key in row for wanted in late if fold(key) == fold(wanted)}
            yield picked


def table_columns(path: Path, name: str | None = None, expected: Sequence[str] = ()) -> list[str]:
    """`expected` names help to find the header, and need not be there."""
    with reading(name or path.name), _opener(path)(path, expected) as table:
        return table.columns


def _match(wanted: str, columns: Sequence[str]) -> str | None:
    alike = [column for column in columns if fold(column) == fold(wanted)]
    alike = [column for column in alike if column.strip() == wanted] or alike
    if len(alike) > 1:
        raise InputError(f'has {len(alike)} columns named "{wanted}"; rename or delete all but one')
    return alike[0] if alike else None


def _no_such_column(missing: Sequence[str], columns: Sequence[str]) -> str:
    shown = [" ".join(column.split())[:40] for column in columns[:30]]
    close = get_close_matches(missing[0], shown, 1)
    hint = f' (did you mean "{close[0]}"?)' if close else ""
    names = " or ".join(f'"{name}"' for name in missing)
    return f"has no column {names}{hint}; its columns are {', '.join(shown) or 'unnamed'}"


@contextmanager
def _open_parquet(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    source = io.BytesIO(read_bytes(path)) if path.suffix.lower() == ".gz" else path
    try:
        with pq.ParquetFile(source, buffer_size=2**20, pre_buffer=False) as file:
            batches = file.iter_batches(1024, use_threads=False)
            yield Table(file.schema_arrow.names, (row for batch in batches for row in batch.to_pylist()))
    except pa.ArrowException as error:
        raise InputError(f"cannot be read as parquet ({str(error).splitlines()[0]})") from None


@contextmanager
def _open_json(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    entries = json_entries(path, _HOLDERS)
    sample = list(islice(entries, 2))
    if len(sample) == 1 and isinstance(sample[0], dict):
        sample = _unpack(sample[0], wanted)
    sample += islice(entries, _SAMPLE_ENTRIES)
    if not sample:
        raise InputError("is empty")
    if all(isinstance(entry, Broken) for entry in sample):
        raise InputError(f"row 1 {sample[0].problem}")
    if all(isinstance(entry, str) for entry in sample):
        yield Table(["text"], ({"text": entry} for entry in chain(sample, entries)))
        return
    keys = dict.fromkeys(key for entry in sample if isinstance(entry, dict) for key in entry)
    spellings = {fold(key): key for key in keys}
    if not any(isinstance(entry, dict) and len(entry) > len(spellings) for entry in sample):
        keys = dict.fromkeys(spellings.values())
    rows = (
        entry if isinstance(entry, dict | Broken) else Broken(str(entry), "is not a JSON object")
        for entry in chain(sample, entries)
    )
    yield Table(list(keys), rows)


def _unpack(whole: dict[str, Any], wanted: Sequence[str]) -> list[Any]:
    """The rows in a file that is one object, as pandas, R and web services lay them out."""
    values = list(whole.values())
    columns, data = whole.get("columns"), whole.get("data")
    if isinstance(columns, list) and isinstance(data, list):
        return [dict(zip(map(str, columns), row, strict=False)) if type(row) is list else row for row in data]
    if any(
        isinstance(value, str) and has_columns([key], wanted[:1]) for key, value in whole.items() if wanted
    ):
        return [whole]
    lists = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if lists:
        return list(chain.from_iterable(lists))
    if values and all(isinstance(value, list) for value in values):
        return [dict(zip(whole, row, strict=True)) for row in zip_longest(*values)]
    if values and all(isinstance(value, dict) for value in values):
        index = dict.fromkeys(key for value in values for key in value)
        if all(key.isdigit() for key in index) or (wanted and has_columns(list(whole), wanted)):
            return [{column: cells.get(key) for column, cells in whole.items()} for key in index]
        return values
    return [whole]


Opener = Callable[[Path, Sequence[str]], AbstractContextManager[Table]]
TABLES: dict[str, Opener] = {
    ".csv": open_delimited,
    ".tsv": open_delimited,
    ".json": _open_json,
    ".jsonl": _open_json,
    ".ndjson": _open_json,
    ".jsonld": _open_json,
    ".parquet": _open_parquet,
    ".xlsx": open_workbook,
    ".xlsm": open_workbook,
    ".xls": open_workbook,
}


def is_json(path: Path) -> bool:
    return _opener(path) is _open_json


def _opener(path: Path) -> Opener:
    """Files are often saved under another format's suffix, so their first bytes decide where they can."""
    with open_bytes(path) as stream:
        start = stream.read(64)
    if not start:
        raise InputError("is empty")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return open_workbook
    if start.startswith(b"PAR1"):
        return _open_parquet
    if re.match(rb'\s*(\[\s*)?\{\s*"', start):
        return _open_json
    opener = TABLES.get(format_of(path), open_delimited)
    return open_delimited if opener is open_workbook else opener
