"""Every text here is made up."""

import random
import subprocess
import sys
from hashlib import sha256

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.similarity import (
    copied_share,
    duplicates,
    is_copy,
    relatives,
    shingles,
    signatures,
    similarity,
)

PASSAGE = (
    "The ferry left at dawn, and the harbour was soon a grey line behind us. Nobody spoke. "
    "My uncle counted the crates again, wrote the total in his book, and went below to sleep. "
    "By noon the wind had turned, so that we made little way until the evening tide."
)
CLAIM = "The city spent more on parking than on its schools."
CHINESE = "渡船在黎明时离开，港口很快成了我们身后的一条灰线。没有人说话。叔叔又把箱子数了一遍，然后下去睡觉。"
quick = settings(max_examples=60)


def prose(seed, size=100):
    return random.Random(seed).choices([f"w{number}" for number in range(5000)], k=size)


def edited(words, seed, edits):
    draw, words = random.Random(seed), list(words)
    for place in draw.sample(range(len(words)), edits):
        words[place] = f"x{draw.random()}".replace(".", "")
    return " ".join(words)


def families(find, texts):
    labels = find(signatures(texts))
    return {frozenset(np.array(texts)[labels == label]) for label in labels}


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (PASSAGE, PASSAGE.upper().replace(",", " —")),
        (PASSAGE, PASSAGE.replace("dawn", "daybreak").replace("book", "ledger")),
        (PASSAGE, "My uncle counted the crates again, wrote the total in his book, and went below to sleep."),
        (PASSAGE, PASSAGE.replace("Nobody spoke. ", "")),
        (CLAIM, CLAIM.replace("city", "town")),
        ("The mayor sold the old bridge.", "The mayor sold the ancient bridge."),
        ("I don’t know the café.", "i don't know the CAFE\u0301"),
        (CHINESE, CHINESE.replace("黎明", "清晨")),
    ],
)
def test_copies(source, text):
    assert is_copy(source, text)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (
            PASSAGE,
            "The ferry departed at dawn, and the harbour soon became a grey line behind us. No one spoke. "
            "My uncle counted the crates once more, noted the total in his book, and went below to rest. "
            "By midday the wind had shifted, so we made little way until the evening tide.",
        ),
        (PASSAGE, " ".join(reversed(PASSAGE.split()))),
        (PASSAGE, "The harbour was behind my crates, and the wind made little tide."),
        (CLAIM, "Parking cost the city more than its schools did."),
        (CLAIM, "The town paid more for parking than for its schools."),
        ("Yes.", "No."),
        (CLAIM, ""),
        (
            CHINESE,
            "天刚亮渡船就开了，港口不久便在身后变成一道灰线。大家都沉默着。叔叔重新清点箱子，随后去休息。",
        ),
    ],
)
def test_rewrites(source, text):
    assert not is_copy(source, text)


def test_the_threshold_is_the_callers():
    text = CLAIM.replace("city", "town")
    assert similarity(CLAIM, text) == pytest.approx(0.9)
    assert not is_copy(CLAIM, text, threshold=0.95)


@quick
@given(st.text(), st.text(st.characters()))
def test_similarity_is_a_share(source, text):
    assert 0 <= similarity(source, text) <= 1
    assert similarity(text, text) == 1


def test_texts_too_long_to_align():
    words = prose(0, 50_000)
    assert is_copy(" ".join(words), edited(words, 1, 500))
    assert similarity(" ".join(words), " ".join(prose(1, 50_000))) == 0


def test_copied_share_counts_the_words_in_long_runs():
    book = shingles(f"{' '.join(prose(0))} {PASSAGE}")
    assert copied_share(book, PASSAGE) == 1
    assert copied_share(book, "The ferry left at dawn, with six more hens aboard.") == 0.5
    assert copied_share(book, "The ferry left at noon.") == 0
    assert copied_share(book, "") == copied_share(shingles(""), PASSAGE) == 0


def test_duplicates_relatives_and_strangers():
    words = prose(0)
    texts = [" ".join(words), edited(words, 1, 1), edited(words, 2, 9), edited(words, 3, 35), PASSAGE]
    assert duplicates(signatures(texts)).tolist() == [0, 0, 2, 3, 4]
    assert relatives(signatures(texts)).tolist() == [0, 0, 0, 3, 4]


@pytest.mark.parametrize(
    ("one", "other"),
    [("was 12", "was 13"), ("was two", "was three"), ("was", "was not"), ("was", "wasn’t"), ("有", "没有")],
)
def test_a_number_or_a_negation_makes_a_relative_and_no_duplicate(one, other):
    rows = signatures([f"{PASSAGE} It {word} late." for word in (one, other)])
    assert duplicates(rows).tolist() == [0, 1]
    assert relatives(rows).tolist() == [0, 0]


def test_short_and_wordless_texts():
    texts = ["", "!", "🙂", "Yes", "yes.", "No", "\ud800", "🙂", CHINESE, CHINESE.replace("，", " ")]
    assert duplicates(signatures(texts)).tolist() == [0, 1, 2, 3, 3, 5, 6, 2, 8, 8]
    assert len(relatives(signatures([]))) == 0


@quick
@given(st.lists(st.text(), min_size=1, max_size=6))
def test_a_signature_depends_on_its_text_alone(texts):
    assert (signatures(texts) == np.vstack([signatures([text]) for text in texts])).all()


def test_signatures_never_change():
    # Releases are verified on other machines, and must show the same relatives there.
    assert sha256(signatures([PASSAGE, CLAIM, CHINESE]).tobytes()).hexdigest()[:16] == "8ef40a9d751b3e4d"


@quick
@given(st.randoms(use_true_random=True))
def test_order_is_irrelevant_and_a_subset_shows_no_new_link(draw):
    texts = [edited(prose(seed % 3, 40), seed, seed % 8) for seed in draw.sample(range(999), 40)]
    whole = families(relatives, texts)
    draw.shuffle(texts)
    assert families(relatives, texts) == whole
    assert all(any(part <= family for family in whole) for part in families(relatives, texts[:15]))


def test_small_inputs_load_no_slow_library():
    code = (
        "import sys; from evenhand.curation.similarity import *; relatives(signatures(['a b', 'a b c']));"
        "assert not {'scipy', 'sklearn', 'pandas'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
