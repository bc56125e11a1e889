import pytest
from hypothesis import given
from hypothesis import strategies as st

from evenhand.curation.words import fold, hash_words, words


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("“Don’t—please, DON'T!”", "dont please dont"),
        ("Straße, ÉTÉ, so\u00adft ﬁsh", "strasse été soft fish"),
        ("他有３个iPad。", "他 有 3 个 ipad"),
        ("यह हिन्दी है। ४२", "यह हिन्दी है 42"),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.encode().split()


@given(st.lists(st.text("ab1é ", max_size=30), min_size=1, max_size=5))
def test_hashes_are_equal_where_words_are(texts):
    found = [word for text in texts for word in words(text)]
    hashes, numeric, ends = hash_words([fold(text) for text in texts])
    assert len(set(zip(found, hashes, strict=True))) == len(set(found)) == len(set(hashes))
    assert numeric.tolist() == [word.startswith(b"1") for word in found]
    assert ends.tolist() == [len(words(" ".join(texts[: index + 1]))) for index in range(len(texts))]
