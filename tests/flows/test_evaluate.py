import json
import shutil
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand import InputError
from tests.project import build, command, rows_of, write_rows
from tests.standin import made_up_passages, rewrite

GENERATORS = [{"name": name, "provider": "recorded", "column": name} for name in ("plain", "sly")]


def made_up_rows(count):
    """`plain` has a habit that any classifier finds. `sly` is drawn just as the human texts are."""
    human, sly = made_up_passages(count, 0, 4), made_up_passages(count, 1, 4)
    return [
        {"text": text, "plain": rewrite(text).replace(" the ", " yon "), "sly": other}
        for text, other in zip(human, sly, strict=True)
    ]


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    split = {"train": 0.5, "validation": 0.15, "test": 0.35}
    return build(tmp_path_factory.mktemp("set"), made_up_rows(160), generators=GENERATORS, split=split).path


@pytest.fixture(scope="module")
def result(release):
    return evenhand.evaluate(release)


def pick(rows, **wanted):
    (found,) = [row for row in rows if all(getattr(row, name) == value for name, value in wanted.items())]
    return found


def score_file(release, path, score, splits=("test",)):
    write_rows(
        path, [{"id": row["id"], "score": score(row)} for row in rows_of(release) if row["split"] in splits]
    )
    return path


def test_classifiers_find_a_habit_and_nothing_else(result):
    for name in ("forest", "svm", "mlp", "naive-bayes"):
        assert pick(result.detection, subset="plain", detector=name).metrics.accuracy.value > 0.95
        assert 0.3 < pick(result.detection, subset="sly", detector=name).metrics.auroc.value < 0.7
        across = pick(result.transfer, detector=name, trained_on="plain", tested_on="sly")
        assert across.metrics.deception.value > 0.9
    for name in ("length", "random"):
        found = pick(result.detection, subset="plain", detector=name)
        assert found.baseline and 0.35 < found.metrics.auroc.value < 0.65
    compared = pick(result.comparisons, detector="svm")
    assert compared.difference.interval[0] > 0 and compared.p < 0.001


def test_results_go_beside_the_release(release, result):
    assert Path(result.path) == Path(release).parent / "evaluations/v1/baselines"
    saved = json.loads(Path(result.path, "evaluation.json").read_text())
    assert saved == result.model_dump(mode="json", exclude={"path"})
    assert evenhand.verify(release).ok
    for inside in (f"{release}/data/results", Path(release).parent / "latest/results"):
        with pytest.raises(InputError, match="is inside a release"):
            evenhand.evaluate(release, out=inside)

    again = evenhand.evaluate(release, f"{result.path}/scores.parquet", score_column="svm", threshold=0)
    for subset in ("plain", "sly"):
        own = pick(again.detection, subset=subset, detector="scores")
        assert own.metrics == pick(result.detection, subset=subset, detector="svm").metrics


def test_no_score_depends_on_the_test_split_or_on_order(release, result, tmp_path):
    copy = shutil.copytree(release, tmp_path / "v1")
    for path in copy.glob("data/*/*.parquet"):
        table = pq.read_table(path)
        rows = table.to_pylist()[::-1]
        if path.stem == "test":
            rows = [row | {"label": 1 - row["label"]} for row in rows[:20]]
        pq.write_table(pa.Table.from_pylist(rows, table.schema), path)
    changed = evenhand.evaluate(copy)
    before, after = (
        pq.read_table(f"{each.path}/scores.parquet").drop("label").to_pylist() for each in (result, changed)
    )
    assert len(after) == 40 and all(row in before for row in after)
    assert changed.notes[0].startswith("data/plain/train.parquet has changed")


def test_a_threshold_comes_from_validation_or_not_at_all(release, tmp_path):
    def score(row):
        return 10 + 2 * row["label"] + 100 * (row["split"] == "test")

    found = evenhand.evaluate(release, score_file(release, tmp_path / "own.jsonl", score))
    metrics = pick(found.detection, subset="sly", detector="own").metrics
    assert (metrics.auroc.value, metrics.accuracy) == (1, None)
    assert "give --threshold, or score the validation rows too" in found.notes[-1]
    found = evenhand.evaluate(
        release, score_file(release, tmp_path / "own.jsonl", score, ("test", "validation"))
    )
    own = pick(found.detection, subset="sly", detector="own")
    assert (own.threshold, own.metrics.accuracy.value) == (11, 0.5)
    assert found.notes[-1].startswith("own calls every human text AI")


def test_reversed_scores_are_named_and_never_turned_unasked(release, tmp_path):
    path = score_file(release, tmp_path / "own.jsonl", lambda row: 0.9 - 0.8 * row["label"])
    found = evenhand.evaluate(release, path)
    assert found.detection[0].metrics.auroc.value == 0 and found.notes[-1].startswith("own looks reversed")
    found = evenhand.evaluate(release, path, reverse=True)
    assert found.detection[0].metrics.accuracy.value == 1 and "reversed" not in "".join(found.notes)


def test_a_function_stands_beside_the_baselines(release):
    found = evenhand.evaluate(release, detector=lambda text: " yon " in text)
    assert [each.detector for each in found.detection] == ["lambda", "length", "random"] * 2
    sets = found.sets[0]
    assert (sets.human.f1, sets.generators["plain"].f1, sets.generators["sly"].f1) == (1, 1, 0)
    humans = {row["passage_id"] for row in rows_of(release) if (row["split"], row["label"]) == ("test", 0)}
    assert sets.human.texts == len(humans)
    compared = pick(found.comparisons, detector="lambda")
    assert compared.deception == (0, 1) and compared.p == pytest.approx(2 / 2**compared.passages, rel=0.01)


def test_training_is_bounded_and_needs_no_validation_split(tmp_path):
    built = build(tmp_path, made_up_rows(80), generators=GENERATORS[:1], split={"train": 0.8, "test": 0.2})
    found = evenhand.evaluate(built.path, detector="mlp", max_train=64)
    assert found.detection[0].training_rows == 56 and sum(e.kept for e in found.detection[0].epochs) == 1
    assert found.notes[0].startswith("plain: trained on 56 of ")


def test_the_command(release, tmp_path):
    path = score_file(release, tmp_path / "graded.jsonl", lambda row: ["unlikely", "likely AI"][row["label"]])
    done = command("evaluate", release, "--scores", path, "--map", "unlikely=human", "--map", "likely AI=ai")
    assert done.returncode == 0, done.stderr
    assert "graded 1.000 [" in " ".join(done.stdout.split())
    done = command("evaluate", release, "--scores", path, "--json")
    assert done.returncode == 2 and "has labels, not scores" in json.loads(done.stdout)["error"]


@pytest.mark.parametrize("pairs", [1, 2, 3, 6])
def test_tiny_releases_give_what_they_can(tmp_path, pairs):
    built = build(tmp_path, made_up_rows(pairs), generators=GENERATORS[:1], split={"train": 0.5, "test": 0.5})
    rows = built.counts.subsets["plain"].rows
    if not rows["test"]:
        with pytest.raises(InputError, match="has no test rows"):
            evenhand.evaluate(built.path)
    else:
        found = evenhand.evaluate(built.path)
        assert len(found.detection) == (6 if rows["train"] > 2 else 1)
        assert all(each.metrics.accuracy.interval[0] < 0.7 for each in found.detection)


def test_a_release_in_object_storage(release, tmp_path):
    root = f"memory://{tmp_path.name}/set"
    fsspec.filesystem("memory").put(release, f"{root}/v1", recursive=True)
    found = evenhand.evaluate(root, detector="naive-bayes")
    assert found.path.endswith("/set/evaluations/v1/naive-bayes")
    with fsspec.open(f"{found.path}/evaluation.json") as file:
        assert json.load(file)["digest"] == found.digest


def test_a_large_group_does_not_end_the_training_sample():
    from evenhand.audit.subsets import Row, sample

    groups = ["large"] * 500 + [str(number // 2) for number in range(200)]
    rows = [Row(str(number), group, *[None] * 11) for number, group in enumerate(groups)]
    assert [len(sample(rows, 150, seed)) for seed in range(5)] == [150] * 5
