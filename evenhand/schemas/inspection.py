"""What `evenhand audit` adds to the gate's findings. Unlike those, these may quote the texts."""

from typing import NamedTuple

from evenhand.schemas.findings import Audit, Figure, Figures, PValue, SubsetAudit

STRONG = 0.3


class Labelled(NamedTuple):
    """One text of a release or of anyone's table."""

    id: str
    text: str
    human: bool
    subset: str  # its generator's; empty for a human text that every generator is compared with
    split: str = ""
    pair: str = ""
    passage: str = ""
    group: str = ""
    publisher: str = ""


class Correlation(Figures):
    measure: str
    r: Figure
    """Point-biserial; positive where the second class has more."""
    p: PValue
    means: tuple[Figure, Figure]


class Contrast(Figures):
    classes: tuple[str, str]
    texts: tuple[int, int]
    correlations: list[Correlation]
    """Strongest first, without the measures that are constant."""
    favours: dict[str, list[str]]
    """Per class, the measures that favour it with r of 0.3 or more."""


class Keyword(Figures):
    term: str
    weight: Figure
    count: int
    exclusive: bool
    """No other class uses it."""
    ai_only: bool


class Linguistics(Figures):
    measures: str
    """`open` for the built-in ones, or the name of the user's file."""
    classes: dict[str, Contrast]
    """Human against AI, per subset."""
    generators: list[Contrast]
    publisher: Contrast | None
    keywords: dict[str, list[Keyword]]


class Inspection(Audit):
    layout: str
    notes: list[str] = []
    """How the input was read, and what was left out."""
    pooled: SubsetAudit | None = None
    """All generators together, where some have too few rows to be judged alone."""
    excerpts: dict[str, str] = {}
    """The start and end of each example row."""
    repair: str | None = None
    """A recipe that builds a balanced release from the same texts."""
    linguistics: Linguistics | None = None
