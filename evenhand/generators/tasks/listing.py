"""`list`: one conversation per topic, which asks for a list of statements and then for more."""

from collections.abc import Sequence

from evenhand.generators.requests import estimate_tokens
from evenhand.generators.tasks.task import Task
from evenhand.schemas.records import Exchange, Message

PROMPT = (
    "List {count} short, checkable statements about the following topic. "
    "Make each one a full sentence of about {words} words that stands on its own. "
    "Reply with a numbered list only.\n\n{topic}"
)
MORE = "List {count} more, unlike those so far, each a full sentence of about {words} words."
LANGUAGE = 'Write in the language whose ISO 639 code is "{language}".'
ITEMS = 10  # in a typical turn

# Numbers and names take more tokens than estimated, and a chat template adds some to each message.
_CAUTION, _FRAME = 1.25, 16

LIST = Task((PROMPT,))


def conversation(opening: str, more: str, earlier: Sequence[Exchange], room: int) -> list[Message]:
    """The opening, and as many of the latest lists as fit in `room` tokens, each followed by `more`."""
    left = room - _CAUTION * estimate_tokens(opening) - 3 * _FRAME
    recent: list[Message] = []
    for turn in reversed(earlier):
        if turn.status in ("ok", "truncated") and turn.text.strip():
            left -= _CAUTION * estimate_tokens(turn.text + more) + 2 * _FRAME
            if left < 0:
                break
            recent[:0] = [Message("assistant", turn.text), Message("user", more)]
    return [Message("user", opening), *recent]
