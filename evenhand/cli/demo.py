import os
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.build import describe, show_stage
from evenhand.cli.output import Json, say, show

if TYPE_CHECKING:
    from evenhand.flows.demo import Demo


def _describe(demo: "Demo") -> None:
    describe(demo)
    for label, text in (("Human", demo.human), ("AI", demo.ai)):
        say(f"\n{label}, {len(text)} characters:")
        say(textwrap.indent(textwrap.fill(text, 98), "  "))
    path = os.path.relpath(demo.path)
    say(f"\nLoad it:    evenhand.load({path!r}, split='train')")
    say(f"      or    datasets.load_dataset({path!r}, 'smol')")
    say(f"Check it:   evenhand verify {path}")
    say(f"Look at it: {os.path.join(path, 'report.html')}")  # noqa: PTH118


def command(
    output: Annotated[str, typer.Option("--out", metavar="DIR", help="Where datasets go.")] = "datasets",
    pairs: Annotated[int, typer.Option(min=1, help="How many pairs to make.")] = 100,
    as_json: Json = False,
) -> None:
    """Build a small real dataset, with no key and no input."""
    from evenhand.cli.progress import live_progress
    from evenhand.flows.demo import demo

    with live_progress() as on_progress:
        result = demo(output, pairs=pairs, on_stage=show_stage, on_progress=on_progress)
    show(result, as_json, _describe)
