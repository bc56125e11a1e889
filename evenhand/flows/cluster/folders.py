"""A model's folder, carried to Ray workers through the object store, since they cannot see the driver's disk."""

import tempfile
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

from evenhand.sources.cache import cache_folder
from evenhand.sources.formats import is_clutter

_PIECE_BYTES = 32 * 2**20


class CarriedFolder:
    def __init__(self, folder: Path) -> None:
        import ray

        self._name = folder.name  # a release records it as the model's name
        self._pieces: dict[str, list[Any]] = {}
        digest = sha256()
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder).as_posix()
            if path.is_file() and not is_clutter(name):
                digest.update(f"{name}\0{path.stat().st_size}\0".encode())
                self._pieces[name] = []
                with path.open("rb") as file:
                    while piece := file.read(_PIECE_BYTES):
                        digest.update(piece)
                        self._pieces[name].append(ray.put(piece))
        self._digest = digest.hexdigest()[:32]

    def unpack(self) -> Path:
        """This machine's copy, which is fetched once and then kept in its cache."""
        import ray

        copy = cache_folder() / "carried" / self._digest / self._name
        if not copy.is_dir():
            copy.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=copy.parent) as scratch:
                for name, pieces in self._pieces.items():
                    path = Path(scratch, self._name, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    with path.open("wb") as file:
                        file.writelines(map(ray.get, pieces))
                with suppress(OSError):  # another worker here was quicker
                    Path(scratch, self._name).rename(copy)
        return copy
