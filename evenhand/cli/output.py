"""What every command prints with. Results go to standard output, progress and errors to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from evenhand.schemas.errors import EvenhandError

if TYPE_CHECKING:
    from pydantic import BaseModel

Result = TypeVar("Result", bound="BaseModel")

Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Report = Annotated[str | None, typer.Option(metavar="FILE.html", help="Write a report of it there too.")]
RecipePath = Annotated[str, typer.Argument(metavar="[RECIPE]", help="The recipe, or its folder.")]
ReleasePath = Annotated[
    str, typer.Argument(metavar="RELEASE", help="A release, or its dataset's folder for the latest.")
]

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def inert(text: object) -> str:
    """Users' text, less the control characters that a terminal would obey."""
    return _CONTROL.sub("\ufffd", str(text))


def say(text: object = "") -> None:
    print(inert(text))


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for title in header:
        grid.add_column(Text(inert(title)), overflow="fold")
    for row in rows:
        grid.add_row(*(Text(inert(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(grid)


def show(result: Result, as_json: bool, describe: Callable[[Result], None]) -> None:
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        describe(result)


def show_error(error: EvenhandError) -> None:
    message = " ".join(inert(error).split())
    print(f"evenhand: {message}", file=sys.stderr)
    if "--json" in sys.argv:
        print(json.dumps({"error": message, "status": error.status}))
