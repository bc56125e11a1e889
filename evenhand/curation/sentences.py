"""Raw text to prose: normalised sentences, and where each ends. Human and AI text both come this way."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Literal

from evenhand.curation.blocks import Block, blocks
from evenhand.curation.boundaries import sentence_ends
from evenhand.curation.characters import HAN, WIDE_MARKS
from evenhand.curation.language import base_language
from evenhand.curation.normalise import normalise
from evenhand.curation.quotations import settle_quotations
from evenhand.schemas.records import Prose

_UNSPACED = ("zh", "ja", "yue", "wuu", "lzh")
_WIDE = re.compile(f"[{HAN}{WIDE_MARKS}]")
_SPACE_BY_HAN = re.compile(f" (?:(?<=[{HAN}] )|(?=[{HAN}]))")
_SOUTHEAST_ASIAN = "\u0e01-\u0eff\u1000-\u109f\u1780-\u17ff"
_UNSPACED_LETTER = re.compile(f"[{HAN}{_SOUTHEAST_ASIAN}]")
_UNSPACED_RUN = re.compile(f"([{HAN}]+)|([{_SOUTHEAST_ASIAN}]+)")
_WORD = re.compile(r"\w\S*")
_LETTER = re.compile(r"[^\W_]")
# Rough lengths of a word, in characters, where spaces do not show them.
_HAN_WORD, _SOUTHEAST_ASIAN_WORD = 1.5, 4.5


def to_prose(raw: str, language: str = "en") -> Prose:
    """The text's prose, without its headings, lists and code. Any run of its sentences is normal."""
    return join_paragraphs([prose for _, prose in paragraphs(raw, language) if prose], language)


def join_paragraphs(found: Sequence[Prose], language: str) -> Prose:
    if len(found) == 1:
        return found[0]
    return join([sentence for prose in found for sentence in sentences(prose)], language)


def paragraphs(raw: str, language: str) -> Iterator[tuple[Block, Prose | None]]:
    """Each block of the text with its prose, or with None if it is not prose."""
    language = base_language(language)
    for block in blocks(raw, language):
        if block.kind != "paragraph":
            yield block, None
            continue
        text = normalise(block.text)
        if not _LETTER.search(text):
            yield block._replace(kind="rule"), None
            continue
        if language in _UNSPACED and " " in text:
            text = normalise(_SPACE_BY_HAN.sub("", text))
        text = settle_quotations(text)
        yield block, Prose(text, tuple(sentence_ends(text, language)))


def sentences(prose: Prose) -> list[str]:
    text, ends = prose
    return [text[start:end].strip() for start, end in zip((0, *ends), ends, strict=False)]


def join(sentences: Iterable[str], language: str = "en") -> Prose:
    """Normalised sentences as one text. One that stops short of its end becomes part of the next."""
    language = base_language(language)
    parts: list[str] = []
    ends: list[int] = []
    size = 0
    for sentence in filter(None, sentences):
        if parts:
            if _leads_on(parts[-1]):
                ends.pop()
            if _is_spaced(parts[-1], sentence, language):
                parts.append(" ")
                size += 1
        parts.append(sentence)
        size += len(sentence)
        ends.append(size)
    text = "".join(parts)
    # Sentences that are each normal may not be so together: emphasis can span paragraphs.
    if (normal := normalise(text)) != text:
        return Prose(normal, tuple(sentence_ends(normal, language)))
    return Prose(text, tuple(ends))


def _leads_on(sentence: str) -> bool:
    """Whether a paragraph stops short of its sentence's end, as "He said:" does."""
    return sentence[-1] in ",:;，：；、—"


def length(text: str, unit: Literal["characters", "words"]) -> int:
    """Words are what spaces part. In scripts that use none, they are estimated from the characters."""
    if unit == "characters":
        return len(text)
    if text.isascii() or not _UNSPACED_LETTER.search(text):
        return len(text.split())
    runs = _UNSPACED_RUN.findall(text)
    unspaced = sum(len(han) / _HAN_WORD + len(other) / _SOUTHEAST_ASIAN_WORD for han, other in runs)
    return max(1, round(unspaced) + len(_WORD.findall(_UNSPACED_RUN.sub(" ", text))))


def _is_spaced(left: str, right: str, language: str) -> bool:
    if left.isascii() and right.isascii():
        return True
    closes, opens = left.rstrip("\"'.—")[-1:], right.lstrip("\"'")[:1]
    if language in _UNSPACED:
        return not (_WIDE.match(closes) or _WIDE.match(opens))
    return not (closes and closes in WIDE_MARKS)
