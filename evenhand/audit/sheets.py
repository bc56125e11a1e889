"""A reader's sheet: written blank, and read back as a spreadsheet saved it."""

import csv
import io
from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from pathlib import Path

from evenhand.audit.detectors.labels import class_of, plain
from evenhand.release.cells import safe_cell
from evenhand.schemas.errors import InputError
from evenhand.schemas.tables import AI, HUMAN
from evenhand.sources.documents import cell_text
from evenhand.sources.files import format_of
from evenhand.sources.tables import TABLES, read_table

LONGEST_TEXT = 16_000  # a cell holds 32,767 UTF-16 units
CODE, TEXT, ANSWER = "code", "text", "human or AI"
_INITIALS = {"h": HUMAN, "a": AI, "m": AI}
_NO_VOTE = frozenset({"", "unsure", "not sure", "unknown", "skip", "n a", "na", "null", "none"})
Lines = Sequence[tuple[str, str]]  # code and text


def _csv(lines: Lines) -> bytes:
    buffer = io.StringIO()
    # Unquoted, what follows a semicolon would start a cell where that is the separator.
    writer = csv.writer(buffer, quoting=csv.QUOTE_ALL)
    writer.writerows([(CODE, TEXT, ANSWER), *((code, safe_cell(text), "") for code, text in lines)])
    return buffer.getvalue().encode("utf-8-sig")  # Excel needs the mark to see UTF-8


def _xlsx(lines: Lines) -> bytes:
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"in_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # so that a study always has the same bytes
        sheet = book.add_worksheet("texts")
        wrapped = book.add_format({"text_wrap": True, "valign": "top", "quote_prefix": True})
        sheet.write_row(0, 0, (CODE, TEXT, ANSWER), book.add_format({"bold": True}))
        for index, line in enumerate(lines, 1):
            for column, cell in enumerate(line):
                sheet.write_string(index, column, cell, wrapped)
        for column, width in enumerate((16, 100, 14)):
            sheet.set_column(column, column, width)
        sheet.data_validation(1, 2, len(lines), 2, {"validate": "list", "source": ["human", "AI"]})
        sheet.freeze_panes(1, 0)
    return buffer.getvalue()


SHEETS: dict[str, Callable[[Lines], bytes]] = {"csv": _csv, "xlsx": _xlsx}


def sheet_files(places: Sequence[Path]) -> list[Path]:
    """A folder gives its tables, less the lock files of an open spreadsheet and a study's own JSON."""
    files = []
    for place in places:
        inside = (
            file
            for file in place.rglob("*")
            if format_of(file) in {*TABLES, ".ods", ".numbers"} - {".json"}
            and not file.name.startswith(("~$", "."))
        )
        files += sorted(inside) if place.is_dir() else [place]
    return files


def read_answers(files: Sequence[Path], codes: Collection[str]) -> dict[str, int]:
    """The votes by code. A code names its reader, so sheets may be renamed, sorted, merged or sent twice."""
    answers: dict[str, tuple[int, str]] = {}
    for file in files:
        for row in read_table(file, [CODE, ANSWER]):
            code, cell = cell_text(row[CODE]).strip().lstrip("'").lower(), cell_text(row[ANSWER]).strip()
            if plain(cell) in _NO_VOTE:
                continue
            if code not in codes:
                raise InputError(
                    f'{file.name}: the code "{code[:40]}" is not in this study; '
                    "restore it from the blank sheet, or name the sheet's study with --out"
                )
            vote = _INITIALS.get(plain(cell), class_of(cell))
            if vote is None:
                raise InputError(
                    f'{file.name}: {code} has the answer "{cell[:40]}"; write human or AI, or leave it empty'
                )
            first, where = answers.setdefault(code, (vote, file.name))
            if first != vote:
                raise InputError(f"{file.name}: {code} has the opposite answer in {where}; keep one of them")
    return {code: vote for code, (vote, _) in answers.items()}
