"""Put one generator's requests through its provider's batch service, and never create a job twice."""

import json
import math
import uuid
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from time import monotonic
from typing import TypeVar

from evenhand.generators import health
from evenhand.generators.account import Account
from evenhand.generators.ledger import Job
from evenhand.generators.providers import Fault, JobState, Reply, provider
from evenhand.schemas.errors import BudgetSpent
from evenhand.schemas.records import Request, Response

Result = TypeVar("Result")

FIRST_POLL_SECONDS = 0.25
_SLOWEST_POLL_SECONDS = 60.0
_MOST_OUT = 250_000  # requests are kept in memory while they are out, in case they have to go again
_PASSING = ("limit", "error", "lost", "unreachable")
_FRUITLESS_JOBS = 3


class _Interrupted(Exception):
    """The run is stopping. Jobs go on at the provider, and the next run collects them."""


class BatchLane:
    def __init__(self, account: Account, requests: Iterable[Request], earlier: Iterable[Job]) -> None:
        self._account, self._run, self._ledger = account, account.run, account.run.ledger
        self._service = provider(account.generator.provider).batches(account.generator, account.key)
        self._fresh = iter(requests)
        self._ready: deque[Request] = deque()
        self._out: dict[str, Request] = {}
        self._jobs: list[Job] = []
        self._earlier = {id_: job for job in earlier for id_ in job.holds}
        # By label, requests in a job that another generator with the same model collects.
        self._awaited: defaultdict[str, list[Request]] = defaultdict(list)
        self._failures: Counter[str] = Counter()
        self._size = self._service.max_requests
        self._most_jobs = math.inf
        self._fruitless = 0

    def run(self) -> None:
        try:
            with suppress(_Interrupted):
                self._work()
        finally:
            self._service.close()

    def _work(self) -> None:
        since = monotonic()
        while True:
            while len(self._out) < _MOST_OUT and len(self._jobs) < self._most_jobs and self._submit():
                since = monotonic()
            if not (self._jobs or self._ready or self._awaited):
                return
            self._sleep(min(max(FIRST_POLL_SECONDS, (monotonic() - since) / 5), _SLOWEST_POLL_SECONDS))
            for job in list(self._jobs):
                self._poll(job)
            for label in [label for label in self._awaited if not self._ledger.has_job(label)]:
                requests = self._awaited.pop(label)
                known = self._ledger.has(request.id for request in requests)
                self._account.cached += len(known)
                self._ready += (request for request in requests if request.id not in known)

    def _sleep(self, seconds: float) -> None:
        if self._run.stopping.wait(seconds):
            raise _Interrupted

    def _patiently(self, call: Callable[[], Result]) -> Result:
        """For calls that are safe to repeat."""
        start, pause = monotonic(), health.BACKOFF_SECONDS
        while True:
            try:
                return call()
            except Fault as fault:
                if fault.kind not in _PASSING or monotonic() - start > health.OUTAGE_SECONDS:
                    raise self._account.error(fault) from None
                self._sleep(max(pause, fault.wait or 0))
                pause *= 2

    def _next(self) -> Request | None:
        """The next request that no job has. An earlier run's job is taken up with the first that it has."""
        while not self._ready and (request := next(self._fresh, None)):
            if (job := self._earlier.pop(request.id, None)) is None:
                return request
            self._adopt(job)
            if any(job.label == own.label for own in self._jobs):
                self._out[request.id] = request
            else:
                self._awaited[job.label].append(request)
        return self._ready.popleft() if self._ready else None

    def _adopt(self, job: Job) -> None:
        with self._run.lock:
            if job.label not in self._run.claimed:
                self._run.claimed.add(job.label)
                self._jobs.append(job)
                for held in job.holds.values():
                    self._run.purse.adopt(held)

    def _hold(self, usd: float) -> bool:
        try:
            return self._run.purse.hold(usd)
        except BudgetSpent:
            # Most of what earlier jobs hold comes back when they are collected.
            for job in self._earlier.values():
                self._adopt(job)
            return self._run.purse.hold(usd)

    def _submit(self) -> bool:
        lines: list[bytes] = []
        requests, holds, size = [], {}, 0
        while len(lines) < self._size and (request := self._next()):
            line = json.dumps(self._service.line(request)).encode() + b"\n"
            held = self._account.most(request)
            if (lines and size + len(line) > self._service.max_bytes) or not self._hold(held):
                self._ready.appendleft(request)
                break
            requests.append(request)
            lines.append(line)
            holds[request.id] = held
            size += len(line)
        if not lines:
            return False
        self._sleep(0)
        file = self._patiently(partial(self._service.upload, b"".join(lines)))
        job = Job(f"evenhand-{uuid.uuid4().hex}", self._account.origin, file, None, holds)
        self._run.claimed.add(job.label)
        with self._ledger.transaction():
            self._ledger.save_job(job)
            self._ledger.add((), unanswered_usd=sum(holds.values()))
        self._out.update((request.id, request) for request in requests)
        self._jobs.append(job)
        self._create(job)
        return True

    def _create(self, job: Job) -> None:
        try:
            name = self._service.create(job.file, job.label)
        except Fault as fault:
            if fault.kind not in ("lost", "error"):
                self._close(job, JobState(True, (), fault))
            # Otherwise the job may exist all the same, so the next poll looks for it.
            return
        self._named(job, name)

    def _named(self, job: Job, name: str) -> Job:
        named = job._replace(name=name)
        self._ledger.save_job(named)
        self._jobs[self._jobs.index(job)] = named
        self._account.asked += len(job.holds)
        return named

    def _find(self, job: Job) -> str | None:
        look = partial(self._patiently, partial(self._service.find, job.file, job.label))
        if name := look():
            return name
        self._sleep(20 * FIRST_POLL_SECONDS)  # a new job can take a moment to be listed
        return look()

    def _poll(self, job: Job) -> None:
        if job.name is None:
            if (name := self._find(job)) is None:
                return self._close(job, JobState(True, (), Fault("error", "the batch job was not created")))
            job = self._named(job, name)
        state = self._patiently(partial(_unless_gone, partial(self._service.state, str(job.name))))
        if state is None or state.ended:
            self._close(job, state)
        return None

    def _results(self, job: Job, state: JobState | None) -> dict[str, Reply] | None:
        """None if the provider no longer has them."""
        if state is None:
            return None
        replies: dict[str, Reply] = {}
        for file in state.files:
            lines = self._patiently(partial(_unless_gone, partial(self._service.download, file)))
            if lines is None:
                return None
            for line in filter(str.strip, lines):
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    replies.update(self._service.replies(json.loads(line)))
        return replies

    def _close(self, job: Job, state: JobState | None) -> None:
        """Store what a job finished, free what was held for it, and queue the rest again."""
        account, replies = self._account, self._results(job, state)
        responses: list[Response] = []
        faults: dict[str, Fault] = {}
        costs: dict[str, float] = {}
        for id_, held in job.holds.items():
            if replies is None:
                faults[id_] = Fault("lost", "the provider no longer has the batch job's results")
            elif id_ in replies:
                try:
                    responses.append(account.read(self._request(id_), replies[id_]))
                    costs[id_] = responses[-1].usd or 0.0
                except Fault as error:
                    faults[id_] = error
            if id_ in faults and faults[id_].kind == "lost":
                costs[id_] = held
        sound = bool(responses) or account.proven
        for id_, fault in list(faults.items()):
            if fault.kind == "row" or (fault.kind == "invalid" and sound):
                responses.append(account.failure(self._request(id_), faults.pop(id_)))
        lost = sum(costs.get(id_, 0.0) for id_ in faults)
        account.store(responses, lost - sum(job.holds.values()), closing=job)
        for id_, held in job.holds.items():
            account.settle(held, costs.get(id_, 0.0))
        self._jobs.remove(job)
        self._queue_rest(job, {response.request_id for response in responses}, faults, state and state.fault)

    def _request(self, id_: str) -> Request:
        """An earlier run's job can hold requests that this run does not make, but has to store."""
        return self._out.get(id_) or Request(id_, {}, 0, 0)

    def _queue_rest(self, job: Job, stored: set[str], faults: dict[str, Fault], ending: Fault | None) -> None:
        for fault in (*faults.values(), *filter(None, [ending])):
            if fault.kind not in _PASSING:
                raise self._account.error(fault)
        self._failures.update(faults.keys())
        for id_ in job.holds:
            request = self._out.pop(id_, None)
            if request and id_ not in stored and self._failures[id_] < health.PAID_ATTEMPTS:
                self._ready.append(request)
        if ending and ending.kind == "limit" and (self._jobs or len(job.holds) > 1):
            # The provider's queue is full: wait for a job to leave it, or else send smaller ones.
            self._most_jobs = max(1, len(self._jobs))
            self._size = self._size if self._jobs else (len(job.holds) + 1) // 2
            return
        if stored:
            self._size = min(self._service.max_requests, self._size + self._size // 4 + 1)
        rows_at_fault = len(faults) == len(job.holds) and self._account.proven
        self._fruitless = 0 if stored or rows_at_fault else self._fruitless + 1
        if self._fruitless >= _FRUITLESS_JOBS:
            last = ending or next(iter(faults.values()), Fault("error", "its batch jobs end with no results"))
            raise self._account.error(last)


def _unless_gone(call: Callable[[], Result]) -> Result | None:
    """Providers delete jobs and their results after some weeks."""
    try:
        return call()
    except Fault as fault:
        if fault.message.startswith("HTTP 404"):
            return None
        raise
