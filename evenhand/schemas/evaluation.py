"""What `evenhand evaluate` found. It holds figures and names, never a row's text."""

from typing import Literal

from evenhand.schemas.findings import Figure, Figures, Interval, PValue


class Estimate(Figures):
    value: Figure
    interval: Interval
    """95%, from resampling whole groups."""


class Metrics(Figures):
    """AI is the positive class. What needs a threshold is None for scores that have none."""

    human: int
    ai: int
    auroc: Estimate
    tpr_at_1: Estimate
    """The most AI texts that any threshold catches while it flags at most 1% of the human ones."""
    tpr_at_5: Estimate
    accuracy: Estimate | None = None
    f1: Estimate | None = None
    macro_f1: Estimate | None = None
    deception: Estimate | None = None
    """The share of AI texts that are called human."""
    false_positives: Estimate | None = None


class Epoch(Figures):
    """On the validation rows."""

    accuracy: Figure
    loss: Figure
    kept: bool = False


class Result(Figures):
    subset: str
    detector: str
    baseline: bool = False
    """It does not read the words: `random`, `length` or `position`."""
    trained_on: list[str] = []
    """Subsets. For a held-out generator, the others; empty for a detector that is not trained here."""
    training_rows: int = 0
    epochs: list[Epoch] = []


class Detection(Result):
    """One detector on one generator's test rows."""

    held_out: bool = False
    threshold: float | None
    metrics: Metrics


class Transfer(Figures):
    detector: str
    trained_on: str
    tested_on: str
    metrics: Metrics


class DomainDetection(Figures):
    subset: str
    detector: str
    domain: str
    held_out: bool
    """No training row has this domain."""
    metrics: Metrics


class Comparison(Figures):
    """Deception by two generators, on the test passages that they share."""

    detector: str
    generators: tuple[str, str]
    passages: int
    deception: tuple[Figure, Figure]
    difference: Estimate
    """The second less the first."""
    p: PValue
    """Exact McNemar, with a group as the unit."""
    p_holm: PValue
    """Corrected over this detector's comparisons."""


class SetScore(Figures):
    texts: int
    recall: Figure
    f1: Figure
    """On the set's one true class: 2r / (1 + r)."""


class SetScores(Figures):
    """One judge, a detector or the readers' majority, on the human set and on each generator's."""

    detector: str
    human: SetScore
    generators: dict[str, SetScore]
    macro_f1: Figure


class Robustness(Figures):
    subset: str
    """The clean one."""
    attack: str
    detector: str
    clean: Metrics
    attacked: Metrics
    drop: dict[str, Estimate]
    """Clean less attacked, on the same rows, for `auroc`, `tpr_at_5`, `accuracy` and `recall`."""
    relabelled_caught: Estimate | None = None
    """Of the human texts that the attack made AI, the share called AI. `attacked` has them unattacked."""


class Attribution(Result):
    classes: list[str]
    chance: Figure
    accuracy: Estimate
    macro_f1: Estimate
    confusion: list[list[int]]
    """A row per true class and a column per predicted class."""


class Location(Result):
    """Finding the AI sentences in the texts of a boundary or mixed subset."""

    task: Literal["boundary", "mixed"]
    texts: int
    word_mae: Estimate | None
    """Boundary only: the mean distance in words from the true switch, as in SemEval-2024 Task 8."""
    span_f1: Estimate
    """A span counts if both its ends are exact."""
    character_f1: Estimate


class Evaluation(Figures):
    release: str
    """NAME/vN."""
    digest: str
    path: str = ""
    """The folder that holds evaluation.json and scores.parquet."""
    seed: int
    notes: list[str] = []
    detection: list[Detection] = []
    sets: list[SetScores] = []
    transfer: list[Transfer] = []
    comparisons: list[Comparison] = []
    domains: list[DomainDetection] = []
    robustness: list[Robustness] = []
    attribution: list[Attribution] = []
    location: list[Location] = []
