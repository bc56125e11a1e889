"""A recipe's `chunk` and `balance`."""

from typing import Literal

from pydantic import Field

from evenhand.schemas.settings import Settings


class Chunk(Settings):
    words: int = Field(100, ge=5, le=100_000)
    """The target length of a passage."""


class Balance(Settings):
    method: Literal["cut", "match", "none"] = "cut"
    """Cut pairs to a common length, match whole texts only, or leave the classes unbalanced."""
    unit: Literal["characters", "words"] = "characters"
    """What length is counted in."""
    tolerance: float = Field(0.05, gt=0, le=0.5)
    """The largest gap in length within a pair, as a share of the longer text."""
    keep: float = Field(0.6, gt=0, le=1)
    """The least share of the shorter text that a cut keeps."""
