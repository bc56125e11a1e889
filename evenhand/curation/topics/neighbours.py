"""Each vector's nearest neighbours: exactly for a few thousand, and through cells of near vectors beyond."""

from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.topics.embed import GRID, on_grid
from evenhand.curation.topics.encoder import Floats

Rows = NDArray[np.intp]

_EXACT_UP_TO = 4000
_PROBES = 24  # cells searched per vector
_TRAINING_PER_CELL = 40
_TRAINING_ROUNDS = 4
_BLOCK = 1 << 20  # similarities held at once
_NOTHING = np.iinfo(np.int64).min


class Neighbours(NamedTuple):
    rows: Rows  # the nearest first; never the row itself
    similarities: Floats


def nearest(vectors: Floats, count: int) -> Neighbours:
    """The rows should come in no meaningful order, as when sorted by id: cells start from the first ones."""
    count = min(count, len(vectors) - 1)
    rows = np.arange(len(vectors))
    if len(vectors) <= _EXACT_UP_TO:
        best = _best(vectors, vectors, rows, count + 1)
    else:
        best = _best_by_cells(vectors, count + 1)
    found, similarities = _unpack(np.sort(best)[:, ::-1])
    # Cells can offer too few candidates; a neighbour of no similarity has no effect.
    found = np.where(similarities < -2, (rows[:, None] + 1) % len(rows), found)
    others = np.argsort(found == rows[:, None], axis=1, kind="stable")[:, :count]
    similarities = np.take_along_axis(similarities, others, 1).clip(0, 1)
    return Neighbours(np.take_along_axis(found, others, 1), similarities)


def sums(vectors: Floats, labels: Rows, count: int) -> Floats:
    """The sum of the vectors under each label from 0 to `count` - 1."""
    totals = np.zeros((count, vectors.shape[1]), np.float32)
    for label, rows in enumerate(members(labels, count)):
        totals[label] = vectors[rows].sum(axis=0, dtype=np.float64)
    return totals


def members(labels: Rows, count: int) -> list[Rows]:
    """The rows under each label from 0 to `count` - 1."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.searchsorted(labels[order], np.arange(count + 1)))[1:-1]


def _best_by_cells(vectors: Floats, count: int) -> NDArray[np.int64]:
    # With 2 * sqrt(n) cells the work grows as n ** 1.5.
    cells = np.arange(2 * isqrt(len(vectors)))
    training = vectors[: len(cells) * _TRAINING_PER_CELL]
    centres = training[cells]
    for _ in range(_TRAINING_ROUNDS):
        homes, _ = _unpack(_best(training, centres, cells, 1))
        centres = on_grid(sums(training, homes[:, 0], len(cells)))
    probes, _ = _unpack(np.sort(_best(vectors, centres, cells, _PROBES)))
    best = np.full((len(vectors), count), _NOTHING)
    for held, asking in zip(
        members(probes[:, -1], len(cells)), members(probes.ravel(), len(cells)), strict=True
    ):
        if len(held):
            asking = asking // _PROBES
            merged = np.hstack([best[asking], _best(vectors[asking], vectors[held], held, count)])
            best[asking] = np.partition(merged, -count)[:, -count:]
    return best


def _best(queries: Floats, candidates: Floats, rows: Rows, count: int) -> NDArray[np.int64]:
    """Each query's best candidates, with similarity and row in one integer so that there are no ties."""
    count = min(count, len(rows))
    best = np.empty((len(queries), count), np.int64)
    scaled = candidates.T * np.float32(GRID**2)
    step = max(1, _BLOCK // len(rows))
    for start in range(0, len(queries), step):
        packed = (queries[start : start + step] @ scaled).astype(np.int64)
        packed <<= 32
        packed |= rows
        packed.partition(-count)
        best[start : start + step] = packed[:, -count:]
    return best


def _unpack(packed: NDArray[np.int64]) -> tuple[Rows, Floats]:
    return (packed & 0xFFFFFFFF).astype(np.intp), ((packed >> 32) / GRID**2).astype(np.float32)
