"""`serve`: build a recipe on its schedule, until told to stop.

Prefect's server keeps the schedule. Its stock runner is not used, because that works through every missed
run in turn, obeys any parameters that reach the API, and needs a __main__ guard in the caller's script.
"""

import logging
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from uuid import UUID
from zoneinfo import ZoneInfo

import httpx
from filelock import FileLock, Timeout
from prefect.exceptions import ObjectNotFound
from prefect.settings import get_current_settings

from evenhand.flows.build import input_files
from evenhand.flows.orchestration.children import child
from evenhand.flows.orchestration.deployment import Deployment, next_run
from evenhand.flows.orchestration.flow import connected, server_fault
from evenhand.flows.orchestration.server import configured_server, own_server
from evenhand.flows.recipe_file import load_recipe, state_of
from evenhand.flows.run import writable
from evenhand.generators.dispatch import check
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.recipe import RECIPE_FILE, Recipe
from evenhand.schemas.schedule import Event, ServedRun, Serving, Started
from evenhand.sources.download import public_url

Listener = Callable[[Event], None]

POLL_SECONDS = 3.0

log = logging.getLogger(__name__)


def _check(recipe: Recipe) -> None:
    """What would otherwise be found at the first run, hours later. A remote source may be back by then."""
    if not recipe.schedule:
        raise InputError(
            f'{recipe.file_name}: has no schedule; add a line like schedule: {{cron: "0 3 * * *"}}'
        )
    next_run(recipe.schedule, recipe.file_name)
    local = [source for source in recipe.sources if source.path and "://" not in source.path]
    input_files(recipe.model_copy(update={"sources": local}))
    for generator in recipe.generators:
        check(generator, recipe.budget)


class _Service:
    def __init__(self, recipe: Recipe, deployment: Deployment, own: bool, on_event: Listener) -> None:
        self._recipe, self._deployment, self._own, self._on_event = recipe, deployment, own, on_event
        self._path = recipe.folder / recipe.file_name
        self._address = str(get_current_settings().api.url)
        self._schedule = recipe.schedule
        self._trouble: dict[str, str] = {}
        self._unclosed: str | None = "evenhand serve was killed during this run."
        self.runs: list[ServedRun] = []

    def announce(self) -> None:
        ui = self._address.removesuffix("/api") if self._own else get_current_settings().ui_url
        self._on_event(
            Serving(
                name=self._recipe.name,
                schedule=self._schedule,
                next_run=next_run(self._schedule, self._path.name) if self._schedule else None,
                deployment=self._deployment.name,
                ui=public_url(ui or self._address),
                api=public_url(self._address),
            )
        )

    def step(self) -> None:
        """Do the run that is due, or wait a little."""
        try:
            self.close_runs()
            self._follow_recipe()
            if (wait := self._deployment.seconds_to_wait(POLL_SECONDS)) > 0:
                time.sleep(wait)
            elif claimed := self._deployment.claim():
                self._run(*claimed)
            self._trouble.pop("server", None)
        except ObjectNotFound:
            raise Stopped(f'the deployment "{self._deployment.name}" was deleted in Prefect') from None
        except httpx.HTTPError as error:
            if self._own and isinstance(error, httpx.ConnectError):
                raise Stopped("the dataset's own Prefect server has ended; serve it again") from None
            self._warn("server", f"the Prefect server at {public_url(self._address)} fails; waiting for it")
            time.sleep(POLL_SECONDS)

    def close_runs(self) -> None:
        if self._unclosed:
            self._deployment.close_runs(self._unclosed)
            self._unclosed = None

    def _warn(self, subject: str, message: str) -> None:
        if self._trouble.get(subject) != message:
            log.warning("%s", message)
        self._trouble[subject] = message

    def _follow_recipe(self) -> None:
        try:
            if (schedule := load_recipe(self._path).schedule) != self._schedule and schedule:
                next_run(schedule, self._path.name)
        except InputError as error:
            return self._warn("recipe", f"{error}; the schedule stays as it was")
        self._trouble.pop("recipe", None)
        if schedule != self._schedule:
            self._deployment.follow(schedule)
            self._schedule = schedule
            self.announce()
        return None

    def _now(self) -> datetime:
        return datetime.now(ZoneInfo(self._schedule.timezone if self._schedule else "UTC"))

    def _run(self, run: UUID, skipped: int) -> None:
        outcome = state_of(self._recipe).absolute() / ".outcome"
        outcome.parent.mkdir(parents=True, exist_ok=True)
        outcome.unlink(missing_ok=True)
        arguments = (str(self._path), self._recipe.name, str(run), str(outcome))
        self._unclosed = "evenhand serve was stopped during this run."
        self._on_event(Started(time=self._now(), skipped=skipped))
        environment = os.environ | {"PREFECT_API_URL": self._address}
        # Standard output holds this command's events alone.
        with child(
            "evenhand.flows.orchestration.run_process", *arguments, env=environment, stdout=2
        ) as process:
            while process.poll() is None and not self._deployment.is_cancelled(run):
                with suppress(subprocess.TimeoutExpired):
                    process.wait(POLL_SECONDS)
        if outcome.exists():
            ended = ServedRun.model_validate_json(outcome.read_bytes())
            ended.time = self._now()
            outcome.unlink()
        else:
            code = process.returncode
            status = Stopped.status if code < 0 else 1
            cause = f"was ended by signal {-code}" if code < 0 else "met an unforeseen error"
            message = f"the run {cause}; the responses so far are kept, and the next run resumes"
            ended = ServedRun(time=self._now(), status=status, message=message)
        self._unclosed = ended.message
        self.runs.append(ended)
        self._on_event(ended)


@contextmanager
def _until_signalled() -> Iterator[None]:
    main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if main else ()
    before = {number: signal.signal(number, signal.default_int_handler) for number in numbers}
    try:
        with suppress(KeyboardInterrupt):
            yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler or signal.SIG_DFL)


def serve(
    recipe: str | os.PathLike[str] = RECIPE_FILE,
    *,
    runs: int | None = None,
    on_event: Listener = lambda _: None,
) -> list[ServedRun]:
    """Build the recipe on its schedule until Ctrl-C or SIGTERM, or `runs` times. Returns how each run ended."""
    loaded, service = load_recipe(recipe), None
    with _until_signalled(), ExitStack() as stack:
        _check(loaded)
        state, address = writable(state_of(loaded)), configured_server()
        try:
            stack.enter_context(FileLock(state / ".serving", timeout=0))
        except Timeout:
            raise Stopped(f'"{loaded.name}" is being served already; this command changed nothing') from None
        client = stack.enter_context(connected(address or stack.enter_context(own_server(state))))
        try:
            deployment = Deployment(client, loaded)
        except httpx.HTTPError as error:
            raise server_fault(error) from None
        service = _Service(loaded, deployment, not address, on_event)
        try:
            service.announce()
            while runs is None or len(service.runs) < runs:
                service.step()
        finally:
            with suppress(httpx.HTTPError, ObjectNotFound):
                service.close_runs()
                if address:  # that server outlives this command, and would go on queueing runs
                    deployment.pause()
    return service.runs if service else []
