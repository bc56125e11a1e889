"""`evaluate` on attribution, boundary, mixed, robustness and held-out subsets, from made-up texts."""

import re

import pytest

import evenhand
from evenhand.cli.evaluate import _describe
from tests.project import build, rows_of, write_rows
from tests.standin import made_up_passages, rewrite, standin

SPLIT = {"train": 0.5, "validation": 0.15, "test": 0.35}


def with_habit(text, word="yon"):
    """Every made-up sentence has a "the" near its end."""
    return rewrite(text).replace(" the ", f" {word} ")


def recorded(*names):
    return [{"name": name, "provider": "recorded", "column": name} for name in names]


def habits(count, *words):
    return [
        {"text": text, **{word: with_habit(text, word) for word in words}}
        for text in made_up_passages(count, sentences=4)
    ]


def by_detector(results, **wanted):
    return {each.detector: each for each in results if all(getattr(each, k) == v for k, v in wanted.items())}


def has_habit(text):
    return " yon " in text


def test_attribution(tmp_path, capsys):
    built = build(
        tmp_path, habits(80, "yon", "thy"), generators=recorded("yon", "thy"), attribution=True, split=SPLIT
    )
    result = evenhand.evaluate(built.path, subset="attribution")
    found = by_detector(result.attribution)
    count = sum(row["split"] == "test" for row in rows_of(built, "attribution")) // 3
    assert (found["svm"].classes, found["svm"].chance) == (["human", "thy", "yon"], 0.3333)
    assert found["svm"].confusion == [[count, 0, 0], [0, count, 0], [0, 0, count]]
    for name in ("forest", "mlp", "naive-bayes"):
        assert found[name].accuracy.interval[0] > 0.5
    assert all(0.2 < found[name].accuracy.value < 0.47 for name in ("length", "random"))
    _describe(result)
    assert f"thy 0 {count} 0" in " ".join(capsys.readouterr().out.split())


def test_held_out_generators_and_domains(tmp_path, capsys):
    rows = habits(80, "yon", "thy")
    (tmp_path / "poems").mkdir()
    write_rows(tmp_path / "poems/texts.jsonl", rows[60:])
    built = build(
        tmp_path,
        rows[:60],
        sources=[{"path": "texts.jsonl", "domain": "news"}, {"path": "poems/texts.jsonl", "domain": "poems"}],
        generators=recorded("yon", "thy"),
        hold_out={"generators": ["thy"], "domains": ["poems"]},
        split=SPLIT,
    )
    result = evenhand.evaluate(built.path, detector="svm")
    found = {each.subset: each for each in result.detection if each.detector == "svm"}
    assert [(each.held_out, each.trained_on) for each in found.values()] == [
        (False, ["yon"]),
        (True, ["yon"]),
    ]
    assert found["yon"].metrics.deception.value == 0 < found["thy"].metrics.deception.value
    domains = [each for each in result.domains if (each.subset, each.detector) == ("yon", "svm")]
    assert [(each.domain, each.held_out) for each in domains] == [("poems", True), ("news", False)]
    assert sum(each.metrics.ai for each in domains) == found["yon"].metrics.ai
    _describe(result)
    assert "held out, trained on yon" in capsys.readouterr().out


def test_the_drop_under_each_attack(tmp_path, capsys):
    def paraphrase(call):
        return rewrite(call.passage.replace(" yon ", " the "), 1)

    with standin(reply=paraphrase) as server:
        robustness = {"attacks": ["zero_width_space", "number", "paraphrase"], "paraphraser": "openai"}
        generators = [*recorded("yon"), server.generator()]
        built = build(tmp_path, habits(50, "yon"), generators=generators, robustness=robustness, split=SPLIT)
    result = evenhand.evaluate(built.path, detector=[has_habit, "svm"], subset="yon")
    found = {each.attack: each for each in result.robustness if each.detector == "has_habit"}
    attacked = [row for row in rows_of(built, "yon-zero_width_space") if row["label"]]
    missed = sum(not has_habit(row["text"]) for row in attacked) / len(attacked)
    assert found["zero_width_space"].drop["recall"].value == round(missed, 4) > 0
    assert {each.value for each in found["number"].drop.values()} == {0}
    drops = {name: each.value for name, each in found["paraphrase"].drop.items()}
    assert (drops["recall"], drops["auroc"], found["paraphrase"].relabelled_caught.value) == (1, 0.5, 0)
    assert found["paraphrase"].attacked.false_positives.value == 0
    assert by_detector(result.robustness, attack="paraphrase")["svm"].drop["recall"].interval[0] > 0
    _describe(result)
    assert "yon paraphrase has_habit +0.500" in " ".join(capsys.readouterr().out.split())


@pytest.fixture(scope="module")
def switching(tmp_path_factory):
    def reply(call):
        if call.prompt.startswith("Continue"):
            count = max(1, round(int(re.search(r"\d+", call.prompt)[0]) / 12))
            return with_habit(made_up_passages(1, call.passage, count)[0])
        return with_habit(call.passage)

    with standin(reply=reply) as server:
        generators = [server.generator(name=task, task=task) for task in ("boundary", "mixed")]
        rows = [{"text": text} for text in made_up_passages(80)]
        return build(tmp_path_factory.mktemp("set"), rows, generators=generators, split=SPLIT).path


def test_finding_the_ai_sentences(switching, capsys):
    result = evenhand.evaluate(switching, detector=[has_habit, "svm"])
    for task in ("boundary", "mixed"):
        found = by_detector(result.location, task=task)
        assert list(found) == ["has_habit", "svm", "position", "random"]
        assert found["has_habit"].span_f1.value > 0.8 and found["svm"].character_f1.value > 0.9
        assert found["position"].span_f1.value < 0.5 and found["random"].span_f1.value < 0.5
        assert (found["svm"].word_mae is None) == (task == "mixed")
    _describe(result)
    assert "MAE in words" in capsys.readouterr().out


def test_word_offsets_are_semevals(switching):
    # With nothing to go by, the switch is put at the second sentence.
    result = evenhand.evaluate(switching, detector=lambda text: 1, subset="boundary")
    rows = [row for row in rows_of(switching, "boundary") if row["split"] == "test" and row["label"]]
    gaps = [
        len(row["text"][: row["boundary"]].split()) - len(row["text"].split(". ")[0].split()) for row in rows
    ]
    found = result.location[0]
    assert found.word_mae.value == round(sum(gaps) / len(rows), 4)
    assert found.span_f1.value == round(gaps.count(0) / len(rows), 4)
