import csv
import json
import shutil
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand.release.cells import disarmed
from tests.project import RECORDED, build, made_up_pairs, rows_of
from tests.standin import standin

RAID_COLUMNS = (
    "id adv_source_id source_id model decoding repetition_penalty attack domain title prompt generation"
)


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = made_up_pairs(60)
    rows[0] = {key: f'=HYPERLINK("x") {text}' for key, text in rows[0].items()}
    with standin() as server:
        generators = [RECORDED, server.generator("openai", name="gpt")]
        keys = {"generators": generators, "attribution": True, "robustness": {"attacks": ["homoglyph"]}}
        return build(tmp_path_factory.mktemp("export"), rows, **keys)


def exported(release, layout, folder, **options):
    done = evenhand.export(release, layout, folder, **options)
    rows = []
    for name in done.files:
        with Path(done.path, name).open(encoding="utf-8", newline="") as file:
            rows += csv.DictReader(file) if name.endswith(".csv") else map(json.loads, file)
    assert len(rows) == sum(done.files.values())
    return rows


def test_a_pool_is_balanced_and_has_each_passage_once(release, tmp_path):
    rows = exported(release, "jsonl", tmp_path)
    humans = [row["passage_id"] for row in rows if row["label"] == 0]
    assert len(set(humans)) == len(humans) == len(rows) / 2 == 60
    assert set(Counter(row["pair_id"] for row in rows).values()) == {2}
    assert {row["subset"] for row in rows} == {"mine", "gpt"}
    assert exported(release, "jsonl", tmp_path, subset="gpt") == rows_of(release, "gpt")


def test_raid_ties_rows_to_their_human_source_and_their_clean_form(release, tmp_path):
    rows = exported(release, "raid", tmp_path)
    by_id = {row["id"]: row for row in rows}
    assert list(rows[0]) == RAID_COLUMNS.split()
    assert {row["attack"] for row in rows} == {"none", "homoglyph"}
    for row in rows:
        source, clean = by_id[row["source_id"]], by_id[row["adv_source_id"]]
        assert (source["model"], source["attack"], clean["attack"]) == ("human", "none", "none")
        assert (clean["model"], clean["source_id"]) == (row["model"], row["source_id"])
        assert bool(row["decoding"]) == bool(row["repetition_penalty"]) == (row["model"] != "human")
        assert row["prompt"].startswith("Rewrite") == row["model"].startswith("gpt")


def test_raid_gives_a_perturbed_subset_its_clean_rows(release, tmp_path):
    rows = exported(release, "RAID", tmp_path, subset="gpt-homoglyph")
    assert rows == exported(release, "raid", tmp_path, subset="gpt")
    assert {row["source_id"] for row in rows} == {row["id"] for row in rows_of(release, "gpt")[::2]}


def test_raid_says_how_each_text_was_decoded(tmp_path):
    grid = {"temperature": [0, 1], "presence_penalty": [0, 0.5]}
    with standin() as server:
        keys = {"robustness": {"attacks": ["paraphrase"], "paraphraser": "openai"}, "split": {"test": 1}}
        built = build(
            tmp_path, made_up_pairs(60), generators=[server.generator(decoding=grid), RECORDED], **keys
        )
    drawn = {row["id"]: json.loads(row["decoding"]) for row in rows_of(built, "openai") if row["label"]}
    rows = exported(built, "raid", tmp_path / "out")
    assert {
        (row["decoding"], row["repetition_penalty"], *drawn[row["id"]].values())
        for row in rows
        if row["id"] in drawn
    } == {
        ("greedy", "no", 0, 0),
        ("greedy", "yes", 0.5, 0),
        ("sampling", "no", 0, 1),
        ("sampling", "yes", 0.5, 1),
    }
    once_human = [row for row in rows if row["attack"] != "none" and row["adv_source_id"] == row["source_id"]]
    assert {(row["model"], row["prompt"].split()[0]) for row in once_human} == {("gpt-6-luna", "Paraphrase")}
    paraphrased = Counter(row["model"] for row in rows if row["attack"] != "none" and row not in once_human)
    assert paraphrased == Counter(row["model"] for row in rows if row["attack"] == "none" and row["decoding"])


def test_a_pool_names_the_subsets_that_it_leaves_out(release, tmp_path):
    assert evenhand.export(release, "raid", tmp_path).left_out == ["attribution"]
    assert evenhand.export(release, "csv", tmp_path).left_out == [
        "attribution",
        "mine-homoglyph",
        "gpt-homoglyph",
    ]


def test_mage_calls_the_machine_0_and_semeval_calls_it_1(release, tmp_path):
    mage, semeval = exported(release, "mage", tmp_path), exported(release, "semeval", tmp_path)
    assert {(row["label"], row["src"].endswith("_human")) for row in mage} == {("1", True), ("0", False)}
    assert {(row["label"], row["model"] == "human") for row in semeval} == {(0, True), (1, False)}
    assert (list(mage[0]), list(semeval[0])) == (
        ["text", "label", "src"],
        ["id", "text", "label", "model", "source"],
    )
    assert {row["label"] for row in exported(release, "semeval", tmp_path, subset="attribution")} == {0, 1, 2}


def test_semeval_gives_a_boundary_as_the_index_of_the_first_ai_word(tmp_path):
    others = iter(made_up_pairs(40, seed=1))
    with standin(lambda call: next(others)["text"]) as server:
        built = build(tmp_path, made_up_pairs(20), generators=[server.generator("openai", task="boundary")])
    endings = {row["text"]: row["text"][row["boundary"] :] for row in rows_of(built) if row["label"]}
    ai = evenhand.trace(built, rows_of(built)[0]["id"]).sides[1]
    assert [ai.text[start:end] for start, end in ai.spans] == [endings[ai.text]]
    rows = exported(built, "semeval", tmp_path / "out")
    assert rows
    assert {row["text"]: " ".join(row["text"].split(" ")[row["label"] :]) for row in rows} == endings


@pytest.mark.parametrize(("layout", "column"), [("csv", "text"), ("mage", "text"), ("raid", "generation")])
def test_a_formula_stays_text(release, tmp_path, layout, column):
    starts = {row[column][:5] for row in exported(release, layout, tmp_path) if "HYPERLINK" in row[column]}
    assert starts == {"'=HYP"}


def test_only_what_would_compute_is_changed_for_a_detector():
    assert all(
        disarmed(text) == text for text in ("@name said so (twice).", "-5 degrees, they said.", "+1 to that")
    )
    assert all(
        disarmed(text) == f"'{text}" for text in ("=1+1", "@SUM(A1)", "-2+3+cmd|' /C x'!A0", "+SUM(1)")
    )


def test_stats_hold_figures_and_no_text(release, tmp_path):
    evenhand.export(release, "stats", tmp_path)
    text = (tmp_path / "stats.json").read_text()
    assert json.loads(text)["counts"]["subsets"]["gpt"]["pairs"] == release.counts.subsets["gpt"].pairs
    assert "Rewrite" not in text
    assert not any(row["text"][:30] in text or row["id"] in text for row in rows_of(release))


def test_an_export_never_goes_into_the_release(release):
    with pytest.raises(evenhand.InputError, match="inside a release"):
        evenhand.export(release, "csv", Path(release, "out"))
    with pytest.raises(evenhand.InputError, match="choose from raid"):
        evenhand.export(release, "xml")
    assert evenhand.verify(release)


def test_rows_that_were_changed_are_not_handed_on(release, tmp_path):
    copy = shutil.copytree(release, tmp_path / "set" / "v1")
    path = copy / "data" / "gpt" / "test.parquet"
    pq.write_table(pq.read_table(path).slice(2), path)
    for hand_on in (lambda: evenhand.export(copy, "mage"), lambda: evenhand.readers(copy, texts=2)):
        with pytest.raises(evenhand.CheckFailed, match=r"gpt/test\.parquet has changed"):
            hand_on()
    assert [each.name for each in copy.parent.iterdir()] == ["v1"]


def with_a_brief_writer(folder, count, sentences):
    rows = [
        row
        | {"short": ". ".join(row["ai"].split(". ")[: sentences[place % len(sentences)]]).rstrip(".") + "."}
        for place, row in enumerate(made_up_pairs(count))
    ]
    return build(
        folder, rows, generators=[RECORDED, {"name": "brief", "provider": "recorded", "column": "short"}]
    )


def test_a_raid_pool_of_short_and_long_writers_passes_the_audit_by_its_sources(tmp_path):
    assert evenhand.export(with_a_brief_writer(tmp_path, 300, [4]), "raid", tmp_path / "raid").thinned == 0
    found = evenhand.audit(tmp_path / "raid")
    assert [finding.message for finding in found.blocking if finding.check == "length"] == []
    means = [subset.length.means for subset in found.subsets.values()]
    assert max(means)[0] > 1.5 * min(means)[0]


def test_a_pool_that_names_no_partners_gives_its_generators_the_same_lengths(tmp_path):
    built = with_a_brief_writer(tmp_path, 700, [4, 99])
    whole = sum(evenhand.export(built, "jsonl").files.values())
    for layout in ("semeval", "mage"):
        done = evenhand.export(built, layout)
        assert 0 < 2 * done.thinned == whole - sum(done.files.values())
        subsets = evenhand.audit(done.path).subsets.values()
        assert [each.pairs >= 100 and abs(each.length.auc - 0.5) < 0.03 for each in subsets] == [True, True]


def test_generators_with_no_lengths_in_common_are_not_pooled_without_partners(tmp_path):
    with pytest.raises(evenhand.InputError, match="few lengths in common"):
        evenhand.export(with_a_brief_writer(tmp_path, 400, [2]), "semeval")
