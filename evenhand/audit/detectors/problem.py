"""What a detector is given, and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.audit.detectors.features import Features, term_weights
from evenhand.schemas.evaluation import Epoch
from evenhand.schemas.tables import Indices

Scores = NDArray[np.float64]
Unit = Literal["characters", "words"]


class Examples(NamedTuple):
    texts: Sequence[str]
    labels: Indices


NO_EXAMPLES = Examples((), np.empty(0, np.int64))


@dataclass(frozen=True)
class Problem:
    """The labels of `texts` are not here, so no detector can fit to them."""

    texts: Sequence[str]
    train: Examples = NO_EXAMPLES
    validation: Examples = NO_EXAMPLES
    seed: int = 0
    unit: Unit = "characters"

    @cached_property
    def features(self) -> Features:
        return term_weights(self.train.texts, self.validation.texts, self.texts)


class Scored(NamedTuple):
    scores: Scores
    """One per text, higher for AI. With more than two classes, a column per class."""
    epochs: Sequence[Epoch] = ()


class Detector(NamedTuple):
    score: Callable[[Problem], Scored]
    threshold: float | None = None
    """The least score called AI. If None: 0.5 for scores from 0 to 1, else chosen on validation rows."""
    trained: bool = False
    """One that is not gets texts alone, each once. One that is must handle any number of classes."""
    baseline: bool = False


def negated(detector: Detector) -> Detector:
    return Detector(lambda problem: Scored(-detector.score(problem).scores))


def by_class(columns: Scores) -> Scores:
    """Scores from a column per class: with two classes, how far AI leads."""
    columns = np.asarray(columns, np.float64)
    return columns[:, 1] - columns[:, 0] if columns.ndim == 2 and columns.shape[1] == 2 else columns


def kept_best(epochs: Sequence[Epoch]) -> list[Epoch]:
    best = best_epoch(epochs)
    return [epoch.model_copy(update={"kept": index == best}) for index, epoch in enumerate(epochs)]


def best_epoch(epochs: Sequence[Epoch]) -> int:
    return max(range(len(epochs)), key=lambda index: (epochs[index].accuracy, -epochs[index].loss))


def validated(log_probabilities: Scores, labels: Indices) -> Epoch:
    return Epoch(
        accuracy=float(np.mean(log_probabilities.argmax(1) == labels)),
        loss=-float(log_probabilities[np.arange(len(labels)), labels].mean()),
    )
