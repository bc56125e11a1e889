"""The day that a fact-checker's date names."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache

_YEAR_FIRST = re.compile(r"\s*(\d{4})(?:[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)|(\d\d)(\d\d)(?:T|$))")
_SLASHED = re.compile(r"\s*(\d\d?)[-/](\d\d?)[-/]\d")
_SERIAL = re.compile(r"[345]\d{4}(?:\.\d+)?")  # how a spreadsheet counts the days from 1982 on
_DOTTED = re.compile(r"\s*(\d\d?)\.\s?(\d\d?)\.\s?(\d{4})")


def day_comes_first(dates: Iterable[str]) -> bool | None:
    """How a column writes dates such as 01/02/2024, where those with a day past 12 agree on it."""
    pairs = (map(int, found.groups()) for found in map(_SLASHED.match, dates) if found)
    orders = {first > 12 for first, second in pairs if max(first, second) > 12}
    return orders.pop() if len(orders) == 1 else None


@lru_cache(maxsize=20_000)
def iso_day(written: str, day_first: bool | None = None) -> str:
    """Empty where the date is partial or unreadable, or could be read two ways, as 01/02/2024 can."""
    try:
        if found := _YEAR_FIRST.match(written):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
        if found := _DOTTED.match(written):
            return date(*map(int, reversed(found.groups()))).isoformat()
        if _SERIAL.fullmatch(written):
            return (date(1899, 12, 30) + timedelta(int(written[:5]))).isoformat()
        if not written or len(written) > 80:
            return ""
        from dateutil.parser import parse

        # Whatever the text leaves open is settled differently in the two readings.
        readings = {
            parse(written, default=datetime(year, month, month), dayfirst=order, ignoretz=True).date()
            for year, month, order in ((2000, 1, day_first is not False), (2004, 3, day_first is True))
        }
    except (ValueError, ArithmeticError):
        return ""
    return readings.pop().isoformat() if len(readings) == 1 else ""
