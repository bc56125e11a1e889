import copy
import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

import evenhand
from evenhand.schemas.json_schema import SCHEMAS, manifest_schema, recipe_schema, schema_text
from evenhand.schemas.recipe import Recipe
from tests.docs.pages import ROOT

TYPED = (None, True, False, "yes", "none", "None", "en", "x.csv", 1, 12, 0.5, "12", "0.5", 2022, "2022-02")
VALUES = (*TYPED, *([each] for each in TYPED), {}, {"keyword": "a"}, {"a": 2}, {"a": [2]}, {"top_p": [1]})
RECIPE = {
    "name": "set",
    "kind": "claims",
    "sources": [{"path": "a.csv"}],
    "generators": [
        {"name": "a", "provider": "openai", "model": "m", "price": {"input": 1, "output": 1}},
        {"name": "b", "provider": "recorded", "path": "b.csv"},
    ],
    "budget": {},
    "schedule": {"cron": "0 3 * * *"},
    "topics": {"select": [{"topic": 1}]},
    "withdraw": [{"row": "a", "reason": "b"}],
    "robustness": {"attacks": ["number"]},
}


@pytest.mark.parametrize("name", SCHEMAS)
def test_the_published_schemas_are_current(name):
    published = (ROOT / "docs/schemas" / name).read_text(encoding="utf-8")
    Draft202012Validator.check_schema(json.loads(published))
    assert published == schema_text(name), "run: python -m evenhand.schemas.json_schema docs/schemas"


def test_every_key_of_a_recipe_has_a_description():
    schema = recipe_schema()
    parts = [each for part in (schema, *schema["$defs"].values()) for each in (part, *part.get("anyOf", ()))]
    assert [
        key
        for part in parts
        for key, about in part.get("properties", {}).items()
        if "description" not in about
    ] == []


def places(value, path=()):
    for key, inner in (
        value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    ):
        yield (*path, key)
        yield from places(inner, (*path, key))


def with_value(recipe, path, value):
    holder = changed = copy.deepcopy(recipe)
    for key in path[:-1]:
        holder = holder[key] if isinstance(holder, list) else holder.setdefault(key, {})
    holder[path[-1]] = value
    return changed


def test_the_schema_takes_whatever_the_product_takes():
    validator, taken = Draft202012Validator(recipe_schema()), 0
    for path in places(Recipe.model_validate(RECIPE).model_dump()):
        for value in VALUES:
            recipe = with_value(RECIPE, path, value)
            try:
                Recipe.model_validate(recipe)
            except ValueError:
                continue
            taken += 1
            # pydantic also reads true as 1 and 1 as true, which an editor does well to question.
            confused = any(each in (0, 1) for each in (value if isinstance(value, list) else [value]))
            assert confused or validator.is_valid(
                {key: recipe[key] for key in ("name", "sources", path[0])}
            ), (path, value)
    assert taken > 500
    for path, value in ((("chunk",), False), (("filter", "ratings"), False), (("topics", "select"), 1)):
        assert validator.is_valid(with_value(RECIPE, path, value))


@pytest.mark.parametrize(
    ("path", "value"),
    [(("pairz",), 1), (("pairs",), "many"), (("generators", 0, "task"), "x"), (("name",), "../a")],
)
def test_the_schema_marks_mistakes(path, value):
    assert not Draft202012Validator(recipe_schema()).is_valid(with_value(RECIPE, path, value))


def test_a_manifest_fits_both_schemas(prepared):
    manifest = yaml.safe_load((prepared.folder / "datasets/christie/v2/data_manifest.yaml").read_bytes())
    for schema in (manifest_schema(), recipe_schema()):
        Draft202012Validator(schema).validate(manifest)


def test_init_names_a_schema_that_is_beside_the_recipe(tmp_path):
    evenhand.init(tmp_path / "new")
    text = (tmp_path / "new/data_manifest.yaml").read_text(encoding="utf-8")
    place = re.match(r"# yaml-language-server: \$schema=(.+)", text)[1]
    Draft202012Validator(json.loads((tmp_path / "new" / place).read_bytes())).validate(yaml.safe_load(text))
