"""`demo`: a small real dataset, with no key and no input."""

import os
from collections.abc import Callable
from pathlib import Path

from evenhand.flows.build import Built, build
from evenhand.flows.run import Engine
from evenhand.release.read import load
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Progress

MODEL = "HuggingFaceTB/SmolLM2-360M-Instruct"
PAIRS = 100  # the fewest on which the audit gives a verdict


class Demo(Built):
    human: str
    ai: str


def demo(
    output: str | os.PathLike[str] = "datasets",
    *,
    pairs: int = PAIRS,
    model: str = MODEL,
    on_stage: Callable[[str], None] = Engine.on_stage,
    on_progress: Callable[[Progress], None] = Engine.on_progress,
) -> Demo:
    """Have a small local model rewrite State of the Union addresses from before 1950, and publish the pairs."""
    recipe = Recipe.model_validate(
        {
            "name": "demo",
            "output": os.fspath(output),
            "sources": [
                {"sotu": [1920, 1949], "domain": "speeches", "language": "en", "license": "public-domain"}
            ],
            "chunk": {"words": 80},
            "pairs": pairs,
            "generators": [{"name": "smol", "provider": "local", "model": model}],
        }
    )
    recipe._path = Path.cwd() / "demo"
    built = build(recipe, on_stage=on_stage, on_progress=on_progress)
    rows = load(built).to_pylist()
    human, ai = min(
        zip(rows[::2], rows[1::2], strict=True), key=lambda pair: (pair[1]["method"], pair[1]["id"])
    )
    return Demo(**dict(built), human=human["text"], ai=ai["text"])
