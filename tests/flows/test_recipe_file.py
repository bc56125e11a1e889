import pytest

from evenhand import InputError
from evenhand.flows.recipe_file import load_recipe

GOOD = "name: set\nsources:\n  - path: café.txt\ngenerators:\n  - {name: g, provider: openai, model: m}\n"
LAUGHS = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


def loaded(tmp_path, text, encoding="utf-8"):
    (tmp_path / "data_manifest.yaml").write_bytes(text.encode(encoding))
    return load_recipe(tmp_path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD.replace("model", "modle"), 'generators[0]: unknown key "modle" (did you mean "model"?)'),
        (GOOD + "chunk: {word: 50}\n", 'chunk: unknown key "word" (did you mean "words"?)'),
        (GOOD + "pairz:\n", 'unknown key "pairz"'),
        (GOOD + "  - {name: Human, provider: recorded, path: a.csv}\n", "means a person wrote the row"),
        (GOOD.replace("name: set\n", ""), 'the key "name" is missing'),
        (GOOD.replace("name: set", "name: ../up"), 'name: "../up" must be letters and digits'),
        (GOOD.replace("openai", "open-ai"), "generators[0].provider: should be 'openai', 'gemini'"),
        (GOOD + "pairs: -1\n", "pairs: should be greater than 0, not -1"),
        (GOOD + "split: {train: 70, test: 30}\n", "split.train: should be less than or equal to 1"),
        (GOOD + "split: {train: 0.5}\n", "add up to 0.5, not 1"),
        (GOOD + "  - {name: G, provider: openai, model: m}\n", "two subsets would be named"),
        (GOOD + "hold_out: {generators: [h]}\n", 'no generator is named "h"'),
        (GOOD + "name: again\n", 'line 6: "name" is given twice'),
        (GOOD.replace("  - path", "\t- path"), "indent with spaces"),
        ("", "expected keys and values"),
        (LAUGHS, "its aliases expand to more than"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a, ' * 200}]", "its aliases expand to more than"),
        ("a: &a [*a]", "contains itself"),
        ("a: " + "[" * 60 + "]" * 60, "nested more than"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_bad_recipe_gets_one_line_that_names_the_cause(tmp_path, text, message):
    with pytest.raises(InputError) as raised:
        loaded(tmp_path, text)
    assert message in str(raised.value)
    assert "data_manifest.yaml: " in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_recipe_saved_on_windows_is_the_same_recipe(tmp_path, encoding):
    assert loaded(tmp_path, GOOD.replace("\n", "\r\n"), encoding) == loaded(tmp_path, GOOD)


def test_a_recipe_copied_from_a_page_is_the_same_recipe(tmp_path):
    copied = "```yaml\n" + GOOD.replace("  - path: ", "\xa0\xa0-\xa0path:\xa0") + "```\n"
    assert loaded(tmp_path, copied) == loaded(tmp_path, GOOD)


def test_a_recipe_over_the_size_limit_is_refused_unread(tmp_path):
    with (tmp_path / "data_manifest.yaml").open("wb") as file:
        file.truncate(17 * 2**20)
    with pytest.raises(InputError, match="up to 16 MB"):
        load_recipe(tmp_path)


def test_values_that_yaml_would_retype_mean_what_they_say(tmp_path):
    recipe = loaded(
        tmp_path,
        GOOD.replace("set", "2027-01-02").replace(".txt", ".txt\n    language: no") + "restricted: yes\n",
    )
    assert loaded(tmp_path, GOOD + "seed: 010\nhold_out: {documents: [007, 3:16]}\n").model_dump(
        include={"seed": True, "hold_out": {"documents"}}
    ) == {"seed": 10, "hold_out": {"documents": ["007", "3:16"]}}
    assert (recipe.name, recipe.sources[0].language, recipe.restricted) == ("2027-01-02", "no", True)
