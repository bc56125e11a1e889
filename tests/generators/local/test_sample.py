from collections import Counter

import numpy as np
import pytest

from evenhand.generators.local.reply import Reply, Sampling
from evenhand.generators.local.sample import sample

PLAIN = {"temperature": 1, "top_p": 1, "top_k": 0, "repetition_penalty": 1}


@pytest.mark.parametrize(
    ("settings", "odds"),
    [
        ({}, [1, 4, 2, 3]),
        ({"top_k": -1}, [1, 4, 2, 3]),
        ({"temperature": 0}, [0, 1, 0, 0]),
        ({"temperature": 0.5}, [1, 16, 4, 9]),
        ({"top_k": 2}, [0, 4, 0, 3]),
        ({"top_p": 0.75}, [0, 4, 2, 3]),
        ({"top_p": 0}, [0, 1, 0, 0]),
        ({"min_p": 0.6}, [0, 4, 0, 3]),
        ({"repetition_penalty": 2}, [1, 2, 2, 3**0.5]),
        ({"presence_penalty": np.log(3)}, [1, 4, 2, 1]),
        ({"frequency_penalty": np.log(3)}, [1, 4, 2, 1 / 3]),
    ],
)
def test_tokens_are_drawn_at_the_rates_asked_for(settings, odds):
    replies = (Reply("", [1], 9, Sampling(**PLAIN | settings, seed=seed), [3, 3]) for seed in range(1500))
    counts = Counter(sample(reply, np.log(np.float32([1, 4, 2, 3]))) for reply in replies)
    assert [counts[token] / 1500 for token in range(4)] == pytest.approx(
        np.divide(odds, sum(odds)), abs=0.035
    )
    assert set(counts) == set(np.flatnonzero(odds))
