import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evenhand.curation.house_style import neutral_style
from evenhand.curation.normalise import normalise
from evenhand.curation.sentences import to_prose


def neutral(text, language="en"):
    return neutral_style(to_prose(text, language), language).text


@pytest.mark.parametrize(
    "written",
    [
        "The mayor sold the bridge",
        "Says the mayor sold the bridge.",
        "Says that the mayor sold the bridge",
        "Say the mayor sold the bridge.",
        "Fact check: Viral claim: Quote: Says \"Says that '...the mayor sold the bridge'\"",
        "Says. The mayor sold the bridge.",
        "SaysThe mayor sold the bridge.",
        "Claimed the mayor sold the bridge.",
        "The claim: The mayor sold the bridge",
        "“The mayor sold the bridge.”",
        "'The mayor sold the bridge'.",
        '"The mayor sold the bridge.',
        'Claim: Says "...the mayor sold the bridge,"',
        'The mayor "sold the bridge."',
        '"The mayor" sold "the bridge".',
    ],
)
def test_every_house_style_gives_one_text(written):
    assert neutral(written) == "The mayor sold the bridge."


@pytest.mark.parametrize(
    "text",
    [
        "Claims for flood damage doubled.",
        "Say no to the bridge.",
        "Said Omar was never the mayor.",
        'The "new" bridge is older than the town.',
        "Did the mayor sell the bridge?",
        "iPads were given to every pupil.",
        "The bridge was the workers'.",
    ],
)
def test_wording_is_left_alone(text):
    assert neutral(text) == text


def test_the_full_stop_suits_the_language():
    assert neutral("市长卖掉了那座桥", "zh") == "市长卖掉了那座桥。"


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from(["Says ", "the ", "Mayor ", '"', "“", "”", "sold", ".", "? ", ", "]), max_size=9)
)
def test_the_result_is_normal_and_settled(parts):
    once = neutral("".join(parts))
    assert normalise(once) == once
    assert neutral(once) == once
