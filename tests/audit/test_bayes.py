import numpy as np
import pytest
from scipy import stats

from evenhand import InputError
from evenhand.audit.bayes.factor import weigh
from evenhand.audit.bayes.wordings import WORDINGS, prompts

OWN = {"plain": "{task}", "persona": "{persona}: {task}"}


def logs_of(differences):
    """A row of plain less persona for each wording."""
    differences = np.array(differences, float)
    return np.stack([differences - 20, np.full_like(differences, -20)])


def test_the_opening_counts_for_less():
    logs = logs_of([[-9, 1, 1, 1, 1, 1]])
    assert weigh(logs, 0).log_factor == -4
    assert weigh(logs, 1).log_factor == 5
    assert weigh(logs, 4).log_factor == 0.25 + 0.5 + 0.75 + 1 + 1


@pytest.mark.parametrize(
    ("factors", "verdict"),
    [([2, 3, 4], "ai"), ([-2, -3, -4], "human"), ([9, -1, 4], "abstain"), ([0.1, 0.2, 9], "abstain")],
)
def test_it_abstains_where_the_interval_holds_zero(factors, verdict):
    factor = weigh(logs_of([[each] for each in factors]), 0)
    assert factor.verdict == verdict
    assert factor.spread == pytest.approx(np.std(factors, ddof=1))
    assert factor.interval == pytest.approx(stats.ttest_1samp(factors, 0).confidence_interval())


@pytest.mark.parametrize("wordings", [1, 3])
def test_no_evidence_gives_no_verdict(wordings):
    assert weigh(logs_of([[5]] * wordings), 8).verdict == "abstain"


def test_only_the_persona_hypothesis_has_the_persona():
    filled = prompts("TASK", "WHO")
    assert len({each.plain for each in filled}) == len(WORDINGS) > 2
    assert all(each.plain.count("TASK") == each.persona.count("TASK") == 1 for each in filled)
    assert all("WHO" in each.persona and "WHO" not in each.plain for each in filled)


def test_braces_stay_text():
    (filled,) = prompts("Use {persona} and {{ 7*7 }}", "{task} {0}", [OWN])
    assert filled.plain == "Use {persona} and {{ 7*7 }}"
    assert filled.persona == "{task} {0}: Use {persona} and {{ 7*7 }}"


def test_every_task_and_persona_is_used_and_no_wording_twice():
    filled = prompts(["a", "b"], ["x", "y", "z"], [OWN])
    assert [each.persona for each in filled] == ["x: a", "y: b", "z: a"]
    assert len(prompts("a", ["x", "x"], [OWN, OWN])) == 1


def test_wordings_come_from_a_file_as_windows_saves_it(tmp_path):
    path = tmp_path / "own.yaml"
    path.write_bytes(
        'wordings:\r\n  - plain: "{task}"\r\n    persona: "{persona}: {task}"\r\n'.encode("utf-16")
    )
    assert prompts("a", "x", path) == prompts("a", "x", [OWN])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("a", None), "needs --persona"),
        (("a", ["x", " "]), "needs --persona"),
        ((None, "x"), "needs --task"),
        (("a\udcff", "x"), "--task is not valid Unicode"),
        (("a", "x", []), "at least 1 item"),
        (("a", "x", "absent.yaml"), "absent.yaml: cannot be read"),
        (("a", "x", [{"plain": "{task}", "person": "{task}"}]), 'did you mean "persona"'),
        (("a", "x", [OWN | {"persona": "{task}"}]), r"wordings\[0\].persona: must have {task} and {persona}"),
        (
            ("a", "x", [OWN, OWN | {"plain": OWN["persona"]}]),
            r"wordings\[1\].plain: must have {task}, and no",
        ),
    ],
)
def test_bad_prompts_are_named(arguments, message):
    with pytest.raises(InputError, match=message):
        prompts(*arguments)
