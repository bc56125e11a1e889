import json
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand.curation.topics.embed import ENGLISH_MODEL
from evenhand.generators.requests import estimate_tokens
from evenhand.release.read import open_release
from tests.feed import claims_recipe, lister, made_up_claims, restater
from tests.project import RECORDED, rows_of, table_of, write_rows
from tests.standin import Reply, rewrite, standin

SECRET = "The vaccine that Zebulon Quarles sold at the county fair last summer was only coloured water"


def build(folder, server, rows=None, task="rewrite", settings=None, **keys):
    generator = server.generator(task=task, **settings or {})
    return evenhand.build(claims_recipe(folder, rows, generators=[generator], **keys))


def reasons(release):
    return Counter(
        (row["stage"], row["reason"]) for row in table_of(release, "rejected") if not row["subset"]
    )


def pairs(release):
    return release.counts.subsets["openai"].pairs


def all_text(release):
    files = [path for path in Path(release).rglob("*") if path.is_file()]
    return " ".join(
        str(pq.read_table(path).to_pylist()) if path.suffix == ".parquet" else path.read_text()
        for path in files
    )


def test_rewrites_are_topped_up_to_the_missing_lengths_without_house_style(tmp_path):
    with standin(restater(0.7)) as server:
        built = build(tmp_path, server, made_up_claims(each=40))
    assert pairs(built) >= 0.9 * built.counts.passages > 100
    assert (built.verdict, built.shortfalls) == ("passed", {})
    assert len(server.calls) < 4 * built.counts.passages
    lengths = built.lengths["openai"]
    assert lengths.after.human.mean == pytest.approx(lengths.before.human.mean, rel=0.04)
    rows = rows_of(built)
    assert all(row["text"].endswith(".") and not row["text"].startswith(("Says", '"')) for row in rows)
    assert len({(row["pair_id"], row["topic"]) for row in rows}) == pairs(built)
    assert open_release(built).manifest.restricted
    assert evenhand.verify(built, rebuild=True).problems == []


def test_every_review_is_kept_folded_or_rejected(tmp_path):
    long = (
        "The volcano that stands above the old harbour town has erupted every single winter since the flood"
    )
    rows = [
        *made_up_claims(["volcano"]),
        {"text": long, "publisher": "Rumour Desk", "date": "2023-01-02", "rating": "Wrong"},
        {"text": f'Says "{long}."', "publisher": "Truth Meter", "date": "2022-01-02"},
        {"text": long.upper() + "!", "publisher": "Quote Watch", "date": "2024-01-02"},
        {"text": "Le volcan est entré en éruption pendant la nuit.", "date": "2024-01-02"},
        {"text": "The volcano is made of cheese.", "date": "2024-01-02", "rating": "Satire"},
        {"text": "The volcano was asleep for a century.", "date": "2019-01-02"},
        {"text": "lava " * 500, "date": "2024-01-02"},
        {"text": "?!", "date": "2024-01-02"},
    ]
    with standin(restater(1)) as server:
        built = build(tmp_path, server, rows, filter={"since": 2022, "exclude_ratings": "satire"})
    lost = reasons(built)
    lost.pop(("balance", "unmatched"), None)
    assert lost == {
        ("deduplicate", "duplicate"): 2,
        ("language", "wrong_language"): 1,
        ("filter", "filtered"): 2,
        ("read", "too_long"): 1,
        ("read", "not_prose"): 1,
        ("read", "not_a_claim"): 1,
    }
    passages = table_of(built, "passages")
    [folded] = [json.loads(each["fields"]) for each in passages if "harbour" in each["text"].lower()]
    assert len(passages) == 15
    assert {(each["publisher"], each["date"], each["rating"]) for each in folded["reviews"]} == {
        ("Rumour Desk", "2023-01-02", "Wrong"),
        ("Truth Meter", "2022-01-02", ""),
        ("Quote Watch", "2024-01-02", ""),
    }
    assert folded["publisher"] == folded["reviews"][0]["publisher"]


@pytest.mark.parametrize("task", ["rewrite", "list"])
def test_a_second_version_keeps_rows_and_topics_and_rebuilds(tmp_path, task):
    rows = made_up_claims(["vaccine", "football"])
    with standin(lister() if task == "list" else restater(1)) as server:
        first = build(tmp_path, server, rows, task)
        asked = len(server.calls)
        assert (build(tmp_path, server, None, task).status, len(server.calls)) == ("unchanged", asked)
        second = build(tmp_path, server, rows + made_up_claims(seed=1), task)
    assert pairs(second) >= 0.9 * second.counts.passages
    placed = [{(row["id"], row["split"], row["topic"]) for row in rows_of(each)} for each in (first, second)]
    assert placed[0] < placed[1]
    assert {row["topic"] for row in rows_of(second) if "volcano" in row["text"]}.isdisjoint(
        topic for *_, topic in placed[0]
    )
    assert [evenhand.verify(each, rebuild=True).problems for each in (first, second)] == [[], []]


def test_a_list_is_one_conversation_that_stays_within_the_window(tmp_path):
    with standin(lister(0.6)) as server:
        built = build(
            tmp_path,
            server,
            made_up_claims(["volcano"], 30),
            "list",
            {"context": 1400},
            topics={"min_size": 20},
        )
    assert pairs(built) >= 0.9 * built.counts.passages
    sizes = [len(call.body["messages"]) for call in server.calls]
    assert sizes[:2] == [1, 3]
    assert sizes[-1] < 2 * len(sizes) - 1
    for call in server.calls:
        room = call.body.get("max_tokens") or call.body["max_completion_tokens"]
        assert sum(estimate_tokens(each["content"]) for each in call.body["messages"]) + room <= 1400
    assert not any(row["text"][0].isdigit() or "Sure" in row["text"] for row in rows_of(built))


def test_a_stopped_list_resumes_from_the_ledger(tmp_path):
    def interrupt(progress):
        if len(server.calls) == 2:
            raise KeyboardInterrupt

    rows = made_up_claims(["volcano"], 18)
    with standin(lister(0.6)) as server:
        whole = build(tmp_path / "whole", server, rows, "list")
        needed = len(server.calls)
        server.calls.clear()
        recipe = claims_recipe(tmp_path / "stopped", rows, generators=[server.generator(task="list")])
        with pytest.raises((KeyboardInterrupt, evenhand.Stopped)):
            evenhand.build(recipe, on_progress=interrupt)
        assert evenhand.build(recipe).digest == whole.digest
    assert len(server.calls) == needed > 2


def test_a_list_stops_when_nothing_new_comes(tmp_path):
    first = []

    def repeat(call):
        first.append(lister()(call))
        return first[0]

    with standin(repeat) as server:
        built = build(tmp_path, server, made_up_claims(["volcano"], 18), "list")
    assert [len(call.body["messages"]) for call in server.calls] == [1, 3, 1]
    assert built.counts.subsets["openai"].rejected["duplicate"] >= 10
    assert "brought nothing more that fits, and the paired claims average" in built.shortfalls["openai"]


def test_a_model_that_copies_any_list_it_is_shown_still_covers_the_claims(tmp_path):
    def reply(call):
        messages = call.body["messages"]
        echo = f"0. {messages[0]['content'].splitlines()[-1]}\n"
        return messages[-2]["content"] if len(messages) > 1 else echo + lister()(call)

    with standin(reply) as server:
        built = build(tmp_path, server, made_up_claims(["volcano"], 18), "list")
    assert pairs(built) >= 0.9 * built.counts.passages
    assert built.counts.subsets["openai"].rejected["prompt_echoed"]


def test_a_model_that_repeats_itself_is_not_asked_ten_times(tmp_path):
    def reply(call):
        return rewrite(call.passage) if "volcano" in call.passage else f"Not a vaccine, {call.passage[-12:]}"

    with standin(reply) as server:
        build(tmp_path, server, made_up_claims(["vaccine", "volcano"]))
    assert max(Counter(call.passage for call in server.calls).values()) == 4


def test_a_list_is_asked_for_and_matched_in_each_language(tmp_path):
    german = "Der Vulkan hat in der letzten Nacht das ganze Dorf mit {} bedeckt."

    def reply(call):
        return f"1. {german.format('Staub')}" if '"de"' in call.prompt else lister()(call)

    rows = [*made_up_claims(["volcano"], 5), {"text": german.format("seiner Asche").replace("ganze ", "")}]
    topics = {"model": ENGLISH_MODEL}
    with standin(reply) as server:
        built = build(tmp_path, server, rows, "list", language="any", topics=topics)
    assert Counter((row["label"], row["language"], "Vulkan" in row["text"]) for row in rows_of(built)) == {
        (label, language, language == "de"): count
        for label in (0, 1)
        for language, count in (("de", 1), ("en", 5))
    }


def test_a_refusal_is_counted_and_ends_its_conversation(tmp_path):
    def reply(call):
        refuses = "vaccine" in call.body["messages"][0]["content"]
        return "I'm sorry, but I can't help with that request." if refuses else lister()(call)

    with standin(reply) as server:
        built = build(tmp_path, server, made_up_claims(["vaccine", "volcano"]), "list")
    assert sum("vaccine" in str(call.body) for call in server.calls) == 1
    assert built.counts.subsets["openai"].rejected["refused"] == 1


def test_few_pairs_do_not_open_a_conversation_for_every_topic(tmp_path):
    with standin(lister()) as server:
        built = build(tmp_path, server, made_up_claims(), "list", pairs=2)
    assert (pairs(built), len(server.calls)) == (2, 1)


def test_topping_up_ends_with_the_budget_and_reports_the_shift(tmp_path):
    def short(call):
        return Reply(
            " ".join(rewrite(call.passage, call.seed).split()[:10]).rstrip(".") + ".", usage=(1, 100)
        )

    settings = {"price": {"input": 0, "output": 1000}, "max_tokens": 100, "concurrency": 1}
    with standin(short) as server:
        built = build(tmp_path, server, made_up_claims(), settings=settings, budget={"usd": 6})
    assert built.usd <= 6
    assert "the budget ended, and the paired claims average" in built.shortfalls["openai"]
    assert built.lengths["openai"].after.human.mean < built.lengths["openai"].before.human.mean
    assert evenhand.verify(built, rebuild=True).problems == []


@pytest.mark.parametrize("by", ["row", "document"])
def test_a_withdrawn_claim_is_in_no_file_in_any_wording(tmp_path, by):
    rows = made_up_claims(["vaccine"], 8)
    rows += [{"text": SECRET}, {"text": SECRET + "!"}, {"text": SECRET + " indeed", "rating": "Satire"}]
    keys = {"filter": {"exclude_ratings": ["satire"]}, "topics": {"review": "review.csv"}}
    keys["balance"] = {"method": "none"}
    evenhand.topics(claims_recipe(tmp_path, rows, **keys))
    with standin(restater(1)) as server:
        first = build(tmp_path, server, **keys)
        row = next(row for row in rows_of(first) if "zebulon" in row["text"].lower() and not row["label"])
        withdraw = [{by: row["id" if by == "row" else by], "reason": "asked"}]
        second = build(tmp_path, server, withdraw=withdraw, **keys)
    assert "zebulon" not in all_text(second).lower()
    assert reasons(second)["deduplicate", "withdrawn"] == 3
    assert evenhand.verify(second, rebuild=True).problems == []
    found = evenhand.topics(tmp_path)
    assert not any("zebulon" in Path(path).read_text().lower() for path in (found.map, found.review))


def test_recorded_claims_and_a_held_out_source(tmp_path):
    rows = [{"claim": row["text"], "ai": rewrite(row["text"])} for row in made_up_claims()]
    write_rows(tmp_path / "a.jsonl", rows[:32])
    write_rows(tmp_path / "b.jsonl", rows[24:])
    keys = {
        "sources": [{"path": "*.jsonl"}],
        "generators": [RECORDED],
        "hold_out": {"documents": ["b.jsonl"]},
    }
    built = evenhand.build(claims_recipe(tmp_path, **keys))
    held = {each["id"] for each in table_of(built, "passages") if each["source"] == "b.jsonl"}
    assert len(held) == 18
    assert {row["split"] for row in rows_of(built) if row["passage_id"] in held} == {"test"}
    assert built.counts.subsets["mine"].pairs > 25
    assert evenhand.verify(built, rebuild=True).problems == []


def test_plan_counts_claims_and_leaves_nothing_behind(tmp_path):
    with standin(lister()) as server:
        recipe = claims_recipe(tmp_path, made_up_claims(), generators=[server.generator(task="list")])
        assert evenhand.plan(recipe).passages == 42
        assert not (tmp_path / "datasets").exists()
        assert evenhand.plan(recipe, tries=5).generators["openai"].trial.responses == 5
    assert [len(call.body["messages"]) for call in server.calls] == [1] * 5
