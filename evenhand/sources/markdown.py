"""Markdown, by way of HTML."""

import re
from pathlib import Path

from markdown_it import MarkdownIt

from evenhand.sources.blocks import Book
from evenhand.sources.files import decode, read_bytes
from evenhand.sources.html import page

_FRONT_MATTER = re.compile(r"\s*(---|\+\+\+) *\n(?=[\w#-]+ ?[:=])(.{0,20000}?)\n(?:\1|\.\.\.) *\n", re.DOTALL)
_TITLE = re.compile(r"^title ?[:=](.+)", re.MULTILINE)
_FOOTNOTE = re.compile(r"^\[\^[^\]\s]{1,40}\]:.*(?:\n.+)*", re.MULTILINE)
_MARK = re.compile(r"\[\^[^\]\s]{1,40}\]")


def read(path: Path) -> Book:
    text, title = decode(read_bytes(path)), None
    if front := _FRONT_MATTER.match(text):
        text, title = _blank(front) + text[front.end() :], _TITLE.search(front[2])
    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    parser.add_render_rule("softbreak", lambda *_: "<br>")  # keeps line wraps, and so line numbers
    tokens = parser.parse(_MARK.sub("", _FOOTNOTE.sub(_blank, text)))
    for token in tokens:
        if token.type == "paragraph_open" and token.map:
            token.attrSet("data-source-line", token.map[0] + 1)
    # The wrapper keeps a file that is all code from being taken for preformatted prose.
    book = page(f"<div>{parser.renderer.render(tokens, parser.options, {})}</div>")
    return book._replace(title=title[1].strip(" \"'")) if title else book


def _blank(found: re.Match[str]) -> str:
    return "\n" * found.group().count("\n")
