from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, ReleasePath, say, show

if TYPE_CHECKING:
    from evenhand.release.export import Exported


def _describe(done: "Exported") -> None:
    for name, rows in done.files.items():
        say(f"{done.path}/{name}" + (f": {rows:,} rows" if rows else ""))
    if len(done.subsets) > 1 and done.format != "stats":
        say(
            f"Pooled {', '.join(done.subsets)}, with one pair per passage. To compare them, export each by --subset."
        )
    if done.thinned:
        say(
            f"{done.thinned:,} passages are left out, so that every generator has the lengths of the human rows."
        )
    if done.left_out:
        named, more = ", ".join(done.left_out[:5]), len(done.left_out) - 5
        say(f"Not in these files: {named}{f' and {more} more' * (more > 0)}. --subset exports one of them.")
    if done.restricted:
        say("The release is restricted, and so are these files. --format stats is safe to publish.")


def command(
    release: ReleasePath,
    layout: Annotated[
        str, typer.Option("--format", metavar="F", help="raid, semeval, mage, jsonl, csv or stats.")
    ],
    out: Annotated[str | None, typer.Option(metavar="DIR", help="By default, beside the release.")] = None,
    subset: Annotated[
        str | None, typer.Option(metavar="NAME", help="One subset, instead of all pooled.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write a release in a layout that detectors read, or as figures alone."""
    from evenhand.release.export import export

    show(export(release, layout, out, subset=subset), as_json, _describe)
