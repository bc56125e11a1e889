"""A file of wordings for `evenhand bayes`, and what the command found. Logarithms are natural."""

from typing import Literal

from pydantic import Field

from evenhand.schemas.findings import Figure, Figures, Interval
from evenhand.schemas.settings import Settings

Hypothesis = Literal["plain", "persona"]
Verdict = Literal["ai", "human", "abstain"]


class Wording(Settings):
    """One way to put both hypotheses."""

    plain: str
    """The prompt that an AI writer would be given. As a template, it has {task}."""
    persona: str
    """The same, with the model told who is writing. As a template, it has {task} and {persona}."""


class Wordings(Settings):
    wordings: list[Wording] = Field(min_length=1)


class Weighed(Figures):
    """One wording's prompts as sent, and the factor from them alone."""

    plain: str
    persona: str
    log_factor: Figure | None = None


class Token(Figures):
    text: str
    """Empty for the later tokens of a character that takes several."""
    plain: Figure
    """Its log-probability, averaged over the wordings."""
    persona: Figure
    weight: Figure
    contribution: Figure
    """weight x (plain - persona). The contributions add up to the log factor."""


class Sample(Figures):
    hypothesis: Hypothesis
    wording: int
    """The index of the wording that it was drawn from."""
    text: str
    log_factor: Figure


class BayesFactor(Figures):
    """What needs a text is None or empty when only samples were asked for."""

    model: str
    engine: str
    log_factor: Figure | None = None
    """log P(text | plain) - log P(text | persona). Positive favours AI."""
    spread: Figure | None = None
    """The standard deviation of the wordings' own factors. None for a single wording."""
    interval: Interval | None = None
    """95%, for the mean over wordings like these. It says nothing of how often the verdict is right."""
    verdict: Verdict | None = None
    wordings: list[Weighed]
    tokens: list[Token] = []
    samples: list[Sample] = []
    notes: list[str] = []
