"""Train, validation and test: a seeded hash of the group or the document, with relatives kept together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.pool import Index, find, leaders
from evenhand.curation.similarity import relatives
from evenhand.schemas.ids import draw
from evenhand.schemas.recipe import Recipe, Split
from evenhand.schemas.tables import SPLITS, Indices, Mask

TEST = SPLITS.index("test")
# With fewer documents, or one that large, the splits would be far from their shares.
ENOUGH_DOCUMENTS = 50
LARGEST_SHARE = 0.1


class Pins(NamedTuple):
    """The splits that the previous release gave, sorted by key."""

    passages: NDArray[np.bytes_] = np.empty(0, "S20")
    passage_splits: Indices = np.empty(0, np.int64)
    documents: NDArray[np.uint64] = np.empty(0, np.uint64)
    document_splits: Indices = np.empty(0, np.int64)
    by: str | None = None


def _pinned(keys: NDArray[np.generic], splits: Indices, wanted: NDArray[np.generic]) -> Indices:
    return np.append(splits, -1)[find(keys, wanted)]


def _split_at(draws: NDArray[np.float64], split: Split) -> Indices:
    shares = np.array([split.train, split.validation, split.test])
    return np.searchsorted(np.cumsum(shares)[:-1] / shares.sum(), draws, side="right")


def _document_splits(pool: Index, split: Split, pins: Pins) -> Indices:
    draws, inverse = np.unique(pool["document_draw"], return_inverse=True)
    splits = _split_at(draws, split)
    wanted = np.flatnonzero([split.train, split.validation, split.test])
    if pins.by is None and len(set(splits)) < len(wanted) <= len(draws):
        # A handful of documents can leave a split empty by chance: deal them out in the order drawn.
        spare = len(draws) - len(wanted)
        splits = np.sort(np.append(wanted, _split_at((np.arange(spare) + 0.5) / max(spare, 1), split)))
    earlier = _pinned(pins.documents, pins.document_splits, pool["document"])
    return np.where((earlier >= 0) & (pins.by == "document"), earlier, splits[inverse])


def straddling(groups: Indices, splits: Indices, among: Mask) -> Mask:
    """For each row, whether those of its group that are `among` lie in more than one split."""
    seen = np.zeros((int(groups.max(initial=0)) + 1, len(SPLITS)), bool)
    seen[groups[among], splits[among]] = True
    return np.asarray(seen.sum(axis=1)[groups] > 1)


def split_pool(pool: Index, recipe: Recipe, pins: Pins) -> str:
    """Fill in `family`, `split` and `usable` of a pool that is sorted by id. Returns what it split by."""
    _, documents, sizes = np.unique(pool["document"], return_inverse=True, return_counts=True)
    enough = len(sizes) >= ENOUGH_DOCUMENTS and sizes.max() <= LARGEST_SHARE * len(pool)
    by = recipe.split.by if recipe.split.by != "auto" else pins.by or ("document" if enough else "group")
    family = pool["family"] = relatives(pool["signature"])

    if by == "document":
        own, bound = _document_splits(pool, recipe.split, pins), sizes[documents] > 1
    else:
        draws = np.array([draw(recipe.seed, "group", name.decode()) for name in pool["id"]])
        own, bound = _split_at(draws, recipe.split), np.zeros(len(pool), bool)
    earlier, held = _pinned(pins.passages, pins.passage_splits, pool["id"]), pool["held_out"]
    pinned = (earlier >= 0) & ~held
    own = np.where(held, TEST, np.where(pinned, earlier, own))

    # A family follows the member with the strongest claim. Those that are not free to follow drop out.
    anchor = leaders(family, np.lexsort((~bound, ~pinned, ~held)))
    pool["split"] = np.where(held | pinned | bound, own, own[anchor])
    agrees = (pool["split"] == own[anchor]) & (held | ~straddling(family, own, pinned))
    pool["usable"] = np.where(pinned & ~held[anchor], True, agrees)
    return by
