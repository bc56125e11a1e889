"""All texts and votes here are made up."""

import math
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.audit.readers import choose_texts, deal, fleiss_kappa
from evenhand.audit.subsets import Row
from evenhand.release.cells import safe_cell


def rows(groups, generators):
    return [
        Row(f"{subset}-{group}-{label}", f"g{group}", None, f"s{subset}", label, "", *[None] * 7)
        for subset in range(generators)
        for group in range(groups)
        for label in (0, 1)
    ]


@settings(max_examples=60)
@given(st.integers(1, 40), st.integers(1, 3), st.integers(1, 20), st.integers(1, 4), st.integers(1, 30))
def test_dealing_keeps_its_promises(groups, generators, texts, votes, cap):
    everything = rows(groups, generators)
    chosen = choose_texts(everything, texts, math.inf, 0)
    items = deal(chosen, votes, cap, None, 0)
    assert items == deal(choose_texts(everything[::-1], texts, math.inf, 0), votes, cap, None, 0)
    assert set(Counter(item.id for item in items).values()) == {votes}
    sets = Counter(item.subset if item.label else "human" for item in items)
    assert list(sets.values()) == [min(texts, groups) * votes] * (generators + 1)
    assert max(Counter(item.reader for item in items).values()) <= cap
    assert len({(item.reader, item.id.split("-")[1]) for item in items}) == len(items)
    assert len({item.code for item in items}) == len(items)
    assert (max(map(len, chosen)) == 1) == (groups >= texts * (generators + 1))


def test_neither_order_nor_code_tells_the_label():
    items = deal(choose_texts(rows(1000, 1), 500, math.inf, 0), 3, 600, None, 0)
    labels = [item.label for item in items]
    by_code = [item.label for item in sorted(items, key=lambda item: item.code)]
    changes = [first != second for first, second in pairwise(labels)]
    for guess in (changes, labels[::2], labels[:600], by_code[:1500]):
        assert sum(guess) / len(guess) == pytest.approx(0.5, abs=0.06)


def test_kappa():
    # Agreement is (1 + 1 + 1/3 + 1/3) / 4 = 2/3, against 1/2 by chance.
    assert fleiss_kappa([[1, 1, 1], [0, 0, 0], [1, 1, 0], [1, 0, 0]]) == pytest.approx(1 / 3)
    # Agreement is 7/9, against (49 + 4) / 81 by chance.
    assert fleiss_kappa([[1, 1, 1], [1, 1, 1], [1, 0, 0], [0]]) == pytest.approx(10 / 28)
    assert fleiss_kappa([[1, 0], [0, 1]]) == -1
    assert fleiss_kappa([[1, 1], [1, 1]]) is fleiss_kappa([[1], [0]]) is None


def test_a_formula_stays_text():
    for text in ("=1+1", "+1", "-1", "@SUM(A1)", "\tx", "  =1", "＝1"):
        assert safe_cell(text) == f"'{text}"
    assert safe_cell("A = 1") == "A = 1"
