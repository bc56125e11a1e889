import pytest

from evenhand.curation.quotations import excerpt, is_balanced
from evenhand.curation.sentences import to_prose


@pytest.mark.parametrize(
    "text",
    [
        '"Go," he said, "now."',
        "It's the dogs' bowl, and 'tis goin' in the '90s bin.",
        'A 12" record and a man of 6\' 2".',
        '"It was 1920" he said.',
        "'It's the boys' own,' she said.",
        "\"He said 'no'.\"",
        '"A 12" record," he said.',
        "C'est l'\"affaire\" du jour.",
        '"But I—" "Hush."',
        '他說："好。""走。"',
    ],
)
def test_balanced(text):
    assert is_balanced(text)


@pytest.mark.parametrize(
    "text",
    ['"Go, he said.', 'Go," he said.', 'Go." He left. "Now', "'Go, he said.", "Go,' he said.", '他說："好。'],
)
def test_unbalanced(text):
    assert not is_balanced(text)


@pytest.mark.parametrize(
    ("first", "last", "text"),
    [
        (0, 1, "He spoke."),
        (0, 2, 'He spoke. "One."'),
        (2, 3, "\"She said, 'Two.'\""),
        (3, 4, "\"'Three.'\""),
        (4, 6, '"Four." He left.'),
        (1, 5, "\"One. She said, 'Two. Three.' Four.\""),
    ],
)
def test_an_excerpt_closes_and_reopens_quotations(first, last, text):
    prose = to_prose("He spoke. “One. She said, ‘Two. Three.’ Four.” He left.")
    assert excerpt(prose, first, last) == text
    assert is_balanced(text)


def test_an_excerpt_of_chinese():
    assert excerpt(to_prose("他說：「一。二。」「三。」", "zh"), 1, 3) == '"二。""三。"'
