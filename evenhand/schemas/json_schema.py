"""JSON Schemas of the recipe and the manifest, for editors. `python -m` this module writes them to a folder."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from evenhand.schemas.manifest import Manifest
from evenhand.schemas.recipe import Recipe

RECIPE_SCHEMA = "recipe.schema.json"
_NUMBER = r"^\s*[+-]?[0-9_.]+([eE][+-]?[0-9]+)?\s*$"
_TRUTH = (
    "^("
    + "|".join(f"{w}|{w.title()}|{w.upper()}" for w in ("yes", "no", "on", "off", "true", "false"))
    + ")$"
)


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False  # it would only repeat the key


class _AsTyped(_Untitled):
    """Values as people type them, and as pydantic takes them: `name: 2027`, `pairs: "100"`, `batch: yes`."""

    def str_schema(self, schema: core_schema.StringSchema) -> JsonSchemaValue:
        return super().str_schema(schema) | {"type": ["string", "number"]}

    def int_schema(self, schema: core_schema.IntSchema) -> JsonSchemaValue:
        spelt = {} if schema.get("strict") else {"type": ["integer", "string"], "pattern": _NUMBER}
        return super().int_schema(schema) | spelt

    def float_schema(self, schema: core_schema.FloatSchema) -> JsonSchemaValue:
        return super().float_schema(schema) | {"type": ["number", "string"], "pattern": _NUMBER}

    def bool_schema(self, schema: core_schema.BoolSchema) -> JsonSchemaValue:
        return (
            {"type": "boolean"}
            if schema.get("strict")
            else {"type": ["boolean", "string"], "pattern": _TRUTH}
        )


def _widened(schema: JsonSchemaValue, *others: JsonSchemaValue) -> JsonSchemaValue:
    notes = {key: value for key, value in schema.items() if key in ("description", "default")}
    rest = {key: value for key, value in schema.items() if key not in notes}
    forms = rest.get("anyOf", [rest])
    return notes | {"anyOf": [*forms, *(each for each in others if each not in forms)]}


def recipe_schema() -> JsonSchemaValue:
    """With the short forms that the models' validators read, which pydantic cannot see."""
    schema = Recipe.model_json_schema(schema_generator=_AsTyped)
    keys, parts = schema["properties"], schema["$defs"]
    for key in keys.keys() - set(schema["required"]):
        keys[key] = _widened(keys[key], {"type": "null"})
    keys["chunk"] = _widened(keys["chunk"], {"enum": ["None", False], "doNotSuggest": True})
    parts["Selector"] = _widened(parts["Selector"], {"type": ["string", "integer"]})
    parts["Schedule"] = _widened(parts["Schedule"], {"type": "string"})
    topics = parts["Topics"]["properties"]
    topics["select"] = _widened(topics["select"], {"$ref": "#/$defs/Selector"})
    for key in ("record", "checksum"):
        keys[key] = {"description": "Part of a release's manifest. A build ignores it.", "doNotSuggest": True}
    return schema


def manifest_schema() -> JsonSchemaValue:
    return Manifest.model_json_schema(schema_generator=_Untitled)


SCHEMAS = {RECIPE_SCHEMA: recipe_schema, "manifest.schema.json": manifest_schema}


def schema_text(name: str) -> str:
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect, **SCHEMAS[name]()}, indent=1) + "\n"


if __name__ == "__main__":
    for file in SCHEMAS:
        Path(*sys.argv[1:2], file).write_text(schema_text(file), encoding="utf-8", newline="\n")
