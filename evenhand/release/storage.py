"""The file system behind a path or an fsspec URL. A remote one reports each fault in one line."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import fsspec

from evenhand.schemas.errors import EvenhandError, InputError, Stopped, require_extra

_S3 = ("s3://", "s3a://")
_PASSWORD = re.compile(r"://[^/:@]*:(?!\d+/).*@")
# Each driver has errors of its own, and importing a driver to name them would need it installed.
_DENIED = re.compile("Credential|Permission|Authenticat|Token|ProfileNotFound")
_MISSPELT = re.compile("ParamValidation|ValueError")


class NoAccess(InputError):
    """The storage cannot be used as it is named, which says nothing of the files in it."""


@contextmanager
def _explained(place: str) -> Iterator[None]:
    """Only an error's kind is shown: its message may quote a key or a signed address."""
    try:
        yield
    except EvenhandError:
        raise
    except Exception as error:
        response = getattr(error.__cause__, "response", None)
        code = response.get("Error", {}).get("Code") if isinstance(response, dict) else None
        kind = type(error).__name__
        if code == "NoSuchBucket":
            raise NoAccess(f"{place}: no such bucket; check its name, or create it") from None
        if isinstance(error, FileNotFoundError | FileExistsError | NotImplementedError):
            raise
        if code in ("PreconditionFailed", "ConditionalRequestConflict"):
            raise FileExistsError(place) from None
        if _DENIED.search(kind):
            raise NoAccess(
                f"{place}: access was refused ({code or kind}); check the credentials and what they may do"
            ) from None
        if _MISSPELT.search(kind):
            raise NoAccess(f"{place}: cannot be used ({kind}); check the address and the endpoint") from None
        raise Stopped(
            f"{place}: the storage failed or did not answer ({code or kind}); run again once it is back"
        ) from None


class _Guarded:
    """A file or a file system, with `_explained` around each of its methods."""

    def __init__(self, inner: Any, place: str) -> None:
        self._inner, self._place = inner, place

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._inner, name)

        def call(*arguments: Any, **options: Any) -> Any:
            with self._calling():
                return found(*arguments, **options)

        return call if callable(found) else found

    def _calling(self) -> Any:
        return _explained(self._place)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class _Remote(_Guarded):
    def __init__(self, inner: fsspec.AbstractFileSystem, place: str, prefix: str | None) -> None:
        super().__init__(inner, place)
        self._prefix = prefix

    def _calling(self) -> Any:
        self._inner.invalidate_cache()  # another machine may have written since
        return super()._calling()

    def open(self, *arguments: Any, **options: Any) -> _Guarded:
        with self._calling():
            return _Guarded(self._inner.open(*arguments, **options), self._place)

    def unstrip_protocol(self, path: str) -> str:
        """Some drivers would leave out the host."""
        return self._prefix + path if self._prefix else str(self._inner.unstrip_protocol(path))

    def makedirs(self, path: str, exist_ok: bool = False) -> None:
        # S3 has no folders, and s3fs would create a misspelt bucket.
        if "s3" not in self._inner.protocol:
            with self._calling():
                self._inner.makedirs(path, exist_ok=exist_ok)

    # fsspec's own three answer "no" during an outage, which would make a sound release look damaged.
    def _type(self, path: str) -> str | None:
        try:
            return str(self.info(path)["type"])
        except FileNotFoundError:
            return None

    def exists(self, path: str) -> bool:
        return self._type(path) is not None

    def isfile(self, path: str) -> bool:
        return self._type(path) == "file"

    def isdir(self, path: str) -> bool:
        return self._type(path) == "directory"


def resolve(path: str | os.PathLike[str], password: bool = False) -> tuple[fsspec.AbstractFileSystem, str]:
    """The file system, and the path within it. A release's address is shown, so it may hold no `password`."""
    url = os.fspath(path)
    place = _PASSWORD.sub("://", url).partition("?")[0]
    if _PASSWORD.search(url) and (not password or url.startswith(_S3)):
        raise NoAccess(
            f"{place}: leave the password or key out of the address, "
            "and give it in the environment or in fsspec's configuration"
        )
    if url.startswith(_S3):
        require_extra("s3", place, "s3fs")
    with _explained(place):
        try:
            files, root = fsspec.url_to_fs(url)
        except (ImportError, ValueError) as error:
            raise NoAccess(f"{place}: {error}") from None
    if "file" in files.protocol:
        return files, os.path.realpath(root)
    url, root = url.rstrip("/"), root.rstrip("/")
    prefix = url.removesuffix(root) if url.endswith(root) else None
    return _Remote(files, place, prefix), root
