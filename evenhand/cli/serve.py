import sys
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import RecipePath, say

if TYPE_CHECKING:
    from evenhand.schemas.schedule import Event

_TIME = "%Y-%m-%d %H:%M:%S %Z"


def _describe(event: "Event") -> None:
    if event.event == "started":
        skipped = f", also in place of {event.skipped:,} missed" if event.skipped else ""
        say(f"{event.time:{_TIME}}  Run started{skipped}")
    elif event.event == "ended":
        failed = f"Failed with status {event.status}: " if event.status else ""
        say(f"{event.time:{_TIME}}  {failed}{' '.join(event.message.split())}")
    elif event.schedule and event.next_run:
        say(f'Serving {event.name} on "{event.schedule.cron}" ({event.schedule.timezone}). Ctrl-C stops it.')
        say(f"Next run:   {event.next_run:{_TIME}}")
        say(f"Prefect UI: {event.ui}")
    else:
        say(f"The recipe of {event.name} has no schedule now, so no run is planned.")


def command(
    recipe: RecipePath = "data_manifest.yaml",
    runs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Stop after N runs, with the last one's exit status."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print each event as a line of JSON.")] = False,
) -> None:
    """Build a recipe on its schedule, until stopped."""
    from evenhand.flows.serve import serve

    def on_event(event: "Event") -> None:
        if as_json:
            print(event.model_dump_json())
        else:
            _describe(event)
        sys.stdout.flush()

    ended = serve(recipe, runs=runs, on_event=on_event)
    raise typer.Exit(ended[-1].status if len(ended) == runs else 0)
