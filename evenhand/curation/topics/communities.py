"""The two ways to group vectors afresh. Each gives a label per row, and -1 for none."""

import random
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.neighbours import Neighbours, Rows, members
from evenhand.schemas.errors import require_extra
from evenhand.schemas.topics import UNASSIGNED

RELATED = 0.25  # claims less similar than this share no subject

# Claims per unit of resolution, in minimum sizes. Set so that the number of topics is near stock BERTopic's.
_GRAIN = 104


def leiden(neighbours: Neighbours, min_size: int) -> Rows:
    resolution = max(1, len(neighbours.rows) / (_GRAIN * min_size))
    with seeded_graph(neighbours) as graph:
        found = graph.community_leiden("modularity", weights="weight", resolution=resolution, n_iterations=3)
    return _absorb_small(np.array(found.membership), neighbours, min_size)


def _absorb_small(labels: Rows, neighbours: Neighbours, min_size: int) -> Rows:
    """Merge each group that is too small, the smallest first, with its closest one if they are related."""
    groups = members(labels, labels.max() + 1)
    small = {label for label, rows in enumerate(groups) if len(rows) < min_size}
    say = weights(neighbours)
    while small:
        label = min(small, key=lambda label: (len(groups[label]), label))
        small.remove(label)
        rows = groups[label]
        offered = labels[neighbours.rows[rows]]
        outside = (offered != label) & (offered != UNASSIGNED)
        if (neighbours.similarities[rows] * outside).max(axis=1).mean() < RELATED:
            labels[rows] = UNASSIGNED
            continue
        labels[rows] = closest = int(np.bincount(offered[outside], say[rows][outside]).argmax())
        groups[closest] = np.append(groups[closest], rows)
        if len(groups[closest]) >= min_size:
            small.discard(closest)
    return labels


def hdbscan(vectors: Floats, min_size: int) -> Rows:
    """BERTopic's stock UMAP and HDBSCAN, with a seed."""
    require_extra("claims", "topics.method: hdbscan", "hdbscan", "umap")
    if len(vectors) < 2 * min_size:  # HDBSCAN reports no cluster until it can tell two apart
        return np.full(len(vectors), UNASSIGNED)
    with warnings.catch_warnings(action="ignore"):
        from hdbscan import HDBSCAN
        from umap import UMAP

        # A spectral start needs more points than dimensions, and on few points it ignores the seed.
        start = "spectral" if len(vectors) > 100 else "random"
        reducer = UMAP(
            n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0, init=start
        )
        clusterer = HDBSCAN(min_cluster_size=min_size, core_dist_n_jobs=1)
        return np.asarray(clusterer.fit_predict(reducer.fit_transform(vectors)), np.intp)


def weights(neighbours: Neighbours) -> Floats:
    """How much each neighbour counts: the near ones far more than the rest."""
    return neighbours.similarities**2 + np.float32(1e-9)


@contextmanager
def seeded_graph(neighbours: Neighbours) -> Iterator[Any]:
    """The neighbours as a weighted graph whose algorithms give the same result on every run."""
    require_extra("claims", "Finding topics", "igraph")
    import igraph

    size, count = neighbours.rows.shape
    one, other = np.repeat(np.arange(size), count), neighbours.rows.ravel()
    pairs, edge = np.unique(np.minimum(one, other) * size + np.maximum(one, other), return_inverse=True)
    graph = igraph.Graph(size)
    graph.add_edges(zip((pairs // size).tolist(), (pairs % size).tolist(), strict=True))
    graph.es["weight"] = np.bincount(edge, weights(neighbours).ravel()).tolist()
    igraph.set_random_number_generator(random.Random(0))
    try:
        yield graph
    finally:
        igraph.set_random_number_generator(random)
