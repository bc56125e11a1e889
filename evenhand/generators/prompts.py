"""Prompt templates. `{name}` is filled in one pass, so braces in a user's text stay text."""

import re
from collections.abc import Callable

_SLOT = re.compile(r"\{\{\s*(\w[\w .-]*?)\s*\}\}|\{(\w[\w .-]*)\}")


def slots(template: str) -> list[str]:
    return [found[1] or found[2] for found in _SLOT.finditer(template)]


def render(template: str, value: Callable[[str], object]) -> str:
    return _SLOT.sub(lambda found: str(value(found[1] or found[2])), template)
