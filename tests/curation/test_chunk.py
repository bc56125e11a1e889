"""All the text here is made up."""

import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.chunk import chunk_document
from evenhand.curation.normalise import normalise
from evenhand.curation.quotations import is_balanced
from evenhand.curation.sentences import length, sentences
from evenhand.schemas.balance import Chunk
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Document, Section

WORDS = [
    "river",
    "stone",
    "walked",
    "under",
    "quiet",
    "garden",
    "letter",
    "with",
    "slowly",
    "house",
    "morning",
]


WORDS += [first + second for first in WORDS for second in WORDS]


def story(count, seed=0):
    draw = random.Random(seed)
    return " ".join(
        " ".join(draw.choices(WORDS, k=draw.randint(4, 25))).capitalize() + "." for _ in range(count)
    )


def chunk(*texts, words=100, language="en", **more):
    document = Document("book", "book.txt", [Section(text) for text in texts], **more)
    return chunk_document(document, words and Chunk(words=words), language)


@pytest.mark.parametrize("words", [50, 100, 1000])
def test_passages_are_near_the_target(words):
    text = story(600)
    passages, rejections = chunk(text, words=words)
    assert not rejections
    assert " ".join(passage.text for passage in passages) == text
    assert all(0.6 * words <= len(passage.text.split()) <= 1.5 * words for passage in passages)
    assert all(passage.id == content_id(passage.text) for passage in passages)


def test_no_passage_spans_sections():
    first, second = "Rain fell all day. " * 17, "Snow fell all night. " * 17
    assert [passage.text for passage in chunk(first, second)[0]] == [first.strip(), second.strip()]


def test_a_long_speech_is_closed_and_reopened():
    passages, _ = chunk(f"“{story(30)}\n\n“{story(30, 1)}”")
    assert len(passages) > 5
    for passage in passages:
        assert passage.text[0] == passage.text[-1] == '"'
        assert is_balanced(passage.text)
        assert " ".join(sentences(passage.prose)) == passage.text


def test_a_short_stretch_between_long_sentences_stays():
    long = "It went " + "on and " * 72 + "on."
    passages, rejections = chunk(f"{long} It stopped for a while there. {long}", story(7))
    assert not rejections
    assert sum("It stopped" in passage.text for passage in passages) == 1


def test_chinese():
    text = "".join(f"他在第{day}天早上走到河邊，看見一條小船。" for day in range(100))
    passages, _ = chunk(text, language="zh")
    assert "".join(passage.text for passage in passages) == text
    assert all(60 <= length(passage.text, "words") <= 150 for passage in passages)


@pytest.mark.parametrize("edit", ["{}s", "{} very", ""])
def test_an_edit_changes_only_the_passages_around_it(edit):
    text = story(400)
    before = {passage.id for passage in chunk(text)[0]}
    changed = []
    for word in list(re.finditer(r"\b[a-z]+(?= )", text))[::250]:
        edited = text[: word.start()] + edit.format(word[0]) + text[word.end() :]
        changed.append(len(before - {passage.id for passage in chunk(edited)[0]}))
    assert len(before) > 50
    assert sum(changed) / len(changed) < 2
    assert max(changed) <= 6


@pytest.mark.parametrize("words", [30, 60])
def test_a_short_row_stays(words):
    text = "Rain fell today. " * (words // 3)
    [passage], rejections = chunk(text, row=7, fields={"título": "x"})
    assert (passage.text, passage.place, rejections) == (text.strip(), "row 7", [])
    assert json.loads(passage.fields) == {"título": "x"}


def test_without_settings_a_document_is_one_passage():
    [passage], [rejection] = chunk(story(50), "# Title\n\nThe end.", words=None)
    assert passage.text == story(50) + " The end."
    assert (rejection.reason, rejection.text) == (Reason.NOT_PROSE, "# Title")


def test_places():
    text = f"# Title\n\n{story(7)}"
    assert chunk(text)[0][0].place == "section 1, paragraph 2"
    assert chunk_document(Document("a", "a", [Section(text, 10)]), Chunk(), "en")[0][0].place == "line 12"


def test_what_fits_no_passage_is_rejected_with_its_reason():
    endless = "and on " * 400
    passages, rejections = chunk(story(7), "Too little here.", endless, "- one\n- two")
    assert len(passages) == 1
    assert [(r.stage, r.reason, r.text) for r in rejections] == [
        ("chunk", Reason.TOO_SHORT, "Too little here."),
        ("chunk", Reason.TOO_LONG, endless.strip()),
        ("chunk", Reason.NOT_PROSE, "- one"),
        ("chunk", Reason.NOT_PROSE, "- two"),
    ]


@pytest.mark.parametrize("words", [100, None])
def test_an_empty_row_is_rejected(words):
    passages, [rejection] = chunk(" \n", row=3, words=words)
    assert (passages, rejection.reason, rejection.detail) == ([], Reason.EMPTY, "book.txt, row 3: no text")


GAPS = [" "] * 12 + [". ", "? ", ", ", "\n", ".\n\n", "\n\n", " “", ".” ", "\n\n# ", "\n- ", ":\n\n", "--"]


@settings(max_examples=150)
@given(st.lists(st.lists(st.sampled_from(GAPS), max_size=120), min_size=1, max_size=3), st.integers(5, 40))
def test_no_text_is_lost_or_reordered(sections, words):
    numbers = iter(range(1000))
    texts = ["".join(f"Word{next(numbers)}{gap}" for gap in gaps) for gaps in sections]
    passages, rejections = chunk(*texts, words=words)

    def found(records):
        return [int(number) for record in records for number in re.findall(r"Word(\d+)", record.text)]

    assert found(passages) == sorted(found(passages))
    assert sorted(found(passages) + found(rejections)) == list(range(next(numbers)))
    assert all(normalise(passage.text) == passage.text for passage in passages)
