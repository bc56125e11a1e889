"""A source file as documents: one for a book, one for each row of a table."""

import datetime
import math
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

import orjson

from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Document, Rejection, Section
from evenhand.schemas.source import Source
from evenhand.sources.files import Broken, format_of, open_text, reading
from evenhand.sources.formats import BOOKS, UNREAD_DOCUMENTS
from evenhand.sources.grid import has_columns
from evenhand.sources.locate import SourceFile
from evenhand.sources.tables import TABLES, table_rows

_KEPT_OF_BROKEN = 2000


def read_documents(
    file: SourceFile, source: Source, columns: Sequence[str] = ()
) -> Iterator[Document | Rejection]:
    """`columns` go into `Document.fields` as strings. A table must have them; a book has only a title."""
    if is_table(file, source):
        yield from table_documents(file, source, columns)
        return
    from evenhand.sources.chapters import chapters

    with reading(file.name):
        if format_of(file.path) in UNREAD_DOCUMENTS:
            raise InputError(
                "is in a format that is not read; save it as text, Markdown, HTML, EPUB or a table"
            )
        reader = import_module(f"evenhand.sources.{BOOKS.get(format_of(file.path), 'plain')}")
        title, sections = chapters(reader.read(file.path))
        if not sections:
            raise InputError("holds no prose; remove it from the sources")
    fields = dict.fromkeys(columns, "") | ({"title": title} if title else {})
    yield Document(file.name, file.name, sections, None, source.domain, source.language, fields)


def is_table(file: SourceFile, source: Source) -> bool:
    kind = format_of(file.path)
    if kind in TABLES or BOOKS.get(kind, "plain") != "plain" or kind in UNREAD_DOCUMENTS:
        return kind in TABLES
    # Excel saves its tab-separated "Unicode Text" as .txt, and servers send tables as text/plain.
    with reading(file.name), open_text(file.path) as stream:
        first = stream.readline(2000).strip()
    cells = first.replace('"', "").split("\t")
    return first.startswith(('{"', '[{"')) or (len(cells) > 1 and has_columns(cells, [source.text]))


def table_documents(
    file: SourceFile, source: Source, columns: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Document | Rejection]:
    required = [source.text, *filter(None, [source.document]), *source.where, *columns]
    kept = (*columns, *optional)
    number = 0
    for number, row in enumerate(
        table_rows(file.path, list(dict.fromkeys(required)), optional, file.name), 1
    ):
        if isinstance(row, Broken):
            yield rejection(file, f"row {number}", Reason.MALFORMED, row.text[:_KEPT_OF_BROKEN], row.problem)
            continue
        value = row[source.text]
        text = cell_text(value)
        if source.where and (column := failed_condition(source, row)):
            yield rejection(file, f"row {number}", Reason.FILTERED, text, f'is left out by "{column}"')
        elif not text or text.isspace():
            yield rejection(file, f"row {number}", Reason.EMPTY, None, f'has nothing in "{source.text}"')
        elif isinstance(value, dict | list) and not _is_texts(value):
            yield rejection(file, f"row {number}", Reason.MALFORMED, text, f'has no text in "{source.text}"')
        else:
            name = cell_text(row[source.document]).strip() if source.document else ""
            fields = {column: cell_text(row.get(column)) for column in kept}
            yield Document(
                name or f"row-{content_id(text)}",
                file.name,
                (Section(text),),
                number,
                source.domain,
                source.language,
                fields,
            )
    if not number:
        raise InputError(f"{file.name}: has a header and no rows; remove it from the sources")


def failed_condition(source: Source | Generator, row: Mapping[str, Any]) -> str | None:
    """The first column of `where` that the row does not satisfy."""
    for column, values in source.where.items():
        cell = cell_text(row.get(column)).strip().casefold()
        if all(
            cell != str(value).strip().casefold()
            for value in (values if isinstance(values, list) else [values])
        ):
            return column
    return None


def rejection(file: SourceFile, place: str, reason: Reason, text: str | None, problem: str) -> Rejection:
    text = cell_text(text) or None
    return Rejection(
        content_id(file.name, place, text), None, "read", reason, text, f"{file.name}: {place} {problem}"
    )


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, str) for item in value)


def cell_text(value: Any) -> str:
    """A cell as a string that is the same in every format, and that can be stored."""
    if isinstance(value, str):
        # JSON can hold half of a surrogate pair, as when a post was cut in the middle of an emoji.
        return value if value.isascii() else value.encode(errors="ignore").decode()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, datetime.date):
        return value.isoformat()
    if _is_texts(value):
        return "\n\n".join(map(cell_text, value))
    if isinstance(value, dict | list):
        try:
            return orjson.dumps(value, default=str).decode()
        except orjson.JSONEncodeError:
            return ""
    return str(value)
