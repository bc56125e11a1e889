import numpy as np
import pytest

from evenhand.audit.detectors import Options, find_detector
from evenhand.audit.detectors.problem import Problem
from evenhand.schemas.errors import InputError

TEXTS = ["x" * (index % 7) + "." for index in range(300)]


def scores(asked):
    return find_detector(asked, Options())[1].score(Problem(TEXTS)).scores.tolist()


@pytest.mark.parametrize(
    "function",
    [
        lambda texts: [text.count("x") for text in texts],
        lambda texts: np.char.count(texts, "x"),
        lambda texts: (text.count("x") for text in texts),
        lambda text: text.count("x"),
        lambda text: len(text) - 1,
        lambda text: len(text.strip(".")),
    ],
)
def test_a_function_takes_a_list_or_one_text(function):
    assert scores(function) == [index % 7 for index in range(300)]


def test_a_file_imports_its_neighbours_and_prints_aside(tmp_path, capsys):
    (tmp_path / "beside_it.py").write_text("WEIGHT = 2")
    (tmp_path / "own.py").write_text(
        "from beside_it import WEIGHT\nprint('loading')\ndef score(text):\n    return WEIGHT * len(text)"
    )
    assert scores(f"{tmp_path}/own.py:score")[:2] == [2, 4]
    assert capsys.readouterr().out == ""
    with pytest.raises(InputError, match='has no function "scor"'):
        scores(f"{tmp_path}/own.py:scor")


@pytest.mark.parametrize(
    ("asked", "reason"),
    [
        (lambda texts: [0.5], "must give one number per text"),
        (lambda text: "AI", "must give one number per text"),
        (lambda text: None, r'gave None for "\."'),
        (lambda texts: [float("nan")] * len(texts), "gave nan"),
        (lambda text: 1 / 0, "raised ZeroDivisionError"),
        ("svn", 'did you mean "svm"'),
        ("own.py", "name the function too"),
        ("absent.py:score", "there is no file absent.py"),
        ("absent.module:score", "importing it raised ModuleNotFoundError"),
    ],
)
def test_faults_are_named(asked, reason):
    with pytest.raises(InputError, match=reason):
        scores(asked)
