"""A book's blocks as chapters of prose, without front matter, contents or headings."""

import re
from collections import Counter
from itertools import groupby, pairwise, zip_longest

from evenhand.schemas.records import Section
from evenhand.sources.blocks import Block, Book
from evenhand.sources.gutenberg import strip_gutenberg
from evenhand.sources.headings import (
    MAX_HEADING,
    is_break,
    is_capitals,
    is_closed,
    is_division,
    is_heading,
    is_sentence,
    is_titled,
    width,
)
from evenhand.sources.notes import without_brackets, without_notes

_CONTENTS = re.compile(
    r"\W{0,3}(?:(?:table of )?contents(?: of [\w. ]{1,30})?|(?:list of )?illustrations|"
    r"table(?: des (?:matières|chapitres))?|"
    r"sommaire|inhalt(?:sverzeichnis|sübersicht)?|目\s{0,3}[錄录次])[\W_]{0,3}",
    re.IGNORECASE,
)
_IMPRINT = re.compile(
    r"copyright\W{1,4}(?:c\W+)?(?:\d{4}|by)|©|all\s+rights\s+reserved|"
    r"^\W{0,2}(?:first\s+)?(?:published|printed)\s+(?:in|by|at|\d)|"
    r"\bisbn\b|tous\s+droits|alle\s+rechte|^\W{0,2}(?:translated|illustrated|"
    r"edited)\s+(?:by|from)|^\W{0,2}author\s+of",
    re.IGNORECASE,
)
_DEDICATION = re.compile(
    r"\W{0,2}(?:(?:to|for) (?:my [^.]{1,120}\.?$|the memory)|(?:\w+ )?dedicated\b|"
    r"in (?:loving )?memory|by [^.]{1,60}$)",
    re.IGNORECASE,
)
_ARGUMENT = re.compile(r"_?(?:in which|wherein|dans lequel|worin)\b[^.!?]*\.?_?", re.IGNORECASE)
_PAGE_NUMBER = re.compile(r"(?: {2}|\.\.|\. \.) ?_?\d{1,4}_?$")
_LONG = 160  # characters
_LONGEST_FRONT = 500  # blocks


def chapters(book: Book) -> tuple[str, list[Section]]:
    """The title, where it is known, and the sections."""
    gutenberg = strip_gutenberg(book.blocks)
    blocks, title = gutenberg or (book.blocks, "")
    blocks = without_brackets([block for block in blocks if block.kind != "aside"], marks=bool(gutenberg))
    blocks = _without_contents(without_notes(_with_headings(blocks, book.marked_up, bool(gutenberg))))
    if gutenberg:
        blocks = blocks[_story_start(blocks) :]
    elif book.marked_up:
        blocks = _without_labels(blocks)
    runs = groupby(blocks, key=lambda block: block.kind)
    return title or book.title, [_section(list(run)) for kind, run in runs if kind == "paragraph"]


def _with_headings(blocks: list[Block], marked_up: bool, typeset: bool) -> list[Block]:
    if len(blocks) == 1 and not typeset and not is_break(blocks[0].text):
        return blocks  # one short line is a text, and not the heading of nothing
    usual_gap = Counter(block.gap for block in blocks).most_common(1)[0][0] if blocks else 1

    def by_layout(above: Block | None, block: Block, below: Block | None) -> bool:
        text = block.text
        if not above:
            return is_heading(text, set_apart=True)
        numbered = above.kind == "heading" and is_division(above.text) and len(above.text.split()) <= 3
        spaced = below and below.gap > usual_gap and is_titled(text)
        if numbered and (is_capitals(text) or spaced or _ARGUMENT.fullmatch(text)):
            return True
        if above.text.endswith((":", "：", "︰", "—", "--")):
            return is_heading(text, set_apart=False)
        # Project Gutenberg spaces its headings out, except in Chinese. Elsewhere a bare line will do.
        bare = (not typeset or width(text) > len(text)) and is_closed(above.text) and not is_closed(text)
        return is_heading(text, bool(below) and (bare or block.gap > usual_gap or above.kind == "heading"))

    result: list[Block] = []
    for block, below in zip_longest(blocks, blocks[1:]):
        if block.kind == "paragraph" and len(block.text) <= MAX_HEADING:
            # Converters often give a heading as a styled paragraph, so wording counts in markup too.
            above = result[-1] if result else None
            if is_break(block.text) or (
                is_division(block.text) if marked_up else by_layout(above, block, below)
            ):
                block = block._replace(kind="heading")
        result.append(block)
    return result


def _is_listing(text: str) -> bool:
    lines = [line for line in text[:20_000].split("\n") if len(line) < MAX_HEADING]
    entries = sum(bool(_PAGE_NUMBER.search(line) or is_division(line)) for line in lines)
    return entries >= max(2, text.count("\n", 0, 20_000) / 2)


def _is_display(text: str) -> bool:
    """A line of a title page, or a dedication."""
    return not is_sentence(text) if is_titled(text[:1000]) else bool(_DEDICATION.match(text))


def _is_long_prose(text: str) -> bool:
    return width(text) >= _LONG and not is_titled(text[:1000]) and not _PAGE_NUMBER.search(text[-20:])


def _without_contents(blocks: list[Block]) -> list[Block]:
    """An entry that reads as a sentence gives itself away by coming again under its chapter's number."""
    if not any(_CONTENTS.fullmatch(block.text) for block in blocks):
        under_heading = {}
    else:
        under_heading = {
            _letters(block.text): index
            for index, (above, block) in enumerate(pairwise(blocks), 1)
            if above.kind == "heading" and block.text[0] not in '"“„«'
        }
    kept: list[Block] = []
    within, repeats = False, set()
    for index, block in enumerate(blocks):
        text = block.text
        if _CONTENTS.fullmatch(text):
            within = entry = True
        elif within and block.kind == "paragraph":
            repeat = under_heading.get(_letters(text), 0)
            within = entry = repeat > index or index in repeats or not _reads_as_story(text)
            if repeat > index:
                repeats.add(repeat)
        else:
            entry = index in repeats or (not 60 < index < len(blocks) - 20 and _is_listing(text))
        kept.append(block._replace(kind="heading") if entry else block)
    return kept


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text[:MAX_HEADING].casefold())


def _reads_as_story(text: str) -> bool:
    lines = text[:4000].split("\n")
    if _is_listing(text) or (len(lines) > 2 and not is_closed(text) and all(map(is_titled, lines))):
        return False
    return is_sentence(text) or _is_long_prose(text) or text[-1] in ",;"


def _story_start(blocks: list[Block]) -> int:
    """Past the title page, the imprint and the dedication. Doubt favours the story."""

    def is_story(block: Block) -> bool:
        return (
            block.kind == "paragraph"
            and not _IMPRINT.search(block.text[:1000])
            and not _is_display(block.text)
        )

    told = [index for index, block in enumerate(blocks[:_LONGEST_FRONT]) if is_story(block)]
    for index, following in zip_longest(told, told[1:]):
        start = index
        while start - 1 in told:
            start -= 1
        # One short sentence on its own is an epigraph or a dedication, unless a chapter opens with it.
        opens = any(
            block.kind == "heading" and is_division(block.text) for block in blocks[max(0, index - 2) : index]
        )
        runs_on = (
            following == index + 1 and is_sentence(blocks[index].text) and is_sentence(blocks[following].text)
        )
        if opens or runs_on or _is_long_prose(blocks[index].text):
            return start
    return told[0] if told else 0


def _without_labels(blocks: list[Block]) -> list[Block]:
    """Less the bylines, dates and buttons before a page's first sentence and after its last."""
    prose = [
        index
        for index, block in enumerate(blocks)
        if block.kind == "paragraph" and (is_closed(block.text) or width(block.text) >= _LONG)
    ]
    return blocks[prose[0] : prose[-1] + 1] if prose else blocks


def _section(blocks: list[Block]) -> Section:
    """Blank lines stand in for what was dropped, so that counting lines finds a paragraph in its file."""
    pieces: list[str] = []
    line = blocks[0].line or 0
    for block in blocks:
        gap = max(2, (block.line or 0) - line) if pieces else 0
        pieces += ["\n" * gap, block.text]
        line += gap + block.text.count("\n")
    return Section("".join(pieces), blocks[0].line)
