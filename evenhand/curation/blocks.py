"""The layout of raw text: its paragraphs, and the headings, lists, tables and code between them."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from evenhand.curation.characters import HAN
from evenhand.curation.markup import BREAK_TAG

Kind = Literal["paragraph", "heading", "list", "table", "code", "rule"]


class Block(NamedTuple):
    kind: Kind
    text: str
    line: int  # from 0


_BREAK = re.compile(
    rf"{BREAK_TAG}|</?[uo]l>|(?=<(?:h[1-6]|li)>)|(?<=</h[1-6]>)|(?<=</li>)|[\u2028\u2029\f]", re.I
)
_QUOTED = re.compile(r"(?:(?:>|&gt;) ?)+(?![\d=])")
_MARKED = re.compile(
    r"(?P<fence>```(?!.*```)|~~~\w*$)"
    r"|(?P<heading>#{1,6} |#{2,6}\w|<h[1-6]>|(?:\*\*|__)[^*_]{1,120}(?<![.!?\"”,])(?:\*\*|__):?$)"
    r"|(?P<rule>[-*_=~#•·—– ]{3,}$)"
    r"|(?P<table>\|.*\||\+[-=+]{3,}$)"
    r"|(?P<list>[-*+–]\s+|[•◦▪‣⁃●]\s*|(?:\*\*)?\(?(?:\d{1,2}[.)]|[a-z]\))(?:\*\*)?\s+|<li>)"
)
_CODE = re.compile(
    r"(?:def|class) \w+.*:$|import [\w.]+(?: as \w+)?;?$|from [\w.]+ import |#include\b|>>> |[{}][\s)\],;]*$"
    r"|[\w.\[\]]+ [-+*]?= \S.*[^.]$|[\w.]+\(.*\);?$|.*\) ?\{$|return\b[^.,]*$|(?:var|let|const|int) \w+ ?="
)
_CHAPTER = re.compile(
    r"(?:chapter|chapitre|kapitel|part|book) (?:\d+|[ivxlc]+)\.?$|(?-i:[IVXLC]{2,7})\.$", re.I
)
_ENDS_IN_WORD = re.compile(r"[^\W_][)*_]*$")
_SENTENCE_START = re.compile(r"""[a-z]{3}[.!?]["”)]?\s+(?=[A-Z])|[。！？]""")
_COMPLETING = ("list", "table", "code")
_HAN = re.compile(f"[{HAN}]")
_DASH_DIALOGUE = frozenset(
    ["fr", "es", "pt", "it", "ru", "uk", "pl", "ro", "bg", "hu", "sv", "fi", "tr", "el"]
)
_STOPS = tuple(".!?…。！？\"”'’»«")
# A numbered or bulleted item this long is a paragraph of prose, as in a judgment or a report.
_LONG_ITEM = 400
# No one wraps lines wider than this.
_WIDEST_WRAP = 100


def blocks(raw: str, language: str) -> list[Block]:
    if raw[:1].isalpha() and raw.endswith(_STOPS) and raw.isprintable() and "<" not in raw and len(raw) > 20:
        return [Block("paragraph", raw, 0)]
    found = list(_group(_lines(raw), language))
    judged = [_judge(found, index) for index in range(len(found))]
    if any(block.kind == "paragraph" for block in judged):
        return list(_part_lead_ins(judged))
    # A text with nothing under its "heading" is a short message without a full stop.
    return [old if new.kind == "heading" else new for old, new in zip(found, judged, strict=True)]


def _part_lead_ins(found: list[Block]) -> Iterator[Block]:
    """A sentence that ends in a colon goes with the list, table or code that completes it."""
    for block, following in zip(found, [*found[1:], None], strict=True):
        kind, text, line = block
        if kind == "paragraph" and text[-1] in ":：" and following and following.kind in _COMPLETING:
            start = max((stop.end() for stop in _SENTENCE_START.finditer(text)), default=0)
            if start:
                yield Block(kind, text[:start], line)
            if start or len(text) < _LONG_ITEM:
                block = Block(following.kind, text[start:], line + text.count("\n", 0, start))
        yield block


def _lines(raw: str) -> list[tuple[int, str]]:
    if "\r" in raw:
        raw = raw.replace("\r\n", "\n").replace("\r", "\n")
    lines = list(enumerate(map(str.strip, raw.lstrip("\ufeff").split("\n"))))
    if "\n\n\n" in raw and _is_double_spaced([line for _, line in lines]):
        lines = [(at, line) for at, line in lines if line or not (at and lines[at - 1][1])]
    if "<" in raw or "\u2028" in raw or "\u2029" in raw or "\f" in raw:
        lines = [(at, part.strip()) for at, line in lines for part in _BREAK.split(line)]
    return lines


def _is_double_spaced(lines: list[str]) -> bool:
    """Some books put a blank line after every wrapped line, and two after a paragraph."""
    runs = [list(run) for filled, run in groupby(lines, bool) if filled]
    cut = sum(len(run[0]) > 25 and not run[0].endswith(_STOPS) for run in runs)
    return 4 * cut > len(runs) > 3 and all(len(run) == 1 and len(run[0]) <= _WIDEST_WRAP for run in runs)


def _group(lines: list[tuple[int, str]], language: str) -> Iterator[Block]:
    kind: Kind = "paragraph"
    held: list[str] = []
    first, fenced = 0, False
    for index, (number, line) in enumerate(lines):
        if not fenced and line[:1] in ">&" and (quoted := _QUOTED.match(line)):
            line = line[quoted.end() :].strip()
        marked = _MARKED.match(line) if line and not line[:2].isalpha() else None
        name = marked.lastgroup if marked else None
        if fenced:
            held.append(line)
            fenced = name != "fence"
            continue
        if name == "rule" and len(held) == 1 and kind == "paragraph" and not held[0].endswith(_STOPS):
            kind = "heading"
        elif name == "list" and held and kind == "paragraph" and _is_wrapped_into(held[-1], line):
            name = None
        if held and (name or not line or kind not in ("paragraph", "list") or _breaks(held, lines, index)):
            yield Block(kind, "\n".join(held), first)
            held = []
        if line and not held:
            first, fenced = number, name == "fence"
            kind = _KINDS[name]
            if name == "list" and line[0] in "-–" and language in _DASH_DIALOGUE:
                kind = "list" if line[1:].lstrip()[:1].islower() else "paragraph"
        if line:
            held.append(line)
    if held:
        yield Block(kind, "\n".join(held), first)


_KINDS: dict[str | None, Kind] = {
    None: "paragraph",
    "fence": "code",
    "heading": "heading",
    "rule": "rule",
    "table": "table",
    "list": "list",
}


def _is_wrapped_into(previous: str, line: str) -> bool:
    """Whether a dash or a number starts this line only because the sentence wrapped there."""
    return (
        50 < len(previous) <= _WIDEST_WRAP and not previous.endswith((*_STOPS, ":", "*")) and line[0] != "•"
    )


def _breaks(held: list[str], lines: list[tuple[int, str]], index: int) -> bool:
    """Whether a single line break was meant by the writer, and is no wrap."""
    previous, line = held[-1], lines[index][1]
    if len(previous) > _WIDEST_WRAP:
        return previous.endswith(_STOPS) and not line[0].islower() and not previous.endswith(("Mr.", "Mrs."))
    short = len(held) == 1 and 2 * len(previous) < min(len(line), 2 * _WIDEST_WRAP)
    return short and not line[0].islower() and _is_heading(previous)


def _judge(found: list[Block], index: int) -> Block:
    """Settles what marks alone cannot: plain headings, unfenced code, and items that are really prose."""
    block = found[index]
    kind, text, _ = block
    if kind == "list":
        alone = all(
            other.kind != "list" for other in found[max(0, index - 1) : index + 2] if other is not block
        )
        if (alone or len(text) > _LONG_ITEM) and text.endswith(_STOPS):
            marker = _MARKED.match(text)
            # A lone number may be part of the sentence, as in "3. Mai".
            start = marker.end() if marker and not (alone and text[0].isdigit()) else 0
            return Block("paragraph", text[start:], block.line)
    elif kind == "paragraph":
        if len(text) < 20 and _CHAPTER.match(text):
            return block._replace(kind="heading")
        if text.endswith(_STOPS):
            return block
        lines = text.split("\n")
        if 2 * sum(len(line) < 200 and bool(_CODE.match(line)) for line in lines) > len(lines):
            return block._replace(kind="code")
        # At the very end there is nothing to head, and only a signature is dropped.
        continued = found[index + 1].text[0].islower() if index + 1 < len(found) else not text.istitle()
        if not continued and _is_heading(text):
            return block._replace(kind="heading")
    return block


def _is_heading(text: str) -> bool:
    if len(text) > 120 or text[0].islower() or not _ENDS_IN_WORD.search(text) or ". " in text[8:]:
        return False
    if _HAN.match(text):
        return len(text) <= 15 and "，" not in text and "。" not in text
    words = text.split()
    return len(words) <= 6 or all(not word[0].islower() for word in words if len(word) > 4)
