"""One scheduled run. In a process of its own it returns its memory, and cannot take the schedule down with it."""

import sys
from datetime import UTC, datetime
from pathlib import Path
from uuid import UUID

from evenhand.flows.orchestration.children import end_with_parent
from evenhand.schemas.errors import EvenhandError
from evenhand.schemas.schedule import ServedRun


def main(recipe: str, name: str, run: str, outcome: str) -> None:
    end_with_parent()
    from evenhand.flows.orchestration.artifacts import headline
    from evenhand.flows.orchestration.flow import build_as_flow, connected, recipe_work
    from evenhand.flows.orchestration.server import configured_server
    from evenhand.flows.run import Engine

    try:
        with connected(configured_server() or ""):
            built = build_as_flow(recipe_work(recipe), Engine(), name, UUID(run))
        message, figures = headline(built), built.model_dump(mode="json")
        ended = ServedRun(time=datetime.now(UTC), status=0, message=message, built=figures)
    except EvenhandError as error:
        ended = ServedRun(time=datetime.now(UTC), status=error.status, message=str(error))
    Path(outcome).write_text(ended.model_dump_json(), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
