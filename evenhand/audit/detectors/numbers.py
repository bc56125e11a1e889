"""A column of numbers, as spreadsheets in any country write them."""

import math
import re
import unicodedata
from collections.abc import Sequence


def _form(decimal: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+|\d+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?")


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}
_LONGEST = 400


def _readings(cell: str) -> dict[str, float]:
    """Its value under each decimal mark that it could have."""
    text = unicodedata.normalize("NFKC", cell[:_LONGEST]).lower().replace("−", "-").replace("’", "'")
    text = text.strip().lstrip("'=").strip('"')  # the ways a spreadsheet keeps a number as text
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    percent, text = text.count("%"), text.strip("% ")
    found = {}
    for mark, form in _FORMS.items():
        if percent < 2 and form.fullmatch(text):
            digits, _, exponent = re.sub(rf"[^\de+\-{mark}]", "", text).replace(",", ".").partition("e")
            # Dividing by 100 would round, and 7% would then differ from 0.07.
            value = float(f"{digits}e{int(exponent or 0) - 2 * percent}")
            if math.isfinite(value):
                found[mark] = value
    return found


def read_numbers(cells: Sequence[str]) -> list[list[float]]:
    """Per cell, what it may mean: nothing if it is no number, and two values if it is ambiguous.

    1,234 and 1.234 follow the decimal mark of the other cells. With no sign of a comma, it is the point.
    """
    readings = {cell: _readings(cell) for cell in set(cells)}
    marks = {next(iter(found)) for found in readings.values() if len(found) == 1}

    def meanings(cell: str) -> list[float]:
        found = readings[cell]
        if len(found) == 2 and len(marks) == 1:
            return [found[next(iter(marks))]]
        return [found["."]] if found and not marks and "," not in cell else sorted(set(found.values()))

    return list(map(meanings, cells))
