"""When the next request to one model at one endpoint may go. It reads no clock: callers pass the time.

Three things hold a request back: the number in flight, the limits that a server declares in its headers,
and the limit that its 429s reveal.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

from evenhand.generators.providers.replies import number

FIRST_WINDOW = 48
WIDEST_WINDOW = 512


class Ticket(NamedTuple):
    """When a request was sent, and the running totals of requests and tokens that include it."""

    time: float
    requests: int
    tokens: int


class _Declared:
    """A per-minute limit, followed as a bucket that every reply's headers correct."""

    def __init__(self, unit: str) -> None:
        self._names = f"x-ratelimit-limit-{unit}", f"x-ratelimit-remaining-{unit}"
        self._limit = self._time = self._allowed = 0.0

    def read(self, headers: Mapping[str, str], time: float, used: int) -> None:
        if self._names[0] in headers and time >= self._time:
            limit, remaining = (number(headers.get(name)) for name in self._names)
            if limit and remaining is not None:
                self._limit, self._time, self._allowed = limit, time, used + remaining

    def ready_at(self, used: int, need: int) -> float:
        if not self._limit:
            return 0.0
        return self._time + (used + min(need, self._limit) - self._allowed) * 60 / self._limit


class _Revealed:
    """A limit that only 429s show.

    A server's allowance is empty whenever it refuses, so the requests that it took between two refusals give
    its rate. We resume just under that rate, and speed up ever faster until it refuses again.
    """

    def __init__(self) -> None:
        self.rate = math.inf
        self.paused_until = 0.0
        self.refusing_since: float | None = None
        self._first = self._last = Ticket(-math.inf, 0, 0)
        self._measured = math.inf
        self._refused = self._streak = self._taken = 0

    def refused(self, ticket: Ticket, now: float, wait: float | None) -> None:
        if self.refusing_since is None and ticket.time > self._last.time:
            self.refusing_since = now
        self._refused += 1
        if ticket.requests <= self._last.requests:
            return
        self._last, self._streak = ticket, 0
        self._taken = max(0, ticket.requests - self._first.requests - self._refused)
        if self._first.time == -math.inf or (self._taken > 600 and ticket.time - self._first.time > 20):
            # Limits change, and some 429s have nothing to do with our rate, so measure afresh now and then.
            self._first, self._refused, self._taken = ticket, 0, 0
        self._measured = (self._taken + 1) / (ticket.time - self._first.time + 0.005)
        self.rate = 0.95 * self._measured
        shut_for = 0.0 if self.refusing_since is None else now - self.refusing_since
        # A server that refuses everything counts by the minute. Look in now and then until it opens.
        pause = min(0.2 * shut_for, 3.0)
        if wait and (shut_for > 0.3 or wait > 2):
            pause = wait
        self.paused_until = max(self.paused_until, now + pause)

    def accepted(self, ticket: Ticket) -> None:
        if ticket.requests > self._last.requests and self.rate < math.inf:
            self.refusing_since = None
            self._streak += 1
            # The fewer requests the measurement rests on, the sooner it is doubted.
            doubt = self._streak / min(4 + self._taken, 120)
            self.rate = 0.95 * self._measured * math.exp(min(doubt, 5) ** 2)


class Limiter:
    def __init__(self, ceiling: int | None = None) -> None:
        self._ceiling = ceiling or WIDEST_WINDOW
        self.window = min(FIRST_WINDOW, self._ceiling)
        self.in_flight = 0
        self._requests = self._tokens = 0
        self._declared_requests, self._declared_tokens = _Declared("requests"), _Declared("tokens")
        self._revealed = _Revealed()
        self._slot = self._paused_until = self._narrowed = -math.inf
        self._fastest = math.inf

    def delay(self, now: float, tokens: int) -> float:
        """Seconds until a request may go; infinite if one in flight has to end first."""
        if self.in_flight >= self.window:
            return math.inf
        ready = max(
            self._slot + min(1 / self._revealed.rate, self._longest_gap()),
            self._paused_until,
            self._revealed.paused_until,
            self._declared_requests.ready_at(self._requests, 1),
            self._declared_tokens.ready_at(self._tokens, tokens),
        )
        return max(0.0, ready - now)

    def _longest_gap(self) -> float:
        return 20.0 if self._revealed.refusing_since is None else 3.0

    def start(self, now: float, tokens: int) -> Ticket:
        self.in_flight += 1
        self._requests += 1
        self._tokens += tokens
        # Timers fire late. Counting from when the request was due keeps the rate.
        self._slot = min(now, max(self._slot + 1 / self._revealed.rate, now - 0.02))
        return Ticket(now, self._requests, self._tokens)

    def accepted(self, ticket: Ticket, now: float, headers: Mapping[str, str]) -> None:
        self._end(ticket, headers)
        self._revealed.accepted(ticket)
        took = now - ticket.time
        self._fastest = min(self._fastest, took)
        if took > max(60, 5 * self._fastest):
            # A server that queues what it cannot serve would leave the last in line to time out.
            self.window = max(1, self.window - 1)
        elif took < max(20, 3 * self._fastest):
            self.window = min(self._ceiling, self.window + 1 + (self.window >= 2 * FIRST_WINDOW))

    def refused(self, ticket: Ticket, now: float, headers: Mapping[str, str], wait: float | None) -> None:
        self._end(ticket, headers)
        self._revealed.refused(ticket, now, wait)

    def failed(self, ticket: Ticket, now: float, overloaded: bool) -> None:
        self._end(ticket, {})
        if overloaded and ticket.time > self._narrowed:
            self._narrowed = now
            self.window = max(1, self.window * 3 // 4)

    def _end(self, ticket: Ticket, headers: Mapping[str, str]) -> None:
        self.in_flight -= 1
        self._declared_requests.read(headers, ticket.time, ticket.requests)
        self._declared_tokens.read(headers, ticket.time, ticket.tokens)

    def pause(self, until: float) -> None:
        self._paused_until = max(self._paused_until, until)

    def refused_for(self, now: float) -> float:
        """Seconds for which every request has got a 429."""
        since = self._revealed.refusing_since
        return 0.0 if since is None else now - since
