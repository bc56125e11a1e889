"""A served recipe's deployment on a Prefect server: its schedule, and the states of its runs.

It has no concurrency limit. The dataset's lock keeps runs apart, and unlike a slot it dies with its holder.
"""

from datetime import UTC, datetime, timedelta
from typing import cast
from uuid import UUID

import httpx
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State, StateType
from prefect.client.schemas.responses import FlowRunResponse, SetStateStatus
from prefect.client.schemas.schedules import CronSchedule
from prefect.exceptions import ObjectNotFound
from prefect.server.schemas.schedules import CronSchedule as Calendar
from prefect.states import Cancelled, Crashed, Pending
from prefect.utilities.asyncutils import run_coro_as_sync

from evenhand import __version__
from evenhand.flows.orchestration.flow import FLOW
from evenhand.flows.recipe_file import output_of
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.schedule import Schedule

_UNDER_WAY = [StateType.PENDING, StateType.RUNNING, StateType.CANCELLING, StateType.PAUSED]


def next_run(schedule: Schedule, file_name: str) -> datetime:
    """By the server's own reckoning."""
    place = f'{file_name}: schedule.cron: "{schedule.cron}"'
    try:
        calendar = Calendar(cron=schedule.cron, timezone=schedule.timezone)
    except ValueError as error:
        if "timezone" in str(error).lower():
            raise InputError(f'{file_name}: schedule.timezone: Prefect lacks "{schedule.timezone}"') from None
        raise InputError(f'{place} is not minute, hour, day, month and weekday, as in "0 3 * * *"') from None
    try:
        return cast(list[datetime], run_coro_as_sync(calendar.get_dates(1)))[0]
    except (ValueError, IndexError):
        raise InputError(f"{place} names no time that is still to come") from None


class Deployment:
    def __init__(self, client: SyncPrefectClient, recipe: Recipe) -> None:
        self._client = client
        # Datasets of one name may share a server, and must not take each other's runs.
        self.name = f"{recipe.name}-{content_id(output_of(recipe))[:6]}"
        self._flow = client.create_flow_from_name(FLOW)
        self.id = self.follow(recipe.schedule)

    def follow(self, schedule: Schedule | None) -> UUID:
        """Replace the schedule. Runs that are already due stay."""
        crons = [CronSchedule(cron=schedule.cron, timezone=schedule.timezone)] if schedule else []
        id_ = self._client.create_deployment(
            self._flow,
            self.name,
            version=__version__,
            description="Run by `evenhand serve`. To change the schedule, edit the recipe.",
            schedules=[DeploymentScheduleCreate(schedule=cron, active=True) for cron in crons],
            paused=False,
        )
        # The scheduler would get to it within seconds, and miss a run that falls in those.
        self._client.request("POST", "/deployments/{id}/schedule", path_params={"id": id_}, json={})
        return id_

    def pause(self) -> None:
        self._client.pause_deployment(self.id)

    def _waiting(self, seconds_ahead: float = 0.0) -> list[FlowRunResponse]:
        """Earliest first. Asking also shows the deployment as ready."""
        before = datetime.now(UTC) + timedelta(seconds=seconds_ahead)
        return self._client.get_scheduled_flow_runs_for_deployments([self.id], before)

    def seconds_to_wait(self, longest: float) -> float:
        """Until the next run is due. Raises ObjectNotFound if the deployment has gone."""
        for run in self._waiting(longest):
            now = datetime.now(UTC)
            return ((run.next_scheduled_start_time or now) - now).total_seconds()
        self._client.read_deployment(self.id)
        return longest

    def claim(self) -> tuple[UUID, int] | None:
        """The latest run that is due, and how many earlier ones were cancelled in its favour."""
        skipped = 0
        while len(due := self._waiting()) > 1:
            for run in due[:-1]:
                state: State[None] = Cancelled(
                    name="Skipped", message="A later run was also due, and did the work of both."
                )
                self._client.set_flow_run_state(run.id, state, force=True)
            skipped += len(due) - 1
        if due and self._client.set_flow_run_state(due[0].id, Pending()).status == SetStateStatus.ACCEPT:
            return due[0].id, skipped
        return None

    def is_cancelled(self, run: UUID) -> bool:
        """A server that fails is no reason to stop a run."""
        try:
            return self._client.read_flow_run(run).state_type in (StateType.CANCELLING, StateType.CANCELLED)
        except (httpx.HTTPError, ObjectNotFound):
            return False

    def close_runs(self, message: str) -> None:
        """End the runs that the server still counts as going. Call it when none is."""
        where = {"deployment_id": {"any_": [self.id]}, "state": {"type": {"any_": _UNDER_WAY}}}
        runs: list[FlowRun] = self._client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(where))
        for run in runs:
            cancelling = run.state_type == StateType.CANCELLING
            state: State[None] = Cancelled() if cancelling else Crashed(message=message)
            self._client.set_flow_run_state(run.id, state, force=True)
