"""Making a release appear all at once on object storage, which has neither a rename nor a lock.

1. A run uploads its files to a folder of its own, DATASET/.uploads/vN/TOKEN.
2. It writes TOKEN to DATASET/.uploads/vN/claim, unless that file exists. Of all runs, one can succeed.
3. The files that the claim names are copied to DATASET/vN, the manifest last.

Only the claimed bytes ever reach vN. So any run may do step 3 for one that was killed, or beside one that is
merely slow, and none has to guess which it is.
"""

import logging
import re
import secrets
import shutil
from contextlib import suppress
from typing import NamedTuple

import fsspec

from evenhand.release.read import Release
from evenhand.release.storage import NoAccess, resolve
from evenhand.schemas.errors import EvenhandError, InputError, Stopped
from evenhand.schemas.recipe import RECIPE_FILE

UPLOADS = ".uploads"


class _Version(NamedTuple):
    files: fsspec.AbstractFileSystem
    root: str

    @property
    def uploads(self) -> str:
        dataset, _, name = self.root.rpartition("/")
        return f"{dataset}/{UPLOADS}/{name}"

    @property
    def claim(self) -> str:
        return f"{self.uploads}/claim"

    def is_published(self) -> bool:
        return bool(self.files.exists(f"{self.root}/{RECIPE_FILE}"))

    def finish(self) -> bool:
        """Publish the upload that holds the claim. False if there was none to publish."""
        try:
            token = self.files.cat_file(self.claim).decode()
        except FileNotFoundError:
            return False
        # In this order: a claim made after the first was cleared away always finds the manifest.
        if self.is_published():
            return False
        try:
            claimed = Release(self.files, f"{self.uploads}/{token}")
            for name in (*claimed.record.files, RECIPE_FILE):
                _copy(claimed, name, f"{self.root}/{name}")
        except NoAccess:
            raise
        except (FileNotFoundError, InputError):
            if self.is_published():  # another run finished first, and cleared the upload away
                return True
            uploads, version = (self.files.unstrip_protocol(each) for each in (self.uploads, self.root))
            raise InputError(
                f"an unfinished upload has lost files: delete {uploads} and {version}, and run again"
            ) from None
        return True

    def clear(self) -> None:
        """Once a version is published, no upload for it can matter, whoever made it."""
        try:
            with suppress(FileNotFoundError):
                self.files.rm(self.uploads, recursive=True)
        except EvenhandError as error:
            logging.getLogger(__name__).warning("%s is left for the next run to delete: %s", UPLOADS, error)


def _copy(source: Release, name: str, target: str) -> None:
    with source.open(name) as file:  # which also checks the name
        source.files.makedirs(target.rpartition("/")[0], exist_ok=True)
        try:
            source.files.cp_file(f"{source.root}/{name}", target)
        except NotImplementedError:
            with source.files.open(target, "wb") as copy:
                shutil.copyfileobj(file, copy)


def upload(staged: Release, destination: str) -> None:
    version, token = _Version(*resolve(destination)), secrets.token_hex(8)
    files = version.files
    for name in (*staged.record.files, RECIPE_FILE):
        target = f"{version.uploads}/{token}/{name}"
        files.makedirs(target.rpartition("/")[0], exist_ok=True)
        files.put_file(f"{staged.root}/{name}", target)
    with suppress(FileExistsError):
        files.pipe_file(version.claim, token.encode(), mode="create")
    version.finish()
    if version.is_published():
        version.clear()
        if Release(*version).manifest_bytes == staged.manifest_bytes:
            return
    raise Stopped(f"another run published {destination} meanwhile; run again to build on it")


def finish_uploads(dataset: str) -> bool:
    """Complete and clear away what interrupted runs left. True if that published a version."""
    files, root = resolve(dataset)
    published = False
    for name in files.ls(f"{root}/{UPLOADS}", detail=False) if files.isdir(f"{root}/{UPLOADS}") else []:
        if found := re.search(r"/(v\d+)/?$", name):
            version = _Version(files, f"{root}/{found[1]}")
            published |= version.finish()
            if version.is_published():
                version.clear()
    return published
