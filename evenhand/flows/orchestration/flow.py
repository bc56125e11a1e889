"""A build as a Prefect flow, with a task for each stage.

Prefect walks, hashes and pickles what a flow or task takes and returns. Here that would be every text, so
the work and its result pass beside it, in a context variable. The server sees names and figures.
"""

import logging
import threading
import traceback
from collections.abc import Callable, Iterator
from concurrent.futures import wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar, cast
from uuid import UUID

import httpx
from prefect import Flow, State, Task, flow, get_client, get_run_logger
from prefect.cache_policies import NO_CACHE
from prefect.client.orchestration import SyncPrefectClient
from prefect.context import FlowRunContext, SyncClientContext
from prefect.events.worker import EventsWorker
from prefect.exceptions import Abort, Pause
from prefect.flow_engine import run_flow
from prefect.logging.handlers import APILogWorker
from prefect.settings import get_current_settings, temporary_settings
from prefect.states import Completed, Failed

from evenhand import __version__
from evenhand.flows.build import Built, build_in
from evenhand.flows.orchestration.artifacts import ProgressBars, headline, post_summary
from evenhand.flows.recipe_file import load_recipe
from evenhand.flows.run import Engine
from evenhand.schemas.errors import EvenhandError, InputError, Stopped
from evenhand.schemas.recipe import RECIPE_FILE
from evenhand.schemas.records import Progress
from evenhand.sources.download import public_url

Result = TypeVar("Result")
Work = Callable[[Engine], Built]

FLOW = "evenhand-build"
# By exit status, so that an automation can tell what will pass from what needs a person.
FAILED_STATES = {1: "Blocked", 2: "BadInput", 3: "Stopped"}
_FLUSH_SECONDS = 2.0
_NO_RETRIES: dict[Any, Any] = {"PREFECT_CLIENT_MAX_RETRIES": 0}

log = logging.getLogger(__name__)


class _Attempt(Generic[Result]):
    """Runs some work inside a flow or task, and keeps its result or its error from Prefect."""

    def __init__(self, work: Callable[[], Result]) -> None:
        self._work = work
        self.results: list[Result] = []
        self.error: Exception | None = None

    def run(self) -> State[Any]:
        try:
            self.results.append(self._work())
        except EvenhandError as error:
            self.error = error
            return Failed(name=FAILED_STATES[error.status], message=str(error))
        except Exception as error:
            self.error = error
            # The message of an unforeseen error may quote a text or a key. Its place in the code cannot.
            get_run_logger().error("%s", "".join(traceback.format_tb(error.__traceback__)))
            return Failed(message=f"{type(error).__name__}: the process that ran it has the whole error")
        return Completed()

    def result(self) -> Result:
        if self.error:
            raise self.error
        return self.results[0]


_current: ContextVar[_Attempt[Any]] = ContextVar("attempt")


@contextmanager
def _attempting(work: Callable[[], Result]) -> Iterator[_Attempt[Result]]:
    attempt = _Attempt(work)
    token = _current.set(attempt)
    try:
        yield attempt
    finally:
        _current.reset(token)


def _stage() -> State[Any]:
    return _current.get().run()


def _as_task(stage: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    name = stage.__name__.replace("_", " ")
    run = Task(_stage, name=name, task_run_name=name, cache_policy=NO_CACHE, persist_result=False, retries=0)
    with _attempting(partial(stage, *args, **kwargs)) as attempt:
        run(return_state=True)
    return attempt.result()


def _reported(work: Work, engine: Engine) -> Built:
    bars = ProgressBars()

    def on_progress(progress: Progress) -> None:
        engine.on_progress(progress)
        bars.update(progress)

    try:
        built = work(replace(engine, call=_as_task, on_progress=on_progress))
    finally:
        bars.flush()
    if built.status == "published":
        post_summary(built)
    return built


def _final_state(attempt: _Attempt[Built]) -> State[Any]:
    state = attempt.run()
    if state.is_failed():
        return state
    built = attempt.result()
    return Completed(name=built.status.title(), message=headline(built))


def recipe_work(path: str) -> Work:
    """The recipe is read within the run, so that a fault in it shows there."""
    return lambda engine: build_in(engine, load_recipe(path))


@flow(name=FLOW, version=__version__, persist_result=False)
def build_flow(recipe: str = RECIPE_FILE) -> State[Any]:
    """Make the next version of a dataset, or find that nothing changed."""
    return _final_state(_Attempt(partial(_reported, recipe_work(recipe), Engine())))


def _build(dataset: str) -> State[Any]:
    """Make the next version of a dataset, or find that nothing changed."""
    return _final_state(_current.get())


def build_as_flow(work: Work, engine: Engine, name: str, flow_run: UUID | None = None) -> Built:
    """Returns and raises what `work(engine)` would. Call it while `connected`."""
    run = Flow(_build, FLOW, __version__, flow_run_name=name, persist_result=False, retries=0)
    with _attempting(partial(_reported, work, engine)) as attempt:
        try:
            scheduled = get_client(sync_client=True).read_flow_run(flow_run) if flow_run else None
            run_flow(run, scheduled, {"dataset": name}, return_type="state")
        except (Abort, Pause):
            pass
        except httpx.HTTPError as error:
            if not (attempt.results or attempt.error):
                raise server_fault(error) from None
            log.warning("the Prefect server did not answer, and may show this run as still going")
    if not (attempt.results or attempt.error):
        raise Stopped("cancelled or suspended in Prefect; the responses so far are kept")
    return attempt.result()


def server_fault(error: Exception) -> EvenhandError:
    server = f"the Prefect server at {public_url(get_current_settings().api.url or '')}"
    advice = 'or use "evenhand build --no-prefect"'
    if isinstance(error, httpx.HTTPStatusError):
        status = error.response.status_code
        if status in (401, 403):
            return InputError(f"{server} refused access; set PREFECT_API_KEY or PREFECT_API_AUTH_STRING")
        if status == 429 or status >= 500:
            return Stopped(f"{server} answered {status}; try again later, {advice}")
    elif isinstance(error, httpx.TransportError) and not isinstance(error, httpx.UnsupportedProtocol):
        return Stopped(f"{server} does not answer; start it, {advice}")
    return InputError(f"{server} is not a Prefect 3 API; PREFECT_API_URL looks like http://HOST:4200/api")


@contextmanager
def _off_the_terminal() -> Iterator[None]:
    """Prefect's log still goes to its server. Within a user's flow, its console is theirs too."""
    if FlowRunContext.get() or get_current_settings().debug_mode:
        yield
        return
    loggers = [
        logging.getLogger(name) for name in ("prefect", "prefect._internal", "EventsWorker", "APILogWorker")
    ]
    before = [(logger.handlers, logger.propagate) for logger in loggers]
    for logger in loggers:
        logger.handlers, logger.propagate = [logging.NullHandler()], False
    raising, logging.raiseExceptions = logging.raiseExceptions, False  # or each log that is lost is printed
    try:
        yield
    finally:
        logging.raiseExceptions = raising
        for logger, (handlers, propagate) in zip(loggers, before, strict=True):
            logger.handlers, logger.propagate = handlers, propagate


@contextmanager
def connected(address: str) -> Iterator[SyncPrefectClient]:
    """Point Prefect at the API there, which must answer. What is still to be sent goes out on leaving."""
    # The default five retries would hold a finished build for a minute when the server has gone.
    settings: dict[Any, Any] = {"PREFECT_API_URL": address, "PREFECT_CLIENT_MAX_RETRIES": 2}
    with temporary_settings(settings), _off_the_terminal():
        try:
            with temporary_settings(_NO_RETRIES):
                probe = get_client({"timeout": 10}, sync_client=True)
                with probe:
                    probe.hello().json()
                    probe.raise_for_api_version_mismatch_once()
        except (httpx.HTTPError, httpx.InvalidURL, ValueError, RuntimeError) as error:
            raise server_fault(error) from None
        try:
            with SyncClientContext.get_or_create() as context:
                yield context.client
        finally:
            if not FlowRunContext.get():
                # On a thread with an event loop, as Jupyter's is, Prefect would hand back a coroutine.
                flusher = threading.Thread(target=copy_context().run, args=(_flush,))
                flusher.start()
                flusher.join()


def _flush() -> None:
    _, logs = cast(Any, APILogWorker.drain_all(timeout=0))
    workers = list(cast(Any, EventsWorker)._instances.values())
    _, stuck = cast(Any, EventsWorker.drain_all(timeout=_FLUSH_SECONDS))
    with temporary_settings(_NO_RETRIES):
        gone = stuck and get_client(sync_client=True).api_healthcheck()
    if gone:
        # Prefect would hold up the exit while it retries each event in turn, and offers no way to give up.
        for worker in workers:
            with worker._queue.mutex:
                worker._queue.queue.clear()
            worker._queue.put(None)
    wait(stuck | logs)
