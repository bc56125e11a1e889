"""The topics that claims were given before, by the previous release or by a run since then."""

from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.curation.topics.embed import choose_model
from evenhand.flows.recipe_file import public_place, state_of
from evenhand.flows.run import Run
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.tables import to_table
from evenhand.schemas.topics import UNASSIGNED

# It lists every claim that ever had a topic, selected or not, and holds no text.
TOPICS_FILE = "topics.parquet"
_SCHEMA = pa.schema([("id", pa.string()), ("topic", pa.int32())])
_NO_CLAIM = "0" * 20


def _clustering(recipe: Recipe) -> str:
    """Names the settings that make topics what they are."""
    model = public_place(choose_model(recipe.topics, recipe.language), recipe.folder)
    return content_id(recipe.topics.min_size, recipe.topics.method, model)


def _state_file(recipe: Recipe) -> Path:
    return state_of(recipe) / ".topics" / f"{_clustering(recipe)}.parquet"


def _as_mapping(table: pa.Table) -> dict[str, int]:
    return dict(zip(table["id"].to_pylist(), table["topic"].to_pylist(), strict=True))


def known_topics(run: Run) -> dict[str, int]:
    released: dict[str, int] = {}
    if run.parent and TOPICS_FILE in run.parent.record.files:
        released = _as_mapping(run.parent.table(TOPICS_FILE))
        if _clustering(run.parent.manifest) != _clustering(run.recipe):
            # New settings make new topics, numbered after the old so that no published id changes meaning.
            released = {_NO_CLAIM: max(released.values(), default=UNASSIGNED)}
    path = _state_file(run.recipe)
    try:
        seen = _as_mapping(pq.read_table(path)) if path.exists() else {}
    except (pa.ArrowException, OSError):
        raise InputError(f"{path} is damaged: delete it, and check the topic ids in the recipe") from None
    return seen if released.items() <= seen.items() else released


def remember_topics(run: Run, topics: Mapping[str, int]) -> None:
    table = run.extra_files[TOPICS_FILE] = to_table(sorted(topics.items()), _SCHEMA)
    path, draft = _state_file(run.recipe), run.work / TOPICS_FILE
    if run.work.parent == state_of(run.recipe):  # `plan` works elsewhere, without the dataset's lock
        path.parent.mkdir(exist_ok=True)
        pq.write_table(table, draft)
        draft.replace(path)
