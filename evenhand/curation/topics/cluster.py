"""A topic and a confidence for each claim, the same on every run and in any order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import isqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.topics.communities import RELATED, hdbscan, leiden, weights
from evenhand.curation.topics.embed import on_grid
from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.neighbours import Neighbours, Rows, members, nearest, sums
from evenhand.schemas.ids import content_id
from evenhand.schemas.topics import UNASSIGNED, Topics

_NEIGHBOURS = 45
_JOINING_ROUNDS = 3
_DOUBTFUL = 0.14  # a claim of less confidence is left without a topic,
_MOST_DOUBTFUL = 0.05  # up to this share of all the claims
_APART = 0.85  # the share of newcomers among the nearest claims that marks a new subject
_BACKGROUND = 1000  # from about this many claims, their mean is a style rather than a subject


class Clustering(NamedTuple):
    topics: Rows  # -1 for none
    confidence: Floats  # from 0 to 1, and 0 without a topic


def cluster(
    ids: Sequence[str], vectors: Floats, settings: Topics, known: Mapping[str, int] | None = None
) -> Clustering:
    """Cluster the claims with these distinct ids and these vectors from `embed`.

    Claims in `known` keep the topic given there. The others join those topics, or form new ones that are
    numbered after all in `known`, the largest first.
    """
    known = known or {}
    if len(ids) < 2:
        topics = np.array([known.get(key, UNASSIGNED) for key in ids], np.intp)
        return Clustering(topics, np.zeros(len(ids), np.float32))
    order = np.argsort([content_id(key) for key in ids], kind="stable")
    vectors = vectors[order]
    topics = np.array([known.get(ids[row], UNASSIGNED) for row in order], np.intp)
    new = np.array([ids[row] not in known for row in order])
    background = vectors.sum(axis=0, dtype=np.float64) / (len(vectors) + _BACKGROUND)
    centred = on_grid(vectors - background.astype(np.float32))
    # With more neighbours than a topic has claims, every claim would be tied to other topics.
    neighbours = nearest(centred, min(_NEIGHBOURS, max(5, isqrt(len(ids)))))
    first_id = max(known.values(), default=UNASSIGNED) + 1
    stock, free = settings.method == "hdbscan", new
    if new.sum() >= settings.min_size:
        groups = hdbscan(vectors, settings.min_size) if stock else leiden(neighbours, settings.min_size)
        for topic, rows in enumerate(
            _new_topics(groups, topics, new, neighbours, settings.min_size), first_id
        ):
            topics[rows] = topic
        if stock:
            free = new & (groups != UNASSIGNED)  # what HDBSCAN calls noise stays without a topic
    _join(topics, free, neighbours)
    _drop_doubtful(topics, new, _confidence(topics, centred, neighbours), settings.min_size)
    _number_by_size(topics, first_id)
    back = np.argsort(order)
    return Clustering(topics[back], _confidence(topics, centred, neighbours)[back])


def _new_topics(
    groups: Rows, topics: Rows, new: NDArray[np.bool_], neighbours: Neighbours, min_size: int
) -> list[Rows]:
    """The newcomers of each group that is a subject of its own, rather than a known topic grown larger."""
    placed = topics != UNASSIGNED
    homes: dict[int, int] = {}
    for (topic, group), _ in Counter(zip(topics[placed], groups[placed], strict=True)).most_common():
        homes.setdefault(topic, group)
    inherited, usual_share = set(homes.values()), placed.mean()
    # In a large feed, a dozen claims about a new event share a group with many older ones.
    apart = new & (new[neighbours.rows[:, : min_size - 1]].mean(axis=1) >= _APART) & (usual_share > 1 / 2)
    found = []
    for group, rows in enumerate(members(groups, groups.max() + 1)):
        newcomers = rows[new[rows]]
        most_placed = usual_share / 4 if group in inherited else 1 / 2
        if len(newcomers) >= min_size and placed[rows].mean() <= most_placed:
            found.append(newcomers)
        elif apart[rows].sum() >= min_size:
            found.append(rows[apart[rows]])
    return found


def _join(topics: Rows, free: NDArray[np.bool_], neighbours: Neighbours) -> None:
    """Give each free claim that has no topic the one that weighs most among its related neighbours."""
    say = weights(neighbours) * (neighbours.similarities >= RELATED)
    for _ in range(_JOINING_ROUNDS):
        rows = np.flatnonzero(free & (topics == UNASSIGNED))
        offered = topics[neighbours.rows[rows]]
        votes = say[rows] * (offered != UNASSIGNED)
        totals = np.column_stack([(votes * (offered == one[:, None])).sum(axis=1) for one in offered.T])
        chosen = offered[np.arange(len(rows)), totals.argmax(axis=1)]
        topics[rows] = np.where(totals.any(axis=1), chosen, UNASSIGNED)


def _drop_doubtful(topics: Rows, new: NDArray[np.bool_], confidence: Floats, min_size: int) -> None:
    rows = np.flatnonzero(new & (topics != UNASSIGNED) & (confidence < _DOUBTFUL))
    rows = rows[np.argsort(confidence[rows], kind="stable")][: int(_MOST_DOUBTFUL * len(topics))]
    sizes = Counter(topics.tolist())
    for row in rows:
        if sizes[topics[row]] > min_size:
            sizes[topics[row]] -= 1
            topics[row] = UNASSIGNED


def _number_by_size(topics: Rows, first_id: int) -> None:
    fresh = topics >= first_id
    largest_first = np.argsort(-np.bincount(topics[fresh] - first_id), kind="stable")
    topics[fresh] = first_id + np.argsort(largest_first)[topics[fresh] - first_id]


def _confidence(topics: Rows, vectors: Floats, neighbours: Neighbours) -> Floats:
    """The geometric mean of the share of neighbours in a claim's topic and its mean similarity to it."""
    say = weights(neighbours).astype(np.float64)
    share = (say * (topics[neighbours.rows] == topics[:, None])).sum(axis=1) / say.sum(axis=1)
    _, labels, sizes = np.unique(topics, return_inverse=True, return_counts=True)
    others = sums(vectors, labels, len(sizes))[labels] - vectors
    closeness = np.einsum("ij,ij->i", others, vectors, dtype=np.float64) / np.maximum(1, sizes[labels] - 1)
    confidence: Floats = np.sqrt(share * closeness.clip(0, 1) * (topics != UNASSIGNED)).astype(np.float32)
    return confidence
