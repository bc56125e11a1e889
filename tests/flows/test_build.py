import os
import random
from collections import Counter
from pathlib import Path

import pytest

import evenhand
from evenhand.flows import workers
from evenhand.flows.run import exclusive
from evenhand.release.read import open_release
from tests.project import RECORDED, build, made_up_pairs, rows_of, table_of, write_recipe, write_rows
from tests.standin import Reply, default_reply, error, made_up_passages, rewrite, standin


def human_rows(count, seed=0):
    return [{"text": text} for text in made_up_passages(count, seed)]


def test_books_become_a_release_that_verifies(tmp_path):
    (tmp_path / "books").mkdir()
    for number in range(3):
        (tmp_path / "books" / f"{number}.txt").write_text("\n\n".join(made_up_passages(45, number)))
    with standin(lambda call: "Sure! Here is the rewritten passage:\n\n" + default_reply(call)) as server:
        generators = [server.generator("openai", name="gpt"), server.generator("gemini", name="gem")]
        sources = [{"path": "books/*.txt", "domain": "fiction", "license": "CC0-1.0"}]
        built = build(tmp_path, sources=sources, chunk={"words": 100}, generators=generators)
    assert (built.status, built.version, built.verdict) == ("published", 1, "passed")
    assert len(server.calls) == built.requests == 2 * built.counts.passages
    for subset in ("gpt", "gem"):
        rows = rows_of(built, subset)
        assert Counter(row["label"] for row in rows) == {0: len(rows) // 2, 1: len(rows) // 2}
        assert len(rows) // 2 >= 0.9 * built.counts.passages
        assert {row["split"] for row in rows} == {"train", "validation", "test"}
        assert not any("Sure" in row["text"] for row in rows)
    record = open_release(built).record
    assert {source.license for source in record.sources} == {"CC0-1.0"}
    assert record.generators["gpt"].usd > 0
    assert evenhand.verify(built, rebuild=True).problems == []


def test_a_rerun_asks_for_nothing_and_new_rows_alone_are_paid_for(tmp_path):
    with standin() as server:
        keys = {"generators": [server.generator("openai")]}
        first = build(tmp_path, human_rows(20), **keys)
        again = build(tmp_path, **keys)
        assert (again.status, again.version, len(server.calls)) == ("unchanged", 1, 20)
        assert build(tmp_path, human_rows(20)[::-1], **keys).status == "unchanged"
        second = build(tmp_path, human_rows(5, seed=1) + human_rows(20), **keys)
    assert (second.version, len(server.calls)) == (2, 25)
    assert all(row in rows_of(second) for row in rows_of(first))


def test_the_digest_ignores_the_order_of_files_and_the_number_of_cores(tmp_path, monkeypatch):
    rows = made_up_pairs(120)
    rows += [{"text": row["text"].replace(".", "!", 1), "ai": rewrite(row["text"], 1)} for row in rows[:10]]
    digests = set()
    for cores in (1, 2):
        monkeypatch.setenv("EVENHAND_WORKERS", str(cores))
        monkeypatch.setattr(workers, "FEW_SHARDS", 0)
        random.Random(cores).shuffle(rows)
        folder = tmp_path / str(cores)
        folder.mkdir()
        write_rows(folder / "a.jsonl", rows[:50])
        write_rows(folder / "b.jsonl", rows[50:])
        digests.add(build(folder).digest)
    assert len(digests) == 1


def test_every_bad_response_is_rejected_with_its_own_reason(tmp_path):
    rows = human_rows(30)
    replies = {
        "empty": lambda call: "",
        "truncated": lambda call: Reply(rewrite(call.passage)[:80], finish="length"),
        "refused": lambda call: "I'm sorry, but I can't help with that request.",
        "blocked": lambda call: Reply(None, finish="filter"),
        "near_copy": lambda call: call.passage,
        "prompt_echoed": lambda call: call.prompt,
        "failed": lambda call: error(call, 400, code="context_length_exceeded"),
    }
    faults = dict(zip((row["text"] for row in rows), replies.values(), strict=False))
    with standin(lambda call: faults.get(call.passage, default_reply)(call)) as server:
        built = build(tmp_path, rows, generators=[server.generator("openai", name="gpt")])
    counts = built.counts.subsets["gpt"]
    assert counts.rejected == dict.fromkeys(replies, 1)
    assert counts.pairs + len(replies) == counts.responses == 30
    assert evenhand.verify(built, rebuild=True).problems == []


def test_pairs_are_topped_up_to_the_number_asked_for_and_refusals_are_not_asked_again(tmp_path):
    def reply(call):
        return "I'm sorry, but I can't help with that." if len(call.passage) % 3 == 0 else default_reply(call)

    with standin(reply) as server:
        keys = {"generators": [server.generator("openai", name="gpt")]}
        built = build(tmp_path, human_rows(80), pairs=30, **keys)
        assert (built.counts.subsets["gpt"].pairs, built.shortfalls) == (30, {})
        assert len(server.calls) < 60
        short = build(tmp_path, pairs=500, **keys)
    assert "the sources offer only 80 passages" in short.shortfalls["gpt"]
    assert max(Counter(call.passage for call in server.calls if len(call.passage) % 3 == 0).values()) == 1


def test_a_generator_that_yields_nothing_stops_early_and_publishes_nothing(tmp_path):
    with standin(lambda call: call.passage) as server, pytest.raises(evenhand.CheckFailed, match="near_copy"):
        build(tmp_path, human_rows(200), pairs=20, generators=[server.generator("openai")])
    assert len(server.calls) <= 60
    assert (tmp_path / "datasets/set/unpublished/rejected.parquet").exists()
    assert not list(tmp_path.glob("datasets/set/v*"))


def test_the_gate_keeps_a_set_with_a_shortcut_from_being_published(tmp_path):
    rows = [{**row, "ai": row["ai"].rstrip(".")} for row in made_up_pairs(120)]
    rows = [{key: text.replace(". ", ", ") for key, text in row.items()} for row in rows]
    rows = [{**row, "ai": row["ai"].lower() + "."} for row in rows]
    with pytest.raises(evenhand.CheckFailed, match="lower"):
        build(tmp_path, rows, balance={"method": "none"})
    assert not list(tmp_path.glob("datasets/set/v*"))


def test_unpaired_texts_are_matched_by_length(tmp_path):
    draw = random.Random(0)
    human, ai = (
        [{"text": made_up_passages(1, f"{side}{n}", draw.randint(3, 9))[0]} for n in range(count)]
        for side, count in (("human", 300), ("ai", 120))
    )
    write_rows(tmp_path / "ai.json", ai)
    built = build(tmp_path, human, generators=[{"name": "mine", "provider": "recorded", "path": "ai.json"}])
    rows = rows_of(built)
    assert len(rows) >= 2 * 110
    assert {(row["method"], row["passage_id"] is None) for row in rows if row["label"]} == {("match", True)}
    assert evenhand.verify(built, rebuild=True).problems == []


def test_an_unpaired_text_is_matched_only_within_its_language(tmp_path):
    english = "The miller sold his last horse before the winter came in."
    french = "Le meunier a vendu son cheval avant le début de l'hiver ici."
    written = [
        "Une femme a fermé la porte du jardin pendant la nuit noire.",
        "Die Frau hat in der Nacht die Tür zum Garten geschlossen.",
    ]
    write_rows(tmp_path / "ai.json", [{"text": text} for text in written])
    generators = [{"name": "mine", "provider": "recorded", "path": "ai.json"}]
    human = [{"text": english}, {"text": french}]
    built = build(tmp_path, human, generators=generators)
    assert [row["text"] for row in rows_of(built)] == [french, written[0]]


def test_rows_that_repeat_a_human_text_serve_a_generator_each(tmp_path):
    rows = [
        {"text": text, "ai": rewrite(text, model), "by": model}
        for text in made_up_passages(20)
        for model in "xy"
    ]
    built = build(
        tmp_path, rows, generators=[RECORDED | {"name": each, "where": {"by": each}} for each in "xy"]
    )
    assert [counts.pairs for counts in built.counts.subsets.values()] == [20, 20]
    assert built.counts.rejected["deduplicate"] == {"duplicate": 20}


def test_two_editions_of_a_book_count_once(tmp_path):
    paragraphs = made_up_passages(30)
    (tmp_path / "first.txt").write_text("\n\n".join(paragraphs))
    (tmp_path / "second.txt").write_text("\n\n".join(paragraphs[1:]).replace("harbour", "harbor"))
    with standin() as server:
        keys = {"sources": [{"path": "*.txt"}], "chunk": {"words": 100}}
        built = build(tmp_path, generators=[server.generator("openai")], **keys)
    assert {row["document"] for row in rows_of(built)} == {"first.txt"}
    assert built.counts.rejected["deduplicate"] == {"other_edition": 1}


def test_braces_in_a_text_stay_text(tmp_path):
    text = "The form said {words} and {{ text }} and {0} in red. " + made_up_passages(1)[0]
    with standin() as server:
        generator = server.generator("openai", prompt='Say it for {reader}, not as {"a": 1}:\n\n{text}')
        build(tmp_path, [{"text": text, "reader": "{text}"}], generators=[generator])
    assert server.calls[0].prompt == f'Say it for {{text}}, not as {{"a": 1}}:\n\n{text}'


def test_sources_elsewhere_are_named_without_the_way_to_them(tmp_path):
    for seed, owner in enumerate(("first-owner", "second-owner")):
        (tmp_path / owner).mkdir()
        write_rows(tmp_path / owner / "texts.jsonl", made_up_pairs(5, seed))
    sources = [{"path": f"{tmp_path}/first-owner/texts.jsonl"}, {"path": f"{tmp_path}/second-owner/*.jsonl"}]
    near, far = (build(tmp_path / folder, sources=sources) for folder in ("near", "very/far"))
    assert near.digest == far.digest
    passages = table_of(near, "passages")
    assert len({passage["source"] for passage in passages}) == 2
    assert "-owner" not in str(passages) + Path(near, "data_manifest.yaml").read_text()


def test_a_release_holds_no_absolute_path_and_no_key(tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-made-up-0123456789")
    write_rows(tmp_path / "elsewhere.jsonl", human_rows(5))
    with standin() as server:
        built = build(
            tmp_path / "project",
            sources=[{"path": str(tmp_path / "elsewhere.jsonl")}],
            output=str(tmp_path / "out"),
            generators=[server.generator("openai", api_key_env="MY_KEY")],
        )
    texts = [
        path.read_text() for path in Path(built).iterdir() if path.is_file() and path.suffix != ".parquet"
    ]
    texts += [str(table_of(built, name)) for name in ("passages", "responses", "rejected")] + [
        str(rows_of(built))
    ]
    assert not any(str(tmp_path) in text or os.environ["MY_KEY"] in text for text in texts)


def test_two_runs_of_one_dataset_cannot_overlap(tmp_path):
    recipe = write_recipe(tmp_path, made_up_pairs(5))
    with exclusive(tmp_path / "datasets/set"), pytest.raises(evenhand.Stopped, match="another run"):
        evenhand.build(recipe)
    assert evenhand.build(recipe).status == "published"


def test_a_search_for_relatives_that_is_not_exhaustive_still_satisfies_the_gate(tmp_path, monkeypatch):
    monkeypatch.setattr("evenhand.curation.components._LEAST_PARTNERS", 1)
    monkeypatch.setattr("evenhand.curation.components._PAIR_BUDGET", 0)
    draw, sentences = random.Random(0), made_up_passages(30, sentences=1)
    texts = [" ".join(draw.sample(sentences, 4)) for _ in range(900)]
    built = build(tmp_path, [{"text": text, "ai": rewrite(text)} for text in texts], pairs=300)
    assert built.counts.subsets["mine"].pairs == 300
    assert evenhand.verify(built).problems == []


def test_text_recorded_beside_a_near_duplicate_pairs_with_the_passage_that_was_kept(tmp_path):
    rows = [
        {"text": text + ending, "ai": rewrite(text, model), "by": model}
        for text in made_up_passages(20)
        for model, ending in (("x", ""), ("y", " So it went."))
    ]
    built = build(tmp_path, rows, generators=[RECORDED | {"name": by, "where": {"by": by}} for by in "xy"])
    assert built.counts.passages == 20
    assert [subset.pairs for subset in built.counts.subsets.values()] == [20, 20]
    assert evenhand.verify(built, rebuild=True).problems == []
