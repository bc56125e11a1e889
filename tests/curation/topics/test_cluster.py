import numpy as np
import pytest

from evenhand.curation.topics.cluster import cluster
from evenhand.curation.topics.embed import on_grid
from evenhand.schemas.topics import Topics


def claims(sizes, batch=0):
    """Ids, vectors and true subjects of made-up claims; `sizes` maps a subject to its number of claims."""
    subjects = np.repeat(list(sizes), list(sizes.values())).astype(int)
    centres = np.random.default_rng(0).normal(size=(100, 128))
    noise = np.random.default_rng(batch + 1).normal(size=(len(subjects), 128))
    return [f"{batch}/{row}" for row in range(len(subjects))], on_grid(centres[subjects] + noise), subjects


def grow(before, added):
    known = dict(zip(before[0], cluster(*before[:2], Topics()).topics.tolist(), strict=True))
    topics = cluster(before[0] + added[0], np.vstack([before[1], added[1]]), Topics(), known).topics
    assert topics[: len(known)].tolist() == list(known.values())
    return topics[len(known) :].tolist()


def test_subjects_become_topics_the_largest_first():
    ids, vectors, _ = claims({0: 12, 1: 22, 2: 16})
    topics, confidence = cluster(ids, vectors, Topics())
    assert topics.tolist() == [2] * 12 + [0] * 22 + [1] * 16
    assert ((confidence > 0.5) & (confidence < 1)).all()


@pytest.mark.parametrize("method", ["leiden", "hdbscan"])
@pytest.mark.parametrize("size", [0, 1, 2, 5])
def test_too_few_claims_have_no_topic(size, method):
    topics, confidence = cluster(*claims({0: size})[:2], Topics(method=method))
    assert topics.tolist() == [-1] * size
    assert not confidence.any()


def test_a_dozen_claims_on_one_subject_make_one_topic():
    assert cluster(*claims({0: 12})[:2], Topics()).topics.tolist() == [0] * 12


def test_equal_claims_and_the_least_minimum():
    vectors = np.repeat(claims({0: 1, 1: 1})[1], [2, 1], axis=0)
    assert cluster(["a", "b"], vectors[:2], Topics(min_size=2)).topics.tolist() == [0, 0]


def test_strays_and_small_subjects_have_no_topic():
    ids, vectors, _ = claims({0: 30, 1: 20, 2: 7, 3: 1})
    topics, confidence = cluster(ids, vectors, Topics())
    assert topics.tolist() == [0] * 30 + [1] * 20 + [-1] * 8
    assert not confidence[50:].any()
    assert cluster(ids, vectors, Topics(min_size=5)).topics[50:57].tolist() == [2] * 7


@pytest.mark.parametrize("size", [4, 50])
def test_any_order_gives_the_same_result(size):
    ids, vectors, _ = claims(dict.fromkeys(range(100), size))
    order = np.random.default_rng(0).permutation(len(ids))
    one, other = (
        cluster(ids, vectors, Topics()),
        cluster([ids[row] for row in order], vectors[order], Topics()),
    )
    assert (one.topics[order] == other.topics).all()
    assert (one.confidence[order] == other.confidence).all()
    assert np.bincount(one.topics[one.topics >= 0], minlength=1).min() >= 10


def test_a_rerun_changes_nothing():
    ids, vectors, _ = claims({0: 30, 1: 20, 2: 3})
    first = cluster(ids, vectors, Topics())
    again = cluster(ids, vectors, Topics(), dict(zip(ids, first.topics.tolist(), strict=True)))
    assert np.array_equal(first, again)


def test_newcomers_join_known_topics_or_form_new_ones():
    topics = grow(claims({0: 40, 1: 30}), claims({0: 2, 1: 12, 2: 15, 3: 1}, batch=1))
    assert topics == [0] * 2 + [1] * 12 + [2] * 15 + [-1]


def test_a_tenfold_feed_does_not_repeat_its_topics():
    topics = grow(claims({0: 15, 1: 12, 2: 11}), claims({0: 150, 1: 120, 2: 110}, batch=1))
    assert topics == [0] * 150 + [1] * 120 + [2] * 110


def test_the_id_of_a_vanished_topic_is_not_used_again():
    assert set(cluster(*claims({0: 12})[:2], Topics(), {"gone": 7}).topics) == {8}


def test_stock_umap_and_hdbscan():
    ids, vectors, subjects = claims({0: 24, 1: 20, 2: 16})
    one = cluster(ids, vectors, Topics(method="hdbscan"))
    assert one.topics.tolist() == subjects.tolist()
    assert np.array_equal(one, np.flip(cluster(ids[::-1], vectors[::-1], Topics(method="hdbscan")), axis=1))


def test_a_new_event_within_a_known_subject_gets_its_own_topic():
    before = claims(dict.fromkeys(range(20), 100))
    _, event, _ = claims({50: 12}, batch=1)
    event = on_grid(event + 1.2 * on_grid(before[1][:100].mean(axis=0)))
    assert grow(before, ([f"event {row}" for row in range(12)], event)) == [20] * 12
