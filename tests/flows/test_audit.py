import csv
import json
import random
import sys

import pyarrow.parquet as pq
import pytest

import evenhand
from evenhand.cli.main import main
from evenhand.release.read import open_release
from tests.audit_rows import sentence, text


def made_up(count=150, models=("luna",), seed=0):
    """`count` human rows and as many for each model, alike in every way."""
    rng = random.Random(seed)
    return [
        {"text": text(rng, 2 + number % 4), "label": int(model != "human"), "model": model}
        for model in ("human", *models)
        for number in range(count)
    ]


def save(path, rows):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


@pytest.fixture
def audit(tmp_path):
    return lambda rows, **options: evenhand.audit(save(tmp_path / "set.csv", rows), **options)


@pytest.fixture
def run(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["evenhand", "audit", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def found(result):
    return [(finding.subset, finding.check) for finding in result.blocking]


def test_a_clean_table_passes_and_a_small_one_is_underpowered(audit):
    result = audit(made_up(models=("luna", "sol")))
    assert (result.verdict, result.findings, result.repair) == ("passed", [], None)
    assert result.subsets["sol"].rows == {"human": 150, "ai": 150}
    assert audit(made_up(99)).verdict == "underpowered"


def test_each_generator_is_judged_alone(audit):
    rows, rng = made_up(models=("long", "short", "even")), random.Random(1)
    for row in rows[150:300]:
        row["text"] += " " + sentence(rng)
    for row in rows[300:450]:
        row["text"] = row["text"].split(". ", 1)[1]
    assert found(audit(rows)) == [("long", "length"), ("short", "length")]


def test_a_table_is_allowed_more_difference_in_length_than_a_release(audit):
    rows = made_up(4000)
    for number, row in enumerate(rows):
        row["text"] = "X" + "x" * (number % 100 + 4 * row["label"]) + " " + row["text"][:47] + "."
    length = audit(rows).subsets["luna"].length
    assert (length.auc, length.blocks) == (pytest.approx(0.54, abs=0.002), False)
    assert length.p < 1e-6


@pytest.mark.parametrize(
    ("edge", "plant", "phrase"),
    [
        ("opening", lambda text, n: "Zorblat reports that " + text[21:].lower(), "Zorblat reports that"),
        ("opening", lambda text, n: f"Item {n}: " + text[10:], "Item #:"),
        ("ending", lambda text, n: text[:-16] + " and so it goes.", "and so it goes."),
    ],
)
def test_telltales_are_named_once_with_rates_and_examples(audit, edge, plant, phrase):
    rows = made_up(200)
    for number, row in enumerate(rows[200:240]):
        row["text"] = plant(row["text"], number)
    result = audit(rows)
    [finding] = [finding for finding in result.findings if finding.check == edge]
    assert finding.blocks
    assert f"the {edge} {phrase!r} in human 0.0%, ai 20.0%" in finding.message
    assert finding.examples == ["row 201", "row 202", "row 203"]
    assert result.excerpts["row 201"] == rows[200]["text"]


def test_a_favourite_first_word_only_informs(audit):
    rows = made_up(200)
    for row in rows[200:230]:
        row["text"] = "There" + row["text"][5:]
    result = audit(rows)
    assert (result.verdict, [finding.check for finding in result.findings]) == ("passed", ["opening"])


def test_repeats_block_in_the_ai_class_and_inform_in_the_human_one(audit):
    rows = made_up()
    assert found(audit(rows + rows[150:190])) == [("luna", "duplicates")]
    result = audit(rows + rows[:40])
    assert (result.verdict, result.subsets["luna"].rules["duplicates"]) == ("passed", 40)
    assert found(audit([*rows, rows[0] | {"label": 1, "model": "luna"}])) == [("luna", "both_labels")]


def test_one_refusal_repeated_is_counted_every_time(audit):
    rows = made_up()
    for row in rows[150:180]:
        row["text"] = "I'm sorry, but I can't assist with that request."
    assert audit(rows).subsets["luna"].flags["refusal"].rates == {"human": 0, "ai": 0.2}


def test_leaks_are_found_between_the_files_of_a_folder(tmp_path):
    rows = made_up()
    save(tmp_path / "train.csv", rows[::2])
    save(tmp_path / "test.csv", rows[1::2])
    (tmp_path / "info.json").write_text('{"name": "made up"}')
    assert evenhand.audit(tmp_path).verdict == "passed"
    save(tmp_path / "dev.csv", [rows[2] | {"text": "Xxxxx" + rows[2]["text"][5:]}])
    [finding] = evenhand.audit(tmp_path).blocking
    assert (finding.check, finding.examples) == ("text_leak", ["dev.csv: row 1", "train.csv: row 2"])


def test_generators_too_small_to_judge_are_pooled(audit):
    rows = made_up(200, seed=1)[:200] + made_up(10, [f"m{number}" for number in range(20)])[10:]
    for row in rows[200::10] + rows[201::10]:
        row["text"] = row["text"][:-1] + "s"
    result = audit(rows)
    assert found(result) == [("all generators", "no_closing_punctuation")]
    assert (result.verdict, len(result.subsets)) == ("failed", 20)


def test_random_labels_raise_no_alarm(audit):
    rng = random.Random(0)
    styles = [str.lower, str.upper, lambda text: text[:-1], lambda text: f"Well,  “{text}”", str]
    texts = [rng.choice(styles)(text(rng, rng.randint(1, 3))) for _ in range(500)]
    for _ in range(15):
        models = rng.choices(["human", "luna", "sol"], k=len(texts))
        assert (
            found(audit([{"text": text, "model": model} for text, model in zip(texts, models, strict=True)]))
            == []
        )


def test_the_command_exits_by_its_findings(tmp_path, run):
    rows = made_up()
    status, out, _ = run(save(tmp_path / "set.csv", rows), "--linguistics")
    assert status == 0
    assert out.startswith("Audit passed")
    assert "human (150) against luna (150)" in out
    for row in rows[150:190]:
        row["text"] = "\x1b[2J" + row["text"].replace(". ", ".\n", 1)[4:]
    status, out, _ = run(save(tmp_path / "set.csv", rows))
    assert status == 1
    assert "BLOCKS luna: line breaks in human 0.0%, ai 26.7%" in out
    assert "provider: recorded" in out
    assert "\x1b" not in out
    status, out, _ = run(tmp_path / "set.csv", "--json")
    assert (status, json.loads(out)["verdict"]) == (1, "failed")


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["nothing.csv"], "nothing.csv: no such file or folder"),
        (["set.csv", "--text", "body"], 'has no column "body"'),
        (["human.csv"], "has no AI texts"),
        (["set.csv", "--liwc", "nothing.dic"], "nothing.dic: cannot be read"),
    ],
)
def test_bad_input_gets_one_line(tmp_path, monkeypatch, run, arguments, problem):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "set.csv", made_up(3))
    save(tmp_path / "human.csv", made_up(3, ()))
    status, _, error = run(*arguments)
    assert (status, error.count("\n")) == (2, 1)
    assert problem in error


def prose(rng, sentences):
    """Made-up English, which a build can tell the language of."""
    parts = (
        "farmer sailor teacher doctor miller painter soldier baker tailor keeper",
        "carried painted counted repaired borrowed followed watched opened",
        "wooden narrow yellow broken heavy ancient little dusty",
        "wagons ladders windows baskets lanterns barrels letters engines",
        "river market castle garden harbour station village forest",
    )
    choices = ([rng.choice(part.split()) for part in parts] for _ in range(sentences))
    return " ".join("Our {} {} some {} {} near that {}.".format(*words) for words in choices)


@pytest.mark.parametrize("layout", ["pairs", "labelled"])
def test_the_repair_recipe_builds_a_release_that_passes(tmp_path, layout):
    rng, rows = random.Random(0), []
    for number in range(280):
        model = ("org/luna 2", "sol")[number % 2]
        human, ai = prose(rng, rng.randint(5, 9)), prose(rng, rng.randint(5, 9))
        ai = "Here is the rewritten text:\n\n" + ai.replace(". ", ".\n\n", 1)
        if layout == "pairs":
            rows.append({"human": human, "ai": ai, "model": model})
        else:
            rows += [{"body": human, "label": 0, "model": "human"}, {"body": ai, "label": 1, "model": model}]
    failed = evenhand.audit(
        [save(tmp_path / "train.csv", rows[:100]), save(tmp_path / "test.csv", rows[100:])]
    )
    assert {("sol", "preamble"), ("sol", "line_breaks")} <= set(found(failed))

    (tmp_path / "repair.yaml").write_text(failed.repair)
    evenhand.build(tmp_path / "repair.yaml")
    dataset = tmp_path / "datasets" / "test-repaired"
    repaired = evenhand.audit(dataset, linguistics=True)
    assert (repaired.layout, repaired.verdict) == ("release", "passed")
    assert repaired.subsets == open_release(dataset).record.audit.subsets
    assert list(repaired.linguistics.classes) == ["org-luna-2", "sol"]

    file = dataset / "v1/data/sol/test.parquet"
    pq.write_table(pq.read_table(file).slice(2), file)
    changed = evenhand.audit(dataset, report=tmp_path / "changed.html")
    assert (changed.verdict, [each.check for each in changed.blocking]) == ("failed", ["hashes"])
    assert "data/sol/test.parquet has changed" in (tmp_path / "changed.html").read_text()
