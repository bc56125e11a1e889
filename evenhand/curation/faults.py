"""Tests for a response that cannot be used: it echoes the prompt, loops, stops short or changes language."""

import re
from collections import Counter
from functools import lru_cache

from evenhand.curation import phrases
from evenhand.curation.chatter import fold
from evenhand.curation.edges import is_closed
from evenhand.curation.language import UNDETERMINED, base_language, detect_language
from evenhand.schemas.records import Prose

_PROMPT_SENTENCE = re.compile(r"(?<=[.!?])\s+|[\n。]")
_HAN = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af]")
_FLOURISH = re.compile(r"[—)\]\u2600-\u27bf\U0001f300-\U0001faff]\W*$|[.!?] ?[^\w\s]+$")
_HANGING = re.compile(r"(?:[,;:(，、：]|\w-|\s(?:the|an?|and|or|but|its|their|whose|than|because|et|und|y))$")
_PREPOSITION = re.compile(r"\s(?:of|to|with|in|for|from|by|that|which|is|was|were|are|has|had)$")
_ENGLISH = frozenset({"the", "and", "that", "with", "this", "from", "have", "which", "were", "their", "you"})
_UNSPACED = ("zh", "ja", "th")
# fastText confuses these with one another, and so is not trusted to tell them apart.
_KIN = (
    "no nb nn da sv",
    "hr bs sr sh sl",
    "ms id",
    "zh wuu yue",
    "ar arz",
    "es gl ast ca",
    "cs sk",
    "de als",
)


@lru_cache(maxsize=256)
def _directions(template: str) -> tuple[str, ...]:
    sentences = (fold(sentence).rstrip('.:" ') for sentence in _PROMPT_SENTENCE.split(template))
    return tuple(
        sentence
        for sentence in sentences
        if len(sentence) >= (10 if _HAN.search(sentence) else 24) and phrases.DIRECTION.search(sentence)
    )


def opens_with_prompt(text: str, source: str | None, prompt: str | None) -> bool:
    """Whether the response starts as the prompt does or, where that is unknown, as an instruction."""
    if source and text[:20].lower() in source[:200].lower():
        return False
    if prompt and len(prompt) >= 20 and text.startswith(prompt.strip()[:80]):
        return True
    if not phrases.INSTRUCTION.match(fold(text[:240])):
        return False
    return not (source and phrases.TASK.search(fold(source[:200])) and not prompt and source[:40] not in text)


def repeats_directions(text: str, source: str | None, prompt: str) -> bool:
    """Whether a whole sentence of the prompt's directions stands in the text."""
    lower = text.lower()
    directions = _directions(prompt.replace(source, "\n") if source else prompt)
    return any(sentence in lower and sentence not in (source or "").lower() for sentence in directions)


def _repetition(text: str, width: int) -> tuple[float, int]:
    """The share of the text that repeats earlier text, and how often its commonest stretch occurs."""
    text = text[-4000:]
    stretches = Counter(text[at : at + width] for at in range(len(text) - width + 1))
    if not stretches:
        return 0.0, 0
    return 1 - len(stretches) / stretches.total(), max(stretches.values())


def is_looping(text: str, source: str | None, language: str) -> bool:
    """Whether the text repeats itself, and clearly more than its source does."""
    width = 10 if language in _UNSPACED else 24
    last = len(text) - width
    # Nearly every response is cleared by finding that a few stretches of it occur just once.
    probes = range(last, 0, -max(width, last // 10))
    if not any(text.find(text[at : at + width], max(0, at - 4000)) < at for at in probes):
        return False
    share, times = _repetition(text, width)
    if source:
        share -= 1.5 * _repetition(source, width)[0]
    return share >= (0.15 if times >= 3 else 0.3)


def _is_finished(text: str) -> bool:
    return is_closed(text) or bool(_FLOURISH.search(text[-12:]))


def whole_part(prose: Prose, source: str | None, *, recorded: bool) -> Prose | None:
    """The prose without a last sentence that was cut off, or None if too little is whole."""
    text, ends = prose
    if _is_finished(text):
        return prose
    whole = ends[-2] if len(ends) > 1 else 0
    ending = text[-14:].rstrip('"')  # the normaliser closes a quotation that was left open
    hanging = _HANGING.search(ending)
    if source and not _is_finished(source):
        # Both stop short, or neither closes its sentences: dropping one ending would tell them apart.
        return None if hanging and not whole and not _HANGING.search(source[-12:]) else prose
    if not hanging:
        if not recorded:
            return prose
        # Without a full stop, a lone sentence is a claim or headline, and a short last one a signature.
        unfinished = source and (_PREPOSITION.search(ending) or len(source) > max(300, 3 * len(text)))
        if not whole and not unfinished and len(text) < 400:
            return prose
        if whole and not source and len(text) - whole < 40 and not _PREPOSITION.search(ending):
            return prose
    enough = whole >= len(text) / 2 or (source and whole >= 0.6 * len(source))
    return Prose(text[:whole], ends[:-1]) if enough else None


def is_wrong_language(text: str, source: str | None, language: str) -> bool:
    """Whether the text is plainly in neither `language` nor that of its source."""
    # Multilingual models switch script midway. One stray word is their writing; a sentence is not.
    if source and not text.isascii() and len(_HAN.findall(text)) >= 10 and not _HAN.search(source):
        return language not in ("zh", "ja", "ko")
    words = set(text[-300:].split())
    if language == "en" and len(words & _ENGLISH) >= 2:
        return False
    if source and len(words.intersection(source.split())) > len(words) * (0.3 if len(words) > 25 else 0.5):
        return False
    found, confidence = detect_language(text[:600])
    if found in (language, UNDETERMINED) or confidence < (0.5 if len(text) > 80 else 0.7):
        return False
    if len(words) < 4 and text.isascii() and language not in _UNSPACED:
        return False
    expected = {base_language(language), detect_language(source)[0] if source else UNDETERMINED}
    expected -= {UNDETERMINED, "any"}
    kin = next((group.split() for group in _KIN if found in group.split()), [found])
    return bool(expected) and expected.isdisjoint(kin)
