"""Text that stays text when a spreadsheet opens a CSV file."""

import re

# Spreadsheets skip leading spaces, and in some locales take the full-width signs too.
_FORMULA = re.compile(r"[\t\r\n]|[\s\ufeff\u200b]*+[=+\-@＝＋－＠]")


def safe_cell(text: str) -> str:
    """An apostrophe goes before anything that would start a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


_CALL = re.compile(r"\s*+(?:[=＝]|[+\-@][\w.+\-=\s]{0,80}?\w(?:\(|\|\s*+['\"/]))")


def disarmed(text: str) -> str:
    """For files that programs read: only a text that would really compute changes, not "-ish" or "@name"."""
    return safe_cell(text) if _CALL.match(text) else text
