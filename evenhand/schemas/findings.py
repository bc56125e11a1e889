"""What an audit found. It is stored in the manifest, so it holds figures and row ids, never a row's text."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Verdict = Literal["passed", "underpowered", "unbalanced", "failed"]
# Adding zero turns -0.0 into 0.0.
Figure = Annotated[float, AfterValidator(lambda value: round(value, 4) + 0.0)]
PValue = Annotated[float, AfterValidator(lambda value: float(f"{value:.3g}"))]
Interval = tuple[Figure, Figure]  # 95%


class Figures(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Finding(Figures):
    """One shortcut or broken rule."""

    check: str
    subset: str
    message: str
    blocks: bool
    rates: dict[str, Figure] = {}
    """Per class, the share of rows concerned; for `length`, the mean."""
    interval: Interval | None = None
    """Of the AUC for `length`, of the gap between classes for a flag, else of the share of rows."""
    examples: list[str] = []
    """Row ids."""


class LengthCheck(Figures):
    auc: Figure
    """The chance that an AI text is longer than a human one, with ties counted as half."""
    interval: Interval
    ks: Figure
    p: PValue
    """Of the statistics that are over their limits, or of both if neither is; corrected for all tests."""
    means: tuple[Figure, Figure]
    within: bool
    """Both statistics are inside their limits, whatever chance might explain."""
    blocks: bool
    classes: tuple[str, str] = ("human", "ai")
    """In an attribution subset, the two classes that differ most."""


class FlagCheck(Figures):
    rates: dict[str, Figure]
    gap: Figure
    """The AI rate less the human rate; in an attribution subset, between the classes that differ most."""
    interval: Interval
    p: PValue
    """Holm-corrected."""
    blocks: bool


class PositionCheck(Figures):
    """The best way to find the switch to AI text without reading."""

    guess: str
    rate: Figure
    interval: Interval
    chance: Figure
    """How often a sentence picked at random would be right."""
    blocks: bool


class SubsetAudit(Figures):
    verdict: Verdict
    pairs: int
    """The size of the smallest class."""
    rows: dict[str, int]
    rules: dict[str, int]
    """For each rule that was checked, the rows that break it."""
    length: LengthCheck | None = None
    flags: dict[str, FlagCheck] = {}
    position: PositionCheck | None = None
    style: dict[str, Figure] = {}
    """The AUC of word and sentence counts and of punctuation rates. These never block."""


class Audit(Figures):
    verdict: Verdict
    findings: list[Finding]
    subsets: dict[str, SubsetAudit]

    @property
    def blocking(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.blocks]
