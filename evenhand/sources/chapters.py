"""A book's blocks as chapters of prose, without front matter, contents or headings."""

import re
from collections import Counter
from itertools import groupby, zip_longest

from evenhand.schemas.records import Section
from evenhand.sources.blocks import Block, Book
from evenhand.sources.gutenberg import strip_gutenberg
from evenhand.sources.headings import (
    MAX_HEADING,
    is_break,
    is_closed,
    is_division,
    is_heading,
    is_sentence,
    is_titled,
    width,
)
from evenhand.sources.notes import without_brackets, without_notes

_CONTENTS = re.compile(
    r"\W{0,3}(?:(?:table of )?contents(?: of [\w. ]{1,30})?|(?:list of )?illustrations|table(?: des (?:matières|chapitres))?|"
    r"sommaire|inhalt(?:sverzeichnis|sübersicht)?|目\s{0,3}[錄录次])[\W_]{0,3}",
    re.IGNORECASE,
)
_IMPRINT = re.compile(
    r"copyright\W{1,4}(?:c\W+)?(?:\d{4}|by)|©|all\s+rights\s+reserved|^\W{0,2}(?:first\s+)?(?:published|printed)\s+(?:in|by|at|\d)|"
    r"\bisbn\b|tous\s+droits|alle\s+rechte|^\W{0,2}(?:translated|illustrated|edited)\s+(?:by|from)|^\W{0,2}author\s+of",
    re.IGNORECASE,
)
_DEDICATION = re.compile(
    r"\W{0,2}(?:(?:to|for) (?:my [^.]{1,120}\.?$|the memory)|(?:\w+ )?dedicated\b|in (?:loving )?memory|by [^.]{1,60}$)",
    re.IGNORECASE,
)
_PAGE_NUMBER = re.compile(r"(?: {2}|\.\.|\. \.) ?_?\d{1,4}_?$")
_LONG = 160


def chapters(book: Book) -> tuple[str, list[Section]]:
    """The title, where it is known, and the sections."""
    gutenberg = strip_gutenberg(book.blocks)
    blocks, title = gutenberg or (book.blocks, "")
    blocks = without_brackets([block for block in blocks if block.kind != "aside"], marks=bool(gutenberg))
    blocks = _without_contents(without_notes(_with_headings(blocks, book.marked_up, bool(gutenberg))))
    if gutenberg:
        blocks = blocks[_story_start(blocks) :]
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
        numbered = above.kind == "heading" and is_division(above.text) and len(above.text.split()) <= 2
        if numbered and (text.isupper() or (below and below.gap > usual_gap and is_titled(text))):
            return True
        if above.text.endswith((":", "：", "︰", "—", "--")):
            return is_heading(text, set_apart=False)
        # Project Gutenberg spaces its headings out, except in Chinese. Elsewhere a bare line will do.
        bare = (not typeset or width(text) > len(text)) and is_closed(above.text) and not is_closed(text)
        return is_heading(text, bare or block.gap > usual_gap or above.kind == "heading")

    result: list[Block] = []
    for block, below in zip_longest(blocks, blocks[1:]):
        if block.kind == "paragraph" and len(block.text) <= MAX_HEADING:
            # Converters often give a chapter's heading as a styled paragraph, so wording counts in markup too.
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
    def key(block: Block) -> str:
        return re.sub(r"[\W_]+", "", block.text[:MAX_HEADING].casefold())

    last_seen: dict[str, int] = {}
    kept: list[Block] = []
    within = False
    for index, block in enumerate(blocks):
        text = block.text
        if _CONTENTS.fullmatch(text):
            within = True
            last_seen = last_seen or {key(other): n for n, other in enumerate(blocks)}
            block = block._replace(kind="heading")
        elif block.kind == "paragraph" and (within or index < 60 or index > len(blocks) - 20):
            lines = text.split("\n", 50)[:50]
            # A list's lines each start afresh, where wrapped prose runs on.
            listed = len(lines) > 2 and not is_closed(text) and all(is_titled(line) for line in lines)
            entry = within and (
                listed
                or not (is_sentence(text) or _is_long_prose(text) or text[-1] in ",;")
                or last_seen[key(block)] > index
            )
            if entry or _is_listing(text):
                block = block._replace(kind="heading")
            else:
                within = False
        kept.append(block)
    return kept


def _story_start(blocks: list[Block]) -> int:
    """Past the title page, the imprint and the dedication."""

    def is_story(block: Block) -> bool:
        return block.kind == "paragraph" and not _IMPRINT.search(block.text[:1000])

    first = next(
        (n for n, block in enumerate(blocks) if is_story(block) and _is_long_prose(block.text)), len(blocks)
    )
    for index, block in enumerate(blocks[:first]):
        if block.kind == "heading" and is_division(block.text):
            after = next(
                (other for other in blocks[index + 1 : index + 4] if other.kind == "paragraph"), None
            )
            if after and is_story(after) and not _is_display(after.text):
                return index
    # With no chapter heading to go by, the story starts with the run of sentences round its first long one.
    start = first
    while start and is_story(blocks[start - 1]) and not _is_display(blocks[start - 1].text):
        start -= 1
    # A book of short verses or sayings has no long paragraph near its start, and no title page this long.
    return (
        start if sum(len(block.text) for block in blocks[:start] if block.kind == "paragraph") < 3000 else 0
    )


def _section(blocks: list[Block]) -> Section:
    """Blank lines stand in for what was dropped, so that counting lines finds a paragraph in its file."""
    pieces = []
    line = blocks[0].line or 0
    for block in blocks:
        gap = max(2, (block.line or 0) - line) if pieces else 0
        pieces += ["\n" * gap, block.text]
        line += gap + block.text.count("\n")
    return Section("".join(pieces), blocks[0].line)
