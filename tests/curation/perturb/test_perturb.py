from random import Random
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.perturb import PERTURBATIONS
from evenhand.curation.perturb.edits import Edit, edited, moved
from evenhand.curation.perturb.rows import perturbed
from evenhand.curation.perturb.wording import spellings, synonyms
from evenhand.schemas.recipe import Attack


def apply(attack, text, language="en", seed=0):
    return edited(text, PERTURBATIONS[attack](text, language, Random(seed)))


def test_the_recipe_knows_every_perturbation():
    assert {*PERTURBATIONS, "paraphrase"} == set(get_args(Attack))


@pytest.mark.parametrize(
    ("attack", "language", "text", "expected"),
    [
        ("homoglyph", "en", "Cat", "\u0421\u0430t"),
        ("homoglyph", "ru", "дом", "дoм"),
        ("homoglyph", "zh", "大人们", "\u2f24\u2f08们"),
        ("zero_width_space", "fr", "e\u0301te", "e\u0301\u200bt\u200be"),
        ("whitespace", "en", "Go on.", "Go  on."),
        ("whitespace", "zh", "你好。", "你 好。"),
        ("upper_lower", "en", "Don't.", "don't."),
        ("insert_paragraphs", "en", "Mr. Low left. We sat.", "Mr. Low left.\n\nWe sat."),
        ("insert_paragraphs", "zh", "他走了。我们坐下。", "他走了。\n\n我们坐下。"),
        ("misspelling", "en", "We receive it.", "We recieve it."),
        ("article_deletion", "en", "The dog took vitamin A daily.", "Dog took vitamin A daily."),
        ("article_deletion", "de", "Er denkt an den Hund.", "Er denkt an Hund."),
        ("article_deletion", "pl", "On a ona.", "On a ona."),
        ("alternative_spelling", "en", "Colour, centered, realised.", "Color, centred, realized."),
        ("alternative_spelling", "en", "Check the size of Pearl Harbor.", "Check the size of Pearl Harbor."),
        ("synonym", "en", "It was an easy win.", "It was a simple win."),
        ("synonym", "fr", "C'est simple.", "C'est simple."),
    ],
)
def test_what_each_does(attack, language, text, expected):
    assert apply(attack, text, language) == expected


def test_a_number_becomes_another_of_its_kind():
    for seed in range(30):
        assert 1000 <= int(apply("number", "1914", seed=seed)) != 1914
        assert apply("number", "٣", "ar", seed) in "١٢٤٥٦٧٨٩"
        assert apply("number", "Twenty", seed=seed) in (
            "Thirty",
            "Forty",
            "Fifty",
            "Sixty",
            "Seventy",
            "Eighty",
            "Ninety",
        )


def test_every_listed_word_has_another_to_become():
    for choices in (spellings(), synonyms()):
        assert all(others and word not in others and word.isalpha() for word, others in choices.items())
        assert all(other.isalpha() for others in choices.values() for other in others)


def test_an_edit_across_an_edge_leaves_no_offsets():
    assert moved([[2, 5]], [Edit(1, 3, "x")]) is None
    assert moved([[2, 5]], [Edit(2, 2, "ab"), Edit(5, 5, "c")]) == [[4, 7]]


SENTENCES = st.lists(
    st.sampled_from(['"The colour is big."', "A man sold 12 hats.", "Straße İn two!", "It was an easy day."]),
    min_size=1,
    max_size=3,
).map(" ".join)


@settings(max_examples=150)
@given(st.sampled_from(sorted(PERTURBATIONS)), SENTENCES, SENTENCES, st.integers(0, 99))
def test_offsets_follow_the_edits(attack, human, ai, seed):
    # Tildes mark the edges of the AI text, and no attack touches them.
    text, boundary = f"{human} ~{ai}~", len(human) + 1
    row = {"id": "", "pair_id": "", "subset": "", "language": "en", "text": text}
    result = perturbed(row | {"boundary": boundary, "spans": [[boundary, len(text)]]}, attack, seed)
    assert result["spans"] == [[result["text"].index("~"), result["text"].rindex("~") + 1]]
    assert result["boundary"] == result["text"].index("~")


@given(st.text(min_size=1), st.sampled_from(["en", "zh", "de", "th"]))
def test_edits_are_in_order_on_any_text(text, language):
    for perturb in PERTURBATIONS.values():
        edges = [edge for edit in perturb(text, language, Random(0)) for edge in edit[:2]]
        assert [0, *edges, len(text)] == sorted([0, *edges, len(text)])
