from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, ReleasePath, say, show

if TYPE_CHECKING:
    from evenhand.flows.verify import Verification


def _describe(result: "Verification") -> None:
    say(f"{result.path}: {'verified' if result.ok else 'FAILED'}")
    for problem in result.problems:
        say(f"  {problem}")
    if result.ok:
        say(f"  Hashes and counts agree{', and a rebuild gives the same rows' * result.rebuilt}.")
        say(f"  Audit: {result.verdict}\n  Digest: {result.digest}")


def command(
    release: ReleasePath,
    rebuild: Annotated[bool, typer.Option("--rebuild", help="Replay curation, offline.")] = False,
    expect: Annotated[
        str | None, typer.Option(metavar="DIGEST", help="The content digest it must have.")
    ] = None,
    parent: Annotated[
        str | None, typer.Option(metavar="RELEASE", help="Its parent, if not beside it.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check a release's hashes, counts, balance and leakage."""
    from evenhand.flows.verify import verify

    result = verify(release, rebuild=rebuild, expect=expect, parent=parent)
    show(result, as_json, _describe)
    raise typer.Exit(0 if result.ok else 1)
