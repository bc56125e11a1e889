import os

import pytest

import evenhand
from tests.project import RECORDED, build, command, made_up_pairs, rows_of, table_of
from tests.standin import default_reply, made_up_passages, standin


def test_a_diff_names_what_was_added(tmp_path):
    first = build(tmp_path, made_up_pairs(10))
    with standin() as server:
        build(tmp_path, made_up_pairs(14), generators=[RECORDED, server.generator("openai", name="gpt")])
    found = evenhand.diff(first, tmp_path / "datasets/set/latest")
    assert (found.same_content, found.moved) == (False, 0)
    assert dict(found.rows["mine"]) == {"kept": 20, "added": 8, "removed": 0}
    assert [change.key for change in found.recipe + found.sources + found.models] == [
        "generators.gpt",
        "texts.jsonl",
        "gpt",
    ]
    assert evenhand.diff(first, first).recipe == []
    assert evenhand.diff(tmp_path / "datasets/set") == found
    with pytest.raises(evenhand.InputError, match="is the first version"):
        evenhand.diff(first)


def test_a_diff_is_loud_about_rows_that_changed_split(tmp_path):
    first = build(tmp_path, made_up_pairs(10))
    second = build(tmp_path, hold_out={"domains": ["general"]})
    moved = sum(row["split"] != "test" for row in rows_of(first))
    assert evenhand.diff(first, second).moved == moved > 0
    assert f"WARNING: {moved} ROWS MOVED BETWEEN SPLITS" in command("diff", first.path, second.path).stdout


def test_a_trace_shows_place_prompt_response_cuts_and_cost(tmp_path):
    paragraphs, extra = (
        made_up_passages(6),
        " Nobody in the village ever spoke of that strange day again, not even the oldest of them.",
    )
    (tmp_path / "book.txt").write_text("\n\n".join(paragraphs))

    def reply(call):
        return (
            ""
            if call is server.calls[0]
            else f"Here is the rewritten passage:\n\n{default_reply(call)}{extra}"
        )

    with standin(reply) as server:
        keys = {"sources": [{"path": "book.txt"}], "chunk": {"words": 96}}
        built = build(tmp_path, generators=[server.generator("openai")], **keys)
    row = rows_of(built)[1]
    human, ai = evenhand.trace(built, row["id"]).sides
    assert human.cut_before + human.text + human.cut_after == human.origin.text
    line = (tmp_path / "book.txt").read_text().split("\n")[int(human.origin.place.removeprefix("line ")) - 1]
    assert (human.origin.source.name, human.origin.text[:40] in line) == ("book.txt", True)
    (call,) = ai.calls
    assert call.prompt[0]["content"].endswith(human.origin.text)
    assert call.response == f"Here is the rewritten passage:\n\n{ai.cut_before}{row['text']}{ai.cut_after}"
    assert (ai.cut_after.endswith(extra), call.usd > 0) == (True, True)
    assert "Cut from the end" in command("trace", built.path, row["pair_id"]).stdout

    empty = next(each for each in table_of(built, "rejected") if each["reason"] == "empty")
    assert evenhand.trace(built, empty["id"]).rejections == [empty]
    with pytest.raises(evenhand.InputError, match="has no row"):
        evenhand.trace(built, "nothing")


def test_redirected_output_holds_any_script_whatever_the_code_page(tmp_path):
    built = build(tmp_path, made_up_pairs(3), generators=[RECORDED | {"model": "通义"}])
    done = command(
        "trace", built.path, rows_of(built)[0]["id"], env=os.environ | {"PYTHONIOENCODING": "cp1252"}
    )
    assert "label 1, 通义" in done.stdout
