import pytest
from pydantic import ValidationError

from evenhand.curation.topics.cluster import cluster
from evenhand.curation.topics.embed import ENGLISH_MODEL, embed
from evenhand.curation.topics.select import select
from evenhand.schemas.errors import InputError
from evenhand.schemas.topics import Topic, Topics
from tests.curation.topics.made_up import CLAIMS, TAXES, VACCINES, WAR


def picked(selectors, texts=CLAIMS):
    vectors = embed(texts, ENGLISH_MODEL)
    topics = cluster(texts, vectors, Topics()).topics
    described = [Topic(int(topics[-1]), 12, ("tax", "budget"), (), 0, 0)]
    mask = select(Topics(select=selectors).select, texts, vectors, topics, described, ENGLISH_MODEL)
    return [text for text, keep in zip(texts, mask, strict=True) if keep]


def test_no_selector_picks_all():
    assert picked([]) == CLAIMS


def test_queries():
    assert picked("war in Ukraine") == WAR
    assert picked(["vaccination", {"query": "taxation"}]) == VACCINES + TAXES


def test_a_query_needs_no_topics_and_no_contrast():
    assert picked("war in Ukraine", WAR[:3] + TAXES[:2]) == WAR[:3]
    assert picked("war in Ukraine", WAR) == WAR


def test_topic_ids():
    assert sorted(picked(topic) for topic in (0, 1, {"topic": 2})) == sorted([WAR, VACCINES, TAXES])


def test_a_keyword_picks_topics_that_list_it_and_claims_that_hold_it():
    assert picked({"keyword": "Budget"}) == TAXES
    assert picked({"keyword": "russian TANKS"}) == [WAR[2]]


@pytest.mark.parametrize(
    ("selector", "fault"),
    [
        (9, "there is no topic 9"),
        ("baking sourdough", 'no claim is about "baking sourdough"'),
        ({"keyword": "tank"}, 'no claim has the keyword "tank"'),
        ({"keyword": ".*"}, "no claim has the keyword"),
    ],
)
def test_a_selector_that_picks_nothing_is_an_error(selector, fault):
    with pytest.raises(InputError, match=rf"topics.select\[1\]: {fault}"):
        picked([0, selector])


@pytest.mark.parametrize("selector", [{}, {"topic": 1, "query": "war"}, {"word": "war"}, " ", True, -2, 1.5])
def test_bad_selectors(selector):
    with pytest.raises(ValidationError):
        Topics(select=[selector])


def test_settings_survive_a_manifest():
    settings = Topics(select=[3, "2020", {"keyword": "tax"}])
    assert [selector.topic for selector in settings.select] == [3, None, None]
    assert Topics.model_validate(settings.model_dump(mode="json")) == settings
