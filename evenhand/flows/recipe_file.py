"""Reading a recipe, checking it before anything is spent, and the form in which a release records it."""

import os
import re
from pathlib import Path, PureWindowsPath
from typing import Any

from evenhand.schemas.claims import CLAIMS_KEYS
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.recipe import RECIPE_FILE, Recipe
from evenhand.schemas.yaml_text import parse_yaml, validate
from evenhand.sources.download import public_url
from evenhand.sources.files import decode, reading

RecipeLike = Recipe | dict[str, Any] | str | os.PathLike[str]

MAX_RECIPE_BYTES = 16 * 2**20
# These decide how a run goes, and not what it makes.
_RUN_KEYS = {"output", "budget", "schedule"}
_GENERATOR_RUN_KEYS = {
    "base_url",
    "api_key_env",
    "concurrency",
    "batch",
    "price",
    "also_accept",
    "device",
    "engine",
}
_PLACE_KEYS = {"path", "url", "output", "base_url", "model", "review"}


def _as_typed(text: str) -> str:
    """A recipe copied from a page may bring its code fence, and no-break spaces where YAML needs plain ones."""
    text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    layout = r"(?m)^[ \xa0]*+(?:-[ \xa0]++)?(?:\w++:[ \xa0]*+)?"
    return re.sub(layout, lambda start: start[0].replace("\xa0", " "), text) if "\xa0" in text else text


def _read(path: Path) -> dict[str, Any]:
    with reading(str(path)):
        if not path.exists():
            raise InputError('no such recipe; "evenhand init" writes one')
        if path.stat().st_size > MAX_RECIPE_BYTES:
            raise InputError(f"a recipe may be up to {MAX_RECIPE_BYTES >> 20} MB; is this one?")
        text = decode(path.read_bytes())
    return parse_yaml(_as_typed(text), str(path))


def load_recipe(recipe: RecipeLike) -> Recipe:
    if isinstance(recipe, Recipe):
        return recipe
    if isinstance(recipe, dict):
        path, values = Path("the recipe"), recipe
    else:
        path = Path(recipe) / RECIPE_FILE if Path(recipe).is_dir() else Path(recipe)
        values = _read(path)
    # A release's manifest, copied beside its sources, is a recipe too.
    loaded = validate(
        Recipe, {key: values[key] for key in values if key not in ("record", "checksum")}, str(path)
    )
    loaded._path = path.absolute()
    for generator in loaded.generators:
        folder = loaded.folder / Path(generator.model or "").expanduser()
        if generator.provider == "local" and folder.is_dir():
            generator._model_folder = folder
    return loaded


def output_of(recipe: Recipe) -> str:
    """The dataset's folder, which holds its releases."""
    if "://" in recipe.output and not recipe.output.startswith("file://"):
        return f"{recipe.output.rstrip('/')}/{recipe.name}"
    return str(recipe.folder / Path(recipe.output.removeprefix("file://")).expanduser() / recipe.name)


def state_of(recipe: Recipe) -> Path:
    """Where the ledger and the lock are. SQLite needs a local disk, so for a remote output it is by the recipe."""
    output = output_of(recipe)
    return recipe.folder / ".evenhand" / recipe.name if "://" in output else Path(output)


def public_place(place: str, folder: Path) -> str:
    """A path or URL, less what it would tell of the machine or its credentials."""
    if "://" in place and not place.startswith("file://"):
        return public_url(place)
    path = Path(place.removeprefix("file://"))
    if not (path.is_absolute() or PureWindowsPath(place).is_absolute()):
        return place
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else PureWindowsPath(place).name


def published(recipe: Recipe) -> dict[str, Any]:
    """The recipe with every default filled in, and with no absolute path or credential."""

    def public(value: Any, key: str = "") -> Any:
        if isinstance(value, dict) and key not in ("parameters", "where"):
            return {name: public(item, name) for name, item in value.items()}
        if isinstance(value, list):
            return [public(item, key) for item in value]
        return public_place(value, recipe.folder) if key in _PLACE_KEYS and isinstance(value, str) else value

    keys = set(Recipe.model_fields).difference(() if recipe.kind == "claims" else CLAIMS_KEYS)
    return dict(public(recipe.model_dump(mode="json", include=keys)))


def essence(recipe: Recipe) -> dict[str, Any]:
    """What a release depends on. Two recipes that agree here make the same one from the same sources."""
    values = {key: value for key, value in published(recipe).items() if key not in _RUN_KEYS}
    return values | {"generators": [generator_essence(recipe, each) for each in recipe.generators]}


def generator_essence(recipe: Recipe, generator: Generator) -> dict[str, Any]:
    values = published(recipe)["generators"][recipe.generators.index(generator)]
    kept = {key: value for key, value in values.items() if key not in _GENERATOR_RUN_KEYS}
    return kept | {"endpoint": generator.endpoint}
