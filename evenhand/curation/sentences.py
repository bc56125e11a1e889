"""Raw text to prose: normalised sentences and where each ends."""

import re
from collections.abc import Iterable
from typing import Literal

from evenhand.curation.normalise import normalise
from evenhand.schemas.records import Prose

_END = re.compile(r"""(?<!Mr\.)(?<!Mrs\.)(?<=[.!?])\s+(?=["“]?[A-Z])|(?<=[.!?]["”])\s+(?=["“]?[A-Z])|\n\n""")


def to_prose(raw: str, language: str = "en") -> Prose:
    return join(filter(None, map(normalise, _END.split(raw))), language)


def sentences(prose: Prose) -> list[str]:
    return [prose.text[a:b].strip() for a, b in zip((0, *prose.ends), prose.ends, strict=False)]


def join(sentences: Iterable[str], language: str = "en") -> Prose:
    text, ends = "", []
    for sentence in sentences:
        text += " " + sentence if text and language not in ("zh", "ja") else sentence
        ends.append(len(text))
    return Prose(text, tuple(ends))


def length(text: str, unit: Literal["characters", "words"]) -> int:
    return len(text) if unit == "characters" else len(text.split())
