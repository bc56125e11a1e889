"""A recipe and its sources in a folder, as a user would lay them out. All its text is made up."""

import json
import subprocess
import sys

import pyarrow.parquet as pq
import yaml

import evenhand
from evenhand.release.read import open_release
from tests.standin import made_up_passages, rewrite

RECORDED = {"name": "mine", "provider": "recorded", "column": "ai"}


def write_rows(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def made_up_pairs(count, seed=0):
    return [{"text": text, "ai": rewrite(text)} for text in made_up_passages(count, seed)]


def write_recipe(folder, rows=None, **keys):
    """With `rows`, also texts.jsonl. By default the rows' `ai` column is the one generator."""
    folder.mkdir(parents=True, exist_ok=True)
    if rows is not None:
        write_rows(folder / "texts.jsonl", rows)
    defaults = {"name": "set", "sources": [{"path": "*.jsonl"}], "chunk": "none", "generators": [RECORDED]}
    path = folder / "data_manifest.yaml"
    path.write_text(yaml.safe_dump(defaults | keys), encoding="utf-8")
    return path


def build(folder, rows=None, **keys):
    return evenhand.build(write_recipe(folder, rows, **keys))


def rows_of(release, subset=None):
    return evenhand.load(release, subset).to_pylist()


def table_of(release, name):
    return pq.read_table(f"{open_release(release).root}/{name}.parquet").to_pylist()


def command(*arguments, cwd=None, env=None):
    line = [sys.executable, "-m", "evenhand", *map(str, arguments)]
    return subprocess.run(line, cwd=cwd, env=env, capture_output=True, text=True, timeout=240, check=False)
