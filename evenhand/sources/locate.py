"""Turns a recipe's source into local, hashed files."""

import glob
import hashlib
import logging
import os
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
    name: str  # relative to the recipe, or a URL; never an absolute path, and with no credentials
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
    spelt = os.path.expanduser(spelt)  # noqa: PTH111 (Path.expanduser raises on "~$lock.xlsx")
    if os.path.isfile(base / spelt):  # noqa: PTH113 (Path.is_file raises on an overlong name)
        return {Path(os.path.relpath(base / spelt, base)).as_posix(): base / spelt}
    skipped = {path.resolve() for path in skip}

    @cache
    def ours(path: Path) -> bool:
        if path == base or path == path.parent:
            return False
        release = (path / "data_manifest.yaml").exists() and (path / "rejected.parquet").exists()
        return release or path.resolve() in skipped or ours(path.parent)

    named = os.path.isdir(base / spelt)  # noqa: PTH112
    matches = [spelt] if named else glob.glob(spelt, root_dir=base, recursive=True)  # noqa: PTH207
    # A user who points into a release, or at a suffix of their own, means it.
    fixed = Path(
        *next(
            (Path(spelt).parts[:n] for n, part in enumerate(Path(spelt).parts) if glob.has_magic(part)),
            [spelt],
        )
    )
    meant, suffix = ours(base / fixed), format_of(spelt)
    files: list[Path] = []
    for path in (base / match for match in matches):
        if path.is_dir():
            inside = [path / name for name in glob.glob("**", root_dir=path, recursive=True)]  # noqa: PTH207
            files += [file for file in inside if _readable(file, path) and (named or not suffix)]
        elif _readable(path, path.parent) or (
            suffix and suffix not in FORMATS and suffix == format_of(path) and not is_clutter(path.name)
        ):
            files.append(path)
    found: dict[Path, Path] = {}
    for file in sorted(files, key=lambda file: (len(file.parts), file)):
        if not file.is_dir() and (meant or not ours(file)):
            found.setdefault(file.resolve(), file)
    if not found:
        problem = "holds no file that can be read" if matches else "matches no file"
        raise InputError(
            f"{pattern}: {problem}; paths are relative to the recipe, and the formats are {' '.join(sorted(FORMATS))}"
        )
    return {Path(os.path.relpath(file, base)).as_posix(): file for file in found.values()}


def _readable(file: Path, folder: Path) -> bool:
    if format_of(file) in UNREAD_DOCUMENTS and not is_clutter(file.name):
        logging.getLogger(__name__).warning(
            "%s is left out: save it as text or xlsx to include it", file.name
        )
    return is_source(file.relative_to(folder).as_posix())


def _hashed(name: str, path: Path) -> SourceFile:
    with reading(name):
        stat = path.stat()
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
