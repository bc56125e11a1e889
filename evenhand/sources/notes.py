"""Removes what editors and transcribers add within a book: notes, captions, page and footnote marks."""

import re

from evenhand.sources.blocks import Block
from evenhand.sources.headings import is_closed, is_division, is_heading

_TRANSCRIBER = (
    r"(?:original )?transcriber(?:['’]?s|s['’])? (?:notes?|comments?|changes|corrections|amendments)|"
    r"e-?text editor['’]s|notes? (?:du transcripteur|de transcription|sur la transcription|au lecteur)|"
    r"anmerkung(?:en)? (?:zur transkription|des bearbeiters)|hinweise? zur transkription"
)
_BRACKETED = re.compile(
    rf"\[\s?(?:illustration|footnote|sidenote|decoration|frontispiece|picture|image|"
    rf"blank page|pg\.? ?\d|page \d|"
    rf"note\b|fu(?:ß|ss)note|abbildung|{_TRANSCRIBER})",
    re.IGNORECASE,
)
_NOTE = re.compile(rf"[\W_]{{0,200}}(?:{_TRANSCRIBER})", re.IGNORECASE)
_EDITING = re.compile(
    r"italic|underscore|spelling|typograph|punctuation|hyphen|original|correct|errors?\b|"
    r"footnote|e-?(?:text|book)|"
    r"\bpages?\b|\bp\. ?\d|transcri|public domain|ortho|erreur|corrig|schreibweise|fehler|"
    r"gesperrt|kursiv|seite",
    re.IGNORECASE,
)
_MARK = re.compile(r"(?<=\S)(?:\[(?:\d{1,3}|[A-Z]|[*†‡]{1,3})\]|〔\d{1,3}〕)")
_FOOTNOTE = re.compile(r"\[(?:\d{1,3}|[A-Z]|[*†‡])\]\s")
_NOTES_HEADING = re.compile(
    r"\W{0,3}(?:(?:foot|end)notes?|fu(?:ß|ss)noten|[注註][釋释])\W{0,3}", re.IGNORECASE
)
# Big5's circled numbers, which mark footnotes, come out as kana when a file is converted to Unicode.
_KANA = re.compile("[\u3005\u3041-\u30fa\u30fd\u30fe]")
_HAN = re.compile("[\u4e00-\u9fff]")
_BRACKET = re.compile(r"[\[\]]")
_LONGEST_NOTE = 30  # paragraphs; a bracket that is still open by then was never closed


def without_brackets(blocks: list[Block], marks: bool) -> list[Block]:
    """Less "[Illustration: ...]" and its like, even over several paragraphs; with `marks`, less "[1]" too."""
    kept: list[Block] = []
    sample = "".join(block.text[:200] for block in blocks[:2000]) if marks else ""
    chinese = len(_HAN.findall(sample)) > 30 * len(_KANA.findall(sample)) > 0
    resume = (0, 0)
    for index, block in enumerate(blocks):
        if index < resume[0]:
            continue
        text, at, pieces = block.text, resume[1] if index == resume[0] else 0, []
        while found := "[" in text and _BRACKETED.search(text, at):
            resume = _closing(blocks, index, found.start())
            pieces.append(text[at : found.start()].rstrip(" "))
            at = resume[1] if resume[0] == index else len(text)
        text = ("".join(pieces) + text[at:]).strip()
        if marks:
            text = (
                "" if _FOOTNOTE.match(text) else _MARK.sub("", text) if "[" in text or "〔" in text else text
            )
        if chinese:
            text = _KANA.sub("", text).strip()
        if text:
            kept.append(block if text == block.text else block._replace(text=text))
    return kept


def _closing(blocks: list[Block], first: int, start: int) -> tuple[int, int]:
    depth = 0
    for index in range(first, min(first + _LONGEST_NOTE, len(blocks))):
        text = blocks[index].text
        if index > first and _BRACKETED.match(text):
            break
        for bracket in _BRACKET.finditer(text, start if index == first else 0):
            depth += 1 if bracket.group() == "[" else -1
            if not depth:
                return index, bracket.end()
    return first, len(blocks[first].text)


def without_notes(blocks: list[Block]) -> list[Block]:
    """Less transcribers' notes and lists of footnotes. Headings must be known by now."""
    last_division = max(
        (n for n, block in enumerate(blocks) if block.kind == "heading" and is_division(block.text)),
        default=-1,
    )
    left = total = sum(len(block.text) for block in blocks)
    kept: list[Block] = []
    within = ""
    for index, block in enumerate(blocks):
        left -= len(block.text)
        if found := _NOTE.match(block.text):
            if index > last_division and kept and left < total - left - len(block.text):
                break
            within = "note" if len(block.text) > found.end() + 5 else "bare note"
        elif _NOTES_HEADING.fullmatch(block.text):
            within = "footnotes"
        elif block.kind == "heading" or not within:
            within = ""
            kept.append(block)
        elif within == "bare note":
            within = "note"
        elif within == "footnotes" and is_heading(block.text, set_apart=True) and not is_closed(block.text):
            within = ""
            kept.append(block._replace(kind="heading"))
        elif within == "note" and not _EDITING.search(block.text):
            within = ""
            kept.append(block)
    return kept
