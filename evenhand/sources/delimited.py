"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from evenhand.schemas.errors import InputError
from evenhand.sources.files import MAX_WHOLE, MB, Broken, lines, open_text
from evenhand.sources.grid import SAMPLE_ROWS, Cells, Table, find_header, grid_table, has_columns, span

_SEPARATORS = "\t,;|"
_ONE_COLUMN = "\x1f"
_DECLARED = re.compile(r'"?sep=(.)"?[,;\s]*', re.IGNORECASE)


@contextmanager
def open_delimited(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    csv.field_size_limit(MAX_WHOLE)
    with open_text(path) as stream:
        head: list[str] = []
        rest, size = lines(stream), 0
        for line in rest:
            if head or line.strip():
                head.append(line)
                size += len(line)
            if size > MB // 4 and len(head) > 10:
                break
        declared = _DECLARED.fullmatch(head[0]) if head else None
        if declared:
            del head[0]
        separator = declared[1] if declared else _separator(head, wanted)
        sample = _sample(head, separator)
        if not any(map(span, sample)):
            raise InputError("is empty")
        start = find_header(sample, wanted)
        padded = len(sample[start]) > 1 and all(cell.startswith(" ") for cell in sample[start][1:])
        records = islice(_records(chain(head, rest), separator, padded), start, None)
        header = next(records, [])
        yield grid_table([] if isinstance(header, Broken) else header, records)


def _sample(head: list[str], separator: str) -> list[Cells]:
    records = islice(_records(iter(head), separator, None), SAMPLE_ROWS)
    return [[] if isinstance(cells, Broken) else cells for cells in records]


def _separator(head: list[str], wanted: Sequence[str]) -> str:
    def fit(separator: str) -> tuple[bool, bool, float]:
        sample = _sample(head, separator) or [[]]
        header, *body = sample[find_header(sample, wanted) :]
        body = [cells for cells in body if span(cells)]
        regular = sum(len(cells) == len(header) for cells in body) / len(body) if body else 1.0
        # Sentences that each have a comma also line up, but they do not read as column names.
        named = all(len(cell) < 80 and not cell.endswith((".", "!", "。")) for cell in header)
        if separator == _ONE_COLUMN:
            named, regular = named and not any(mark in "".join(header) for mark in _SEPARATORS), 0.5
        elif len(header) < 2:
            return False, False, 0.0
        return has_columns(header, wanted), named, regular

    return max(_SEPARATORS + _ONE_COLUMN, key=fit)


def _records(source: Iterator[str], separator: str, padded: bool | None) -> Iterator[Cells | Broken]:
    """A stray quotation mark costs its own line, and not the lines that it would swallow.

    `padded` is None while the layout is unknown.
    """
    taken: list[str] = []
    again: list[str] = []
    first: list[str] = []
    allowance = 1_000_000

    def feed() -> Iterator[str]:
        while line := first.pop() if first else again.pop() if again else next(source, ""):
            taken.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=separator, skipinitialspace=bool(padded), strict=True)

    quoted = parser()
    while line := again.pop() if again else next(source, ""):
        if '"' not in line and not padded:
            yield line.removesuffix("\n").split(separator)
            continue
        first.append(line)
        taken.clear()
        try:
            yield next(quoted)
        except csv.Error:
            allowance += 10 - len(taken)
            if allowance < 0 and padded is not None:
                raise InputError("has many unclosed quotation marks; export it again as CSV") from None
            again.extend(reversed(taken[1:]))
            quoted = parser()
            if separator in ("\t", _ONE_COLUMN):
                # Such files are often written with no quoting at all, so the marks belong to the text.
                yield line.removesuffix("\n").split(separator)
            else:
                yield Broken(line, 'has a stray quotation mark; inside a quoted cell, write it as ""')
