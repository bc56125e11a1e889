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
_UNDER = 0.985


class Ticket(NamedTuple):
    """When a request was sent, the running totals that include it, and the rate that was allowed."""

    time: float
    requests: int
    tokens: int
    rate: float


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

    A server's allowance is empty whenever it refuses, so the requests that it took between refusals give its
    rate. We resume just under that rate, and speed up ever faster until it refuses again.
    """

    def __init__(self) -> None:
        self.rate = math.inf
        self.paused_until = 0.0
        self.shut_since: float | None = None
        self.opened: Ticket | None = None  # the first request of the latest stretch that was taken
        self._last: Ticket | None = None  # the latest that was refused
        self._shut_at = Ticket(0.0, 0, 0, 0.0)  # the first of the latest run of refusals
        self._taken = self._refused = self._seconds = 0.0  # fading sums
        self._measured = self._best = 0.0
        self._streak = 0
        self._window = 0.0  # requests in one of the server's windows, if it has them
        self._longest_wait: float | None = None
        self._noise = self._excuses = 0.0  # refusals per request taken that no rate would avoid

    def gap(self) -> float:
        """No slower than the server ever asked for, and often enough to notice when it opens."""
        longest = 20.0 if self.shut_since is None else 3.0
        if self._longest_wait is not None:
            longest = min(longest, max(self._longest_wait, 0.02))
        return min(1 / self.rate, longest)

    def refused(self, ticket: Ticket, now: float, wait: float | None) -> None:
        if wait is not None:
            self._longest_wait = max(wait, self._longest_wait or 0.0)
        last, self._refused = self._last or ticket, self._refused + 1
        if self._excuses >= 1 or ticket.requests < last.requests:
            self._excuses = max(0.0, self._excuses - 1)
            self._taken -= 1  # only the gaps between the other refusals are counted
            return
        taken = max(0, ticket.requests - last.requests - 1)
        if taken or self.shut_since is None:
            self.shut_since, self._shut_at = now, ticket
        fade = math.exp(-taken / 100)
        self._taken = max(0.0, self._taken + taken - (1 - fade) * max(0.0, self._taken))
        self._refused *= fade
        self._seconds = self._seconds * fade + ticket.time - last.time
        self._last, self._streak = ticket, 0
        self._measured = (self._taken + 2) / (self._seconds + 0.01)
        if ticket.requests - self._shut_at.requests >= 3:
            self._best = 0.0  # a run of refusals is no noise
        elif taken and self._taken >= 3:
            self._look_for_noise()
        self.rate = _UNDER * self._measured
        # A server that refuses everything counts by the minute. Look in now and then until it opens.
        shut_for = now - self.shut_since
        pause = min(max(0.2 * shut_for, min(2 * shut_for, 0.1)), 3.0)
        if wait is not None and (shut_for > 1 or wait > 2):
            pause = max(wait, pause / 3)
        self.paused_until = max(self.paused_until, now + pause)

    def _look_for_noise(self) -> None:
        """A real limit takes as many requests however fast they come. Noise takes fewer as we slow down."""
        rate = self._taken / (self._seconds + 0.01)
        if rate < 0.6 * self._best:
            self._noise = min(2 * self._refused / self._taken, 3.0)
            self._excuses, self._measured, self._best = 3 + self._noise, 2 * self._best, 0.0
            self._taken = self._refused = self._seconds = 0.0
        else:
            self._best = max(self._best, rate)

    def accepted(self, ticket: Ticket) -> None:
        if self._last is None:
            return
        self._noise *= 0.995
        self._excuses = min(self._excuses + self._noise, 20 * self._noise + (self._noise > 0.01) * 3)
        if ticket.requests < self._last.requests:
            return
        if self.shut_since is not None:
            self._reopened(ticket, self._last)
        self._streak += 1
        # The fewer requests the measurement rests on, the sooner it is doubted.
        doubt = min(self._streak / min(20 + 2 * max(self._taken, self._window), 220), 5)
        # An answer vouches only for about the rate at which its request was sent.
        self.rate = min(_UNDER * self._measured * math.exp(doubt**2), max(self.rate, 1.5 * ticket.rate))

    def _reopened(self, ticket: Ticket, last_refused: Ticket) -> None:
        """After a long closure the server counts in windows, and one whole cycle gives its rate."""
        opened, self.opened, self.shut_since = self.opened or ticket, ticket, None
        cycle, shut_for = ticket.time - opened.time, ticket.time - self._shut_at.time
        if shut_for > max(0.25, cycle / 3, 5 / self._measured * (self._taken > 0)) and cycle > 0:
            self._window = self._shut_at.requests - opened.requests
            self._measured = max(
                self._measured, self._window / max(last_refused.time - opened.time, cycle / 2)
            )
            self.rate, self._last = _UNDER * self._measured, ticket
            self._taken = self._refused = self._seconds = self._best = 0.0


class Limiter:
    def __init__(self, ceiling: int | None = None) -> None:
        self._ceiling = ceiling or WIDEST_WINDOW
        self.window = min(FIRST_WINDOW, self._ceiling)
        self.in_flight = 0
        self._requests = self._tokens = 0
        self._declared_requests, self._declared_tokens = _Declared("requests"), _Declared("tokens")
        self._revealed = _Revealed()
        self._slot = self._narrowed = -math.inf
        self._fastest = math.inf

    def delay(self, now: float, tokens: int) -> float:
        """Seconds until a request may go; infinite if one in flight has to end first."""
        if self.in_flight >= self.window:
            return math.inf
        ready = max(
            self._slot + self._revealed.gap(),
            self._revealed.paused_until,
            self._declared_requests.ready_at(self._requests, 1),
            self._declared_tokens.ready_at(self._tokens, tokens),
        )
        return max(0.0, ready - now)

    def start(self, now: float, tokens: int) -> Ticket:
        if (
            not self.in_flight
            and now - max(self._slot + self._revealed.gap(), self._revealed.paused_until) > 5
        ):
            # Time in which nothing was asked would be measured as a low limit.
            self._revealed = _Revealed()
        self.in_flight += 1
        self._requests += 1
        self._tokens += tokens
        # Timers fire late. Counting from when the request was due keeps the rate.
        self._slot = min(now, max(self._slot + self._revealed.gap(), now - 0.02))
        ticket = Ticket(now, self._requests, self._tokens, 1 / (self._revealed.gap() or 1e-9))
        self._revealed.opened = self._revealed.opened or ticket
        return ticket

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

    def refused_for(self, now: float) -> float:
        """Seconds for which every request has got a 429."""
        since = self._revealed.shut_since
        return 0.0 if since is None else now - since
