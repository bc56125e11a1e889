import random

import pytest

from evenhand.audit.gate import judge
from evenhand.audit.measures import measure
from evenhand.audit.switches import inspect_switches
from evenhand.schemas.balance import Balance
from tests.audit_rows import as_table, pairs

TEXT = "Mr. Hale came in. He sat down. Nobody spoke."
WIDTH = 49  # of a made-up sentence and the space after it


@pytest.mark.parametrize(
    ("text", "spans", "fault"),
    [
        (TEXT, [[18, 44]], None),
        (TEXT, [[18, 30]], None),
        (TEXT, [[0, 17], [31, 44]], None),
        (TEXT, [], "offsets"),
        (TEXT, [[0, 44]], "offsets"),
        (TEXT, [[44, 44]], "offsets"),
        (TEXT, [[18, 45]], "offsets"),
        (TEXT, [[-1, 17]], "offsets"),
        (TEXT, [[31, 44], [0, 17]], "offsets"),
        (TEXT, [[18]], "offsets"),
        (TEXT, [[17, 44]], "sentence_start"),
        (TEXT, [[19, 44]], "sentence_start"),
        (TEXT, [[4, 44]], "sentence_start"),
        (TEXT, [[18, 31]], "sentence_start"),
        ("He came in.He sat down.", [[11, 23]], "join_spacing"),
        ("He came in.  He sat down.", [[13, 25]], "join_spacing"),
    ],
)
def test_offsets_and_joins(text, spans, fault):
    assert inspect_switches(text, spans, "en").fault == fault


def test_chinese_joins_have_no_space():
    assert inspect_switches("他来了。他坐下了。", [[4, 9]], "zh").fault is None
    assert inspect_switches("他来了。 他坐下了。", [[5, 10]], "zh").fault == "join_spacing"


def switching(task, choose):
    """Rows whose AI text starts at the sentence that `choose` picks, from 0, given their number."""
    rows, rng = pairs(120), random.Random(0)
    for human, ai in zip(rows[::2], rows[1::2], strict=True):
        start = WIDTH * choose(rng, human["text"].count("."))
        end = len(ai["text"]) if task == "boundary" else start + WIDTH - 1
        ai["text"] = human["text"][:start] + ai["text"][start:end] + human["text"][end:]
        ai.update({"boundary": start} if task == "boundary" else {"spans": [[start, end]]})
        human["task"] = ai["task"] = task
    return rows


def anywhere(rng, count):
    return rng.randrange(1, count)


def audit(rows):
    return judge(measure(as_table(rows)), Balance())


@pytest.mark.parametrize("task", ["boundary", "mixed"])
def test_a_random_switch_passes_although_the_human_part_copies_the_source(task):
    result = audit(switching(task, anywhere))
    assert result.verdict == "passed"
    assert result.subsets["luna"].position.chance == pytest.approx(
        {"boundary": 0.177, "mixed": 0.149}[task], abs=0.01
    )


@pytest.mark.parametrize("task", ["boundary", "mixed"])
@pytest.mark.parametrize(
    ("choose", "guess"),
    [
        (lambda rng, count: 2, "sentence 3"),
        (lambda rng, count: count - 2, "sentence 2 from the end"),
        (lambda rng, count: round(count * 0.45), "the sentence nearest 45% of the text"),
        (lambda rng, count: 1 if rng.random() < 0.75 else anywhere(rng, count), "sentence 2"),
    ],
)
def test_a_predictable_switch_blocks(task, choose, guess):
    result = audit(switching(task, choose))
    assert [finding.check for finding in result.blocking] == ["position"]
    assert result.subsets["luna"].position.guess == guess


@pytest.mark.parametrize(
    ("index", "change", "check"),
    [
        (1, lambda row: {"boundary": None}, "offsets"),
        (0, lambda row: {"boundary": WIDTH}, "offsets"),
        (1, lambda row: {"boundary": row["boundary"] + 1}, "sentence_start"),
        (1, lambda row: {"source": row["text"][row["boundary"] :]}, "near_copy"),
    ],
)
def test_one_bad_row_blocks(index, change, check):
    rows = switching("boundary", anywhere)[:6]
    rows[index] |= change(rows[index])
    assert [finding.check for finding in audit(rows).blocking] == [check]


def test_a_guess_does_not_know_whether_the_first_sentence_is_ai():
    first, second = (inspect_switches(TEXT, [span], "en", anywhere=True) for span in ([0, 17], [18, 30]))
    assert first.guesses & second.guesses == 0
    assert first.chance == second.chance == 1 / 3
