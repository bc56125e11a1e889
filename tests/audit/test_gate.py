import random
import subprocess
import sys

import pyarrow as pa
import pytest

from evenhand.audit.flags import FLAGS
from evenhand.audit.gate import judge
from evenhand.audit.measures import measure
from evenhand.schemas.balance import Balance
from evenhand.schemas.findings import Audit
from tests.audit_rows import as_table, pairs, sentence, text

WIDE = {"tolerance": 0.5}
# Each plants one flag in a text.
PLANTS = {
    "line_breaks": lambda text: text.replace(". ", ".\n", 1),
    "quote_style": lambda text: "“" + text.replace(". ", ".” ", 1),
    "markup": lambda text: text.replace(" ", " **very** ", 1),
    "double_spaces": lambda text: text.replace(". ", ".  ", 1),
    "space_before_punctuation": lambda text: text.replace(" ", " , ", 1),
    "outer_whitespace": lambda text: " " + text,
    "invisible_characters": lambda text: text.replace(" ", "\u200b ", 1),
    "no_closing_punctuation": lambda text: text[:-1],
    "unbalanced_quotes": lambda text: '"' + text,
    "lower_case_start": lambda text: text[0].lower() + text[1:],
    "preamble": lambda text: "Here is the rewritten text: " + text[:-29].rstrip(". ") + ".",
    "sign_off": lambda text: text[:-20].rstrip(". ") + ". I hope this helps!",
    "refusal": lambda text: (
        "I'm sorry, but I can't assist with that request. " + text[:-49].rstrip(". ") + "."
    ),
}


def audit(rows, **balance):
    return judge(measure(as_table(rows)), Balance(**balance))


def blocking(rows, **balance):
    return {finding.check for finding in audit(rows, **balance).blocking}


def test_a_clean_subset_passes_and_keeps_its_figures():
    result = audit(pairs())
    subset = result.subsets["luna"]
    assert (result.verdict, result.findings) == ("passed", [])
    assert (subset.pairs, subset.length.auc, subset.length.ks) == (150, 0.5, 0)
    assert list(subset.flags) == list(FLAGS)
    assert set(subset.rules.values()) == {0}
    assert Audit.model_validate_json(result.model_dump_json()) == result


@pytest.mark.parametrize(("count", "verdict"), [(0, "underpowered"), (99, "underpowered"), (100, "passed")])
def test_under_100_pairs_nothing_passes(count, verdict):
    assert audit(pairs(count)).verdict == verdict


def test_one_small_subset_makes_the_release_underpowered():
    assert audit(pairs() + pairs(20, "sol")).verdict == "underpowered"


@pytest.mark.parametrize("flag", FLAGS)
@pytest.mark.parametrize("label", [0, 1])
def test_each_flag_blocks_in_either_class(flag, label):
    rows = pairs(100)
    for row in rows[label:30:2]:
        row["text"] = PLANTS[flag](row["text"])
    result = audit(rows, **WIDE)
    [finding] = [finding for finding in result.blocking if finding.check == flag]
    assert result.verdict == "failed"
    assert finding.rates == {"human": 0.15 * (1 - label), "ai": 0.15 * label}
    assert finding.interval[0] < (0.15 if label else -0.15) < finding.interval[1]
    assert finding.examples == [row["id"] for row in rows[label:6:2]]


def test_a_flag_passes_when_it_is_even_or_rare_or_could_be_chance():
    for count, planted in (150, slice(0, 60)), (700, slice(1, 40, 2)), (100, slice(1, 12, 2)):
        rows = pairs(count)
        for row in rows[planted]:
            row["text"] = row["text"][:-1] + "s"
        assert blocking(rows) == set()


def test_a_gap_of_exactly_three_points_blocks():
    rows = pairs(500)
    for row in rows[1:30:2]:
        row["text"] = row["text"][:-1] + "s"
    assert blocking(rows) == {"no_closing_punctuation"}


def lengthened(rows):
    rng = random.Random(0)
    for row in rows[1::2]:
        row["text"] += " " + text(rng, 2)
    return rows


def test_length_blocks_from_100_pairs():
    assert blocking(lengthened(pairs(100)), **WIDE) == {"length"}
    assert blocking(lengthened(pairs(99)), **WIDE) == set()


def test_subsets_that_leak_in_opposite_ways_both_fail():
    longer, shorter = lengthened(pairs(100)), lengthened(pairs(100, "sol"))
    for row in shorter:
        row.update(label=1 - row["label"], source=None)
    assert [finding.subset for finding in audit(longer + shorter, **WIDE).blocking] == ["luna", "sol"]


def test_an_unbalanced_release_reports_length_and_still_blocks_on_the_rest():
    rows = lengthened(pairs())
    result = audit(rows, method="none")
    assert result.verdict == "unbalanced"
    assert [(finding.check, finding.blocks) for finding in result.findings] == [("length", False)]
    rows[0]["split"] = "test"
    assert audit(rows, method="none").verdict == "failed"


def test_the_tolerance_is_in_the_recipes_unit():
    rows = pairs(5)
    rows[1]["text"] = rows[1]["text"].replace(" ", "ish ")
    [finding] = audit(rows).blocking
    assert (finding.check, finding.examples) == ("tolerance", ["luna-0000-ai", "luna-0000-human"])
    assert blocking(rows, unit="words") == set()


@pytest.mark.parametrize("name", ["group", "passage", "pair"])
def test_an_id_that_crosses_splits_blocks_even_between_subsets(name):
    rows, others = pairs(5), pairs(5, "sol")
    for row in others[2:4]:
        row[f"{name}_id"] = rows[0][f"{name}_id"]
    found = [(finding.check, finding.subset) for finding in audit(rows + others).blocking]
    assert found == [(f"{name}_leak", "luna"), (f"{name}_leak", "sol")]


def test_a_near_duplicate_blocks_only_in_another_split():
    for pair, expected in (1, {"text_leak"}), (3, set()):
        rows, others = pairs(5), pairs(5, "sol")
        others[2 * pair]["text"] = "Xxxxx" + rows[0]["text"][5:]
        assert blocking(rows + others, **WIDE) == expected


def test_one_text_under_both_labels_blocks():
    rows = pairs(5)
    rows[7]["text"] = rows[0]["text"]
    assert blocking(rows, **WIDE) == {"both_labels"}


def test_a_near_copy_of_part_of_the_source_blocks_at_its_generators_threshold():
    rows = pairs(5)
    rows[1]["source"] = "Xxxxx" + rows[1]["text"][5:] + " " + text(random.Random(0))
    assert blocking(rows) == {"near_copy"}
    rows[1]["copy_threshold"] = 0.999
    assert blocking(rows) == set()


@pytest.mark.parametrize(
    ("change", "checks"),
    [
        (lambda row: row.update(text=row["text"].replace(" ", "  ", 1)), {"not_normalised"}),
        (lambda row: row.update(pair_id="alone"), {"broken_pair"}),
        (lambda row: row.update(label=0), {"broken_pair"}),
        (lambda row: row.update(label=2), {"malformed"}),
        (lambda row: row.update(text=None), {"malformed", "tolerance"}),
    ],
)
def test_one_bad_row_blocks_at_any_size(change, checks):
    rows = pairs(3)
    change(rows[1])
    assert blocking(rows) == checks


def attacked(rows):
    changed = {"subset": "luna-spaces", "attack": "whitespace"}
    return [
        row
        | changed
        | {
            "id": row["id"] + "-spaces",
            "clean_id": row["id"],
            "text": row["text"] + " \n" * 99 * row["label"],
        }
        for row in rows
        if row["split"] == "test"
    ]


def test_perturbed_rows_are_exempt_and_do_not_make_a_release_underpowered():
    assert audit(pairs() + attacked(pairs())).verdict == "passed"


@pytest.mark.parametrize("clean_id", ["luna-0000-human", "missing", None])
def test_a_perturbed_row_stays_in_its_clean_rows_split(clean_id):
    perturbed = attacked(pairs(6))
    perturbed[0]["clean_id"] = clean_id
    assert blocking(pairs(6) + perturbed) == {"attack_leak"}


def test_the_result_holds_no_text_and_ignores_order_and_sharding():
    rows = lengthened(pairs(110) + pairs(30, "sol"))
    rows[4]["split"] = "train"
    whole = audit(rows)
    assert rows[0]["text"][:11] not in whole.model_dump_json()
    random.Random(0).shuffle(rows)
    shards = [measure(as_table(rows[start : start + 70])) for start in range(0, 400, 70)]
    assert judge(pa.concat_tables(shards), Balance()).model_dump_json() == whole.model_dump_json()


def test_optional_columns_may_be_absent():
    table = as_table(pairs(5)).drop_columns(["generator", "spans", "attack", "source", "copy_threshold"])
    assert judge(measure(table), Balance()) == audit(pairs(5))


def test_the_gate_loads_no_slow_library():
    code = "import sys, evenhand.audit.gate; sys.exit(bool({'scipy', 'sklearn', 'spacy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_attribution_passes_when_no_class_stands_out():
    result = audit(pairs(100, generators=["luna", "sol"]))
    assert result.verdict == "passed"
    assert result.subsets["luna"].rows == {"human": 100, "luna": 100, "sol": 100}


def test_attribution_compares_every_two_classes():
    rows, rng = pairs(200, generators=["a", "b"]), random.Random(0)
    # The AI classes lie on either side of the human one, so pooled they match it.
    for row in rows[1::3]:
        row["text"] += " " + sentence(rng)
    for row in rows[2::3]:
        row["text"] = row["text"].split(". ", 1)[1]
    [finding] = audit(rows, **WIDE).blocking
    assert (finding.check, list(finding.rates)) == ("length", ["a", "b"])


def test_attribution_needs_every_class_once_with_its_own_text_and_formatting():
    rows = pairs(100, generators=["a", "b"])
    assert blocking(rows[:-1]) == {"broken_pair"}
    assert blocking([*rows[:2], rows[2] | {"text": rows[1]["text"]}, *rows[3:]]) == {"both_labels"}
    for row in rows[2:60:3]:
        row["text"] = row["text"][:-1] + "s"
    [finding] = audit(rows).blocking
    assert finding.rates == {"human": 0, "a": 0, "b": 0.2}
