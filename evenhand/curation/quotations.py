"""Quotations in normalised text, where only a mark's neighbours say which way it faces."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from evenhand.curation.characters import HAN
from evenhand.curation.normalise import normalise
from evenhand.schemas.records import Prose

_DOUBLE = re.compile('"')
# An apostrophe inside a word is never a quotation mark.
_SINGLE = re.compile(rf"'(?:(?<![^\W{HAN}]')|(?![^\W{HAN}]))")
_ELISION = re.compile(
    r"'(?:\d\ds?\b(?!')|n'|(?:t|tis|twas|twere|twill|twould|tain't|em|til|till|cause|cos|bout|round|n|s|d"
    r"|e|im|er|is|ere|ave|ad|as|ow|ouse|ome|ead|and(?=s)|ands|alf|eard|ello|ullo|un|uns|neath|phone|bus)\b)",
    re.IGNORECASE,
)
# The next mark closes the quotation, so this one, after a number, does not.
_INCHES_IN_SPEECH = re.compile(r'" [^"]{0,300}[^" \d(—]"(?![^ ,.;:])')
_WIDE = re.compile(f"[{HAN}。，、！？：；）]")
_BEFORE_OPENING = ("", " ", "(", "[")
_AFTER_CLOSING = ("", " ", ")", "]", ",", ";", ":", "!", "?")
_DEEPEST = 4


class Quotation(NamedTuple):
    start: int  # the opening mark, or where one is missing
    end: int  # the closing mark, or where one is missing
    opened: bool = True
    closed: bool = True


def is_balanced(text: str) -> bool:
    """Whether every quotation both opens and closes. Apostrophes and inch marks do not count."""
    return all(quotation.opened and quotation.closed for quotation in _quotations(text))


def excerpt(prose: Prose, first: int, last: int) -> str:
    """Sentences [first, last), with a quotation that the edges interrupt closed and reopened."""
    if first >= last:
        return ""
    start, end = prose.ends[first - 1] if first else 0, prose.ends[last - 1]
    text = prose.text[start:end].strip()
    before, after = open_marks(prose.text, (start, end))
    return normalise(before + text + after[::-1]) if before or after else text


def open_marks(text: str, offsets: Sequence[int]) -> list[str]:
    """For each of the ascending offsets, the marks that are open there, outermost first."""
    marks = [""] * len(offsets)
    for start, end, opened, closed in sorted(_quotations(text)):
        if opened and closed:
            for index in range(bisect_right(offsets, start), bisect_right(offsets, end)):
                marks[index] += text[start]
    return marks


def settle_quotations(paragraph: str) -> str:
    """Closes and opens what the paragraph leaves hanging, and nests single marks inside double ones.

    Each paragraph of a long speech becomes a whole quotation, and British dialogue looks like any other.
    """
    # Mending one quotation can change how the marks around it pair up.
    for _ in range(_DEEPEST):
        if (mended := _mend(paragraph)) == paragraph:
            break
        paragraph = mended
    return paragraph


def _mend(paragraph: str) -> str:
    edits: list[tuple[int, int, int, str]] = []
    around: list[int] = []
    for start, end, opened, closed in sorted(_quotations(paragraph), key=lambda q: (q.start, -q.end)):
        while around and around[-1] <= start:
            around.pop()
        if not opened and start:
            edits.append((end, 0, 1, ""))
            continue
        if around and end > around[-1]:
            if closed:
                continue
            end = around[-1]
        mark = "\"'"[len(around) % 2]
        if not opened or paragraph[start] != mark:
            edits.append((start, len(around) - _DEEPEST, opened, mark))
        if not closed or paragraph[end] != mark:
            edits.append((end, -len(around), closed, mark))
        around.append(end)
    if not edits:
        return paragraph
    parts: list[str] = []
    done = 0
    for offset, _, width, mark in sorted(edits, key=lambda edit: (edit[0], edit[2], edit[1])):
        parts += paragraph[done:offset], mark
        done = offset + width
    return normalise("".join(parts) + paragraph[done:])


def _quotations(text: str) -> list[Quotation]:
    found = list(_doubles(text)) if '"' in text else []
    if "'" in text and _SINGLE.search(text):
        found += _singles(text)
    return found


def _doubles(text: str) -> Iterator[Quotation]:
    opened: list[int] = []
    seen = False
    for mark in _DOUBLE.finditer(text):
        at = mark.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        if before == "'" and after.isalnum() and not _WIDE.match(after):  # as in l'"affaire"
            before = " "
        if before.isdigit() and len(opened) == 1 and _INCHES_IN_SPEECH.match(text, at):
            continue
        if before in _BEFORE_OPENING and after:
            # A new speech after a full stop means that the last one was left open.
            if opened and (text[at - 2 : at] in (". ", "! ", "? ") or len(opened) == _DEEPEST):
                yield Quotation(opened.pop(), at - 1, closed=False)
            opened.append(at)
        elif opened:
            yield Quotation(opened.pop(), at)
        elif before.isdigit() and not _WIDE.match(after):
            continue
        elif after in _AFTER_CLOSING or (after in ".—" and before.isalnum() and not _WIDE.match(before)):
            yield Quotation(at if seen else 0, at, opened=False)
        else:
            opened.append(at)
        seen = True
    for start in opened:
        yield Quotation(start, len(text), closed=False)


def _singles(text: str) -> Iterator[Quotation]:
    start: int | None = None
    # The mark in dogs' or goin' closes a quotation only if no surer one follows.
    doubtful: int | None = None
    seen = False
    for mark in _SINGLE.finditer(text):
        at = mark.start()
        before, after = text[at - 1 : at], text[at + 1 : at + 2]
        leads = before in _BEFORE_OPENING or (before in '"—' and (after.isalnum() or start is None))
        if after not in _AFTER_CLOSING and (leads or (start is None and _WIDE.match(after))):
            if _ELISION.match(text, at) and not _opens_speech(text, at):
                continue
            if start is not None:
                yield from _unclosed(text, start, doubtful, at - (before == " "))
            start, doubtful, seen = at, None, True
        elif before in _BEFORE_OPENING or (after.isalnum() and not _WIDE.match(after)):
            continue
        elif start is None:
            if before in ".,!?":
                yield Quotation(at if seen or '"' in text else 0, at, opened=False)
                seen = True
        elif after == " " and (before.isdigit() or text.endswith(("s", "in", " o", " an"), 0, at)):
            doubtful = doubtful or at
        else:
            yield Quotation(start, at)
            start = None
    if start is not None:
        yield from _unclosed(text, start, doubtful, len(text))


def _opens_speech(text: str, at: int) -> bool:
    """Tells 'As you wish' and 'Is it?' from the dropped aitches of 'as and 'is."""
    return text.startswith(("As", "Is", "Er", "Till", "Round", "Phone", "Bus", "D'"), at + 1)


def _unclosed(text: str, start: int, doubtful: int | None, end: int) -> Iterator[Quotation]:
    """An opening mark that nothing closes is an elision, unless it starts a sentence of speech."""
    if doubtful:
        yield Quotation(start, doubtful)
    elif text[start + 1].isupper() and text[max(0, start - 2) : start].strip(' "') in ".,:!?":
        yield Quotation(start, end, closed=False)
