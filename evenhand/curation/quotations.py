"""Quotation marks in normalised text."""

from evenhand.schemas.records import Prose


def is_balanced(text: str) -> bool:
    return text.count('"') % 2 == 0


def excerpt(prose: Prose, first: int, last: int) -> str:
    """Sentences [first, last), with a quotation that the edges interrupt closed and reopened."""
    start, end = prose.ends[first - 1] if first else 0, prose.ends[last - 1]
    before, after = (prose.text.count('"', 0, edge) % 2 for edge in (start, end))
    return '"' * before + prose.text[start:end].strip() + '"' * after
