import shutil
from itertools import pairwise
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand.release.read import open_release
from tests.project import RECORDED, build, made_up_pairs, rows_of, table_of
from tests.standin import made_up_passages, rewrite, standin


def everything_in(release):
    files = (path for path in Path(release).rglob("*") if path.is_file())
    return " ".join(
        str(pq.read_table(each).to_pylist()) if each.suffix == ".parquet" else each.read_text()
        for each in files
    )


def test_rows_stay_as_pairs_generators_and_sources_are_added(tmp_path):
    rows = [{"text": text} for text in made_up_passages(60)]
    with standin() as server:
        gpt, gem = server.generator("openai", name="gpt"), server.generator("gemini", name="gem")
        versions = [
            build(tmp_path, rows[:30], pairs=10, generators=[gpt]),
            build(tmp_path, pairs=20, generators=[gpt]),
            build(tmp_path, pairs=20, generators=[gpt, gem]),
        ]
        paid = len(server.calls)
        (tmp_path / "datasets/set/ledger.sqlite").unlink()
        shares = {"train": 0.2, "test": 0.8}
        versions.append(build(tmp_path, rows, pairs=25, generators=[gpt, gem], split=shares))
    assert len(server.calls) == paid + 10
    for number, (earlier, later) in enumerate(pairwise(versions), 2):
        assert (later.version, open_release(later).record.parent.digest) == (number, earlier.digest)
        assert all(row in rows_of(later) for row in rows_of(earlier))
        assert evenhand.verify(later, rebuild=True).problems == []
    assert (
        rows_of(tmp_path / "datasets/set/latest")
        == rows_of(tmp_path / "datasets/set")
        == rows_of(versions[-1])
    )


def test_a_new_prompt_replaces_the_ai_rows_and_keeps_the_splits(tmp_path):
    rows = [{"text": text} for text in made_up_passages(20)]
    with standin() as server:
        first = build(tmp_path, rows, generators=[server.generator("openai")])
        second = build(tmp_path, seed=1, generators=[server.generator("openai", prompt="Reword this.")])
    assert not {row["request_id"] for row in rows_of(first) if row["label"]} & {
        row["request_id"] for row in rows_of(second)
    }
    assert {(row["passage_id"], row["split"]) for row in rows_of(first)} == {
        (row["passage_id"], row["split"]) for row in rows_of(second)
    }


def test_a_newcomer_that_would_bridge_two_splits_is_rejected(tmp_path):
    rows = made_up_pairs(40)
    first = build(tmp_path, rows)
    train, test = (evenhand.load(first, split=split).to_pylist()[:2] for split in ("train", "test"))
    more = " Then it rained on the hills for days. Nobody went out, and the lanes filled up with brown water."
    bridge = {"text": train[0]["text"] + more, "ai": test[1]["text"] + more}
    assert build(tmp_path, [*rows, bridge]).status == "unchanged"
    grown = build(tmp_path, [*rows, *made_up_pairs(1, 5), bridge])
    assert grown.counts.subsets["mine"].rejected == {"bridges_splits": 1}


def test_withdrawn_rows_and_documents_leave_no_text_in_any_file(tmp_path):
    rows = [
        row | {"book": f"book {n % 5}", "other": rewrite(row["text"], 1)}
        for n, row in enumerate(made_up_pairs(30))
    ]
    rows += [row | {"book": "copies"} for row in rows[:3]]
    keys = {
        "sources": [{"path": "*.jsonl", "document": "book"}],
        "generators": [RECORDED, RECORDED | {"name": "other", "column": "other"}],
    }
    before = rows_of(build(tmp_path, rows, **keys))
    human, ai = [row for row in before if row["document"] != "book 4"][:4:3]
    withdraw = [{"row": row["id"], "reason": "asked to"} for row in (human, ai)] + [
        {"document": "book 4", "reason": "not ours"}
    ]
    gone = [
        row
        for row in before
        if row is ai or row["document"] == "book 4" or row["passage_id"] == human["passage_id"]
    ]
    for extra in ([], made_up_pairs(2, 9)):
        extra = [row | {"book": "new", "other": rewrite(row["text"], 1)} for row in extra]
        built = build(tmp_path, rows + extra, withdraw=withdraw, **keys)
        contents = everything_in(built)
        assert not [row for row in gone if row["text"][:120] in contents]
        assert all(
            row in rows_of(built) for row in before if row not in gone and row["pair_id"] != ai["pair_id"]
        )
        assert [each.reason for each in open_release(built).record.withdrawals] == [
            "asked to",
            "asked to",
            "not ours",
        ]
        assert "withdrawn" in {row["reason"] for row in table_of(built, "rejected")}
        assert evenhand.verify(built, rebuild=True).problems == []


def test_a_withdrawn_response_takes_its_copies_with_it(tmp_path):
    rows = [row | {"other": rewrite(row["text"], 1)} for row in made_up_pairs(10)]
    text = rows[0]["ai"]
    rows[1]["ai"], rows[2]["other"] = f"Here is the rewritten text:\n\n{text}", text
    keys = {"generators": [RECORDED, RECORDED | {"name": "other", "column": "other"}]}
    row = next(row for row in rows_of(build(tmp_path, rows, **keys), "mine") if row["text"] in text)
    for extra in ([], [made_up_pairs(1, 9)[0] | {"other": ""}]):
        built = build(tmp_path, rows + extra, withdraw=[{"row": row["id"], "reason": "asked to"}], **keys)
        assert row["text"] not in everything_in(built)
        assert [built.counts.subsets[name].rejected["withdrawn"] for name in ("mine", "other")] == [2, 1]
        assert evenhand.verify(built, rebuild=True).problems == []


@pytest.mark.parametrize("target", [{"row": "0123456789abcdef0123"}, {"document": "no such book"}])
def test_a_withdrawal_that_names_nothing_is_an_error(tmp_path, target):
    build(tmp_path, made_up_pairs(5))
    with pytest.raises(evenhand.InputError, match="withdraw: no"):
        build(tmp_path, withdraw=[target | {"reason": "asked to"}])


def test_a_rebuild_needs_the_true_parent(tmp_path):
    first = build(tmp_path, made_up_pairs(5))
    second = shutil.copytree(build(tmp_path, made_up_pairs(9)), tmp_path / "handed" / "over")
    assert evenhand.verify(second)
    with pytest.raises(evenhand.InputError, match="needs the parent, v1"):
        evenhand.verify(second, rebuild=True)
    with pytest.raises(evenhand.InputError, match="not the parent"):
        evenhand.verify(second, rebuild=True, parent=second)
    assert evenhand.verify(second, rebuild=True, parent=first).rebuilt


def test_nothing_builds_on_a_damaged_release(tmp_path):
    first = build(tmp_path, made_up_pairs(5))
    Path(first, "passages.parquet").write_bytes(b"")
    with pytest.raises(evenhand.InputError, match=r"damaged.*passages\.parquet"):
        build(tmp_path, made_up_pairs(9))
