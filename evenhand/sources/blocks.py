"""What every book reader returns."""

from typing import Literal, NamedTuple


class Block(NamedTuple):
    # An aside is a list, a table, code or navigation. It is never kept, but a marker may lie in it.
    kind: Literal["paragraph", "heading", "aside"]
    text: str
    line: int | None = None
    gap: int = 1  # blank lines above it in plain text, where layout is all that marks a heading


class Book(NamedTuple):
    blocks: list[Block]
    title: str = ""
    marked_up: bool = True  # whether the format says which blocks are headings
