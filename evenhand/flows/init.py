"""`init`: write a commented starter recipe."""

import os
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from evenhand.schemas.errors import InputError
from evenhand.schemas.recipe import RECIPE_FILE


class Started(BaseModel):
    path: str

    def __fspath__(self) -> str:
        return self.path


def starter() -> str:
    return files("evenhand.flows").joinpath("starter.yaml").read_text(encoding="utf-8")


def init(path: str | os.PathLike[str] = RECIPE_FILE) -> Started:
    """`path` is the recipe's file, or a folder for it. An existing recipe is never replaced."""
    target = Path(path) if Path(path).suffix.lower() in (".yaml", ".yml") else Path(path) / RECIPE_FILE
    if target.exists():
        raise InputError(f"{target} already exists; name another file")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_text(starter(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"{target}: cannot write there ({error.strerror})") from None
    return Started(path=str(target))
