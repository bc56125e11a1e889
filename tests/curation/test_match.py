import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.sparse.csgraph import maximum_bipartite_matching

from evenhand.audit.lengths import compare_lengths
from evenhand.curation.edges import gap
from evenhand.curation.match import level, match


def pair(human, ai, tolerance=0.05, **options):
    human, ai = np.array(human, int), np.array(ai, int)
    return match(human, np.zeros_like(human), ai, np.zeros_like(ai), tolerance, **options)


def couples(matching):
    return list(zip(matching.human.tolist(), matching.ai.tolist(), strict=True))


def normal(seed, mean, sd, count):
    return np.random.default_rng(seed).normal(mean, sd, count).round().clip(10).astype(int)


def test_the_nearest_length_wins_and_ties_go_to_the_lower_index():
    assert couples(pair([96, 101, 104, 101], [100])) == [(1, 0)]
    assert couples(pair([96, 99, 104, 99], [100])) == [(1, 0)]
    assert couples(pair([100], [96, 100, 100])) == [(0, 1)]


def test_an_exact_partner_is_given_up_to_make_one_more_pair():
    assert couples(pair([100, 105], [105, 110])) == [(0, 0), (1, 1)]


def test_a_gap_of_exactly_the_tolerance_fits():
    assert couples(pair([95, 200], [100, 190])) == [(0, 0), (1, 1)]
    assert couples(pair([94], [100])) == []


def test_a_text_prefers_its_own_passage_where_that_fits():
    assert couples(pair([100, 103, 50], [100], own=np.array([1]))) == [(1, 0)]
    assert couples(pair([100, 103, 50], [100], own=np.array([2]))) == [(0, 0)]


def test_an_empty_side_gives_no_pairs():
    assert couples(pair([], [100])) == couples(pair([100], [])) == []


texts = st.lists(st.tuples(st.integers(0, 140), st.sampled_from([-3, 10**15])), min_size=1, max_size=40)


@settings(max_examples=200)
@given(texts, texts, st.sampled_from([0.01, 0.05, 0.1, 0.3, 0.5]), st.randoms(use_true_random=False))
def test_pairs_are_disjoint_and_within_stratum_and_tolerance(humans, ais, tolerance, random):
    own = np.array([random.randrange(-1, len(humans)) for _ in ais])
    found = match(*np.array(humans).T, *np.array(ais).T, tolerance, own=own)
    assert len(set(found.human)) == len(set(found.ai)) == len(found.ai)
    assert found.tolerance <= tolerance
    for h, a in couples(found):
        assert humans[h][1] == ais[a][1]
        assert gap(humans[h][0], ais[a][0]) <= found.tolerance


@settings(max_examples=200)
@given(texts, texts, st.sampled_from([0.01, 0.05, 0.1, 0.5]))
def test_the_matching_is_a_largest_one_while_the_check_passes(humans, ais, tolerance):
    fits = [[h[1] == a[1] and gap(h[0], a[0]) <= tolerance for a in ais] for h in humans]
    most = (maximum_bipartite_matching(csr_array(np.array(fits, int))) >= 0).sum()
    ballast = np.arange(5000)
    found = match(*np.array(humans).T, *np.array(ais).T, tolerance, paired=(ballast, ballast))
    assert len(found.ai) == most


@pytest.mark.parametrize(("mean", "sd"), [(500, 66), (650, 66), (574, 25), (574, 140)])
def test_unlike_distributions_pass_the_check_and_beat_exact_matching(mean, sd):
    human, ai = normal(0, 574, 66, 3000), normal(1, mean, sd, 3000)
    found = pair(human, ai)
    assert compare_lengths(human[found.human], ai[found.ai]).within
    exact = np.minimum(np.bincount(human, minlength=2000), np.bincount(ai, minlength=2000)).sum()
    assert len(found.ai) > exact


def test_a_large_pool_serves_every_text_with_no_lean():
    human, ai = normal(0, 106, 40, 50_000), normal(1, 130, 20, 500)
    found = pair(human, ai)
    assert len(found.ai) == 500
    assert (human[found.human] == ai[found.ai]).all()


def test_own_passages_are_given_up_when_they_all_lean_one_way():
    human = normal(0, 574, 40, 2000)
    ai = (human * 1.03).astype(int)
    found = pair(human, ai, own=np.arange(2000))
    assert compare_lengths(human[found.human], ai[found.ai]).within
    assert len(found.ai) > 1600


def test_cut_pairs_count_in_the_check():
    human, ai, cut = np.full(100, 574), np.full(100, 590), normal(0, 574, 66, 10_000)
    assert len(pair(human, ai).ai) == 0
    assert len(pair(human, ai, paired=(cut, cut)).ai) == 100


def test_level_keeps_every_pair_that_passes():
    human = normal(0, 574, 66, 2000)
    assert level(human, human + normal(1, 100, 10, 2000) - 100).all()


@pytest.mark.parametrize("sign", [1, -1])
def test_level_gives_up_the_widest_gaps_of_pairs_that_lean(sign):
    human, excess = normal(0, 574, 40, 5000), normal(1, 105, 10, 5000) - 100
    ai = human + sign * excess
    assert compare_lengths(human, ai).blocks
    keep = level(human, ai)
    assert compare_lengths(human[keep], ai[keep]).within
    assert keep.mean() > 0.75
    assert excess[~keep].mean() > 15


def test_a_few_leaning_cut_pairs_excuse_no_lean_in_the_rest():
    human, ai = normal(0, 574, 66, 3000), normal(1, 650, 66, 3000)
    found = pair(human, ai, paired=(np.array([100, 200]), np.array([104, 208])))
    assert compare_lengths(human[found.human], ai[found.ai]).within
