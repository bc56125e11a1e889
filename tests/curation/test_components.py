import numpy as np
import pytest

from evenhand.curation import components
from evenhand.curation.components import band_components

BANDS = [[column] for column in range(32)]


def noisy(originals, share, draw):
    noise = draw.integers(0, 256, originals.shape, np.uint8)
    return np.where(draw.random(originals.shape) < share, noise, originals)


@pytest.mark.parametrize("seed", range(5))
def test_same_as_comparing_every_pair(seed):
    draw = np.random.default_rng(seed)
    rows = noisy(draw.integers(0, 256, (8, 128), np.uint8)[draw.integers(0, 8, 200)], 0.31, draw)
    equal = rows[:, None] == rows[None]
    linked = (equal.sum(axis=2) >= 72) & equal.reshape(200, 200, 32, 4).all(axis=3).any(axis=2)
    for _ in range(8):
        linked = linked @ linked
    expected = linked.argmax(axis=1)
    assert 8 < len(set(expected)) < 190
    assert (band_components(rows, BANDS, 128, 72) == expected).all()


def test_a_long_chain_is_one_component():
    draw = np.random.default_rng(0)
    rows = [draw.integers(0, 256, 128, np.uint8)]
    for _ in range(2000):
        rows.append(noisy(rows[-1], 0.15, draw))
    assert not band_components(draw.permutation(rows), BANDS, 128, 72).any()


@pytest.fixture
def compared(monkeypatch):
    counts, agreement = [], components._agreement

    def counting(signatures, one, other, values):
        counts.append(len(one))
        return agreement(signatures, one, other, values)

    monkeypatch.setattr(components, "_agreement", counting)
    return counts


def test_near_identical_rows_are_not_compared_in_pairs(compared):
    draw = np.random.default_rng(0)
    rows = noisy(np.tile(draw.integers(0, 256, 128, np.uint8), (20_000, 1)), 0.03, draw)
    assert not band_components(rows, BANDS, 128, 72).any()
    assert sum(compared) < 5 * len(rows)


def test_a_common_header_neither_links_rows_nor_hides_a_twin(compared):
    draw = np.random.default_rng(0)
    rows = draw.integers(0, 256, (20_000, 128), np.uint8)
    rows[:, :8] = 7
    rows[-1] = noisy(rows[0], 0.2, draw)
    assert band_components(rows, BANDS, 128, 72).tolist() == [*range(len(rows) - 1), 0]
    assert sum(compared) < 100 * len(rows)
