"""Tell a request that keeps failing from a server that is down."""

import math
from dataclasses import dataclass

from evenhand.generators.providers import Fault

# Seconds of nothing but failures before a run stops. A server that never answered is likelier a mistake.
OUTAGE_SECONDS = 45.0
NEVER_ANSWERED_SECONDS = 12.0
BACKOFF_SECONDS = 0.25

PAID_ATTEMPTS = 4
FREE_ATTEMPTS = 6
_FEW = 3


@dataclass
class Attempts:
    """One request's failures. A 429 is not among them."""

    paid: int = 0
    free: int = 0
    first: float = math.inf

    def backoff(self) -> float:
        return BACKOFF_SECONDS * 2.0 ** min(self.paid + self.free - 1, 4)


class Health:
    """A request is to blame for its failures only if others are answered meanwhile."""

    def __init__(self) -> None:
        self._last_answer = -math.inf
        self._failing: set[str] = set()
        self._since = 0.0
        self._fault: Fault | None = None

    def answered(self, now: float) -> None:
        self._last_answer = now
        self._failing.clear()

    def failed(self, request_id: str, attempts: Attempts, fault: Fault, now: float, known_bad: bool) -> bool:
        """Count a failure, and say whether it is the request's own."""
        attempts.paid += fault.kind == "lost"
        attempts.free += fault.kind != "lost"
        attempts.first = min(attempts.first, now)
        if fault.kind != "unreachable" and (known_bad or self._last_answer > attempts.first):
            return True
        if not self._failing:
            self._since = now
        self._failing.add(request_id)
        self._fault = fault
        return False

    def trouble(self, ever_answered: bool) -> Fault | None:
        """The latest fault, unless so few requests are failing that it may well be their own."""
        if not self._failing or not self._fault:
            return None
        if ever_answered and len(self._failing) <= _FEW and self._fault.kind != "unreachable":
            return None
        return self._fault

    def probe_gap(self, now: float) -> float:
        """Seconds between requests while the server seems to be down."""
        if len(self._failing) < 16:
            return 0.0
        return min(max(BACKOFF_SECONDS / 8, (now - self._since) / 4), 12 * BACKOFF_SECONDS)

    def out_of_patience(self, now: float) -> bool:
        patience = OUTAGE_SECONDS if self._last_answer > -math.inf else NEVER_ANSWERED_SECONDS
        return now - self._since > patience
