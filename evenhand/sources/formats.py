"""Which reader takes which suffix, and which files in a folder are sources at all."""

from pathlib import PurePosixPath

from evenhand.sources.files import format_of
from evenhand.sources.tables import TABLES

# Each names a module of this folder with `read(path) -> Book`. It is imported when a file needs it.
BOOKS = {
    ".txt": "plain",
    ".text": "plain",
    ".md": "markdown",
    ".markdown": "markdown",
    ".html": "html",
    ".htm": "html",
    ".xhtml": "html",
    ".epub": "epub",
}
FORMATS = frozenset(BOOKS) | frozenset(TABLES)
UNREAD_DOCUMENTS = frozenset({".pdf", ".doc", ".docx", ".odt", ".ods", ".rtf", ".mobi", ".zip"})
_NOTES = {"readme", "license", "licence", "copying"}


def is_clutter(name: str) -> bool:
    """Hidden files, the lock files of office programs, and what unpacking on a Mac leaves behind."""
    return any(part.startswith((".", "~$", "__MACOSX")) for part in PurePosixPath(name).parts)


def is_source(name: str) -> bool:
    return (
        format_of(name) in FORMATS and not is_clutter(name) and PurePosixPath(name).stem.lower() not in _NOTES
    )
