"""Removes what Project Gutenberg and its volunteers put round a book."""

import re

from evenhand.sources.blocks import Block
from evenhand.sources.headings import is_division

_NAME = r"project\s+gutenb[eu]rg"
_FLAGS = re.IGNORECASE | re.MULTILINE

# The title in a marker may wrap, so the marker runs to its closing stars.
_START = re.compile(
    rf"^[ \t]*(?:\*[* ]{{1,9}}(?:start|beginning)\s+of\s+(?:th(?:e|is)\s+)?(?:copyrighted\s+)?{_NAME}|"
    rf"start of th(?:e|is) {_NAME})"
    r"(?:[^*]{0,400}\*+|.*)",
    _FLAGS,
)
_END = re.compile(
    rf"^[* \t]{{0,20}}(?:(?:the )?end[\s*]+(?:of\s+)?(?:th(?:e|is)\s+)?(?:copyrighted\s+)?[\"“]?{_NAME}"
    rf"|end of (?:th(?:e|is) )?e-?(?:text|book)\b[^\n]{{0,100}}{_NAME}"
    r"|\Aend of (?:th(?:e|is) )?e-?(?:text|book)\b|updated editions will replace the previous one"
    rf"|ende dieses? proje[ck]t gutenberg|fin d[eu] (?:ce |l['’]e\w+ (?:du )?)?proje[ct]+ gutenberg"
    rf"|start: full license|the full {_NAME}\S* license[* ]*$)",
    _FLAGS,
)
_PRINT_START = re.compile(
    r"^[* ]{0,9}(?:start[* ]{1,4}the small print|the legal small print|"
    r"information prepared by the project gutenberg legal)",
    _FLAGS,
)
_PRINT_END = re.compile(
    r"^[* ]{0,9}end[* ]{1,4}the small print.*(?:\n.*\*end\*)?|^\W{0,3}small print!.{0,60}\*end\*", _FLAGS
)
_BANNER = re.compile(
    rf"\W{{0,9}}(?:the |this |a )?{_NAME}(?:['’]s|\S* (?:of australia )?e-?(?:text|book))", re.IGNORECASE
)
_HEADER_LINE = re.compile(
    r"(?:title|authors?|translator|editor|illustrator|language|edition|credits|(?:release|posting) date|"
    r"character set encoding|original publication|most recently updated|last updated|first posted):|"
    r"this ebook is for the use of anyone|copyright laws are changing",
    re.IGNORECASE,
)
_BOILERPLATE = re.compile(
    rf"{_NAME}\S*\s+(?:e-?text|e-?book|licen[cs]e|literary archive|volunteer|also has)|"
    rf"gutenberg\.(?:org|net)|"
    r"pgdp\.net|distributed\s+proofread|^<<this electronic version",
    re.IGNORECASE,
)
_CREDIT = re.compile(
    r"\W{0,3}(?:(?:this|the|an?) )?(?:(?:project gutenberg )?(?:e-?text|e-?book|"
    r"(?:text |html )?file|html version|electronic (?:text|edition)) )?"
    r"(?:(?:was|has been|is) )?(?:originally )?"
    r"(?:(?:produced|prepared|transcribed|scanned|digiti[sz]ed|proofread|proofed|typed(?: in)?|created|converted|"
    r"contributed|corrected|updated)(?: and \w+)? (?:by|from|for|at|with)\b|credits?:|html version by|"
    r"(?:\w+ )?thanks to [\w .,]{1,80} for (?:proof|scann|typ|transcrib)|"
    r"produit par|numérisé par|erstellt von|eingescannt von|dieses e-?(?:book|text)|ce livre électronique)",
    re.IGNORECASE,
)
_TITLE = re.compile(r"^Title: *(.+(?:\n(?!\w[\w ]*:).+)?)", re.MULTILINE)
_BANNER_TITLE = re.compile(rf"{_NAME}(?:['’]s| e-?(?:text|book)(?: of|,)?) ([^*\n]+?)(?:, by |\*|$)", _FLAGS)
_CREDITS_WITHIN = 12  # paragraphs
_LONGEST_HEADER = 8000  # characters


def strip_gutenberg(blocks: list[Block]) -> tuple[list[Block], str] | None:
    """The book's own blocks and its title, or None if this is not a Project Gutenberg file."""
    marked = [index for index, block in enumerate(blocks) if _mentions(block)]

    def hits(pattern: re.Pattern[str]) -> list[tuple[int, re.Match[str]]]:
        return [(index, found) for index in marked if (found := pattern.search(blocks[index].text))]

    starts, ends, closes = hits(_START), hits(_END), hits(_PRINT_END)
    banner = any(
        _BANNER.match(block.text) and len(block.text) < 200 and not block.text.endswith(".")
        for block in blocks[:2]
    )
    if not (starts or ends or closes or banner):
        return None
    opens = hits(_PRINT_START)
    # Without a start marker, the book is on whichever side of the small print has more than a header.
    if not starts and closes and not any(index < closes[0][0] for index, _ in ends):
        before, after = blocks[: (opens or closes)[0][0]], blocks[closes[0][0] + 1 :]
        if _own_text(after) * 4 > max(0, _own_text(before) - _LONGEST_HEADER):
            starts = closes[:1]
    events = sorted(
        [(index, found.end(), True) for index, found in starts]
        + [(index, found.start(), False) for index, found in ends + opens]
    )
    kept: list[Block] = []
    # A file may hold several books, so each marker switches between keeping and dropping.
    begin = None if starts else (_header_end(blocks) if banner else 0, 0)
    for index, offset, keep in [*events, (len(blocks), 0, False)]:
        if keep:
            begin = (index, offset)
        elif begin:
            kept += _without_credits(_between(blocks, begin, (index, offset)))
            begin = None
    header = "\n\n".join(block.text[:2000] for block in blocks[: starts[0][0] + 1 if starts else 20])
    title = _TITLE.search(header) or _BANNER_TITLE.search(header)
    return kept, " ".join(title[1].split()) if title else ""


def _mentions(block: Block) -> bool:
    """Whether a marker could lie in it. This is many times faster than looking for one."""
    text = block.text.lower()
    return "gutenb" in text or "small print" in text or text.startswith(("end of", "updated editions"))


def _own_text(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks if not _mentions(block))


def _header_end(blocks: list[Block]) -> int:
    """For a header that no marker closes: just past its last line about the file."""
    end = 0
    for index, block in enumerate(blocks[: min(80, len(blocks) // 2)]):
        if is_division(block.text) or _PRINT_START.search(block.text) or _END.search(block.text):
            break
        if _HEADER_LINE.match(block.text) or re.search(rf"{_NAME}|\betexts?\b", block.text, _FLAGS):
            end = index + 1
    return end


def _between(blocks: list[Block], begin: tuple[int, int], end: tuple[int, int]) -> list[Block]:
    chosen = blocks[begin[0] : end[0] + 1]
    if end[0] < len(blocks):
        chosen[-1] = chosen[-1]._replace(text=chosen[-1].text[: end[1]].rstrip())
    if chosen:
        chosen[0] = chosen[0]._replace(text=chosen[0].text[begin[1] :].strip())
    return [block for block in chosen if block.text]


def _without_credits(blocks: list[Block]) -> list[Block]:
    kept = []
    opening = True
    for index, block in enumerate(blocks):
        opening = opening and index < _CREDITS_WITHIN and not is_division(block.text)
        text = " ".join(block.text[:300].split()) if opening else ""
        if opening and (_CREDIT.match(text) or _HEADER_LINE.match(text)):
            continue
        at_edge = opening or index > len(blocks) - _CREDITS_WITHIN
        if (
            (at_edge or block.text.startswith("<<"))
            and len(block.text) < 1500
            and (_BOILERPLATE.search(block.text) or _BANNER.match(block.text))
        ):
            continue
        kept.append(block)
    return kept
