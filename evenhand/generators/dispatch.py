"""Get an answer to every request into the ledger, from all generators side by side."""

import asyncio
import contextvars
import gc
import math
import signal
import threading
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain, islice, product
from time import monotonic

from evenhand.generators.account import Account, Run
from evenhand.generators.batch import BatchLane
from evenhand.generators.budget import Purse
from evenhand.generators.keys import key_of
from evenhand.generators.ledger import Ledger
from evenhand.generators.live import Endpoint, Lane
from evenhand.generators.pacing import Limiter
from evenhand.generators.prices import cost
from evenhand.generators.requests import local_name, make_request
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.generator import Budget, Generator
from evenhand.schemas.records import Message, Progress, Request, Response, Workers

GRACE_SECONDS = 10.0  # for replies that are on their way, and so paid for, when a run stops
_REPORT_SECONDS = 0.2
_LOCAL_SHARD = 32

Work = Sequence[tuple[Generator, Iterable[Request], int]]


def check_settings(generator: Generator, budget: Budget | None = None) -> None:
    """The part of `check` that holds on any machine, with or without a key."""
    if generator.provider == "recorded":
        return
    grid = {name: value if isinstance(value, list) else [value] for name, value in generator.decoding.items()}
    for point in product(*grid.values()):
        make_request(
            generator, [Message("user", "")], decoding=dict(zip(grid, point, strict=True)), max_tokens=1
        )
    _check_price(generator, Purse(budget, 0.0))


def check(generator: Generator, budget: Budget | None = None) -> None:
    """Raise InputError for whatever would keep this generator from running. Calls no one."""
    check_settings(generator, budget)
    if generator.provider == "local":
        from evenhand.generators.local import generate

        generate.check(generator)
    elif generator.provider != "recorded":
        key_of(generator)


def _check_price(generator: Generator, purse: Purse) -> None:
    if purse.limited and cost(generator, 1, 1) is None:
        raise InputError(
            f'generator "{generator.name}": the price of {generator.model} is unknown, so the budget '
            "cannot be kept; add `price: {input: ..., output: ...}`, in US dollars per million tokens"
        )


class Dispatcher:
    """One per run: the budget, and what is learnt of each endpoint, carry over between calls."""

    def __init__(
        self,
        ledger: Ledger,
        budget: Budget | None,
        on_progress: Callable[[Progress], None] | None = None,
        workers: Workers | None = None,
    ) -> None:
        self._run = Run(ledger, Purse(budget, ledger.spent()))
        self._on_progress = on_progress
        self._workers = workers
        self._accounts: dict[str, Account] = {}
        self._endpoints: dict[tuple[str | None, ...], Endpoint] = {}
        self._local_models: dict[str, object] = {}
        self._one_local_model = threading.Lock()
        self._deadline = math.inf

    @property
    def asked(self) -> int:
        """Requests that this run sent, retries included."""
        return sum(account.asked for account in self._accounts.values())

    @property
    def spent(self) -> float:
        """US dollars in this run. An attempt whose answer was lost counts at the most it can cost."""
        return self._run.purse.spent

    @property
    def progress(self) -> list[Progress]:
        return [account.progress() for account in self._accounts.values()]

    def answer(self, work: Work) -> None:
        """Returns when each request is in the ledger or out of retries. Once stopped, it stays so."""
        run, finished = self._run, threading.Event()
        if run.cause:
            raise run.cause
        lanes = [(self._account(generator, count), requests) for generator, requests, count in work]

        def serve() -> None:
            try:
                asyncio.run(self._serve(lanes))
            except BaseException as error:
                run.stop(error)
            finally:
                finished.set()

        # The loop has a thread of its own because the caller's may have one running, as Jupyter's does.
        with self._signals_stop_cleanly(), _seldom_collected():
            _start(serve)
            try:
                while not finished.wait(_REPORT_SECONDS):
                    self._report(lanes)
            except BaseException as error:
                run.stop(error)
                finished.wait()
        self._report(lanes)
        if run.cause:
            raise run.cause

    def _report(self, lanes: Sequence[tuple[Account, object]]) -> None:
        if self._on_progress:
            for account, _ in lanes:
                self._on_progress(account.progress())

    def _account(self, generator: Generator, count: int) -> Account:
        run = self._run
        if generator.provider == "local":
            place = generator.model_folder or generator.model
            if self._local_models.setdefault(local_name(str(generator.model)), place) != place:
                raise InputError(
                    f'generator "{generator.name}": another local model has a folder of the same name, so '
                    "their responses would be confused; rename one, or give paths relative to the recipe"
                )
        account = self._accounts.setdefault(generator.name, Account(run, generator))
        account.generator = generator  # batches may have been turned on to collect a job
        account.total += count
        if served := run.ledger.served(account.origin):
            run.served[account.origin] = served
        for model in generator.also_accept:
            run.ledger.accept(account.origin, model)
        return account

    @contextmanager
    def _signals_stop_cleanly(self) -> Iterator[None]:
        def interrupt(*_: object) -> None:
            # A second signal ends the wait for replies.
            self._deadline = 0.0 if self._run.stopping.is_set() else math.inf
            self._run.stop(Stopped("interrupted; the responses so far are kept, so run again to resume"))

        numbers = (
            (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        )
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler or signal.SIG_DFL)

    async def _serve(self, lanes: Sequence[tuple[Account, Iterable[Request]]]) -> None:
        async def guarded(lane: Awaitable[None]) -> None:
            try:
                await lane
            except Exception as error:
                self._run.stop(error)

        pending = {asyncio.create_task(guarded(self._lane(*lane))) for lane in lanes}
        while pending and monotonic() < self._deadline:
            _, pending = await asyncio.wait(pending, timeout=0.1)
            if self._run.stopping.is_set():
                self._deadline = min(self._deadline, monotonic() + GRACE_SECONDS)

    async def _lane(self, account: Account, requests: Iterable[Request]) -> None:
        generator, blocks = account.generator, account.missing(requests)
        jobs = self._run.ledger.jobs(account.origin)
        for first in blocks:
            if first:
                break
            await asyncio.sleep(0)
        else:
            return None
        blocks = chain([first], blocks)
        if generator.provider == "local":
            return await _in_thread(partial(self._generate, account, chain.from_iterable(blocks)))
        _check_price(generator, self._run.purse)
        account.key = key_of(generator)
        if not generator.batch:
            # A recipe that has turned batches off still collects the jobs that it paid for.
            out = {id_ for job in jobs for id_ in job.holds}
            in_jobs: list[Request] = []
            place = (generator.provider, generator.base_url, generator.model)
            endpoint = self._endpoints.setdefault(place, Endpoint(Limiter(generator.concurrency)))
            await Lane(account, endpoint, _diverted(blocks, out, in_jobs)).run()
            if not in_jobs or self._run.stopping.is_set():
                return None
            account.generator, blocks = generator.model_copy(update={"batch": True}), iter([in_jobs])
        return await _in_thread(lambda: BatchLane(account, chain.from_iterable(blocks), jobs).run())

    def _generate(self, account: Account, requests: Iterator[Request]) -> None:
        from evenhand.generators.local import generate

        stopping = self._run.stopping
        with self._one_local_model:
            if stopping.is_set():
                return
            responses: Iterable[Response]
            if self._workers:
                shards = iter(lambda: list(islice(requests, _LOCAL_SHARD)), [])
                responses = chain.from_iterable(
                    self._workers(partial(_generate_all, account.generator), shards)
                )
            else:
                responses = generate.generate(account.generator, requests)
            for response in responses:
                account.asked += 1
                account.take_local(response)
                if stopping.is_set():
                    return


def _generate_all(generator: Generator, requests: list[Request]) -> list[Response]:
    from evenhand.generators.local import generate

    return list(generate.generate(generator, requests))


def _diverted(
    blocks: Iterable[list[Request]], ids: set[str], aside: list[Request]
) -> Iterator[list[Request]]:
    for block in blocks:
        aside += (request for request in block if request.id in ids)
        yield [request for request in block if request.id not in ids]


@contextmanager
def _seldom_collected() -> Iterator[None]:
    """Hundreds of requests in flight outlive the usual threshold, and would be scanned again and again."""
    before = gc.get_threshold()
    gc.set_threshold(max(before[0], 100_000) if before[0] else 0, *before[1:])
    try:
        yield
    finally:
        gc.set_threshold(*before)


def _start(target: Callable[[], None]) -> None:
    """A daemon, so that a stuck call cannot keep the process alive. Prefect's context goes along."""
    threading.Thread(target=contextvars.copy_context().run, args=(target,), daemon=True).start()


async def _in_thread(target: Callable[[], None]) -> None:
    loop, ended, errors = asyncio.get_running_loop(), asyncio.Event(), []

    def run() -> None:
        try:
            target()
        except Exception as error:
            errors.append(error)
        finally:
            with suppress(RuntimeError):  # the run stopped waiting, and closed its loop
                loop.call_soon_threadsafe(ended.set)

    _start(run)
    await ended.wait()
    if errors:
        raise errors[0]
