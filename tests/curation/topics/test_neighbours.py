import numpy as np
from threadpoolctl import threadpool_limits

from evenhand.curation.topics.embed import on_grid
from evenhand.curation.topics.neighbours import nearest


def points(size):
    draw = np.random.default_rng(0)
    return on_grid(draw.normal(size=(60, 48))[draw.integers(0, 60, size)] + draw.normal(size=(size, 48)))


def exact(vectors, rows, count):
    return -np.sort(-(vectors[:rows].astype(float) @ vectors.T.astype(float)))[:, 1 : count + 1]


def test_few_vectors_are_searched_exactly():
    vectors = points(2000)
    rows, similarities = nearest(vectors, 5)
    assert (similarities == exact(vectors, 2000, 5)).all()
    assert (np.einsum("id,ikd->ik", vectors, vectors[rows]) == similarities).all()


def test_cells_find_nearly_all_on_any_number_of_threads():
    vectors = points(6000)
    found = nearest(vectors, 10)
    assert (found.similarities[:300] >= exact(vectors, 300, 10)[:, -1:]).mean() > 0.95
    with threadpool_limits(1):
        assert np.array_equal(found, nearest(vectors, 10))


def test_equal_vectors_are_not_their_own_neighbours():
    rows, similarities = nearest(np.repeat(points(2), 2500, axis=0), 5)
    assert (rows != np.arange(5000)[:, None]).all()
    assert (similarities > 0.99).all()
