"""The day that a fact-checker's date names."""

import re
from datetime import date, datetime
from functools import lru_cache

_YEAR_FIRST = re.compile(r"\s*(\d{4})(?:[-/.年](\d\d?)[-/.月](\d\d?)(?!\d)|(\d\d)(\d\d)(?:T|$))")
_DOTTED = re.compile(r"\s*(\d\d?)\.\s?(\d\d?)\.\s?(\d{4})")


@lru_cache(maxsize=20_000)
def iso_day(written: str) -> str:
    """Empty where the date is partial or unreadable, or could be read two ways, as 01/02/2024 can."""
    try:
        if found := _YEAR_FIRST.match(written):
            return date(*(int(part) for part in found.groups() if part)).isoformat()
        if found := _DOTTED.match(written):
            return date(*map(int, reversed(found.groups()))).isoformat()
        if not written or len(written) > 80:
            return ""
        from dateutil.parser import parse

        # Whatever the text leaves open is settled differently in the two readings.
        readings = {
            parse(written, default=datetime(year, month, month), dayfirst=month == 1, ignoretz=True).date()
            for year, month in ((2000, 1), (2004, 3))
        }
    except (ValueError, ArithmeticError):
        return ""
    return readings.pop().isoformat() if len(readings) == 1 else ""
