import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import f1_score, roc_auc_score, roc_curve

from evenhand.audit.metrics import best_threshold, measure, multiclass, rate, set_scores


def names(count, size=1):
    return [f"g{index // size}" for index in range(count)]


@settings(max_examples=30)
@given(st.integers(0, 10**6), st.integers(1, 300), st.sampled_from([1, 2, 5, 40, 10**6]))
def test_figures_agree_with_scikit_learn_under_ties(seed, pairs, levels):
    ai = np.tile([False, True], pairs)
    scores = np.floor((np.random.RandomState(seed).rand(2 * pairs) + 0.3 * ai) * levels)
    found = measure(ai, scores, names(2 * pairs, 2), levels / 2).metrics
    fpr, tpr, _ = roc_curve(ai, scores, drop_intermediate=False)
    called = scores >= levels / 2
    expected = {
        "auroc": roc_auc_score(ai, scores),
        "tpr_at_1": tpr[fpr <= 0.01].max(),
        "tpr_at_5": tpr[fpr <= 0.05].max(),
        "accuracy": np.mean(called == ai),
        "f1": f1_score(ai, called),
        "macro_f1": f1_score(ai, called, average="macro"),
        "deception": 1 - called[ai].mean(),
        "false_positives": called[~ai].mean(),
    }
    for name, value in expected.items():
        estimate = getattr(found, name)
        assert estimate.value == pytest.approx(value, abs=1e-4), name
        assert 0 <= estimate.interval[0] <= estimate.value <= estimate.interval[1] <= 1


def test_a_threshold_cannot_part_tied_scores():
    ai = np.repeat([False, True], 100)
    scores = np.array([1.0] * 2 + [0.0] * 98 + [2.0] * 30 + [1.0] * 50 + [0.0] * 20)
    found = measure(ai, scores, names(200), None).metrics
    assert (found.tpr_at_1.value, found.tpr_at_5.value, found.accuracy) == (0.3, 0.8, None)


def test_the_published_check_figures():
    human = [(str(index), index >= 274) for index in range(282)]
    ai = {"broad": [index < 31 for index in range(282)], "event": [index < 7 for index in range(282)]}
    found = set_scores("theirs", human, ai)
    figures = found.human.f1, found.generators["broad"].f1, found.generators["event"].f1, found.macro_f1
    assert [round(figure, 2) for figure in figures] == [0.99, 0.20, 0.05, 0.32]
    assert set_scores("theirs", human * 2, ai) == found


def test_intervals_go_by_group():
    hits = np.repeat(np.arange(40) % 2 == 0, 10)
    by_row, by_group = (np.ptp(rate(hits, names(400, size)).interval) for size in (1, 10))
    assert by_row == pytest.approx(0.1, abs=0.015)
    assert by_group == pytest.approx(0.31, abs=0.03)


def test_intervals_cover_the_truth_in_clustered_data():
    random, covered = np.random.RandomState(0), 0
    for _ in range(200):
        hits = random.rand(240) < np.repeat(random.beta(1, 3, 60), 4)
        low, high = rate(hits, names(240, 4)).interval
        covered += low <= 0.25 <= high
    assert 180 <= covered < 200


def test_a_perfect_score_on_few_texts_is_not_certain():
    ai = np.tile([False, True], 10)
    found = measure(ai, ai.astype(float), names(20, 2), 0.5).metrics
    assert found.auroc.interval == found.accuracy.interval == (0.7225, 1)
    assert found.deception.interval == (0, 0.2775)


def test_several_classes():
    truth, called = np.tile([0, 1, 2], 20), np.random.RandomState(0).randint(2, size=60)
    accuracy, macro = multiclass(truth, called, names(60, 3))
    assert accuracy.value == round(np.mean(truth == called), 4)
    assert macro.value == round(f1_score(truth, called, average="macro"), 4)


def test_best_threshold():
    ai = np.array([False, False, True, False, True, True, True])
    assert best_threshold(ai, np.array([1.0, 2, 3, 4, 6, 7, 8])) == 5
    assert best_threshold(ai, np.ones(7)) == 1
    assert best_threshold(ai[:2], np.ones(2)) is None
