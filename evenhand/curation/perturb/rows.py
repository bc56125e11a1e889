"""From clean rows of the test split to the rows of a robustness subset."""

from random import Random
from typing import NamedTuple

import pyarrow as pa

from evenhand.curation.candidates import clean_exchange
from evenhand.curation.perturb import PERTURBATIONS
from evenhand.curation.perturb.edits import edited, moved
from evenhand.curation.rows import Row
from evenhand.generators.paraphrase import paraphraser
from evenhand.schemas.ids import content_id, number
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import PARAPHRASE, Recipe, attack_subset
from evenhand.schemas.records import Exchange, Rejection
from evenhand.schemas.tables import AI, ROWS, to_records


class Clean(NamedTuple):
    """One shard of a subset's test rows, and the attack to make on them."""

    recipe: Recipe
    attack: str
    rows: pa.Table
    paraphrases: pa.Table | None = None  # a response for each row


def _attacked(row: Row, attack: str, text: str) -> Row:
    return row | {
        "id": content_id(row["id"], attack),
        "pair_id": content_id(row["pair_id"], attack),
        "subset": attack_subset(row["subset"], attack),
        "text": text,
        "attack": attack,
        "clean_id": row["id"],
        **dict.fromkeys(("cut_start", "cut_end", "boundary", "spans")),
    }


def perturbed(row: Row, attack: str, seed: int) -> Row:
    # Seeded by the text, so that a row changes in the same way in every version and subset.
    edits = PERTURBATIONS[attack](row["text"], row["language"], Random(number(seed, attack, row["text"])))
    result = _attacked(row, attack, edited(row["text"], edits))
    if row["spans"] and (spans := moved(row["spans"], edits)):
        result |= {"spans": spans, "boundary": row["boundary"] and spans[0][0]}
    return result


def attack_rows(shard: Clean) -> tuple[pa.Table, list[Rejection]]:
    recipe, clean = shard.recipe, shard.rows.to_pylist()
    if shard.paraphrases is None:
        return pa.Table.from_pylist([perturbed(row, shard.attack, recipe.seed) for row in clean], ROWS), []
    rows, rejections, generator = [], [], paraphraser(recipe)
    for row, exchange in zip(clean, to_records(shard.paraphrases, Exchange._make), strict=True):
        ((raw, prose),) = clean_exchange(recipe, generator, exchange, row["text"], row["language"])
        if isinstance(prose, Reason):
            detail = f"the paraphrase of row {row['id']}"
            rejections.append(Rejection(exchange.request_id, exchange.subset, "clean", prose, raw, detail))
            continue
        # Whoever wrote the clean row, a model wrote this one.
        written = {"label": AI, "model": exchange.model, "request_id": exchange.request_id}
        drawn = {"decoding": exchange.decoding, **dict.fromkeys(("wording", "persona", "change"))}
        rows.append(_attacked(row, PARAPHRASE, prose.text) | written | drawn)
    return pa.Table.from_pylist(rows, ROWS), rejections
