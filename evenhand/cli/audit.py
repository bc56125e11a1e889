"""`evenhand audit`."""

from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, Report, say, show, table

if TYPE_CHECKING:
    from evenhand.schemas.inspection import Contrast, Inspection, Linguistics

_SHOWN = 12


def _option(metavar: str, help: str) -> object:
    return typer.Option(metavar=metavar, help=help)


def command(
    paths: Annotated[
        list[str], typer.Argument(metavar="PATH...", help="A release, or tables: files, folders or globs.")
    ],
    text: Annotated[str | None, _option("COLUMN", "The column of texts.")] = None,
    label: Annotated[str | None, _option("COLUMN", "The column of labels.")] = None,
    generator: Annotated[str | None, _option("COLUMN", "The column that names each text's model.")] = None,
    split: Annotated[str | None, _option("COLUMN", "The column of splits.")] = None,
    human_label: Annotated[str | None, _option("VALUE", "The label that means human.")] = None,
    pair: Annotated[
        tuple[str, str] | None, _option("HUMAN AI", "Two columns of texts, side by side.")
    ] = None,
    linguistics: Annotated[
        bool, typer.Option("--linguistics", help="Add correlations and keywords.")
    ] = False,
    liwc: Annotated[str | None, _option("FILE", "Measure with your LIWC .dic file or CSV output.")] = None,
    between: Annotated[tuple[str, str] | None, _option("A B", "Compare these two generators.")] = None,
    publisher: Annotated[str | None, _option("NAME", "Compare this publisher with the rest.")] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Find shortcuts in a release or in any labelled table. Exits 1 on a blocking finding."""
    from evenhand.flows.audit import audit

    result = audit(
        paths,
        text,
        label,
        generator=generator,
        split=split,
        human_label=human_label,
        pair=pair,
        linguistics=linguistics,
        liwc=liwc,
        between=between,
        publisher=publisher,
        report=report,
    )
    show(result, as_json, _describe)
    if report and not as_json:
        say(f"\nReport: {report}")
    if result.blocking:
        raise typer.Exit(1)


def _describe(result: "Inspection") -> None:
    blocking = len(result.blocking)
    why = {
        "failed": f"{blocking} blocking finding{'s' * (blocking != 1)}",
        "underpowered": "nothing blocks, but under 100 texts a class cannot rule a shortcut out",
        "unbalanced": "built with balance.method: none",
        "passed": "nothing blocks",
    }
    say(f"Audit {result.verdict}: {why[result.verdict]}. Layout: {result.layout}.")
    for note in result.notes:
        say(note)
    say()
    table(
        ["subset", "verdict", "rows", "length AUC (95%)", "KS"],
        (
            [name, subset.verdict, ", ".join(f"{count:,} {label}" for label, count in subset.rows.items())]
            + (
                [
                    f"{length.auc:.3f} ({length.interval[0]:.3f} to {length.interval[1]:.3f})",
                    f"{length.ks:.3f}",
                ]
                if (length := subset.length)
                else ["", ""]
            )
            for name, subset in result.subsets.items()
        ),
    )
    for finding in result.findings:
        say(f"\n{'BLOCKS' if finding.blocks else 'note  '} {finding.message}")
        for example in finding.examples[: 2 if finding.blocks else 1]:
            say(f"         {example}: {result.excerpts.get(example, '')!r}")
    if result.linguistics:
        _describe_linguistics(result.linguistics)
    if result.repair:
        if any(finding.check in ("opening", "ending") for finding in result.blocking):
            say("\nA build strips preambles and sign-offs. Remove other telltale phrases first.")
        say("\nTo repair the set, save this recipe as repair.yaml and run: evenhand build repair.yaml\n")
        say(result.repair.rstrip())
    elif result.blocking and result.layout != "release":
        say("\nThese files differ in their columns. Audit each alone for a recorded recipe to repair it.")


def _describe_linguistics(found: "Linguistics") -> None:
    say(f"\nLinguistics (measures: {found.measures}), listed under the class they favour from r = 0.3")
    for contrast in filter(None, [*found.classes.values(), *found.generators, found.publisher]):
        _describe_contrast(contrast)
    say("\nKeywords (* in no other class, + in AI classes only)")
    for name, keywords in found.keywords.items():
        marked = [word.term + ("*" if word.exclusive else "+" * word.ai_only) for word in keywords[:_SHOWN]]
        say(f"  {name}: {', '.join(marked)}")


def _describe_contrast(contrast: "Contrast") -> None:
    say("\n" + " against ".join(map("{} ({:,})".format, contrast.classes, contrast.texts)))
    figures = {
        one.measure: f"{one.measure} (r {abs(one.r):.2f}, p {one.p:.1g})" for one in contrast.correlations
    }
    for name, measures in contrast.favours.items():
        say(f"  {name}: {', '.join(figures[measure] for measure in measures) or 'none'}")
    if figures and not any(contrast.favours.values()):
        say(f"  strongest: {next(iter(figures.values()))}")
