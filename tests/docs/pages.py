"""The manual's pages, and the blocks of code in them."""

from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


class Block(NamedTuple):
    place: str
    language: str
    marks: list[str]  # the words after the language: `parse` is not run, and `other` is not ours
    text: str


def tokens(page):
    """Those inside paragraphs and table cells too."""
    for token in MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8")):
        yield token
        yield from token.children or ()


def blocks(page):
    for token in tokens(page):
        language, *marks = token.info.split() or [""]
        if token.type == "fence" and "other" not in marks:
            yield Block(f"{page.name}:{token.map[0] + 1}", language, marks, token.content)


def inline_code(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]
