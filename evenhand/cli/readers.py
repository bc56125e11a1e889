"""`evenhand readers`."""

from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.evaluate import describe_sets, figure
from evenhand.cli.output import Json, ReleasePath, say, show, table

if TYPE_CHECKING:
    from evenhand.schemas.study import Judgement, Study


def command(
    release: ReleasePath,
    filled: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FILLED]...", help="Filled sheets, or their folder, to score."),
    ] = None,
    texts: Annotated[int, typer.Option(help="Texts from the human set and from each generator.")] = 50,
    votes: Annotated[int, typer.Option(help="Readers per text.")] = 3,
    cap: Annotated[
        str, typer.Option(metavar="TEXTS", help="The most for one reader: a number or a share.")
    ] = "60%",
    readers: Annotated[
        int | None, typer.Option(help="How many you have. By default, the fewest that will do.")
    ] = None,
    subset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this subset. Repeat it.")
    ] = None,
    split: Annotated[
        str, typer.Option(metavar="NAME", help="Where the texts come from: a split, or all.")
    ] = "test",
    seed: Annotated[int, typer.Option(help="Another seed gives other texts.")] = 0,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="The study's folder, if not beside the release.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Write blind sheets for a reader study, or score the filled ones."""
    from evenhand.flows.readers import readers as run

    study = run(
        release, filled or (), texts=texts, votes=votes, cap=cap, readers=readers,
        subset=subset or (), split=split, seed=seed, out=out,
    )  # fmt: skip
    show(study, as_json, _describe)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"


def _describe_judgement(found: "Judgement") -> None:
    kappas = [("human", found.human_kappa), *found.generator_kappas.items()]
    say(f"{found.votes:,} votes. Accuracy of the majority: {figure(found.accuracy)}")
    say(f"Fleiss' kappa: {_number(found.kappa)} ({', '.join(f'{name} {_number(k)}' for name, k in kappas)})")
    describe_sets([found.majority] if found.majority else [])
    say()
    table(
        ["reader", "answered", "accuracy"],
        (
            [name, f"{each.answered} of {each.given}", _number(each.accuracy)]
            for name, each in found.readers.items()
        ),
    )


def _describe(study: "Study") -> None:
    sets = ", ".join(
        f"{count:,} {name}" for name, count in [("human", study.human_texts), *study.ai_texts.items()]
    )
    say(f"Texts: {sets}. Readers: {len(study.sheets)}, with at most {max(study.sheets.values())} texts each.")
    if study.judgement:
        _describe_judgement(study.judgement)
    for note in study.notes:
        say(f"note: {note}")
    if study.judgement:
        say(f"Written to {study.path}")
    else:
        say(f"Give each reader one file from {study.path}/sheets. Keep study-key.json from them.")
        say("To score the filled sheets, run this again with their folder after the release.")
