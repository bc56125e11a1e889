"""A topic and a confidence for each claim, the same on every run and in any order."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.topics.communities import hdbscan, leiden, weights
from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.neighbours import Neighbours, Rows, members, nearest
from evenhand.schemas.ids import content_id
from evenhand.schemas.topics import UNASSIGNED, Topics

_NEIGHBOURS = 15
_RELATED = 0.3  # a claim less similar than this to every other has no topic
_JOINING_ROUNDS = 3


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
    # With more neighbours than a topic has claims, every claim would be tied to other topics.
    neighbours = nearest(vectors, min(_NEIGHBOURS, max(5, len(ids) // 8)))
    if new.any():
        groups = _groups(vectors, neighbours, settings)
        first_id = max(known.values(), default=UNASSIGNED) + 1
        for topic, rows in enumerate(_new_topics(groups, topics, new, settings.min_size), first_id):
            topics[rows] = topic
        # What HDBSCAN calls noise stays without a topic.
        _join(topics, new & (groups != UNASSIGNED) if settings.method == "hdbscan" else new, neighbours)
    back = np.argsort(order)
    return Clustering(topics[back], _confidence(topics, neighbours)[back])


def _groups(vectors: Floats, neighbours: Neighbours, settings: Topics) -> Rows:
    if len(vectors) < max(settings.min_size, 4):
        return np.full(len(vectors), UNASSIGNED)
    if settings.method == "hdbscan":
        return hdbscan(vectors, settings.min_size)
    groups = leiden(neighbours, settings.min_size)
    return np.where(neighbours.similarities[:, 0] < _RELATED, UNASSIGNED, groups)


def _new_topics(groups: Rows, topics: Rows, new: NDArray[np.bool_], min_size: int) -> list[Rows]:
    """The newcomers of each group that is a subject of its own, rather than a known topic grown larger."""
    placed = topics != UNASSIGNED
    homes: dict[int, int] = {}
    for (topic, group), _ in Counter(zip(topics[placed], groups[placed], strict=True)).most_common():
        homes.setdefault(topic, group)
    inherited, usual_share = set(homes.values()), placed.mean()
    found = []
    for group, rows in enumerate(members(groups, groups.max() + 1)):
        newcomers = rows[new[rows]]
        most_placed = usual_share / 4 if group in inherited else 1 / 2
        if len(newcomers) >= min_size and placed[rows].mean() <= most_placed:
            found.append(newcomers)
    return sorted(found, key=lambda rows: (-len(rows), rows[0]))


def _join(topics: Rows, free: NDArray[np.bool_], neighbours: Neighbours) -> None:
    """Give each free claim that has no topic the one that weighs most among its related neighbours."""
    say = weights(neighbours) * (neighbours.similarities >= _RELATED)
    for _ in range(_JOINING_ROUNDS):
        rows = np.flatnonzero(free & (topics == UNASSIGNED))
        offered = topics[neighbours.rows[rows]]
        votes = say[rows] * (offered != UNASSIGNED)
        totals = np.column_stack([(votes * (offered == one[:, None])).sum(axis=1) for one in offered.T])
        chosen = offered[np.arange(len(rows)), totals.argmax(axis=1)]
        topics[rows] = np.where(totals.any(axis=1), chosen, UNASSIGNED)


def _confidence(topics: Rows, neighbours: Neighbours) -> Floats:
    say = weights(neighbours)
    share = (say * (topics[neighbours.rows] == topics[:, None])).sum(axis=1) / say.sum(axis=1)
    confidence: Floats = np.round(share * (topics != UNASSIGNED), 4)
    return confidence
