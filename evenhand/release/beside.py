"""Where results about a release go: beside it, never into it."""

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import PurePosixPath
from typing import NamedTuple, TextIO

import fsspec

from evenhand.release.read import RESPONSES_FILE, Release, latest_release
from evenhand.release.storage import resolve
from evenhand.schemas.errors import InputError
from evenhand.schemas.recipe import RECIPE_FILE


class Folder(NamedTuple):
    files: fsspec.AbstractFileSystem
    root: str
    option: str = "--out"  # by which the user chose it

    @property
    def location(self) -> str:
        return Release(self.files, self.root).location

    @contextmanager
    def text_file(self, name: str) -> Iterator[TextIO]:
        """For what is too large to hold in memory. It appears only once it is complete."""
        path, staged = f"{self.root}/{name}", f"{self.root}/.{os.getpid()}-{name}"
        with _writing(self.location, self.option):
            try:
                with self.files.open(staged, "w", encoding="utf-8", newline="") as file:
                    yield file
                self.files.mv(staged, path)
            finally:
                if self.files.exists(staged):
                    self.files.rm(staged)

    def write(self, contents: Mapping[str, bytes]) -> None:
        """Each file appears whole, and takes the place of a link rather than following it."""
        with _writing(self.location, self.option):
            for name, content in contents.items():
                path, staged = f"{self.root}/{name}", f"{self.root}/.{os.getpid()}-{name.replace('/', '-')}"
                self.files.makedirs(path.rpartition("/")[0], exist_ok=True)
                if "file" in self.files.protocol:
                    self.files.pipe_file(staged, content)
                    os.replace(staged, path)  # noqa: PTH105
                else:
                    self.files.pipe_file(path, content)


@contextmanager
def _writing(place: object, option: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ImportError, ValueError) as error:
        problem = getattr(error, "strerror", None) or error
        raise InputError(
            f"{place} cannot be written ({problem}): give another folder with {option}"
        ) from None


def folder_beside(release: Release, kind: str, name: str, out: str | os.PathLike[str] | None) -> Folder:
    """`out`, or else DATASET/KIND/vN/NAME."""
    dataset, _, version = release.location.rpartition("/")
    name = re.sub(r"[^\w.+-]+", "-", name, flags=re.ASCII).strip(".-")[:200]
    return folder_at(os.fspath(out or f"{dataset}/{kind}/{version}/{name}"))


def folder_at(place: str, option: str = "--out") -> Folder:
    """It is made now, so that a fault shows before the work is done."""
    with _writing(place, option):
        files, root = resolve(place)
        for folder in (root, *map(str, PurePosixPath(root).parents)):
            dataset, _, name = folder.rpartition("/")
            if (name == "latest" and latest_release(Release(files, dataset).location)) or (
                folder != "."
                and all(files.exists(f"{folder}/{each}") for each in (RESPONSES_FILE, RECIPE_FILE))
            ):
                raise InputError(
                    f"{place} is inside a release, which never changes: give another with {option}"
                )
        files.makedirs(root, exist_ok=True)
        if "file" in files.protocol and not os.access(root, os.W_OK):
            raise PermissionError("permission denied")
    return Folder(files, root, option)
