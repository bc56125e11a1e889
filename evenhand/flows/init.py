"""`init`: write a commented starter recipe, and the schema that lets an editor complete it."""

import os
from importlib.resources import files
from pathlib import Path

from pydantic import BaseModel

from evenhand.schemas.errors import InputError
from evenhand.schemas.json_schema import RECIPE_SCHEMA, schema_text
from evenhand.schemas.recipe import RECIPE_FILE

# Hidden, so that a source such as "*.json" does not take it in.
_SCHEMA_FILE = f".evenhand/{RECIPE_SCHEMA}"


class Started(BaseModel):
    path: str

    def __fspath__(self) -> str:
        return self.path


def init(path: str | os.PathLike[str] = RECIPE_FILE) -> Started:
    """`path` is the recipe's file, or a folder for it. An existing recipe is never replaced."""
    target = Path(path) if Path(path).suffix.lower() in (".yaml", ".yml") else Path(path) / RECIPE_FILE
    if target.exists():
        raise InputError(f"{target} already exists; name another file")
    starter = files("evenhand.flows").joinpath("starter.yaml").read_text(encoding="utf-8")
    schema = target.parent / _SCHEMA_FILE
    try:
        schema.parent.mkdir(parents=True, exist_ok=True)
        schema.write_text(schema_text(RECIPE_SCHEMA), encoding="utf-8")
        target.write_text(f"# yaml-language-server: $schema={_SCHEMA_FILE}\n{starter}", encoding="utf-8")
    except OSError as error:
        raise InputError(f"{target}: cannot write there ({error.strerror})") from None
    return Started(path=str(target))
