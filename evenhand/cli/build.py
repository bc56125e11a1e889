import sys
from typing import TYPE_CHECKING, Annotated

import typer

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


def command(
    recipe: RecipePath = "data_manifest.yaml",
    prefect: Annotated[
        bool | None,
        typer.Option(
            "--prefect/--no-prefect", help="Run as a Prefect flow. By default, if a server is configured."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Make the next version of a dataset, or say that nothing changed."""
    from evenhand.cli.progress import live_progress
    from evenhand.flows.build import build

    with live_progress() as on_progress:
        built = build(recipe, prefect=prefect, on_progress=on_progress)
    show(built, as_json, describe)
