import csv
import json
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import evenhand
from evenhand.cli.main import app
from tests.browser import opened
from tests.feed import SUBJECTS, claims_recipe, made_up_claims, restater
from tests.project import table_of
from tests.standin import standin

SCRIPT = "The volcano wrote </script><script>alert(1)</script> and <img src=x onerror=alert(2)> in its lava."


@pytest.fixture
def generators():
    with standin(restater(1)) as server:
        yield [server.generator()]


def claims_of(found):
    return pq.read_table(found.out).to_pylist()


def assigned(rows):
    return {row["id"]: row["topic"] for row in rows}


def topic_of(found, subject):
    return next(topic.id for topic in found.topics if subject in topic.keywords)


def test_topics_are_listed_and_the_same_in_any_order(tmp_path):
    rows = made_up_claims()
    found = evenhand.topics(claims_recipe(tmp_path / "a", rows))
    assert (found.claims, found.selected, found.rejected) == (42, 42, {"not_a_claim": 1})
    for subject in SUBJECTS:
        topic = found.topics[topic_of(found, subject)]
        assert topic.size == 14
        assert all(subject in example for example in topic.examples)
        assert topic.publishers == {"Rumour Desk": 0.3571, "Truth Meter": 0.3571, "Quote Watch": 0.2857}
    claims = claims_of(found)
    assert list(claims[0])[:5] == ["id", "text", "language", "topic", "confidence"]
    assert {claim["text"] for claim in claims} == {row["text"] for row in rows}
    assert claims_of(evenhand.topics(claims_recipe(tmp_path / "b", rows[::-1]))) == claims


def test_the_command(tmp_path):
    recipe, out = str(claims_recipe(tmp_path, made_up_claims())), tmp_path / "new" / "claims.parquet"
    shown = CliRunner().invoke(app, ["topics", recipe, "--out", str(out)]).output
    assert all(part in shown for part in ("volcano", "Truth Meter 36%", "Topics: 3", "claims.html"))
    assert pq.read_table(out).num_rows == 42
    assert len(json.loads(CliRunner().invoke(app, ["topics", recipe, "--json"]).output)["topics"]) == 3


@pytest.mark.parametrize("count", [1, 5])
def test_a_handful_of_claims(tmp_path, generators, count):
    keys = {"generators": generators, "topics": {"select": "a vaccine"}}
    found = evenhand.topics(claims_recipe(tmp_path, made_up_claims(["vaccine"], count), **keys))
    assert (found.topics, found.unassigned, found.selected) == ([], count, count)
    assert evenhand.build(tmp_path).counts.subsets["openai"].pairs == count


def test_build_uses_the_ids_that_were_shown_though_the_feed_has_grown(tmp_path, generators):
    rows = made_up_claims(["volcano", "football"])
    shown = evenhand.topics(claims_recipe(tmp_path, rows))
    before, volcano = assigned(claims_of(shown)), topic_of(shown, "volcano")
    # Clustered afresh, the largest topic would be number 0.
    rows += made_up_claims(["vaccine"], 30) + made_up_claims(["volcano"], 3, seed=1)
    built = evenhand.build(claims_recipe(tmp_path, rows, generators=generators, topics={"select": [volcano]}))
    passages = table_of(built, "passages")
    assert [(each["topic"], "volcano" in each["text"]) for each in passages] == [(volcano, True)] * 17
    assert built.counts.rejected["select"] == {"not_selected": 44}
    released = assigned(table_of(built, "topics"))
    assert before.items() < released.items()

    state = tmp_path / "datasets" / "set" / ".topics"
    shutil.rmtree(state)
    assert assigned(claims_of(evenhand.topics(tmp_path))) == released
    evenhand.topics(claims_recipe(tmp_path / "elsewhere", rows))
    shutil.copytree(tmp_path / "elsewhere" / "datasets" / "set" / ".topics", state, dirs_exist_ok=True)
    assert assigned(claims_of(evenhand.topics(tmp_path))) == released

    again = evenhand.topics(claims_recipe(tmp_path, topics={"min_size": 12}))
    assert min(topic.id for topic in again.topics) > max(released.values())


@pytest.mark.parametrize("selector", [{"keyword": "Volcano"}, "a volcanic eruption"])
def test_selection(tmp_path, selector):
    found = evenhand.topics(claims_recipe(tmp_path, made_up_claims(), topics={"select": [selector]}))
    assert all(claim["selected"] == ("volcano" in claim["text"]) for claim in claims_of(found))


def test_the_review_file_survives_a_spreadsheet_and_reruns(tmp_path, generators):
    def read():
        with review.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    review, rows = tmp_path / "review.csv", made_up_claims()
    rows.append({"text": "=SUM(A1) is what the volcano spelt out in lava.", "publisher": "@desk"})
    topics = {"select": {"keyword": "volcano"}, "review": "review.csv"}
    keys = {"topics": topics, "generators": generators, "sources": [{"path": "*"}]}
    recipe = claims_recipe(tmp_path, rows, **keys)
    with pytest.raises(evenhand.InputError, match="no such review file"):
        evenhand.build(recipe)
    other = next(claim for claim in claims_of(evenhand.topics(recipe)) if not claim["selected"])
    listed = read()
    assert len(listed) == evenhand.build(recipe).counts.passages == 15
    assert not any(cell.startswith(("=", "@")) for row in listed for cell in row.values())

    listed[0] |= {"decision": " Drop", "Note": "off topic; à voir"}
    listed.append({"id": other["id"], "decision": "keep"})
    with review.open("w", encoding="utf-16", newline="") as file:
        writer = csv.DictWriter(file, list(listed[0]), delimiter=";")
        writer.writeheader()
        writer.writerows(listed)
    built = evenhand.build(recipe)
    ids = {each["id"] for each in table_of(built, "passages")}
    assert built.version == 2
    assert other["id"] in ids
    assert listed[0]["id"].removeprefix("claim-") not in ids

    found = evenhand.topics(claims_recipe(tmp_path, rows + made_up_claims(["volcano"], 2, seed=1), **keys))
    assert (found.selected, len(read()), read()[0]) == (17, 18, listed[0])
    review.write_text(review.read_text().replace('"keep"', '"maybe"'))
    with pytest.raises(evenhand.InputError, match='row 16: the decision is "maybe"'):
        evenhand.build(recipe)


@pytest.mark.parametrize(
    ("keys", "out", "message"),
    [
        ({"kind": "corpus"}, None, "only claims have topics"),
        ({"language": "fi"}, None, r"leave no claim \(rejected: 1 not_a_claim, 42 wrong_language\)"),
        ({"topics": {"select": [7]}}, None, "there is no topic 7"),
        ({"topics": {"review": "feed.json"}}, None, "end its name with .csv"),
        ({}, "claims.csv", "end its name with .parquet"),
    ],
)
def test_bad_input(tmp_path, keys, out, message):
    recipe = claims_recipe(tmp_path, made_up_claims(), **keys)
    feed = (tmp_path / "feed.json").read_bytes()
    with pytest.raises(evenhand.InputError, match=message):
        evenhand.topics(recipe, out and tmp_path / out)
    assert (tmp_path / "feed.json").read_bytes() == feed


def test_the_map_in_a_browser(tmp_path):
    rows = [*made_up_claims(), {"text": SCRIPT, "publisher": "<script>alert(3)</script>"}]
    found = evenhand.topics(claims_recipe(tmp_path, rows, topics={"select": {"keyword": "football"}}))
    with opened(Path(found.map)) as page:
        assert page.locator("svg g").count() == page.locator("button.topic").count() == 3
        page.locator("svg g", has_text="vaccine").click()
        assert ["vaccine" in text for text in page.locator(".claim").all_inner_texts()] == [True] * 14
        page.fill("#search", "VOLCANO alert")
        assert page.locator(".claim").all_inner_texts() == [SCRIPT]
        assert "<script>alert(3)</script>" in page.inner_text("main")
        assert (page.locator("svg .missed").count(), page.locator("img").count()) == (2, 0)
        page.fill("#search", "quote watch")
        page.check("#only input")
        assert page.inner_text("#count") == "4 matching claims"
