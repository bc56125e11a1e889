"""Send one generator's requests as fast as its endpoint allows, each on its own, and store every answer."""

import asyncio
import math
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from time import monotonic

from evenhand.generators import health
from evenhand.generators.account import Account
from evenhand.generators.health import Attempts, Health
from evenhand.generators.pacing import Limiter, Ticket
from evenhand.generators.providers import Client, Fault, Reply, provider
from evenhand.schemas.records import Request, Response

SHUT_SECONDS = 180.0  # of nothing but 429s, before the run stops
LONGEST_WAIT = 900.0  # that a server may ask for
_MOST_DOUBTS = 40
_MOST_DOUBTS_ONCE_PROVEN = 2000
_MOST_RESTING = 2000
_LOOK_EVERY = 0.05


@dataclass
class Endpoint:
    """What a run knows of one model at one address, whichever generators use it."""

    limiter: Limiter
    health: Health = field(default_factory=Health)


@dataclass
class _Row:
    request: Request
    attempts: Attempts = field(default_factory=Attempts)


class Lane:
    def __init__(self, account: Account, endpoint: Endpoint, blocks: Iterable[list[Request]]) -> None:
        self._account, self._run = account, account.run
        self._limiter, self._health = endpoint.limiter, endpoint.health
        self._blocks: Iterator[list[Request]] | None = iter(blocks)
        self._loop = asyncio.get_running_loop()
        self._ready: deque[_Row] = deque()
        self._resting = 0  # rows that wait to be tried again
        self._sending: set[asyncio.Task[None]] = set()
        self._changed = asyncio.Event()
        # Rejections that would fit a mistake in the recipe, kept back until an answer shows that it is none.
        self._doubts: list[tuple[Request, Fault]] = []
        self._arrived: list[Response] = []
        self._unanswered_usd = 0.0
        self._stored: asyncio.Future[None] | None = None
        self._last_sent = -math.inf
        # One request shows whether the model that was set aside is still there.
        self._wary = bool(self._run.ledger.models_set_aside(account.origin))

    async def run(self) -> None:
        client = provider(self._account.generator.provider).connect(
            self._account.generator, self._account.key
        )
        try:
            try:
                await self._feed(client)
            except Exception as error:
                self._run.stop(error)
            if self._sending:
                await asyncio.wait(self._sending)
        finally:
            for task in self._sending:
                task.cancel()
            self._store()
            await client.close()

    async def _feed(self, client: Client) -> None:
        account, launched = self._account, 0
        while not self._run.stopping.is_set():
            if not self._ready and self._blocks and self._resting < _MOST_RESTING:
                if (block := next(self._blocks, None)) is None:
                    self._blocks = None
                self._ready.extend(map(_Row, block or ()))
                await asyncio.sleep(0)
                continue
            if not (self._ready or self._sending or self._resting):
                return self._finish()
            if (delay := self._delay()) > 0:
                await self._wait(delay)
                continue
            request = self._ready[0].request
            held = account.most(request) if self._run.purse.limited else 0.0
            if not self._run.purse.hold(held):
                await self._wait(math.inf)
                continue
            self._unanswered_usd += held
            self._last_sent = monotonic()
            ticket = self._limiter.start(self._last_sent, request.input_tokens + request.max_tokens)
            task = asyncio.create_task(self._attempt(client, self._ready.popleft(), ticket, held))
            self._sending.add(task)
            task.add_done_callback(self._ended)
            launched += 1
            # Let replies in, so that a burst stops at the first 429.
            if launched % (2 if account.done < 200 else 16) == 0:
                await asyncio.sleep(0)
        return None

    def _delay(self) -> float:
        if not self._ready:
            return math.inf
        doubtful = len(self._doubts) >= (_MOST_DOUBTS_ONCE_PROVEN if self._account.proven else _MOST_DOUBTS)
        if doubtful and not self._sending:
            raise self._account.error(self._doubts[-1][1])
        # Under a budget, the first answer shows whether this server charges more than a request allows.
        alone = self._wary or (self._run.purse.limited and not self._account.done)
        if self._sending and (
            doubtful
            or len(self._sending) >= (self._account.generator.concurrency or math.inf)
            or (alone and (self._wary or monotonic() - self._last_sent < 1))
        ):
            return math.inf
        now, request = monotonic(), self._ready[0].request
        probe_in = self._last_sent + self._health.probe_gap(now) - now
        return max(probe_in, self._limiter.delay(now, request.input_tokens + request.max_tokens))

    async def _wait(self, seconds: float) -> None:
        """Other generators free money and room too, and stop the run, so no wait is long."""
        self._changed.clear()
        timer = self._loop.call_later(min(seconds, _LOOK_EVERY), self._changed.set)
        await self._changed.wait()
        timer.cancel()

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._sending.discard(task)
        self._changed.set()
        if not task.cancelled() and (error := task.exception()):
            self._run.stop(error)

    async def _attempt(self, client: Client, row: _Row, ticket: Ticket, held: float) -> None:
        account, reply = self._account, Reply(0, "")
        if held:
            # A hold that is on disk before the request leaves still counts after kill -9.
            await asyncio.shield(self._store_soon())
        try:
            account.asked += 1
            reply = await client.send(row.request.body)
            response = account.read(row.request, reply)
        except Fault as fault:
            lost = account.most(row.request) if fault.kind == "lost" else 0.0
            self._settle(held, lost)
            self._unanswered_usd += lost
            self._failed(row, ticket, reply, fault)
        else:
            now = monotonic()
            self._settle(held, response.usd or 0.0)
            self._limiter.accepted(ticket, now, reply.headers)
            self._health.answered(now)
            self._arrived.append(response)
            self._wary = False
            self._accept_doubts()

    def _settle(self, held: float, usd: float) -> None:
        self._account.settle(held, usd)
        self._unanswered_usd -= held
        self._store_soon()

    def _failed(self, row: _Row, ticket: Ticket, reply: Reply, fault: Fault) -> None:
        now = monotonic()
        if fault.kind == "limit":
            self._limiter.refused(ticket, now, reply.headers, fault.wait)
        else:
            self._limiter.failed(
                ticket, now, overloaded=reply.status in (503, 529) or now - ticket.time > 300
            )
        if fault.kind in ("setup", "quota") or (fault.wait or 0) > LONGEST_WAIT:
            raise self._account.error(fault)
        if fault.kind == "limit":
            if self._limiter.refused_for(now) > SHUT_SECONDS + (fault.wait or 0):
                raise self._account.error(fault)
            self._retry(row, fault.wait or 0.0)
        elif fault.kind == "row":
            self._arrived.append(self._account.failure(row.request, fault))
        elif fault.kind == "invalid":
            self._doubts.append((row.request, fault))
        else:
            self._retry_or_give_up(row, fault, now)

    def _retry_or_give_up(self, row: _Row, fault: Fault, now: float) -> None:
        ledger, request_id, attempts = self._run.ledger, row.request.id, row.attempts
        own = self._health.failed(request_id, attempts, fault, now, ledger.was_abandoned(request_id))
        trouble = None if own else self._health.trouble(self._ever_answered())
        if trouble and self._health.out_of_patience(now):
            raise self._account.error(trouble)
        if attempts.paid < health.PAID_ATTEMPTS and (attempts.free < health.FREE_ATTEMPTS or trouble):
            self._retry(row, max(fault.wait or 0.0, attempts.backoff()))
        elif own:
            ledger.abandon(request_id)

    def _retry(self, row: _Row, seconds: float) -> None:
        def rested() -> None:
            self._resting -= 1
            self._ready.appendleft(row)
            self._changed.set()

        self._resting += 1
        self._loop.call_later(seconds, rested)

    def _ever_answered(self) -> bool:
        return self._account.proven or self._account.origin in self._run.served

    def _accept_doubts(self) -> None:
        self._arrived += (self._account.failure(request, fault) for request, fault in self._doubts)
        self._doubts.clear()

    def _finish(self) -> None:
        if trouble := self._health.trouble(self._ever_answered()):
            raise self._account.error(trouble)
        if self._doubts and not self._account.proven:
            raise self._account.error(self._doubts[-1][1])
        # So many in a row may be the server's doing. Left out of the ledger, they are asked again next time.
        if len(self._doubts) < _MOST_DOUBTS:
            self._accept_doubts()

    def _store_soon(self) -> asyncio.Future[None]:
        """Whatever arrives in one turn of the loop is written together, before its places are taken again."""
        if self._stored is None:
            self._stored = self._loop.create_future()
            self._loop.call_soon(self._store)
        return self._stored

    def _store(self) -> None:
        stored, self._stored = self._stored or self._loop.create_future(), None
        try:
            if self._arrived or self._unanswered_usd:
                self._account.store(self._arrived, self._unanswered_usd)
        except Exception as error:
            # What arrived is kept, in case a later write finds room.
            self._run.stop(error)
            stored.cancel()
        else:
            self._arrived, self._unanswered_usd = [], 0.0
            stored.set_result(None)
