"""Which passages to keep before anything is paid for: one edition of a book, one copy of a text."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from evenhand.curation.pool import Index, find, leaders
from evenhand.curation.similarity import duplicates
from evenhand.curation.split import Pins
from evenhand.schemas.ids import number
from evenhand.schemas.tables import Indices, Mask


class Sieve(NamedTuple):
    """An entry per passage."""

    kept: Mask
    withdrawn: Mask  # with their duplicates, which hold the same text
    other_edition: Mask
    original: Indices  # for a duplicate, the passage that stands for it


def deduplicate(index: Index, editions: Collection[str], withdrawn: Mask, pins: Pins) -> Sieve:
    """The previous release's passages win, then the lowest id, so the order of the sources plays no part."""
    other_edition = np.isin(index["document"], np.array([number(name) for name in editions], np.uint64))
    pinned = find(pins.passages, index["id"]) >= 0
    known_document = find(pins.documents, index["document"]) >= 0
    keys = (index["stratum"], index["document"], ~known_document, index["id"], ~pinned, other_edition)
    order, rows = np.lexsort(keys), np.arange(len(index))
    family = duplicates(index["signature"])
    withdrawn = np.isin(family, family[withdrawn])
    # Two published passages both stay, even if a newcomer resembles each.
    original = np.where(pinned, leaders(index["hash"], order), leaders(family, order))
    return Sieve((original == rows) & ~other_edition & ~withdrawn, withdrawn, other_edition, original)
