"""EPUB: the pages of the spine, in order."""

import posixpath
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from evenhand.schemas.errors import InputError
from evenhand.sources.blocks import Block, Book
from evenhand.sources.files import MAX_WHOLE, MB, decode, open_archive, read_bytes
from evenhand.sources.html import page

_NOT_STORY = {"cover", "title-page", "toc", "copyright-page", "colophon", "dedication", "index", "loi"}


def read(path: Path) -> Book:
    archive = open_archive(read_bytes(path))
    left = MAX_WHOLE

    def entry(name: str) -> bytes:
        nonlocal left
        left -= archive.getinfo(name).file_size
        if left < 0:
            raise InputError(f"holds over {MAX_WHOLE // MB} MB of text; split it")
        return archive.read(name)

    try:
        roots = ElementTree.fromstring(entry("META-INF/container.xml")).findall(".//{*}rootfile")
        home = roots[0].attrib["full-path"]
        package = ElementTree.fromstring(entry(home))

        def place(item: ElementTree.Element) -> str:
            return posixpath.normpath(posixpath.join(posixpath.dirname(home), unquote(item.attrib["href"])))

        items = {item.get("id"): item for item in package.findall(".//{*}item")}
        # A reference with a fragment points into a page that may also hold story, so it matches no page.
        skipped = {
            place(item) for item in package.findall(".//{*}reference") if item.get("type") in _NOT_STORY
        }
        locked = set()
        if "META-INF/encryption.xml" in archive.namelist():
            listed = ElementTree.fromstring(entry("META-INF/encryption.xml")).findall(".//{*}CipherReference")
            locked = {unquote(item.get("URI", "")) for item in listed}
        blocks: list[Block] = []
        for reference in package.findall(".//{*}itemref"):
            item = items[reference.get("idref")]
            if place(item) in locked:
                raise InputError("is locked by DRM; use a copy without it")
            if reference.get("linear") == "no" or "nav" in item.get("properties", "").split():
                continue
            if "html" in item.get("media-type", "html"):
                found = page(decode(entry(place(item)))).blocks
                if place(item) in skipped and sum(len(block.text) for block in found) < 3000:
                    found = [block._replace(kind="aside") for block in found]
                blocks += [Block("heading", "* * *"), *found]
    except (LookupError, ValueError, ElementTree.ParseError, NotImplementedError) as error:
        raise InputError(f"is not a whole EPUB ({error}); get a new copy") from None
    return Book(blocks, " ".join((package.findtext(".//{*}title") or "").split()))
