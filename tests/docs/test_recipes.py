"""Every recipe in the manual and under examples/ is valid, and builds unless it needs an embedding model."""

import re
from importlib.resources import files

import jsonschema
import pytest

import evenhand
from evenhand.flows.recipe_file import load_recipe
from evenhand.schemas.claims import CLAIMS_KEYS
from evenhand.schemas.generator import Generator
from evenhand.schemas.json_schema import recipe_schema
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.yaml_text import parse_yaml
from tests.docs.conftest import RECIPE
from tests.docs.pages import PAGES, ROOT, blocks


def _recipes():
    for path in (
        ROOT / "data_manifest.yaml",
        files("evenhand.flows") / "starter.yaml",
        *ROOT.glob("examples/*.yaml"),
    ):
        if path.name != "prefect.yaml":
            yield path.name, path.read_text(encoding="utf-8")
    for block in (block for page in PAGES for block in blocks(page) if block.language == "yaml"):
        keys = re.findall(r"(?m)^(\w+):", block.text)
        if len(keys) > 1 and len(set(keys)) == 1:  # one key, in each of its forms
            yield from ((f"{block.place}+{n}", line) for n, line in enumerate(block.text.splitlines(), 1))
        else:
            yield block.place, block.text


RECIPES = dict(sorted(_recipes()))


def completed(part):
    """A part of a recipe, or of a generator, with the rest from the prepared project's."""
    if not part.keys() & Recipe.model_fields and part.keys() <= Generator.model_fields.keys():
        part = {"generators": [RECIPE["generators"][0] | part]}
    return RECIPE | ({"kind": "claims"} if part.keys() & CLAIMS_KEYS and "name" not in part else {}) | part


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_is_valid_and_builds(project, name):
    text = project.fill(RECIPES[name])
    recipe = completed(parse_yaml(text, name))
    jsonschema.validate(recipe, recipe_schema(), jsonschema.Draft202012Validator)
    if load_recipe(project.write("data_manifest.yaml", recipe)).kind != "claims":
        built = evenhand.build(project.write("data_manifest.yaml", project.offline(recipe)))
        assert all(built.counts.subsets[each["name"]].pairs for each in recipe["generators"])
        assert not recipe.get("attribution") or built.counts.subsets["attribution"].pairs
