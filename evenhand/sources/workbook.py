"""Excel workbooks."""

import io
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

from evenhand.schemas.errors import InputError
from evenhand.sources.files import MB, open_archive, read_bytes
from evenhand.sources.grid import SAMPLE_ROWS, Table, find_header, fold, grid_table, has_columns

MAX_CELLS = 50_000_000


@contextmanager
def open_workbook(path: Path, wanted: Sequence[str]) -> Iterator[Table]:
    """The first visible sheet with the wanted columns, and every later one with the same header."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    data = read_bytes(path)
    if data.startswith(b"PK"):
        _check_extent(data)
    tables = []
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        for entry in book.sheets_metadata:
            if entry.visible != SheetVisibleEnum.Visible:
                continue
            sheet = book.get_sheet_by_name(entry.name, load_merged_cells=False)
            if sheet.start is None:
                continue
            # Excel has one kind of number, so 7 comes back as 7.0.
            cells = (
                [int(cell) if isinstance(cell, float) and cell.is_integer() else cell for cell in row]
                for row in sheet.to_python()
            )
            sample = list(islice(cells, SAMPLE_ROWS))
            start = find_header(sample, wanted)
            tables.append((len(sample), grid_table(sample[start], chain(sample[start + 1 :], cells))))
    except CalamineError as error:
        raise InputError(f"cannot be read as a workbook ({error}); save it again as xlsx or CSV") from None
    if not tables:
        raise InputError("is empty")
    fitting = [table for _, table in tables if wanted and has_columns(table.columns, wanted)]
    # With no names to go by, a cover sheet gives way to the one that holds the data.
    chosen = fitting[0] if fitting else max(tables, key=lambda pair: pair[0] * len(pair[1].columns))[1]
    names = {fold(column): column for column in chosen.columns}
    alike = [table for _, table in tables if set(map(fold, table.columns)) == names.keys()]
    yield Table(chosen.columns, chain.from_iterable(table.rows for table in alike))


def _check_extent(data: bytes) -> None:
    """A sheet is loaded as a full rectangle, so one cell in the far corner would take all memory."""
    archive = open_archive(data)
    if "content.xml" in archive.namelist():
        raise InputError("is an OpenDocument file; save it as xlsx or CSV")
    for name in archive.namelist():
        if not name.endswith(".xml"):
            continue
        columns = rows = 0
        with archive.open(name) as stream:
            block = b""
            while more := stream.read(4 * MB):
                block = block[-40:] + more
                cells = re.findall(rb"""\br=["']([A-Za-z]{1,7})(\d{1,10})["'][^<>/]{0,200}>""", block)
                rows = max([rows, *(int(row) for _, row in cells)])
                columns = max([columns, *map(_column_number, {letters for letters, _ in cells})])
                if rows * columns > MAX_CELLS:
                    raise InputError(f"has a sheet that spans over {MAX_CELLS:,} cells; save it as CSV")


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))
