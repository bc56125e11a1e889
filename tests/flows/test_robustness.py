from pathlib import Path

import pytest

import evenhand
from evenhand.curation.perturb import PERTURBATIONS
from evenhand.schemas.errors import InputError
from tests.project import RECORDED, build, made_up_pairs, rows_of, table_of, write_recipe
from tests.standin import Reply, default_reply, standin

SPLIT = {"train": 0.5, "test": 0.5}


def paraphrasing(server, **keys):
    robustness = {"attacks": ["paraphrase"], "paraphraser": "openai"}
    return {"generators": [RECORDED, server.generator()], "robustness": robustness, "split": SPLIT} | keys


def paraphrase_calls(server):
    return [call for call in server.calls if call.prompt.startswith("Paraphrase")]


def test_each_attack_is_a_subset_of_both_classes_of_the_test_split(tmp_path):
    keys = {"robustness": {"attacks": list(PERTURBATIONS)}, "split": SPLIT}
    first = build(tmp_path, made_up_pairs(20), **keys)
    clean = {row["id"]: row for row in rows_of(first, "mine") if row["split"] == "test"}
    for attack in PERTURBATIONS:
        rows = rows_of(first, f"mine-{attack}")
        assert sorted(row["clean_id"] for row in rows) == sorted(clean)
        for row in rows:
            kept = ("label", "split", "group_id", "model", "passage_id")
            assert [row[key] for key in kept] == [clean[row["clean_id"]][key] for key in kept]
            assert row["attack"] == attack
    assert all(row["text"] != clean[row["clean_id"]]["text"] for row in rows_of(first, "mine-misspelling"))

    second = build(tmp_path, made_up_pairs(10, seed=1) + made_up_pairs(20), **keys)
    later = {row["id"]: row for row in rows_of(second)}
    assert all(later[row["id"]] == row for row in rows_of(first))
    assert evenhand.verify(second, rebuild=True).problems == []


def test_pairs_with_a_text_that_an_attack_leaves_under_both_labels_are_rejected(tmp_path):
    # Each text has one article, so each loses it.
    rows = [
        {"text": "Sailors mended the nets at dawn.", "ai": "At sunrise the crew fixed a net."},
        {"text": "Bakers sell the bread in winter.", "ai": "Sailors mended nets at the dawn."},
        {"text": "Judges keep a clock near church.", "ai": "Nurses count the bottles slowly."},
    ]
    built = build(tmp_path, rows, robustness={"attacks": ["article_deletion"]}, split={"test": 1})
    assert [row["text"] for row in rows_of(built, "mine-article_deletion")] == [
        "Judges keep clock near church.",
        "Nurses count bottles slowly.",
    ]
    assert built.counts.subsets["mine-article_deletion"].rejected == {"duplicate": 4}


def test_paraphrases_are_ai_text_paid_for_once_and_planned(tmp_path):
    with standin() as server:
        recipe = write_recipe(tmp_path, made_up_pairs(30), **paraphrasing(server))
        planned, built = evenhand.plan(recipe), evenhand.build(recipe)
        clean = {row["id"]: row for row in rows_of(built) if row["split"] == "test" and not row["attack"]}
        assert len(paraphrase_calls(server)) == len({row["text"] for row in clean.values()}) < len(clean)
        assert planned.requests == 30 + len(clean)
        assert evenhand.plan(recipe).requests == 0
        billed = sum(tokens for _, _, tokens in server.billed)
    rows = [row for row in rows_of(built) if row["attack"]]
    assert sorted(row["clean_id"] for row in rows) == sorted(clean)
    assert {(row["label"], row["model"]) for row in rows} == {(1, "gpt-6-luna")}
    assert sum(row["output_tokens"] for row in table_of(built, "responses")) == billed
    assert evenhand.verify(built, rebuild=True).problems == []


def test_a_refused_or_copied_paraphrase_is_rejected(tmp_path):
    rows = made_up_pairs(6)

    def reply(call):
        odd = {rows[0]["ai"]: Reply("No.", finish="refusal"), rows[1]["ai"]: call.passage}
        return odd.get(call.passage) or default_reply(call)

    with standin(reply) as server:
        built = build(tmp_path, rows, **paraphrasing(server, split={"test": 1}))
    assert built.counts.subsets["mine-paraphrase"].rejected == {"near_copy": 1, "refused": 1}
    assert evenhand.verify(built, rebuild=True).problems == []


def test_a_withdrawal_takes_the_paraphrases_and_the_rest_outlive_the_ledger(tmp_path):
    with standin() as server:
        first = build(tmp_path, made_up_pairs(12), **paraphrasing(server))
        human = next(row for row in rows_of(first, "mine") if (row["split"], row["label"]) == ("test", 0))
        paraphrase = next(row for row in rows_of(first, "mine-paraphrase") if row["clean_id"] == human["id"])
        for file in Path(first).parent.glob("ledger.sqlite*"):
            file.unlink()
        second = build(
            tmp_path, **paraphrasing(server, withdraw=[{"row": paraphrase["id"], "reason": "asked"}])
        )
    assert second.requests == 0
    assert rows_of(second) == [row for row in rows_of(first) if row["passage_id"] != human["passage_id"]]
    stored = str([table_of(second, name) for name in ("responses", "rejected", "passages")])
    assert human["text"] not in stored and paraphrase["text"] not in stored
    assert evenhand.verify(second, rebuild=True).problems == []


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"robustness": {"attacks": ["homoglyphs"]}}, r"robustness.attacks\[0\].*homoglyph"),
        ({"robustness": {"attacks": ["paraphrase"]}}, 'needs "paraphraser"'),
        ({"robustness": {"attacks": ["paraphrase"], "paraphraser": "mine"}}, "cannot be asked to paraphrase"),
        ({"robustness": {"attacks": ["number"]}, "split": {"train": 1}}, "needs a test split"),
    ],
)
def test_a_bad_attack_is_an_error_before_any_request(tmp_path, keys, message):
    with standin() as server, pytest.raises(InputError, match=message):
        build(tmp_path, made_up_pairs(3), **paraphrasing(server) | keys)
    assert server.calls == []
