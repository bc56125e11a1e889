"""The pool: what memory holds of each passage while its text waits on disk."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evenhand.curation.edges import edge_kind
from evenhand.curation.language import base_language
from evenhand.curation.sentences import length
from evenhand.curation.similarity import signatures
from evenhand.schemas.ids import draw, number
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Passage
from evenhand.schemas.tables import Indices

Index = NDArray[np.void]
SIGNATURE = ("u1", (128,))

POOL = np.dtype(
    [
        ("id", "S20"),
        ("position", "i8"),  # in the spool of passages
        ("hash", "u8"),
        ("document", "u8"),
        ("language", "S3"),
        ("stratum", "u8"),  # language, and topic or domain
        ("topic", "i4"),
        ("length", "i4"),
        ("edge", "u1"),
        ("held_out", "?"),
        ("rank", "f8"),  # passages are asked for, and sampled, in this order
        ("document_draw", "f8"),
        ("signature", *SIGNATURE),
        # Filled in by the splitter.
        ("family", "i8"),
        ("split", "i1"),
        ("usable", "?"),
    ]
)


def index_passages(recipe: Recipe, passages: Sequence[Passage]) -> Index:
    pool = np.zeros(len(passages), POOL)
    held = recipe.hold_out
    documents = {each.document for each in passages}
    drawn = {name: (number(name), draw(recipe.seed, "document", name)) for name in documents}
    strata = [(each.language, each.domain if each.topic is None else each.topic) for each in passages]
    codes = {stratum: number(*stratum) for stratum in set(strata)}
    pool["id"] = [each.id for each in passages]
    pool["hash"] = [int(each.id[:16], 16) for each in passages]
    pool["document"] = [drawn[each.document][0] for each in passages]
    pool["document_draw"] = [drawn[each.document][1] for each in passages]
    pool["language"] = [base_language(each.language).encode() for each in passages]
    pool["stratum"] = [codes[stratum] for stratum in strata]
    pool["topic"] = [-1 if each.topic is None else each.topic for each in passages]
    pool["length"] = [length(each.text, recipe.balance.unit) for each in passages]
    pool["edge"] = [edge_kind(each.text) for each in passages]
    pool["held_out"] = [each.domain in held.domains or each.is_from(held.documents) for each in passages]
    pool["rank"] = [draw(recipe.seed, "rank", each.id) for each in passages]
    pool["signature"] = signatures([each.text for each in passages])
    return pool


def find(ordered: NDArray[np.generic], keys: ArrayLike) -> Indices:
    """Where each key stands in a sorted array, or -1."""
    wanted = np.asarray(keys, ordered.dtype)
    if not len(ordered):
        return np.full(len(wanted), -1)
    places = np.searchsorted(ordered, wanted).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == wanted, places, -1)


def leaders(groups: NDArray[np.generic], order: Indices) -> Indices:
    """For each row, the member of its group that comes first in `order`, which lists every row."""
    _, firsts, inverse = np.unique(groups[order], return_index=True, return_inverse=True)
    found = np.empty(len(order), np.int64)
    found[order] = order[firsts][inverse]
    return found
