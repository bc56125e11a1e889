import os
import sys
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from evenhand.cli.output import Json, RecipePath, say, show, table

if TYPE_CHECKING:
    from evenhand.flows.build import Built


def show_stage(name: str) -> None:
    print(f"- {name}", file=sys.stderr)


def describe(built: "Built") -> None:
    if built.status == "unchanged":
        say(f"Nothing changed: the latest version is still {built.path}")
    else:
        say(f"Published {built.path}\n")
        rows = []
        for name, counts in built.counts.subsets.items():
            found = built.lengths.get(name)
            means = (
                [f"{each.human.mean:g} / {each.ai.mean:g}" for each in (found.before, found.after)]
                if found
                else []
            )
            rejected = ", ".join(f"{count:,} {reason}" for reason, count in counts.rejected.items())
            rows.append([name, f"{counts.responses:,}", f"{counts.pairs:,}", *(means or ["", ""]), rejected])
        table(["subset", "responses", "pairs", "human / AI length", "balanced", "rejected"], rows)
        note = (
            " (no shortcut found, but under 100 pairs could hide one)"
            if built.verdict == "underpowered"
            else ""
        )
        say(f"\nAudit: {built.verdict}{note}")
        say(f"Digest: {built.digest}")
    for name, cause in built.shortfalls.items():
        say(f"Short: {name} has {cause}")
    if built.requests:
        say(f"This run: {built.requests:,} requests" + (f", ${built.usd:.4f}" if built.usd else ""))


class Command(TyperCommand):
    """Typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        def no_address(word: str) -> bool:
            return word.startswith("-") or word.endswith((".yaml", ".yml")) or os.path.lexists(word)

        pairs = pairwise([*args, "-"])
        return super().parse_args(ctx, ["--ray=" if a == "--ray" and no_address(b) else a for a, b in pairs])


def command(
    recipe: RecipePath = "data_manifest.yaml",
    prefect: Annotated[
        bool | None,
        typer.Option(
            "--prefect/--no-prefect", help="Run as a Prefect flow. By default, if a server is configured."
        ),
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(
            metavar="[ADDRESS]", help="Run on the Ray cluster there, or on one started for this run."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make the next version of a dataset, or say that nothing changed."""
    from evenhand.cli.progress import live_progress
    from evenhand.flows.build import build

    with live_progress() as on_progress:
        built = build(recipe, prefect=prefect, ray=ray or ray == "", on_progress=on_progress)
    show(built, as_json, describe)
