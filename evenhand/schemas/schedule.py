"""When `serve` builds a recipe, and what it reports."""

from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, field_validator, model_validator

from evenhand.schemas.settings import Settings


class Schedule(Settings):
    cron: str
    """Minute, hour, day of the month, month and day of the week: "0 3 * * *" is 03:00 each day."""
    timezone: str = "UTC"
    """An IANA name, such as Europe/London."""

    @model_validator(mode="before")
    @classmethod
    def _cron_alone(cls, values: Any) -> Any:
        return {"cron": values} if isinstance(values, str) else values

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f'"{name}" is not a time zone; give a name such as Europe/London') from None
        return name


class Serving(BaseModel):
    """Reported at the start, and again when the recipe's schedule changes."""

    event: Literal["serving"] = "serving"
    name: str
    schedule: Schedule | None  # None if it has since been taken out of the recipe
    next_run: datetime | None
    deployment: str
    ui: str
    api: str


class Started(BaseModel):
    event: Literal["started"] = "started"
    time: datetime
    skipped: int  # runs that were also due, and whose work this one does


class ServedRun(BaseModel):
    event: Literal["ended"] = "ended"
    time: datetime
    status: int  # the exit status that `build` would have had
    message: str
    built: dict[str, Any] | None = None  # what `build --json` prints


Event = Serving | Started | ServedRun
