import pytest
from pydantic import ValidationError

from evenhand.curation.claims.screen import failed_filter, screen
from evenhand.schemas.claims import Filter
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Section

REVIEW = {
    "publisher": "Rumour Desk India",
    "url": "https://www.rumourdesk.example/truth-meter/1",
    "day": "2022-02-24",
    "rating": "Mostly-False",
}


def screened(text, stated=None, **keys):
    recipe = Recipe(name="set", kind="claims", sources=[{"path": "feed.json"}], **keys)
    return screen(recipe, Document("claim-1", "feed.json", [Section(text)], 1, "general", stated, REVIEW))


@pytest.mark.parametrize(
    ("wanted", "failed"),
    [
        ({"publishers": "rumour desk"}, None),
        ({"publishers": ["Other", "rumourdesk.example"]}, None),
        ({"publishers": "Rumo"}, "publishers"),
        ({"publishers": "Truth Meter"}, "publishers"),
        ({"exclude_publishers": "Rumour Desk"}, "exclude_publishers"),
        ({"ratings": "mostly false"}, None),
        ({"ratings": False}, "ratings"),
        ({"exclude_ratings": ["Mostly False."]}, "exclude_ratings"),
        ({"since": "2022-02-24", "until": "2022-02-24"}, None),
        ({"since": 2022, "until": "2022-02"}, None),
        ({"since": "2022-03"}, "since"),
        ({"until": 2021}, "until"),
    ],
)
def test_filter(wanted, failed):
    assert failed_filter(Filter(**wanted), REVIEW) == failed


@pytest.mark.parametrize("key", ["since", "until"])
def test_an_undated_review_fails_a_date_filter(key):
    assert failed_filter(Filter(**{key: 2022}), REVIEW | {"day": ""}) == key


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"filter": {"since": "24/02/2022"}}, "give a day"),
        ({"filter": {"since": 2023, "until": 2022}}, "since comes after until"),
        ({"language": "english"}, "give a language code"),
        ({"chunk": {"words": 50}}, "kept whole"),
        ({"kind": "corpus", "topics": {"select": 3}}, 'needs "kind: claims"'),
    ],
)
def test_bad_keys(keys, message):
    with pytest.raises(ValidationError, match=message):
        Recipe(**{"name": "set", "kind": "claims", "sources": [{"path": "feed.json"}]} | keys)


def test_no_line_of_a_claim_is_taken_for_a_heading_or_a_list():
    passage, rejection = screened("- BRIDGE SOLD\n\nThe mayor has sold\nthe bridge")
    assert (passage.text, rejection) == ("BRIDGE SOLD The mayor has sold the bridge.", None)


def test_language():
    german = "Der Bürgermeister hat die alte Brücke verkauft."
    assert screened(german)[1].reason == "wrong_language"
    assert screened(german, language="de-AT")[1] is None
    assert screened(german, language="any")[0].language == "de"
    assert screened("The mayor sold it.", language_threshold=1)[1].reason == "wrong_language"
    assert screened("The mayor sold it.", stated="de")[1].reason == "wrong_language"
