"""The manual's links lead somewhere, and its reference pages name all that the product has."""

import re
import tomllib
from itertools import pairwise
from typing import get_args
from urllib.parse import unquote, urlsplit

import pytest
import typer

import evenhand
from evenhand.cli.main import app
from evenhand.generators.tasks import TASKS
from evenhand.release.layouts import LAYOUTS
from evenhand.schemas.json_schema import recipe_schema
from evenhand.schemas.manifest import Record
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Attack
from evenhand.schemas.tables import PASSAGES, REJECTED, RESPONSES, ROWS
from tests.docs.pages import PAGES, ROOT, inline_code, tokens

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
OPTIONS = {
    name: {
        spelling
        for each in command.params
        for spelling in each.opts + each.secondary_opts
        if spelling.startswith("--")
    }
    | {"--help"}
    for name, command in typer.main.get_command(app).commands.items()
}


def anchors(page):
    titles = (after.content for token, after in pairwise(tokens(page)) if token.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for token in tokens(page):
        target = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
        if (target.path or target.fragment) and not target.scheme:
            yield (page.parent / unquote(target.path or page.name)).resolve(), target.fragment


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_names_in_the_text_exist(page):
    assert [
        (path, part)
        for path, part in links(page)
        if not path.exists() or (part and part not in anchors(path))
    ] == []
    for code in inline_code(page):
        if re.fullmatch(r"(evenhand|tests|benchmarks|examples)/[a-z_/-]+(\.\w+)?", code):
            assert (ROOT / code).exists()
        if found := re.match(r"evenhand ([a-z]+)", code):
            assert set(re.findall(r"--[\w-]+", code)) <= OPTIONS[found[1]]


def test_every_page_is_linked_from_another():
    linked = {path for page in PAGES for path, _ in links(page) if path != page}
    assert set(PAGES[1:]) - linked == set()


def keys(schema, parts, parent=""):
    if "$ref" in schema:
        yield from keys(parts[schema["$ref"].rpartition("/")[2]], parts, parent)
    for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
        yield from keys(inner, parts, parent)
    for key, inner in schema.get("properties", {}).items():
        if not inner.get("doNotSuggest"):
            yield parent, key
            yield from keys(inner, parts, key)


def test_the_recipe_page_names_every_key():
    """As `parent.key`, or as `key` under its parent's heading."""
    text, schema = (ROOT / "docs/recipe.md").read_text(encoding="utf-8"), recipe_schema()
    sections = dict(re.findall(r"(?ms)^## `(\w+)`$(.*?)(?=^## )", text)) | {"": text}
    missing = {
        (parent, key)
        for parent, key in keys(schema, schema["$defs"])
        if f"`{parent}.{key}`" not in text and f"`{key}`" not in sections.get(parent, "")
    }
    assert missing == set()


def test_the_commands_page_names_every_command_function_and_option():
    lines = (ROOT / "docs/commands.md").read_text(encoding="utf-8").splitlines()
    for name, options in OPTIONS.items():
        own = " ".join(line for line in lines if re.match(rf"\| `{name}\b", line))
        assert callable(getattr(evenhand, name))
        assert f"`{name}(" in own
        assert set(re.findall(r"--[\w-]+", own)) == options - {"--help", "--json"}


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("formats", [*ROWS.names, *PASSAGES.names, *RESPONSES.names, *REJECTED.names]),
        ("formats", [*Reason, *LAYOUTS, *Record.model_fields]),
        ("commands", sorted(PROJECT["optional-dependencies"].keys() - {"dev"})),
        ("tasks", [*TASKS, *get_args(Attack)]),
    ],
)
def test_a_page_names_all_of_its_kind(page, names):
    assert set(names) - set(inline_code(ROOT / f"docs/{page}.md")) == set()
