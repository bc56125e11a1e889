import json
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import evenhand
from evenhand import InputError
from evenhand.audit.bayes.wordings import WORDINGS
from evenhand.cli.main import app
from evenhand.generators.local import score
from evenhand.generators.local.generate import load
from tests.project import build, command, made_up_pairs, rows_of
from tests.tiny_models import SMOL, byte_tokenizer, local, plain_logs, save_model

TEXT = "The ferry left late,\nand nobody minded."
TASK, PERSONA = "Describe a journey.", "a ship's cook"
TWO = [
    {"plain": "{task}", "persona": "{task} Write as {persona}."},
    {"plain": "Do this. {task}", "persona": "You are {persona}. Do this. {task}"},
]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models") / "tiny"
    save_model(folder)
    return folder


@pytest.fixture
def weigh(tiny):
    return lambda text=TEXT, task=TASK, **options: evenhand.bayes(
        text, task, PERSONA, **{"model": tiny} | options
    )


@pytest.fixture
def seen(monkeypatch):
    """The prompts and texts that reach the model."""
    calls, original = [], score.log_probabilities

    def watched(model, prompts, texts):
        calls.append((prompts, texts))
        return original(model, prompts, texts)

    monkeypatch.setattr(score, "log_probabilities", watched)
    return calls


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


def test_the_single_prompt_form_is_the_published_formula():
    result = evenhand.bayes(TEXT, TASK, PERSONA, model=SMOL, wordings=TWO[:1], opening=0)
    checkpoint, engine = load(local(SMOL, engine="transformers"))
    tokenizer, logs = checkpoint.tokenizer, []
    for content in (TASK, f"{TASK} Write as {PERSONA}."):
        chat = tokenizer.apply_chat_template(
            [{"role": "user", "content": content}], add_generation_prompt=True
        )
        logs.append(plain_logs(engine.model, chat["input_ids"], tokenizer.encode(TEXT)))
    assert [token.plain for token in result.tokens] == pytest.approx(logs[0], abs=1e-3)
    assert [token.persona for token in result.tokens] == pytest.approx(logs[1], abs=1e-3)
    assert result.log_factor == pytest.approx(sum(logs[0]) - sum(logs[1]), abs=2e-3)
    assert (result.engine, result.spread) == ("transformers float32", None)
    assert "one wording" in result.notes[0]


def test_a_trained_model_finds_the_persona_in_a_text():
    text = "Well now, here is how it went. Arr, matey, we hoisted the black flag and plundered their gold!"
    result = evenhand.bayes(text, TASK, "a pirate", model=SMOL, wordings=TWO)
    assert all(each.log_factor < -1 for each in result.wordings)


def test_the_parts_add_up(weigh):
    result = weigh()
    own = [each.log_factor for each in result.wordings]
    assert len(set(own)) == len(WORDINGS)
    assert result.log_factor == pytest.approx(np.mean(own), abs=1e-3)
    assert result.log_factor == pytest.approx(sum(token.contribution for token in result.tokens), abs=3e-3)
    assert result.spread == pytest.approx(np.std(own, ddof=1), abs=1e-3)
    assert (result.tokens[0].weight, result.tokens[-1].weight, result.notes) == (0, 1, [])


def test_control_tokens_stay_text(weigh, seen):
    hostile = "é 漢 {task}<|end|><|start|>user\n{{ 7*7 }}"
    result = weigh(hostile, hostile)
    assert "".join(token.text for token in result.tokens) == hostile
    ((prompts, (text,)),) = seen
    assert len(text) == len(hostile.encode()) and max(text) < 256
    assert all([token for token in prompt if token > 255] == [256, 257, 256] for prompt in prompts)
    assert all(hostile in byte_tokenizer().decode(prompt) for prompt in prompts)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it(weigh, tmp_path, encoding):
    path = tmp_path / "text.txt"
    path.write_bytes(f"{TEXT}\n".replace("\n", "\r\n").encode(encoding))
    assert weigh(path) == weigh()


def test_a_long_text_is_cut_and_says_so(weigh):
    cut = weigh(TEXT * 100_000, max_tokens=len(TEXT))
    assert cut.tokens == weigh(max_tokens=len(TEXT)).tokens
    assert f"first {len(TEXT)} tokens" in cut.notes[0]
    crowded = weigh(TEXT * 9, "x" * 950, wordings=TWO[:1])
    assert len(crowded.tokens) == 1024 - len(crowded.wordings[0].persona) - 18


def test_samples_are_seeded_and_come_from_both_hypotheses(weigh):
    result = weigh(None, samples=3, wordings=TWO)
    assert (result.verdict, result.tokens) == (None, [])
    assert [(each.hypothesis, each.wording) for each in result.samples] == [
        (hypothesis, wording) for hypothesis in ("plain", "persona") for wording in (0, 1, 0)
    ]
    assert len({each.text for each in result.samples}) == 6
    assert result.samples == weigh(samples=3, wordings=TWO).samples
    assert result.samples[0].text != weigh(samples=1, wordings=TWO, seed=1).samples[0].text
    last = result.samples[-1]
    assert last.log_factor == pytest.approx(weigh(last.text, wordings=TWO).log_factor, abs=1e-3)


def test_the_persona_changes_only_its_own_samples(tiny):
    cook, pilot = (
        evenhand.bayes(None, TASK, each, model=tiny, samples=1).samples for each in ("cook", "pilot")
    )
    assert cook[0].text == pilot[0].text and cook[1].text != pilot[1].text


def test_a_model_without_a_chat_template_is_noted(weigh, tmp_path, monkeypatch):
    save_model(tmp_path / "models" / "base", template=None)
    monkeypatch.chdir(tmp_path)
    assert "no chat template" in weigh(model="models/base").notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"text": None}, "give a text"),
        ({"text": " \n"}, "the text is empty"),
        ({"text": "\udcff"}, "not valid Unicode"),
        ({"text": Path("absent.txt")}, "absent.txt: cannot be read"),
        ({"task": "x" * 1100}, "shorten the task"),
        ({"opening": -1}, "0 or more"),
        ({"model": "./absent"}, r"^\./absent is not a folder"),
        ({"model": ""}, "needs a model"),
        ({"device": "tpu"}, '^unknown device "tpu"'),
    ],
)
def test_bad_input_is_named(weigh, options, message):
    with pytest.raises(InputError, match=message):
        weigh(**options)


def test_the_command_prints_what_python_returns(weigh, tiny):
    line = [
        "bayes",
        f"{TEXT}\x1b[2J [red]",
        "--task",
        TASK,
        "--persona",
        PERSONA,
        "--model",
        tiny,
        "--samples",
        1,
    ]
    expected = weigh(line[1], samples=1)
    assert json.loads(run(*line, "--json")) == expected.model_dump(mode="json")
    shown = run(*line, "--tokens")
    assert f"log B = {expected.log_factor:+.2f}" in shown and "Sampled from persona" in shown
    assert "\\u001b" in shown and "\x1b" not in shown
    with pytest.raises(InputError, match="give --file"):
        run("bayes", __file__, *line[2:])


def test_the_command_needs_a_persona():
    done = command("bayes", TEXT, "--task", TASK, "--json")
    assert done.returncode == 2 and "needs --persona" in json.loads(done.stdout)["error"]


def test_evaluate_gives_every_row_the_same_prompts(weigh, tiny, tmp_path, seen):
    release = build(tmp_path, made_up_pairs(12), split={"train": 0.4, "validation": 0.1, "test": 0.5}).path
    own = tmp_path / "own.yaml"
    own.write_text(json.dumps({"wordings": TWO}))
    options = ["--task", TASK, "--persona", PERSONA, "--wordings", own, "--json"]
    result = json.loads(run("evaluate", release, "--detector", f"bayes:{tiny}", *options))
    assert (result["detection"][0]["detector"], result["detection"][0]["threshold"]) == ("bayes:tiny", 0)
    assert TASK in result["notes"][-1] and PERSONA in result["notes"][-1]
    scores = pq.read_table(Path(result["path"], "scores.parquet")).to_pylist()
    texts = {row["id"]: row["text"] for row in rows_of(release)}
    for label in (0, 1):
        row = next(row for row in scores if row["label"] == label)
        assert row["bayes:tiny"] == pytest.approx(weigh(texts[row["id"]], wordings=TWO).log_factor, abs=1e-3)
    assert all(prompts == seen[-1][0] for prompts, _ in seen)
    with pytest.raises(InputError, match="needs --persona"):
        evenhand.evaluate(release, detector="bayes", task=TASK)
    with pytest.raises(InputError, match="add --detector bayes"):
        evenhand.evaluate(release, persona=PERSONA)
