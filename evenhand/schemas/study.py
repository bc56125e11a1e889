"""A reader study: who was given which text, and how well they judged."""

from evenhand.schemas.evaluation import Estimate, SetScores
from evenhand.schemas.findings import Figure, Figures


class Item(Figures):
    """One text on one reader's sheet."""

    code: str
    reader: str
    id: str
    subset: str
    label: int


class Key(Figures):
    """What the readers must not see."""

    digest: str
    items: list[Item]


class ReaderScore(Figures):
    given: int
    answered: int
    accuracy: Figure | None


class Judgement(Figures):
    votes: int
    ties: int
    """Texts with as many votes each way. They have no majority, so F1 leaves them out."""
    majority: SetScores | None
    """None until a human and an AI text each have a majority."""
    accuracy: Estimate | None
    kappa: Figure | None
    """Fleiss'. None where no text has two votes, or all votes are the same."""
    human_kappa: Figure | None
    generator_kappas: dict[str, Figure | None]
    readers: dict[str, ReaderScore]


class Study(Figures):
    path: str = ""
    human_texts: int
    ai_texts: dict[str, int]
    """Per generator."""
    sheets: dict[str, int]
    """Texts per reader."""
    notes: list[str] = []
    judgement: Judgement | None = None
    """Once filled sheets are read."""
