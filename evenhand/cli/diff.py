import json
import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, say, show, table

if TYPE_CHECKING:
    from evenhand.release.diff import Change, Difference


def _line(change: "Change") -> str:
    before, after = (
        textwrap.shorten(json.dumps(each, ensure_ascii=False), 140) for each in (change.before, change.after)
    )
    if change.before is None:
        return f"+ {change.key}: {after}"
    return f"- {change.key}: {before}" if change.after is None else f"~ {change.key}: {before} -> {after}"


def _describe(found: "Difference") -> None:
    say(f"{found.before} -> {found.after}: {'the same rows' if found.same_content else 'the rows differ'}")
    for part in ("recipe", "sources", "models", "audit"):
        if listed := getattr(found, part):
            say(f"\n{part.capitalize()}\n" + "\n".join(f"  {_line(change)}" for change in listed))
    say()
    table(
        ["subset", "rows kept", "added", "removed"],
        [[name, *dict(each).values()] for name, each in found.rows.items()],
    )
    if found.moved:
        say(f"\nWARNING: {found.moved:,} ROWS MOVED BETWEEN SPLITS.")
        say("A detector trained on one of these releases must not be tested on the other.")
        for move in found.moves[:5]:
            say(f"  {move.id}: {move.before} -> {move.after}")


def command(
    before: Annotated[str, typer.Argument(metavar="A", help="The earlier release.")],
    after: Annotated[
        str | None,
        typer.Argument(metavar="[B]", help="The later one. Without it, A is compared with its parent."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show what changed in recipe, sources, models, rows and audit."""
    from evenhand.release.diff import diff

    show(diff(before, after), as_json, _describe)
