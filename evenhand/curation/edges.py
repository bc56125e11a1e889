"""What the two texts of a pair must share: the look of their edges, and nearly their length."""

from evenhand.curation.quotations import is_balanced

NOT_CLOSED, LOWER_START, UNBALANCED = 1, 2, 4
EDGE_KINDS = 8

# Latin, CJK, Arabic and Urdu, Devanagari, Armenian, Ethiopic, Burmese, Khmer and Tibetan, and the Greek "?".
_STOPS = tuple(".!?…‽。！？．｡؟۔।॥։።፧။។།\u037e")
_MARKS = "\"'“”‘’„‚«»‹›「」『』《》 \t\r\n\u00a0\u202f"
_CLOSERS = _MARKS + ")]}）】"
_OPENERS = _MARKS + "([{（【¿¡"


def is_closed(text: str) -> bool:
    """Whether the text ends in a full stop or the like, looking past closing quotation marks and brackets."""
    return text.rstrip(_CLOSERS).endswith(_STOPS)


def starts_lower(text: str) -> bool:
    """Whether the text starts with a lower-case letter, looking past opening quotation marks and brackets."""
    first = text.lstrip(_OPENERS)[:1]
    # Georgian letters count as lower case, but have no capitals that start a sentence.
    return first.islower() and first.title() != first


def edge_kind(text: str) -> int:
    """The sum of NOT_CLOSED, LOWER_START and UNBALANCED as they apply; 0 for clean edges."""
    return (
        NOT_CLOSED * (not is_closed(text))
        + LOWER_START * starts_lower(text)
        + UNBALANCED * (not is_balanced(text))
    )


def gap(a: int, b: int) -> float:
    """The difference between two lengths, as a share of the longer."""
    return abs(a - b) / max(a, b, 1)
