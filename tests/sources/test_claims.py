"""All of these claims and publishers are made up."""

import json

import pytest

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.sources.claims import read_claims
from evenhand.sources.dates import iso_day

TEXT = "The bridge cost more than the moon."
FIELDS = {
    "publisher": "Check Desk",
    "url": "https://www.example.org/bridge",
    "date": "March 4, 2021",
    "claimant": "A post",
    "rating": "Mostly FALSE",
    "day": "2021-03-04",
}
REVIEW = {
    "@type": "ClaimReview",
    "claimReviewed": TEXT,
    "author": {"@type": "Organization", "name": "Check Desk"},
    "url": FIELDS["url"],
    "datePublished": FIELDS["date"],
    "itemReviewed": {"author": {"name": "A post"}},
    "reviewRating": {"ratingValue": 2, "alternateName": "Mostly FALSE"},
}
ITEM = {"@type": "DataFeedItem", "item": [REVIEW]}
API = {
    "text": TEXT,
    "claimant": "A post",
    "claimReview": [
        {
            "publisher": {"name": "Check Desk"},
            "url": FIELDS["url"],
            "reviewDate": FIELDS["date"],
            "textualRating": "Mostly FALSE",
        }
    ],
}
LINKED = {"@graph": [{"@id": "#us", "name": "Check Desk"}, REVIEW | {"author": {"@id": "#us"}}]}


def script(text):
    return f'<script type="application/LD+JSON">{text}</script>'


SHAPES = {
    "feed.json": json.dumps({"@type": "DataFeed", "dataFeedElement": [ITEM]}, indent=2),
    "item.json": json.dumps(ITEM),
    "lines.jsonl": json.dumps(REVIEW) + "\n",
    "list.jsonld": json.dumps([REVIEW | {"claimReviewed": [TEXT], "author": [REVIEW["author"]]}]),
    "graph.json": json.dumps(LINKED).encode("utf-16"),
    "api.json": json.dumps({"claims": [API], "nextPageToken": "x"}),
    "one.json": json.dumps(API),
    "page.html": script("{broken") + script(f"//<![CDATA[\n{json.dumps(LINKED)};\n//]]>"),
    "table.csv": f"Claim,Publisher,URL,Date,Speaker,Verdict\n{TEXT},Check Desk,{FIELDS['url']},"
    '"March 4, 2021",A post,Mostly FALSE\n',
    "table.json": json.dumps({"claims": [{"text": TEXT, **FIELDS}]}),
}


@pytest.mark.parametrize("name", SHAPES)
def test_every_shape_gives_the_same_claim(read, name):
    [claim] = read(name, SHAPES[name], reader=read_claims)
    assert (claim.name, claim.sections[0].text) == (f"claim-{content_id(TEXT)}", TEXT)
    assert claim.fields == FIELDS


@pytest.mark.parametrize("indent", [None, 2])
def test_broken_entries_are_rejected_and_the_rest_are_read(read, indent):
    items = [
        None,
        [{"@type": "MediaReview"}],
        [REVIEW | {"claimReviewed": ""}],
        [REVIEW | {"claimReviewed": 7}],
    ]
    entries = [ITEM | {"item": item} for item in [*items, ["BAD", REVIEW], [REVIEW], ["BAD"]]]
    feed = json.dumps({"dataFeedElement": entries}, indent=indent).replace('"BAD"', "oops")
    found = [getattr(entry, "reason", "read") for entry in read("feed.json", feed, reader=read_claims)]
    assert found == ["not_a_claim", "not_a_claim", "empty", "malformed", "malformed", "read", "malformed"]


def test_entries_may_straddle_the_buffer(read):
    feed = {"dataFeedElement": [ITEM | {"padding": "é" * 9001, "n": n * 1.5} for n in range(300)]}
    claims = read("feed.json", json.dumps(feed), reader=read_claims)
    assert [claim.row for claim in claims] == list(range(1, 301))


def test_each_review_of_a_claim_keeps_its_publisher(read):
    claim = API | {"claimReview": [*API["claimReview"], {"publisher": {"site": "example.net"}}]}
    found = read("a.json", json.dumps(claim), reader=read_claims)
    assert [entry.fields["publisher"] for entry in found] == ["Check Desk", "example.net"]


def test_a_journalist_is_not_the_publisher_and_a_number_is_a_rating(read):
    review = REVIEW | {"author": {"@type": "Person", "name": "Someone"}, "reviewRating": {"ratingValue": 0}}
    [claim] = read("a.json", json.dumps(review), reader=read_claims)
    assert (claim.fields["publisher"], claim.fields["rating"]) == ("example.org", "0")


def test_files_without_claims(read):
    assert [entry.reason for entry in read("a.html", "<p>Hello.", reader=read_claims)] == [Reason.NOT_A_CLAIM]
    assert [entry.reason for entry in read("a.json", "{}", reader=read_claims)] == [Reason.NOT_A_CLAIM]
    broken = script('{"@type": "ClaimReview", "claimReviewed": "a "b""}')
    assert [entry.reason for entry in read("a.html", broken, reader=read_claims)] == [Reason.MALFORMED]
    with pytest.raises(InputError, match='has no column "text"; its columns are id, body'):
        read("a.csv", "id,body\n1,x\n", reader=read_claims)


def test_text_has_one_claim_to_a_line(read):
    assert [claim.sections[0].text for claim in read("a.txt", "One\n\nTwo\n", reader=read_claims)] == [
        "One",
        "Two",
    ]


@pytest.mark.parametrize(
    "written",
    [
        "2021-03-14",
        "2021-03-14T23:30:00-0500",
        "2021/3/14 00:03",
        "14.03.2021",
        "3/14/2021",
        "14/03/2021",
        "20210314",
        "44269",
        "Sun, 14 Mar 2021 10:00:00 GMT",
        "2021年3月14日",
    ],
)
def test_dates(written):
    assert iso_day(written) == "2021-03-14"


@pytest.mark.parametrize("written", ["", "01/02/2024", "March 2021", "2021", "2021-13-45", "soon", "9" * 50])
def test_dates_that_name_no_one_day(written):
    assert iso_day(written) == ""


@pytest.mark.parametrize(
    ("other", "day"), [("14/03/2021", "2021-04-02"), ("03/14/2021", "2021-02-04"), ("", "")]
)
def test_a_column_shows_which_way_round_its_dates_are(read, other, day):
    claims = read("a.csv", f"claim,date\nOne,02/04/2021\nTwo,{other}\n", reader=read_claims)
    assert claims[0].fields["day"] == day
