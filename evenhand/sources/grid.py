"""Finds the header and the rows among the cells of a spreadsheet or a delimited file."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from evenhand.schemas.errors import InputError
from evenhand.sources.files import Broken

Cells = Sequence[Any]
Row = dict[str, Any]
SAMPLE_ROWS = 200
MAX_COLUMNS = 16_384


class Table(NamedTuple):
    columns: list[str]
    rows: Iterator[Row | Broken]


def fold(column: object) -> str:
    """A column's name without the differences that people do not see as differences."""
    name = unicodedata.normalize("NFKC", str(column)).replace("\ufeff", "")
    return " ".join(name.replace("_", " ").replace("-", " ").casefold().split())


def is_missing(cell: str) -> bool:
    """Blank, or what R, pandas, Excel and databases write for no value."""
    return fold(cell) in ("", "na", "n/a", "#n/a", "<na>", "nan", "null")


def has_columns(header: Cells, wanted: Sequence[str]) -> bool:
    return set(map(fold, wanted)) <= set(map(fold, header))


def span(cells: Cells) -> int:
    """How far the filled cells reach."""
    end = len(cells)
    while end and (cells[end - 1] is None or not str(cells[end - 1]).strip()):
        end -= 1
    return end


def find_header(sample: Sequence[Cells], wanted: Sequence[str]) -> int:
    """The first row that is as wide as the data: titles and notes above a table are narrower."""
    spans = [span(cells) for cells in sample]
    counts = Counter(filter(None, spans))
    usual = max(counts, key=lambda width: (counts[width], width), default=0)
    # Where the last columns are mostly empty, a title can be as wide as the data, but not as the header.
    widest = max(spans[:10], default=0)
    if all(len(cells) >= widest for cells, width in zip(sample, spans, strict=True) if width == usual):
        usual = max(usual, widest)
    named = [index for index, cells in enumerate(sample) if wanted and has_columns(cells, wanted)]
    candidates = named or [
        index for index, cells in enumerate(sample) if spans[index] and not str(cells[0]).startswith("# ")
    ]
    return next((index for index in candidates if spans[index] >= usual), candidates[0] if candidates else 0)


def grid_table(header: Cells, body: Iterable[Cells | Broken]) -> Table:
    header = list(header)
    names = [str(cell).replace("\ufeff", "").strip() for cell in header[: span(header)]]
    if len(names) > MAX_COLUMNS:
        raise InputError(f"has over {MAX_COLUMNS:,} columns; save it with one row to a line")
    seen: Counter[str] = Counter()
    for index, name in enumerate(names):
        seen[name] += 1
        # Padding keeps a repeated name apart here, and makes it ambiguous when it is asked for.
        names[index] = (name + " " * (seen[name] - 1)) if name else f"column {index + 1}"

    def rows() -> Iterator[Row | Broken]:
        for cells in body:
            if isinstance(cells, Broken):
                yield cells
            elif not (width := span(cells)) or cells == header:
                continue
            elif width > max(len(names), len(header)):
                problem = f"has {width} cells under {len(names)} columns; put quotation marks round its text"
                yield Broken(",".join(map(str, cells)), problem)
            else:
                if len(cells) < len(names):
                    cells = [*cells, *[""] * (len(names) - len(cells))]
                yield dict(zip(names, cells, strict=False))

    return Table(names, rows())
