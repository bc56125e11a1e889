"""Opens a file as bytes, text or an archive, within the limits that every reader shares."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO, Any, NamedTuple

from evenhand.schemas.errors import InputError

MB = 2**20
MAX_WHOLE = 256 * MB  # anything that is held in memory at once: a book, a row, a JSON entry
MAX_EXPANSION = 100  # of a compressed file that is past MAX_WHOLE; text reaches about 5
# Unicode, and what Windows saves around the world. Each rarer candidate is one more way to guess wrong.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("gb18030", "big5", "cp932", "cp949"),
)


class Broken(NamedTuple):
    """A row or entry that cannot be parsed. Its neighbours can."""

    text: str
    problem: str


def format_of(path: PurePath | str) -> str:
    """The suffix in lower case, less any `.gz`."""
    return PurePath(str(path).lower().removesuffix(".gz")).suffix


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever stops a file from being read into one line that names it."""
    try:
        yield
        return
    except InputError as error:
        problem = str(error)
    except UnicodeError:
        problem = "mixes encodings or is damaged; save it again as UTF-8"
    except (gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        problem = f"is damaged or cut short ({error}); get a new copy"
    except OSError as error:
        problem = f"cannot be read: {error.strerror or error}"
    # The message may quote the file, which can hold anything.
    raise InputError("".join(c if c.isprintable() else " " for c in f"{name}: {problem}").strip())


def _check_expansion(expanded: int, compressed: int) -> None:
    if expanded > max(MAX_WHOLE, MAX_EXPANSION * compressed):
        raise InputError(f"expands to over {MAX_EXPANSION} times its size; if that is right, unpack it first")


class _Unzipped(gzip.GzipFile):
    compressed = 0

    def read(self, size: int | None = -1) -> bytes:
        return self._counted(super().read(size))

    def read1(self, size: int = -1) -> bytes:
        return self._counted(super().read1(size))

    def _counted(self, data: bytes) -> bytes:
        _check_expansion(self.tell(), self.compressed)
        return data


def open_bytes(path: Path) -> IO[bytes]:
    with path.open("rb") as stream:
        zipped = stream.read(2) == b"\x1f\x8b"
    if not zipped:
        return path.open("rb")
    unzipped: Any = _Unzipped(path)
    unzipped.compressed = path.stat().st_size
    return unzipped  # type: ignore[no-any-return]


def read_bytes(path: Path) -> bytes:
    with open_bytes(path) as stream:
        data = stream.read(MAX_WHOLE + 1)
    if len(data) > MAX_WHOLE:
        raise InputError(f"holds over {MAX_WHOLE // MB} MB; split it, or save it as JSON Lines or CSV")
    return data


def _encoding(sample: bytes) -> str:
    import chardet

    found = chardet.detect(
        sample, max_bytes=len(sample) or 1, include_encodings=_ENCODINGS, prefer_superset=True
    )["encoding"]
    if not found:
        raise InputError("is not text; save it as text, Markdown, HTML, EPUB or a table")
    return found


def decode(data: bytes) -> str:
    return data.decode(_encoding(data)).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def open_text(path: Path) -> IO[str]:
    """Streamed, with every kind of line ending read as a line feed."""
    with open_bytes(path) as stream:
        sample = block = stream.read(MB)
        # ASCII says nothing about the encoding, so the sample is the first block with more in it.
        while block and block.isascii() and b"\0" not in block:
            block = stream.read(MB)
        block += stream.read(64)
    return io.TextIOWrapper(open_bytes(path), _encoding(block or sample))


def lines(stream: IO[str]) -> Iterator[str]:
    while line := stream.readline(MAX_WHOLE):
        if len(line) == MAX_WHOLE:
            raise InputError(f"has a line of over {MAX_WHOLE // MB} MB; save it with one row to a line")
        yield line


def open_archive(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        entries = archive.infolist()
        # zipfile stops at an entry's declared size, so the declarations can be trusted.
        _check_expansion(sum(entry.file_size for entry in entries), len(data))
        if any(entry.flag_bits & 1 for entry in entries):
            raise InputError("is encrypted; save it without a password")
        for entry in entries:
            archive.open(entry).close()
    except (ValueError, NotImplementedError) as error:
        raise zipfile.BadZipFile(error) from None
    return archive
