import random
from collections import defaultdict

import pytest

import evenhand
from evenhand.curation.edges import gap
from evenhand.schemas.errors import InputError
from tests.project import build, rows_of, table_of, write_recipe
from tests.standin import made_up_passages, rewrite, standin

GENERATORS = [{"name": name, "provider": "recorded", "column": name} for name in ("long", "short")]


def written(count, seed=0):
    """One generator runs long and the other short."""
    extras = made_up_passages(count, seed + 100, sentences=3)
    return [
        {
            "text": text,
            "long": rewrite(f"{text} {extra}", 1),
            "short": rewrite(text.rsplit(". ", 2)[0] + ".", 2),
        }
        for text, extra in zip(made_up_passages(count, seed), extras, strict=True)
    ]


def attribute(folder, rows, **keys):
    return build(folder, rows, **{"generators": GENERATORS, "attribution": True} | keys)


def sets_of(release):
    found = defaultdict(list)
    for row in rows_of(release, "attribution"):
        found[row["pair_id"]].append(row)
    return list(found.values())


def rejected(release):
    rows = table_of(release, "rejected")
    return sorted((row["reason"], row["detail"]) for row in rows if row["subset"] == "attribution")


def test_each_passage_has_a_text_per_class_of_one_length(tmp_path):
    built = attribute(tmp_path, written(130))
    passages = {row["id"]: row["text"] for row in table_of(built, "passages")}
    places = {row["passage_id"]: (row["split"], row["group_id"]) for row in rows_of(built, "long")}
    sets = sets_of(built)
    assert built.verdict == "passed"
    assert len(sets) + len(rejected(built)) == 130 and len(sets) >= 120
    for rows in sets:
        human, sizes = rows[0], [len(row["text"]) for row in rows]
        assert [(row["generator"], row["label"]) for row in rows] == [("human", 0), ("long", 1), ("short", 1)]
        assert gap(min(sizes), max(sizes)) <= 0.05
        assert passages[human["passage_id"]][human["cut_start"] : human["cut_end"]] == human["text"]
        assert {(row["split"], row["group_id"]) for row in rows} == {places[human["passage_id"]]}
    assert evenhand.verify(built, rebuild=True).problems == []


def test_passages_that_cannot_be_classed_are_rejected_with_the_cause(tmp_path):
    rows = written(8)
    rows[0]["short"] = "I'm sorry, but I can't help with that request."
    rows[1]["short"] = "It was over."
    rows[2]["short"] = rows[2]["long"] = rewrite(rows[2]["text"])
    assert rejected(attribute(tmp_path, rows)) == [
        ("duplicate", "one of its texts occurs twice"),
        ("unmatched", "its texts have no common length"),
        ("unmatched", "no usable text from short"),
    ]


def test_a_second_version_keeps_the_rows_and_a_withdrawal_takes_its_whole_set(tmp_path):
    first = sets_of(attribute(tmp_path, written(20), pairs=15))
    withdraw = [{"row": first[0][1]["id"], "reason": "asked"}]
    second = attribute(tmp_path, written(20) + written(20, seed=1), pairs=25, withdraw=withdraw)
    assert [rows in sets_of(second) for rows in first] == [False] + [True] * (len(first) - 1)
    assert evenhand.verify(second, rebuild=True).problems == []


def test_continuations_share_no_opening_and_a_held_out_generator_is_no_class(tmp_path):
    with standin(lambda call: made_up_passages(1, call.seed)[0]) as server:
        generators = [server.generator(name=name, task="continue", persona=name) for name in "abc"]
        built = attribute(tmp_path, written(30), generators=generators, hold_out={"generators": ["c"]})
    assert {tuple(row["generator"] for row in rows) for rows in sets_of(built)} == {("human", "a", "b")}
    assert all(rows[0]["cut_start"] > 0 for rows in sets_of(built))
    assert {rows[0]["split"] for rows in sets_of(built)} > {"test"}


@pytest.mark.parametrize(
    ("second", "message"),
    [
        ([], "two or more generators"),
        ([{**GENERATORS[1], "task": "mixed"}], '"short" has "task: mixed"'),
        (
            [{"name": "file", "provider": "recorded", "path": "ai.csv"}],
            '"file" reads a file of unpaired text',
        ),
        ([{**GENERATORS[1], "name": "human", "model": "m"}], 'a class "human" already'),
    ],
)
def test_unsuitable_generators_are_refused(tmp_path, second, message):
    with pytest.raises(InputError, match=message):
        evenhand.plan(
            write_recipe(tmp_path, written(2), generators=[GENERATORS[0], *second], attribution=True)
        )


def test_it_says_why_it_has_fewer_pairs_than_were_asked_for(tmp_path):
    rows = written(20)
    rows = [row | {"short": ""} for row in rows[:5]] + rows[5:]
    built = attribute(tmp_path, rows, pairs=18)
    assert built.shortfalls["attribution"].startswith(f"{len(sets_of(built))} of 18 pairs: it takes only")


def test_unreliable_generators_are_kept_on_the_same_passages(tmp_path):
    def reply(call):
        draw = random.Random(f"{call.model} {call.seed} {call.passage}")
        return rewrite(call.passage, len(call.model)) if draw.random() < 0.4 else call.passage

    with standin(reply) as server:
        generators = [server.generator("openai", name=name, model=name) for name in ("a", "bb")]
        rows = [{"text": text} for text in made_up_passages(200)]
        built = build(tmp_path, rows, generators=generators, attribution=True, pairs=40)
    assert len(sets_of(built)) >= 22  # new passages before second tries would give about 16
    assert evenhand.verify(built, rebuild=True).problems == []
