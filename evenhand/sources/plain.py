"""Plain text: finds the paragraphs, however they were laid out."""

import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from evenhand.sources.blocks import Block, Book
from evenhand.sources.files import decode, read_bytes
from evenhand.sources.headings import is_closed, width

_LAYOUT_SAMPLE = 20_000


class _Line(NamedTuple):
    number: int
    text: str
    indent: int
    gap: int


def read(path: Path) -> Book:
    return Book(paragraphs(decode(read_bytes(path))), marked_up=False)


def paragraphs(text: str) -> list[Block]:
    lines = list(_lines(text))
    # The middle of a file is the book itself, whatever header and licence lie round it.
    sample = (lines[len(lines) // 10 : len(lines) * 2 // 3] if len(lines) > 100 else lines)[:_LAYOUT_SAMPLE]
    widths = sorted(width(line.text) + line.indent for line in sample)
    full = widths[len(widths) * 9 // 10] if widths else 0
    long = [line for line in sample if width(line.text) + line.indent > 0.85 * full]
    # In wrapped text the full lines stop in mid-sentence.
    wrapped = full < 250 and 2 * sum(not is_closed(line.text) for line in long) >= len(long)
    apart = sum(line.gap > 0 for line in sample)
    if wrapped and len(long) > 5 and apart > 0.9 * len(sample) and full > 40:
        lines = [line._replace(gap=max(line.gap - 1, 0)) for line in lines]
        blank_lines_part = False
    else:
        blank_lines_part = apart * 25 > len(sample) and apart > 1

    def starts_paragraph(above: _Line, line: _Line, first: _Line) -> bool:
        if line.gap:
            return True
        if not wrapped:
            short = not blank_lines_part and width(above.text) < 0.7 * full
            return not line.text[0].islower() and (is_closed(above.text) or short)
        if (
            line.indent > above.indent
            and is_closed(above.text)
            and (above is not first or not blank_lines_part)
        ):
            return True
        if blank_lines_part or line.text[0].islower():
            return False
        room = full - above.indent - width(above.text)
        if is_closed(above.text):
            if width(line.text) < full / 2 and not is_closed(line.text):
                return True
            return room > min(len(line.text.partition(" ")[0]), 12) + 2 or line.indent > 1 >= sample[0].indent
        return room > full / 2 and (above is first or line.indent > above.indent)

    groups = [lines[:1]] if lines else []
    for above, line in pairwise(lines):
        if starts_paragraph(above, line, groups[-1][0]):
            groups.append([line])
        else:
            groups[-1].append(line)
    return [
        Block("paragraph", "\n".join(line.text for line in group), group[0].number, group[0].gap)
        for group in groups
    ]


def _lines(text: str) -> Iterator[_Line]:
    above = -2
    # Form feeds part pages, and DOS ended a file with Ctrl-Z.
    for number, line in enumerate(re.sub("[\f\x1a\ufeff]", "", text).split("\n"), 1):
        if visible := line.strip():
            margin = line[: len(line) - len(line.lstrip())]
            yield _Line(number, visible, width(margin.expandtabs(4)), number - above - 1)
            above = number
