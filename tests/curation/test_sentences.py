from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.normalise import normalise
from evenhand.curation.sentences import join, length, sentences, to_prose
from evenhand.schemas.records import Prose
from tests.messy_text import MESSY


@pytest.mark.parametrize(
    ("language", "marked"),
    [
        ("en", "Mr. Grey met M. Blanc and Dr. J. A. Smith.| They ate."),
        ("en", "See No. 5 on p. 12, e.g. The Mill.| It cost $3.50.| No.| He left the U.S.| Then he wrote."),
        ("en", '"Come in.| Sit down!| Will you?"| She sat.'),
        ("en", '"Who?" Ann asked.| "Ah! my friend," said he.| "But I—"| "Hush."'),
        ("en", "He waited... and waited...| Nobody came (or so. It seemed) that day."),
        ("en", "it was awful.| would you go?| never again"),
        ("fr", "M. Roux et Mme. Petit sont là.| —Déjà?| Oui."),
        ("de", "Am 3. Mai kam z. B. Dr. Lang.| Er blieb bis 1914.| Krieg kam."),
        ("zh-Hant", '他說："你好。|走吧！"|"好。"|她笑了。'),
        ("ja", '"行こう。"と言った。|雨だ。'),
        ("es", "—Ven—dijo el Sr. López—.| ¡Ya!"),
        ("hi", "वह आया।| वह गया।"),
    ],
)
def test_sentences_end_where_marked(language, marked):
    assert sentences(to_prose(marked.replace("|", ""), language)) == [s.strip() for s in marked.split("|")]


@pytest.mark.parametrize(
    "block",
    [
        "# A Title",
        "A Title",
        "<h2>A title</h2>",
        "A title\n=======",
        "**Key points:**",
        "CHAPTER IV.",
        "* * *",
        "- one thing\n- another thing",
        "You will need:\n1. Eggs.\n2. Milk.",
        "<ul><li>one</li><li>two</li></ul>",
        "```\nx = 1\n\nPrint it.\n```",
        "def f(x):\n    return x",
        "| a | b |\n|---|---|\n| 1 | 2 |",
    ],
)
def test_what_is_not_prose_is_dropped(block):
    assert to_prose(f"It rained.\n\n{block}\n\nIt stopped.") == Prose("It rained. It stopped.", (10, 22))


@pytest.mark.parametrize(
    ("raw", "text"),
    [
        ("Great phone", "Great phone"),
        ("> Quoted here.\n\nAnswered here.", "Quoted here. Answered here."),
        ("He said:\n\n“Go.”", 'He said: "Go."'),
        ("*It began.\n\nIt ended.*", "It began. It ended."),
        ("“One. Two.\n\n“Three.”", '"One. Two." "Three."'),
        ("“One.\n\nTwo.”", '"One." "Two."'),
        ("‘It’s the dogs’ “home”,’ he said.", "\"It's the dogs' 'home',\" he said."),
        ("“He cried, ‘Stop.\n\n“‘Now.’”", "\"He cried, 'Stop.'\" \"'Now.'\""),
        ("'Tis the '90s, get 'em goin' now.", "'Tis the '90s, get 'em goin' now."),
        ("It was good.\n\nWill come again", "It was good. Will come again"),
        ("# Only a heading", ""),
        (" \n", ""),
    ],
)
def test_prose(raw, text):
    assert to_prose(raw).text == text


def test_a_wrap_before_a_dash_is_no_list():
    raw = "The road ran on for many miles beside the river and the hills\n- or so we thought."
    assert to_prose(raw).text.endswith("the hills—or so we thought.")


def test_hyphens_open_dialogue_in_french():
    assert sentences(to_prose("- Tu viens ?\n- Oui.", "fr")) == ["—Tu viens?", "—Oui."]


def test_layout_leaves_no_trace():
    wrapped = "“We shall go to the\nstation,” said Ann--and\nshe went.\n\nIt was _late_ . . ."
    assert to_prose(wrapped) == to_prose(
        '"We shall go to the station," said Ann — and she went. It was late…'
    )


def test_a_double_spaced_book_keeps_its_paragraphs():
    line = "他說：“我們明天一早就走。" + "山" * 20
    raw = f"{line}\n\n上見。”\n\n\n{line}\n\n下見。”"
    assert sentences(to_prose(raw, "zh"))[1::2] == ["山" * 20 + '上見。"', "山" * 20 + '下見。"']


def test_join():
    assert join(["One.", "Two."], "en") == Prose("One. Two.", (4, 9))
    assert join(["一。", "二。"], "zh") == Prose("一。二。", (2, 4))
    assert join([], "en") == Prose("", ())


def test_length():
    assert length("One two.", "characters") == 8
    assert length("One two.", "words") == 2
    assert length("我們明天就走。OK", "words") == 5


@settings(max_examples=400)
@given(MESSY, st.sampled_from(["en", "fr", "zh"]))
def test_every_run_of_sentences_is_normal(raw, language):
    text, ends = to_prose(raw, language)
    assert [0, *ends][-1] == len(text)
    for start, end in combinations([0, *ends], 2):
        run = text[start:end].strip()
        assert run
        assert normalise(run) == run
