"""`evenhand evaluate`."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.bayes import Persona, Task, WordingsFile
from evenhand.cli.output import Json, ReleasePath, Report, say, show, table
from evenhand.schemas.errors import InputError

if TYPE_CHECKING:
    from evenhand.schemas.evaluation import Estimate, Evaluation, SetScores


def command(
    release: ReleasePath,
    scores: Annotated[
        str | None, typer.Option(metavar="FILE", help="A table of row ids with your scores or labels.")
    ] = None,
    score_column: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Its column of scores, if not plain.")
    ] = None,
    mapping: Annotated[
        list[str] | None,
        typer.Option(
            "--map", metavar="LABEL=VALUE", help="What a label means: ai, human or a score. Repeat it."
        ),
    ] = None,
    detector: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="forest, svm, mlp, naive-bayes, bayes[:MODEL], a Hugging Face classifier, "
            "or FILE.py:FUNCTION. Repeat it.",
        ),
    ] = None,
    ai_label: Annotated[
        str | None, typer.Option(metavar="LABEL", help="The classifier's label that means AI.")
    ] = None,
    task: Task = None,
    persona: Persona = None,
    wordings: WordingsFile = None,
    threshold: Annotated[float | None, typer.Option(help="Your least score that means AI.")] = None,
    reverse: Annotated[bool, typer.Option("--reverse", help="Your higher scores mean human.")] = False,
    fine_tune: Annotated[
        str | None, typer.Option(metavar="MODEL", help="Fine-tune this encoder on the train split.")
    ] = None,
    epochs: Annotated[int, typer.Option(help="Of fine-tuning. The best on validation is kept.")] = 3,
    subset: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this subset. Repeat it.")
    ] = None,
    max_train: Annotated[
        int, typer.Option(metavar="ROWS", help="The most training rows per subset.")
    ] = 10_000,
    out: Annotated[
        str | None, typer.Option(metavar="DIR", help="Write here, not beside the release.")
    ] = None,
    report: Report = None,
    as_json: Json = False,
) -> None:
    """Judge detectors on a release's test split, beside random and length-only baselines."""
    from evenhand.flows.evaluate import evaluate

    result = evaluate(
        release,
        scores,
        detector=detector or (),
        fine_tune=fine_tune,
        epochs=epochs,
        ai_label=ai_label,
        task=task,
        persona=persona,
        wordings=wordings,
        score_column=score_column,
        mapping=_mapping(mapping or []),
        threshold=threshold,
        reverse=reverse,
        subset=subset or (),
        max_train=max_train,
        out=out,
        report=report,
    )
    show(result, as_json, _describe)
    if report and not as_json:
        say(f"Report: {report}")


def _mapping(entries: Sequence[str]) -> dict[str, str]:
    found: dict[str, str] = {}
    for entry in entries:
        for part in entry.split(",") if entry.count("=") == entry.count(",") + 1 else [entry]:
            label, _, value = part.rpartition("=")
            if not label or found.setdefault(label, value) != value:
                raise InputError(f'--map "{part}": give each label once, as in --map "likely AI=ai"')
    return found


def figure(estimate: "Estimate | None", form: str = ".3f") -> str:
    if estimate is None:
        return "-"
    low, high = estimate.interval
    return f"{estimate.value:{form}} [{low:{form}}, {high:{form}}]"


def _section(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if rows := list(rows):
        say(f"\n{title}")
        table(header, rows)


def describe_sets(judges: Sequence["SetScores"]) -> None:
    names = list(dict.fromkeys(name for judge in judges for name in judge.generators))
    _section(
        "F1 on each set's one true class",
        ["judge", "human", *names, "macro-F1"],
        (
            [
                judge.detector,
                f"{judge.human.f1:.2f}",
                *(f"{judge.generators[name].f1:.2f}" if name in judge.generators else "-" for name in names),
                f"{judge.macro_f1:.2f}",
            ]
            for judge in judges
        ),
    )


def _describe(result: "Evaluation") -> None:
    say(f"{result.release}, test split. Brackets hold 95% intervals by group.")
    for name in dict.fromkeys(each.subset for each in result.detection):
        rows = [each for each in result.detection if each.subset == name]
        teachers = dict.fromkeys(teacher for each in rows for teacher in each.trained_on)
        held_out = f"; held out, trained on {', '.join(teachers)}" if rows[0].held_out else ""
        _section(
            f"{name}: {rows[0].metrics.human:,} human and {rows[0].metrics.ai:,} AI texts{held_out}",
            ["detector", "accuracy", "F1", "deception", "AUROC", "TPR at 1% FPR", "TPR at 5% FPR"],
            (
                [
                    each.detector,
                    *map(figure, (m.accuracy, m.f1, m.deception, m.auroc, m.tpr_at_1, m.tpr_at_5)),
                ]
                for each, m in ((each, each.metrics) for each in rows)
            ),
        )
    describe_sets(result.sets)
    _describe_generators(result)
    _describe_further(result)
    say()
    for note in result.notes:
        say(f"note: {note}")
    say(f"Written to {result.path}")


def _describe_generators(result: "Evaluation") -> None:
    matrix: dict[tuple[str, str], list[str]] = {}
    for each in result.transfer:
        accuracy = each.metrics.accuracy
        matrix.setdefault((each.detector, each.trained_on), []).append(
            f"{accuracy.value:.3f}" if accuracy else "-"
        )
    _section(
        "Accuracy when trained on one generator and tested on another",
        ["detector", "trained on", *dict.fromkeys(each.tested_on for each in result.transfer)],
        ([*key, *cells] for key, cells in sorted(matrix.items(), key=lambda row: row[0][0])),
    )
    _section(
        "Deception on shared passages",
        ["detector", "generators", "passages", "deception", "difference", "p (Holm)"],
        (
            [
                each.detector,
                " / ".join(each.generators),
                each.passages,
                "{:.3f} / {:.3f}".format(*each.deception),
                figure(each.difference, "+.3f"),
                f"{each.p_holm:.2g}",
            ]
            for each in result.comparisons
        ),
    )


def _describe_further(result: "Evaluation") -> None:
    _section(
        "Held-out domains",
        ["subset", "domain", "detector", "accuracy", "deception", "AUROC"],
        (
            [each.subset, each.domain, each.detector, *map(figure, (m.accuracy, m.deception, m.auroc))]
            for each, m in ((each, each.metrics) for each in result.domains if each.held_out)
        ),
    )
    baselines = {each.detector for each in result.detection if each.baseline}
    _section(
        "Drop under attack, against the same clean rows",
        ["subset", "attack", "detector", "accuracy", "recall", "AUROC", "paraphrased human called AI"],
        (
            [
                each.subset,
                each.attack,
                each.detector,
                *(figure(each.drop.get(name), "+.3f") for name in ("accuracy", "recall", "auroc")),
                figure(each.relabelled_caught),
            ]
            for each in result.robustness
            if each.detector not in baselines
        ),
    )
    _section(
        "Attribution",
        ["detector", "accuracy", "macro-F1", "chance"],
        ([e.detector, figure(e.accuracy), figure(e.macro_f1), f"{e.chance:.3f}"] for e in result.attribution),
    )
    if result.attribution:
        best = max(result.attribution, key=lambda each: each.accuracy.value)
        _section(
            f"Confusion of {best.detector}: the writer down, the guess across",
            ["", *best.classes],
            ([name, *row] for name, row in zip(best.classes, best.confusion, strict=True)),
        )
    _section(
        "Finding the AI sentences",
        ["subset", "detector", "MAE in words", "span F1", "character F1"],
        (
            [e.subset, e.detector, figure(e.word_mae, ".1f"), figure(e.span_f1), figure(e.character_f1)]
            for e in result.location
        ),
    )
