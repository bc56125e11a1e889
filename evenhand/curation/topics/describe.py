"""What a person needs to choose among topics: keywords, examples and a place on a map."""

from collections.abc import Sequence

import numpy as np

from evenhand.curation.topics.communities import seeded_graph
from evenhand.curation.topics.embed import on_grid
from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.keywords import keywords
from evenhand.curation.topics.neighbours import Rows, members, nearest, sums
from evenhand.schemas.topics import UNASSIGNED, Topic

_EXAMPLES = 3
_MAP_NEIGHBOURS = 5


def describe(texts: Sequence[str], vectors: Floats, topics: Rows) -> list[Topic]:
    """Every topic, in order of id. Claims without a topic are left out."""
    ids = np.unique(topics[topics != UNASSIGNED])
    if not len(ids):
        return []
    labels = np.where(topics == UNASSIGNED, UNASSIGNED, np.searchsorted(ids, topics))
    centres = on_grid(sums(vectors, labels, len(ids)))
    ranked = [
        [
            text
            for _, text in sorted(zip(-(vectors[rows] @ centre), (texts[row] for row in rows), strict=True))
        ]
        for rows, centre in zip(members(labels, len(ids)), centres, strict=True)
    ]
    return [
        Topic(int(topic), len(claims), found, tuple(claims[:_EXAMPLES]), x, y)
        for topic, claims, found, (x, y) in zip(
            ids, ranked, keywords(ranked, centres), _places(centres), strict=True
        )
    ]


def _places(centres: Floats) -> list[list[float]]:
    if len(centres) == 1:
        return [[0.5, 0.5]]
    with seeded_graph(nearest(centres, _MAP_NEIGHBOURS)) as graph:
        places = np.array(graph.layout_fruchterman_reingold(weights="weight").coords)
    scaled: list[list[float]] = (
        ((places - places.min(axis=0)) / (np.ptp(places, axis=0) + 1e-9)).round(4).tolist()
    )
    return scaled
