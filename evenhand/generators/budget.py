"""A hard ceiling on spending. A request is sent only once the most that it can cost is held for it."""

import math
import threading

from evenhand.schemas.errors import BudgetSpent
from evenhand.schemas.generator import Budget


class Purse:
    """One run's money, shared by all its generators."""

    def __init__(self, budget: Budget | None, spent_before: float) -> None:
        self._per_run = math.inf if budget is None or budget.usd is None else budget.usd
        self._total = math.inf if budget is None or budget.total_usd is None else budget.total_usd
        self._before = spent_before
        self._held = 0.0
        self._holds = 0
        self._lock = threading.Lock()
        self.limited = min(self._per_run, self._total) < math.inf
        self.spent = 0.0

    def hold(self, usd: float) -> bool:
        """False if there is no room yet: requests in flight mostly cost less than is held for them."""
        with self._lock:
            if not usd:
                return True
            if self.spent + self._held + usd <= min(self._per_run, self._total - self._before):
                self._held += usd
                self._holds += 1
                return True
            if self._holds:
                return False
            raise self._exhausted(usd)

    def adopt(self, usd: float) -> None:
        """Take over what an earlier run holds for a request in a batch job."""
        with self._lock:
            self._before -= usd
            self._held += usd
            self._holds += bool(usd)

    def settle(self, held: float, usd: float) -> None:
        with self._lock:
            self.spent += usd
            self._holds -= bool(held)
            self._held = self._held - held if self._holds else 0.0

    def _exhausted(self, usd: float) -> BudgetSpent:
        request = f"and the next request could cost {_dollars(usd)}"
        if self._per_run < self._total - self._before:
            again = "run again to go on, or raise" if self.spent else "raise"
            return BudgetSpent(
                f"this run has spent {_dollars(self.spent)} of its budget of {_dollars(self._per_run)}, "
                f"{request}; {again} budget.usd"
            )
        return BudgetSpent(
            f"all runs together have spent {_dollars(self._before + self.spent)} of the budget of "
            f"{_dollars(self._total)}, {request}; raise budget.total_usd to go on"
        )


def _dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 1 else f"${usd:.6f}".rstrip("0").rstrip(".")
