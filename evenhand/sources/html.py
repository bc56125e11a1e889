"""HTML: the running text of a page or a book."""

import re
from collections import Counter
from pathlib import Path
from typing import Literal

from selectolax.lexbor import LexborHTMLParser, LexborNode

from evenhand.schemas.errors import InputError
from evenhand.sources.blocks import Block, Book
from evenhand.sources.files import decode, read_bytes
from evenhand.sources.plain import paragraphs

Kind = Literal["paragraph", "heading", "aside"]
MAX_DEPTH = 5000
_JUDGED_DEPTH = 60  # judging an element reads all its text, which must not happen at every level


def _words(*lines: str) -> frozenset[str]:
    return frozenset(" ".join(lines).split())


_HEADINGS = _words("h1 h2 h3 h4 h5 h6")
_ASIDES = _words("aside nav footer figure figcaption ul ol dl li pre menu dialog caption address")
_BLOCKS = _words(
    "p div section article main header blockquote center table tr td th hr form details summary body",
    *_HEADINGS,
    *_ASIDES,
)
_UNSEEN = _words(
    "script style noscript template svg math iframe object button select textarea label rt rp audio video",
    "title",
)
_NEVER_NESTED = _words("area base br col embed hr img input link meta param source wbr p tr td th option a")
# Names from classes, ARIA roles and EPUB types.
_MARKS = _words(
    "pagenum pageno pagebreak page-number linenum noteref fnanchor footnote-ref footnote-reference reference",
    "mw-editsection sidenote sr-only screen-reader-text visually-hidden",
)
_FURNITURE = _words(
    "nav navbar navigation navbox menu breadcrumb breadcrumbs sidebar footer site-footer site-header banner",
    "contentinfo complementary cookie cookies cookie-banner cookie-notice comments share related advert",
    "advertisement ad newsletter byline caption wp-caption figcenter figleft figright figure illustration",
    "infobox hatnote toc landmarks loi index footnote footnotes endnote endnotes rearnote rearnotes",
    "references transnote tnote titlepage halftitlepage copyright-page imprint colophon dedication cover",
    "pg-boilerplate",
)
_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<(/?)([a-zA-Z][\w:-]*)", re.DOTALL)
_SELF_CLOSED = re.compile(r"<(?!br\b|hr\b)([a-zA-Z][\w:-]{0,30})(\s[^<>]{0,2000})?/>")
_NOTE_MARK = re.compile(r"\s*(?:\[\w{1,4}\]|\(?\d{1,3}\)?|[*†‡↩]{1,3})\s*")
_SPACE = re.compile(r"[ \t\n\f]+")


def read(path: Path) -> Book:
    return page(decode(read_bytes(path)))


def parse(markup: str) -> LexborHTMLParser:
    markup = _SELF_CLOSED.sub(r"<\1\2></\1>", markup)  # XHTML's <title/> would swallow an HTML page
    # The parser's time grows with the square of the depth, so that is estimated first.
    open_tags: Counter[str] = Counter()
    depth, in_list = 0, True
    for found in _TAG.finditer(markup):
        closing, tag = found[1], (found[2] or "").lower()
        if tag in ("li", "dd", "dt") and not closing:
            # An item closes the one before it, unless that belongs to the other kind of list.
            if in_list == (tag == "li"):
                continue
            in_list = not in_list
        if tag and tag not in _NEVER_NESTED:
            step = -bool(open_tags[tag]) if closing else 1
            open_tags[tag] += step
            depth += step
            if depth > MAX_DEPTH:
                raise InputError(f"nests tags over {MAX_DEPTH:,} deep; save it as text")
    return LexborHTMLParser(markup)


def page(markup: str) -> Book:
    tree = parse(markup)
    named = tree.css_first("title") or tree.css_first("h1")
    title = " ".join(named.text().split()) if named else ""
    if not (body := tree.body):
        return Book([], title)
    whole = len(body.text())
    preformatted = "\n\n".join(node.text() for node in tree.css("body > pre"))
    if len(preformatted) > 0.9 * whole:
        return Book([block._replace(line=None) for block in paragraphs(preformatted)], title, marked_up=False)
    articles = tree.css("article")
    root = articles[0] if len(articles) == 1 else tree.css_first("main, [role=main]")
    blocks = _blocks(body, whole)
    inner = _blocks(root, whole) if root else []
    return Book(inner if _prose_size(inner) * 3 > _prose_size(blocks) else blocks, title)


def _prose_size(blocks: list[Block]) -> int:
    return sum(len(block.text) for block in blocks if block.kind == "paragraph")


def _names(node: LexborNode) -> set[str]:
    attributes = node.attributes
    if not attributes:
        return set()
    if "hidden" in attributes or "display:none" in (attributes.get("style") or "").replace(" ", ""):
        return {"sr-only"}
    words = " ".join(attributes.get(key) or "" for key in ("class", "id", "role", "epub:type"))
    return {word.removeprefix("doc-") for word in words.lower().split()}


def _kind(node: LexborNode, names: set[str], outer: Kind, whole: int, depth: int) -> Kind:
    tag = node.tag
    if outer == "aside" or tag in _ASIDES:
        return "aside"
    if tag in _HEADINGS:
        return "heading"
    if depth >= _JUDGED_DEPTH:
        return outer
    if tag == "table":
        # Old pages use a table to lay out their text.
        laid_out = node.css_first("th") is None and any(
            len(cell.text()) > 400 for cell in node.css("td")[:50]
        )
        return outer if laid_out else "aside"
    # A wrapper round the whole page may carry any class, such as that of the sidebar beside it.
    if (names & _FURNITURE or tag == "header") and tag != "body":
        telling = "epub:type" in node.attributes or "pg-boilerplate" in names
        return "aside" if telling or len(node.text()) < max(0.6 * whole, 300) else outer
    return outer


def _blocks(root: LexborNode, whole: int) -> list[Block]:
    blocks: list[Block] = []
    pieces: list[str] = []
    linked = 0
    line: int | None = None

    def flush(kind: Kind) -> None:
        nonlocal linked
        text = "".join(pieces)
        if text and not text.isspace():
            if linked > 0.7 * len(text.strip()) and kind == "paragraph":
                kind = "aside"
            text = "\n".join(_SPACE.sub(" ", part).strip() for part in text.split("\n"))
            blocks.extend(Block(kind, part.strip(), line) for part in text.split("\n\n") if part.strip())
        pieces.clear()
        linked = 0

    # None stands for the end of a block element.
    stack: list[tuple[LexborNode | None, Kind, str, int]] = [
        (None, "paragraph", "", 0),
        (root, "paragraph", "", 0),
    ]
    while stack:
        node, kind, within, depth = stack.pop()
        if node is None:
            flush(kind)
        elif node.is_text_node:
            text = node.text_content or ""
            pieces.append(text if within == "pre" else _SPACE.sub(" ", text))
            linked += len(text.strip()) * (within == "a")
        elif (tag := node.tag) == "br":
            pieces.append("\n")
        elif node.is_element_node and tag not in _UNSEEN and not (names := _names(node)) & _MARKS:
            if tag in ("sup", "a") and depth < _JUDGED_DEPTH and _is_note_mark(node):
                continue
            if tag == "img" and not "".join(pieces[-3:]).strip():
                # An ornamental capital is a picture of the paragraph's first letter.
                letter = node.attributes.get("alt") or ""
                pieces.append(letter if len(letter) == 1 and letter.isupper() else "")
            if tag in _BLOCKS:
                flush(kind)
                start = node.attributes.get("data-source-line") or ""
                line = int(start) if start.isdecimal() and len(start) < 8 else None
                kind = _kind(node, names, kind, whole, depth)
                if tag == "hr" or (tag == "header" and kind == "aside"):
                    blocks.append(Block("heading", "* * *"))
                stack.append((None, kind, "", depth))
            if tag == "pre" or (tag == "a" and "href" in node.attributes):
                within = tag
            stack.extend(
                (child, kind, within, depth + 1) for child in reversed(list(node.iter(include_text=True)))
            )
    return blocks


def _is_note_mark(node: LexborNode) -> bool:
    """A raised number is a footnote mark when it is a link or in brackets, and otherwise a power."""
    link = node if node.tag == "a" else node.child
    target = link.attributes.get("href") or "" if link and link.tag == "a" else ""
    if "#" not in target and node.tag == "a":
        return False
    text = node.text()
    return ("#" in target and bool(_NOTE_MARK.fullmatch(text))) or (
        node.tag == "sup" and text.startswith("[")
    )
