"""From log-probabilities to a factor, its spread and a verdict."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from evenhand.schemas.bayes import Verdict

Values = NDArray[np.float64]
OPENING = 4


class Factor(NamedTuple):
    weights: Values  # per token
    by_wording: Values
    log_factor: float
    spread: float | None
    interval: tuple[float, float] | None

    @property
    def verdict(self) -> Verdict:
        low, high = self.interval or (self.log_factor, self.log_factor)
        return "ai" if low > 0 else "human" if high < 0 else "abstain"


def opening_weights(tokens: int, opening: int) -> Values:
    """From 0 for the first token up to 1 after `opening` tokens."""
    return np.minimum(1.0, np.arange(tokens) / opening) if opening else np.ones(tokens)


def weigh(logs: Values, opening: int = OPENING) -> Factor:
    """`logs` is indexed by hypothesis (plain, persona), wording and token.

    The mean is of logarithms: a mean of probabilities would be ruled by each hypothesis's luckiest wording.
    """
    from scipy.special import stdtrit

    weights = opening_weights(logs.shape[2], opening)
    by_wording = (logs[0] - logs[1]) @ weights
    mean, count = float(by_wording.mean()), len(by_wording)
    if count == 1:
        return Factor(weights, by_wording, mean, None, None)
    spread = float(by_wording.std(ddof=1))
    margin = float(stdtrit(count - 1, 0.975)) * spread / count**0.5
    return Factor(weights, by_wording, mean, spread, (mean - margin, mean + margin))
