"""Which class a label's name stands for, where that is plain."""

import re
import unicodedata

from evenhand.schemas.tables import AI, HUMAN

_WORDS = {
    **dict.fromkeys(("ai", "machine", "fake", "synthetic", "llm", "gpt", "chatgpt", "bot", "computer"), AI),
    **dict.fromkeys(("human", "real", "person"), HUMAN),
}
_FILLERS = frozenset({"generated", "written", "made", "authored", "by", "a", "an", "text", "content"})


def plain(label: str) -> str:
    """Without the case, spacing and punctuation that people vary."""
    return " ".join(
        re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", label).casefold().replace("a.i", "ai"))
    )


def class_of(label: str) -> int | None:
    """None for anything graded, mixed or numbered, such as "likely AI", "human or AI" and "LABEL_1"."""
    words = plain(label).split()
    match [word for word in words if word not in _FILLERS]:
        case [] if "generated" in words:
            return AI
        case [word] if word in _WORDS:
            return _WORDS[word]
        case ["not" | "non", word] if word in _WORDS:
            return 1 - _WORDS[word]
    return None
