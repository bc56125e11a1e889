import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evenhand.audit.lengths import compare_lengths
from evenhand.audit.statistics import fisher, gap_interval, holm, mcnemar, wilson

quick = settings(max_examples=60)
counts = st.integers(0, 300)
lengths = st.lists(st.integers(1, 40), min_size=2, max_size=60)


@quick
@given(counts, counts)
def test_mcnemar_is_the_exact_binomial_test(a, b):
    assert mcnemar(a, b) == pytest.approx(stats.binomtest(a, a + b).pvalue if a + b else 1)


@quick
@given(counts, counts, counts, counts)
def test_fisher_agrees_with_scipy(a, b, c, d):
    assert fisher(a, a + b, c, c + d) == pytest.approx(stats.fisher_exact([[a, b], [c, d]]).pvalue)


def test_intervals():
    assert wilson(7, 50) == pytest.approx(tuple(stats.binomtest(7, 50).proportion_ci(method="wilson")))
    assert gap_interval(48, 80, 56, 70) == pytest.approx([0.0524, 0.3339], abs=1e-4)


def test_holm_steps_down_and_never_falls():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


@quick
@given(lengths, lengths)
def test_auc_and_ks_agree_with_scipy_under_ties(human, ai):
    check = compare_lengths(human, ai)
    assert check.auc == pytest.approx(
        stats.mannwhitneyu(ai, human).statistic / len(ai) / len(human), abs=1e-4
    )
    assert check.ks == pytest.approx(stats.ks_2samp(human, ai, method="asymp").statistic, abs=1e-4)
    assert check.interval[0] <= check.auc <= check.interval[1]


def normal(size, mean, sd):
    return stats.norm.ppf((np.arange(size) + 0.5) / size, mean, sd).round()


def test_equal_means_with_unequal_spreads_fail_on_ks():
    check = compare_lengths(normal(1700, 580, 43), normal(1700, 580, 71))
    assert (check.auc, check.blocks) == (0.5, True)


@pytest.mark.parametrize(
    ("size", "shift", "within", "blocks"),
    [(50_000, 3, True, False), (150, 8, False, False), (5000, 8, False, True), (99, 200, False, False)],
)
def test_length_blocks_only_over_the_limit_and_beyond_chance(size, shift, within, blocks):
    check = compare_lengths(normal(size, 580, 66), normal(size, 580 + shift, 66))
    assert (check.within, check.blocks) == (within, blocks)


def test_empty_and_constant_classes_pass():
    assert compare_lengths([], [3]).within
    assert compare_lengths([5] * 200, [5] * 200).p == 1


@pytest.mark.parametrize("count", [3, 10, 1000, 10_000])
def test_the_p_of_a_correlation_is_scipys(count):
    from scipy.special import betainc

    from evenhand.audit.statistics import correlation_p

    for r in (0, 0.001, 0.021, -0.3, 0.71, 0.999, 1):
        assert correlation_p(r, count) == pytest.approx(
            betainc(count / 2 - 1, 0.5, 1 - r * r), rel=1e-8, abs=1e-300
        )
