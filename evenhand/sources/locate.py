"""Turns a recipe's source into local, hashed files."""

import glob
import hashlib
import logging
import os
import re
import time
from collections.abc import Collection
from functools import cache
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.source import Source
from evenhand.sources.cache import cache_folder
from evenhand.sources.files import MB, format_of, reading
from evenhand.sources.formats import FORMATS, UNREAD_DOCUMENTS, is_clutter, is_source


class SourceFile(NamedTuple):
    name: str  # a relative path, or a URL with no credentials
    path: Path
    sha256: str
    size: int


def locate(source: Source, base: Path, skip: Collection[Path] = ()) -> list[SourceFile]:
    """Sorted by name. Folders and globs leave out the files and folders in `skip`, and any release."""
    place = source.path or source.url or ""
    if place.startswith("file://"):
        found = _local(unquote(place.removeprefix("file://")), base, skip)
    elif source.path and "://" not in place:
        found = _local(place, base, skip)
    else:
        found = _remote(source, place)
    return [_hashed(name, path) for name, path in sorted(found.items())]


def _remote(source: Source, url: str) -> dict[str, Path]:
    from evenhand.sources import remote
    from evenhand.sources.download import public_url

    if source.gutenberg:
        return remote.from_gutenberg(
            source.gutenberg if isinstance(source.gutenberg, list) else [source.gutenberg]
        )
    if source.huggingface:
        return remote.from_huggingface(source.huggingface, source.files)
    if source.sotu:
        found, name = remote.from_sotu(*source.sotu), f"sotu: {list(source.sotu)}"
    else:
        fetch = remote.from_url if url.lower().startswith(("http://", "https://")) else remote.from_storage
        found, name = fetch(url), public_url(url)
    if not found:
        raise InputError(f"{name}: holds nothing to read")
    return found


def _local(pattern: str, base: Path, skip: Collection[Path]) -> dict[str, Path]:
    base = base.absolute()
    # Recipes written on Windows have backslashes.
    spelt = pattern if os.path.lexists(base / pattern) else pattern.replace("\\", "/")
    if spelt.startswith("~/"):
        spelt = str(Path(spelt).expanduser())
    literal = os.path.lexists(base / spelt)
    matches = [spelt] if literal else glob.glob(spelt, root_dir=base, recursive=True)  # noqa: PTH207
    if not matches:
        raise InputError(f"{pattern}: matches no file; paths are relative to the recipe")
    if literal and not (base / spelt).is_dir():
        files, start = [base / spelt], (base / spelt).parent
    else:
        files = _expanded([base / match for match in matches], "" if literal else format_of(spelt))
        start = base / (spelt if literal else re.split(r"[*?\[]", spelt)[0].rpartition("/")[0])
        files = _less_our_own(files, start, skip)
    if not files:
        raise InputError(f"{pattern}: holds no file that can be read ({' '.join(sorted(FORMATS))})")
    # A file that links lead to twice is read once, under its shortest name.
    distinct = {file.resolve(): file for file in sorted(files, key=lambda file: (-len(file.parts), file))}
    # The way from the recipe to an absolute path would spell that path out.
    origin = start if Path(spelt).is_absolute() and not start.is_relative_to(base) else base
    return {Path(os.path.relpath(file, origin)).as_posix(): file for file in distinct.values()}


def _expanded(matches: list[Path], suffix: str) -> list[Path]:
    """A glob that ends in a suffix takes it even if it is unknown. One that does not opens folders."""
    files = []
    for match in matches:
        names = [match.name]
        if match.is_dir():
            names = [] if suffix else glob.glob("**", root_dir=match, recursive=True)  # noqa: PTH207
        for name in names:
            file = match / name if match.is_dir() else match
            if is_clutter(name) or file.is_dir():
                continue
            if is_source(name) or (suffix not in FORMATS and suffix and suffix == format_of(name)):
                files.append(file)
            elif format_of(name) in UNREAD_DOCUMENTS:
                logging.getLogger(__name__).warning("%s is left out: save it as text or xlsx", name)
    return files


def _less_our_own(files: list[Path], start: Path, skip: Collection[Path]) -> list[Path]:
    """Only what lies below `start` is judged: a user who points into a release means it."""
    skipped = {path.resolve() for path in skip}

    @cache
    def ours(path: Path) -> bool:
        if path in (start, path.parent):
            return False
        release = (path / "data_manifest.yaml").exists() and (path / "rejected.parquet").exists()
        return release or is_clutter(path.name) or path.resolve() in skipped or ours(path.parent)

    return [file for file in files if not ours(file)]


def _hashed(name: str, path: Path) -> SourceFile:
    with reading(name):
        stat = path.stat()
        if not path.is_file():
            raise InputError("is not an ordinary file")
        note = None
        # A file changed twice within one tick of its file system's clock would keep its times.
        if stat.st_size > 16 * MB and time.time() - stat.st_ctime > 2:
            note = cache_folder() / f"sha256-{content_id(path.resolve())}"
        stamp = content_id(stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)
        noted, _, digest = note.read_text().partition(" ") if note and note.exists() else ("", "", "")
        if noted != stamp or len(digest) != 64:
            with path.open("rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").hexdigest()
            if note:
                note.write_text(f"{stamp} {digest}")
    return SourceFile(name.encode(errors="backslashreplace").decode(), path, digest, stat.st_size)
