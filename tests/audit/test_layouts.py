import json

import pytest

from evenhand.audit.layouts import Columns, read_labelled, recognise
from evenhand.schemas.errors import InputError


@pytest.fixture
def read(tmp_path):
    def read(header, *rows, file="data.jsonl", **given):
        path = tmp_path / file
        path.write_text(
            "".join(json.dumps(dict(zip(header.split(), row, strict=True))) + "\n" for row in rows)
        )
        layout = recognise(path, file, Columns(**given))
        return layout.name, list(read_labelled(layout))

    return read


def classes(rows):
    return [row if isinstance(row, str) else (row.text, row.human, row.subset) for row in rows]


def test_raid_is_labelled_by_its_model_and_leaves_attacks_out(read):
    name, rows = read(
        "id source_id model attack prompt generation",
        ("1", "1", "human", "none", None, "a"),
        ("2", "1", "gpt4", "none", "Write", "b"),
        ("3", "1", "gpt4", "homoglyph", "Write", "c"),
    )
    assert (name, classes(rows)) == (
        "RAID",
        [("a", True, ""), ("b", False, "gpt4"), "perturbed by an attack"],
    )
    assert rows[1].passage == "1"


def test_labels_and_splits_mean_the_same_however_they_are_typed(read):
    _, rows = read(
        "text label split", ("a", "Human.", "train."), ("b", "ｈｕｍａｎ", "TRAIN"), ("c", "AI", "train")
    )
    assert [(row.human, row.split) for row in rows] == [(True, "train"), (True, "train"), (False, "train")]


def test_a_missing_label_is_not_a_generator(read):
    _, rows = read("text label model", ("a", "human", "NA"), ("b", "ai", "gpt"), ("c", "NA", "NA"))
    assert classes(rows) == [("a", True, ""), ("b", False, "gpt"), "without a label"]


def test_minus_one_is_another_label_than_one(read):
    with pytest.raises(InputError, match="means human: -1, 1"):
        read("text label", ("a", -1), ("b", 1))
    assert classes(read("text label", ("a", -1), ("b", 1), human_label="-1")[1]) == [
        ("a", True, ""),
        ("b", False, "ai"),
    ]


def test_in_mage_zero_means_machine(read):
    rows = ("a", 1, "sci_gen_human"), ("b", 0, "cmv_machine_topical_opt_6.7b"), ("c", 0, "cnn_human_para")
    name, found = read("text label src", *rows, file="valid.jsonl")
    assert name == "MAGE"
    assert classes(found) == [("a", True, ""), ("b", False, "opt_6.7b"), ("c", False, "human_para")]
    assert found[0].split == "validation"
    assert classes(read("text label src", rows[1])[1]) == [("b", False, "opt_6.7b")]


def test_another_table_with_a_src_column_is_not_turned_round(read):
    name, rows = read("text label src", ("a", 0, "web"), ("b", 1, "web"))
    assert (name, classes(rows)) == ("table", [("a", True, ""), ("b", False, "ai")])


@pytest.mark.parametrize("label", [1, 4])
def test_semeval_subtasks_a_and_b(read, label):
    name, rows = read("text label model source", ("a", 0, "human", "arxiv"), ("b", label, "bloomz", "arxiv"))
    assert (name, classes(rows)) == ("SemEval-2024 Task 8", [("a", True, ""), ("b", False, "bloomz")])


def test_detectrl_names_a_model_on_its_human_rows_too(read):
    name, rows = read("text label llm_type", ("a", "human", "ChatGPT"), ("b", "llm", "ChatGPT"))
    assert (name, classes(rows)) == ("DetectRL", [("a", True, "ChatGPT"), ("b", False, "ChatGPT")])


def test_pairs_stand_side_by_side_and_go_together(read):
    name, rows = read("id human ai model", ("x", "a", "b", "luna"), ("y", "c", " ", "luna"))
    assert (name, [row.id for row in rows[:2]]) == ("pairs", ["x:human", "x:ai"])
    assert rows[0].pair == rows[1].pair
    assert rows[2:] == ["empty, or paired with an empty text"] * 2
    assert classes(read("old new", ("a", "b"), pair=("old", "new"))[1]) == [
        ("a", True, "ai"),
        ("b", False, "ai"),
    ]


@pytest.mark.parametrize(
    ("column", "human", "ai"),
    [
        ("label", 0, 1),
        ("label", "0.0", "1.0"),
        ("generated", False, True),
        ("Label", " Human ", "AI"),
        ("class", "human-written", "machine_generated"),
        ("label", "real", "fake"),
        ("is_ai", "no", "yes"),
        ("is_human", 1, 0),
    ],
)
def test_label_spellings(read, column, human, ai):
    rows = read(f"text {column}", ("a", human), ("b", ai), ("c", None))[1]
    assert classes(rows) == [("a", True, ""), ("b", False, "ai"), "without a label"]


def test_labels_may_name_generators(read):
    rows = read("essay_body author", ("a", "human"), ("b", "luna"), text="essay_body", label="author")[1]
    assert classes(rows) == [("a", True, ""), ("b", False, "luna")]


def test_the_generator_column_says_which_way_numbers_go(read):
    rows = read("text label model", ("a", 1, "human"), ("b", 0, "luna"))[1]
    assert classes(rows) == [("a", True, ""), ("b", False, "luna")]


def test_labels_that_could_go_either_way_are_not_guessed(read):
    table = "text label", ("a", "red"), ("b", "blue")
    with pytest.raises(InputError, match="means human: blue, red; name it with --human-label"):
        read(*table)
    with pytest.raises(InputError, match='has no label "green"'):
        read(*table, human_label="green")
    assert classes(read(*table, human_label="Blue")[1]) == [("a", False, "red"), ("b", True, "")]


def test_missing_columns_and_endless_generators_get_one_line(read):
    with pytest.raises(InputError, match=r"name them with --text and --label.*Its columns are x, y"):
        read("x y", ("a", 0))
    with pytest.raises(InputError, match='has no column "txt"'):
        read("text label", ("a", 0), text="txt")
    with pytest.raises(InputError, match="over 300 different labels or generators"):
        read("text label model", *(("a", 1, f"m{number}") for number in range(301)))


def test_a_repeated_id_gives_way_to_the_row_number(read):
    assert [row.id for row in read("id text label", (7, "a", 0), (7, "b", 1))[1]] == ["7", "row 2"]
