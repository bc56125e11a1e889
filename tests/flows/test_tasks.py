import json
import random

import pytest

import evenhand
from evenhand.curation.edges import gap
from evenhand.curation.sentences import to_prose
from evenhand.schemas.errors import InputError
from tests.project import RECORDED, build, rows_of, table_of, write_recipe
from tests.standin import Reply, default_reply, made_up_passages, rewrite, standin

TASKS = ("polish", "continue", "mirror", "prompt", "boundary", "mixed")


def texts(count, seed=0):
    return [{"text": text} for text in made_up_passages(count, seed)]


def fresh(call, sentences=8):
    return made_up_passages(1, call.seed, sentences)[0]


def like_a_model(call):
    """With chatter, paragraphs and a length of its own."""
    if call.prompt.startswith(("Rewrite", "Edit")):
        return "Here is the revised text:\n\n" + default_reply(call)
    if call.prompt.startswith("Summarise"):
        return fresh(call, 2)
    return "Sure! Here is the passage:\n\n" + fresh(call, 6 + call.seed % 5).replace(". ", ".\n\n", 2)


def run(folder, rows, reply=like_a_model, keys=None, **settings):
    with standin(reply) as server:
        return build(folder, rows, generators=[server.generator(**settings)], **keys or {}), server.calls


def pairs_of(release, subset=None):
    rows = rows_of(release, subset)
    return list(zip(rows[::2], rows[1::2], strict=True))


def passages_of(release):
    return {row["id"]: row["text"] for row in table_of(release, "passages")}


def reasons(built, subset="openai"):
    return built.counts.subsets[subset].rejected


@pytest.fixture(scope="module")
def every_task(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tasks")
    with standin(like_a_model) as server:
        generators = [server.generator(name=task, task=task) for task in TASKS]
        first = build(folder, texts(120), generators=generators)
        calls = list(server.calls)
        return first, calls, build(folder, texts(10, seed=1) + texts(120), generators=generators)


def test_every_task_passes_the_gate_keeps_its_rows_and_rebuilds(every_task):
    first, _, second = every_task
    assert first.verdict == second.verdict == "passed"
    assert all(first.counts.subsets[task].pairs >= 108 for task in TASKS)
    assert 60 <= second.requests <= 70  # a boundary can fall where an opening ends
    later = {row["id"]: row for row in rows_of(second)}
    merged = {row["group_id"]: later[row["id"]]["group_id"] for row in rows_of(first)}
    assert all(later[row["id"]] == row | {"group_id": merged[row["group_id"]]} for row in rows_of(first))
    assert set(merged.values()) <= set(merged)
    assert evenhand.verify(second, rebuild=True).problems == []


def test_human_rows_lie_where_their_cut_says(every_task):
    passages = passages_of(every_task[0])
    for human, ai in pairs_of(every_task[0]):
        assert passages[human["passage_id"]][human["cut_start"] : human["cut_end"]] == human["text"]
        assert ai["cut_end"] - ai["cut_start"] == len(ai["text"])
        assert gap(len(human["text"]), len(ai["text"])) <= 0.05


def test_the_opening_of_a_continuation_is_in_neither_class(every_task):
    built, passages = every_task[0], passages_of(every_task[0])
    requests = {row["request_id"]: row["request"] for row in table_of(built, "responses")}
    for human, ai in pairs_of(built, "continue"):
        opening = json.loads(requests[ai["request_id"]])["messages"][-1]["content"].partition("\n\n")[2]
        assert passages[human["passage_id"]].startswith(opening) and human["cut_start"] > len(opening)


def test_a_mirror_is_written_from_the_summary_alone(every_task):
    built, calls, _ = every_task
    summaries = {row["text"] for row in table_of(built, "responses") if not row["final"]}
    assert len(summaries) == 120
    assert summaries <= {call.passage for call in calls if call.prompt.startswith("Write an original")}


@pytest.mark.parametrize("task", ["boundary", "mixed"])
def test_offsets_part_the_two_authors_exactly(every_task, task):
    built, passages = every_task[0], passages_of(every_task[0])
    responses = {row["request_id"]: to_prose(row["text"]).text for row in table_of(built, "responses")}
    for human, ai in pairs_of(built, task):
        assert human["spans"] is None and human["boundary"] is None
        assert ai["boundary"] == (ai["spans"][0][0] if task == "boundary" else None)
        edges = [0, *(edge for span in ai["spans"] for edge in span), len(ai["text"])]
        parts = [ai["text"][start:end] for start, end in zip(edges, edges[1:], strict=False)]  # noqa: RUF007
        assert all(part.strip() in passages[ai["passage_id"]] for part in parts[::2])
        assert all(part in responses[ai["request_id"]] for part in parts[1::2])


def test_polish_measures_its_change_and_rejects_only_next_to_none(tmp_path):
    rows = texts(3)

    def reply(call):
        words, place = call.passage.split(), [row["text"] for row in rows].index(call.passage)
        for index in range(1, 12 * (0, 3, 8)[place], 12):
            words[index] = "x" * len(words[index])
        return " ".join(words)

    built, _ = run(tmp_path, rows, reply, task="polish")
    assert reasons(built) == {"near_copy": 1}
    for _, ai in pairs_of(built):
        assert ai["change"] == pytest.approx(
            sum("xx" in word for word in ai["text"].split()) / len(ai["text"].split()), abs=1e-4
        )


@pytest.mark.parametrize("task", ["continue", "mirror", "prompt", "boundary"])
def test_reciting_another_part_of_the_document_is_rejected(tmp_path, task):
    rows, finals = [row | {"book": "one"} for row in texts(12)], []

    def reply(call):
        if call.prompt.startswith("Summarise"):
            return fresh(call, 2)
        finals.append(call)
        other = next(row["text"] for row in rows[::-1] if row["text"][:40] not in call.prompt)
        famous = ". ".join(other.split(". ")[3:5]) + "."
        return {1: other, 2: f"{fresh(call)} {famous}"}.get(len(finals), fresh(call))

    keys = {"sources": [{"path": "texts.jsonl", "document": "book"}]}
    assert reasons(run(tmp_path, rows, reply, keys, task=task)[0])["near_copy"] == 2


def test_free_writing_that_runs_into_the_limit_keeps_its_whole_sentences(tmp_path):
    counts = iter([2, 12, 12, 12])

    def reply(call):
        return Reply(fresh(call, next(counts)) + " It was then that Mr.", finish="length")

    built, _ = run(tmp_path, texts(4), reply, task="continue")
    assert reasons(built) == {"truncated": 1}
    assert len(pairs_of(built)) == 3 and not any("Mr" in row["text"] for row in rows_of(built))


def test_a_template_takes_columns_and_skips_rows_that_leave_them_empty(tmp_path):
    rows = [row | {"question": "Why {words}?" if place else " "} for place, row in enumerate(texts(6))]
    built, calls = run(tmp_path, rows, task="prompt", prompt="Answer in {words} words: {question}")
    assert len({call.seed for call in calls}) == len(calls) == 5
    assert all(call.prompt.endswith(" words: Why {words}?") for call in calls)
    lost = [row for row in table_of(built, "rejected") if row["stage"] == "generate"]
    assert [(row["text"], row["reason"]) for row in lost] == [(rows[0]["text"], "empty")]


@pytest.mark.parametrize("file", ["book.txt", "texts.jsonl"])
def test_a_slot_that_no_source_has_is_an_error(tmp_path, file):
    (tmp_path / "book.txt").write_text(made_up_passages(1)[0])
    generator = {"name": "a", "provider": "openai", "model": "m", "task": "prompt", "prompt": "On {titel}"}
    with pytest.raises(InputError, match="titel"):
        evenhand.plan(write_recipe(tmp_path, texts(2), sources=[{"path": file}], generators=[generator]))


def test_each_row_records_the_wording_persona_and_decoding_that_it_got(tmp_path):
    grid = {"temperature": [0.5, 1.0], "top_p": 0.9}
    wordings = ["Rewrite this.", "Rewrite that: {text}"]
    built, _ = run(
        tmp_path,
        texts(60),
        fresh,
        model="any",
        prompt=wordings,
        persona=["A poet.", "A clerk."],
        decoding=grid,
    )
    requests = {row["request_id"]: json.loads(row["request"]) for row in table_of(built, "responses")}
    for human, ai in pairs_of(built):
        body = requests[ai["request_id"]]
        assert body["messages"][0]["content"] == ai["persona"] and human["persona"] is None
        assert body["messages"][1]["content"].startswith(wordings[ai["wording"]][:12])
        assert json.loads(ai["decoding"]) == {key: body[key] for key in grid}
    assert len({(ai["wording"], ai["persona"], ai["decoding"]) for _, ai in pairs_of(built)}) == 8


@pytest.mark.parametrize("task", TASKS)
def test_recorded_text_suits_every_task(tmp_path, task):
    """As such sets usually come: both texts start with the same thirty words."""
    rows = [
        {"text": text, "ai": " ".join(text.split()[:30] + other.split()[30:])}
        for text, other in zip(made_up_passages(10), made_up_passages(10, seed=1), strict=True)
    ]
    rows = rows if task in ("continue", "boundary") else [row | {"ai": rewrite(row["text"])} for row in rows]
    if task in ("mirror", "prompt"):
        rows = [row | {"ai": other} for row, other in zip(rows, made_up_passages(10, seed=1), strict=True)]
    built = build(tmp_path, rows, generators=[RECORDED | {"task": task}])
    assert len(pairs_of(built)) >= 9
    if task == "continue":
        assert all(len(row["text"].split()) < 75 < row["cut_start"] for row in rows_of(built))
    assert evenhand.verify(built, rebuild=True).problems == []


@pytest.mark.parametrize("method", ["match", "none"])
def test_the_other_ways_to_balance_keep_the_offsets(tmp_path, method):
    with standin(like_a_model) as server:
        generators = [server.generator(name=task, task=task) for task in ("continue", "boundary", "mixed")]
        built = build(tmp_path, texts(20), generators=generators, balance={"method": method})
    assert all(ai["spans"] for task in ("boundary", "mixed") for _, ai in pairs_of(built, task))
    assert {row["method"] for row in rows_of(built)} == {method}


def test_chinese_is_joined_without_spaces(tmp_path):
    def chinese(seed):
        draw, letters = (
            random.Random(seed),
            "农夫医生老师水手商人昨天今早上那年冬晚饭以后在桥边市场里学校门口河找到了修好卖掉带走",
        )
        return "".join("".join(draw.choices(letters, k=draw.randint(10, 20))) + "。" for _ in range(8))

    with standin(lambda call: chinese(call.seed).replace("。", "。\n", 3)) as server:
        generators = [server.generator(name=task, task=task) for task in ("boundary", "mixed")]
        built = build(tmp_path, [{"text": chinese(seed)} for seed in range(12)], generators=generators)
    passages = passages_of(built)
    assert len(pairs_of(built)) >= 20
    for _, ai in pairs_of(built):
        text, (start, end) = ai["text"], ai["spans"][0]
        assert " " not in text and text[:start] in passages[ai["passage_id"]]
        assert text[end - 1] == "。" and text[start - 1 : start] in ("", "。")


def test_another_documents_text_is_not_taken_for_ai_however_it_is_cut(tmp_path):
    short, long = made_up_passages(6, 1, 6), made_up_passages(6, 2, 9)
    rows = [{"text": text, "ai": other} for text, other in zip(short, long, strict=True)]
    rows += [{"text": text, "ai": rewrite(text)} for text in long]
    built = build(tmp_path, rows, split={"train": 1})
    assert [row["reason"] for row in table_of(built, "rejected")].count("duplicate") == 6
    assert not any(row["text"] in " ".join(long) for row in rows_of(built) if row["label"])
