"""`evaluate`: how well detectors do on a release's test split."""

import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.audit import detection
from evenhand.audit.attribution import attributions
from evenhand.audit.bayes.wordings import OwnWordings, Phrases
from evenhand.audit.detection import Trial
from evenhand.audit.detectors import DETECTORS, Options, find_detector
from evenhand.audit.detectors.problem import Detector, negated
from evenhand.audit.detectors.score_file import read_scores
from evenhand.audit.location import locations
from evenhand.audit.subsets import read_subsets
from evenhand.flows.report import release_page, report_writer
from evenhand.flows.trials import Bench, Scorer, fixed_trials, scorer, trained_trials
from evenhand.release.beside import Folder, folder_beside
from evenhand.release.integrity import data_changes
from evenhand.release.read import open_release
from evenhand.schemas.errors import InputError
from evenhand.schemas.evaluation import Attribution, Evaluation, Location

EVALUATION_FILE = "evaluation.json"
SCORES_FILE = "scores.parquet"
MAX_TRAIN = 10_000
Place = str | os.PathLike[str]
Asked = Place | Callable[..., Any]


def _bench(release: Place, wanted: Sequence[str], max_train: int) -> Bench:
    opened = open_release(release)
    for name in wanted:
        opened.data_files(name)
    subsets = read_subsets(opened)
    chosen = [subset for subset in subsets if not wanted or subset.name in wanted]
    for subset in chosen:
        if wanted and subset.kind == "attack":
            raise InputError(f"--subset {subset.name}: name its clean subset, which brings its attacks along")
    if not any(subset.test for subset in chosen):
        raise InputError(
            f"{opened.location} has no test rows: build it with more pairs, or a larger split.test"
        )
    return Bench(opened, subsets, chosen, max_train)


def _free_name(name: str, taken: Mapping[str, object]) -> str:
    while name in taken or name in DETECTORS or name in ("id", "subset", "label", "position"):
        name += "_"
    return name


def _detectors(asked: Sequence[Asked], options: Options, alone: bool) -> dict[str, Detector]:
    """Those asked for, or the built-in ones if nothing is. The baselines always come last."""
    found: dict[str, Detector] = {}
    for name, detector in (find_detector(each, options) for each in asked):
        if not detector.baseline:
            found[name if DETECTORS.get(name) is detector else _free_name(name, found)] = detector
    everything = not asked and alone
    return found | {name: each for name, each in DETECTORS.items() if everything or each.baseline}


def _file_scorer(
    bench: Bench, path: Path, column: str | None, mapping: Mapping[str, object] | None
) -> Scorer:
    release = bench.release
    known = {key for name in release.data_files() for key in release.table(name, ["id"])["id"].to_pylist()}
    attacks = [rows for each in bench.attacks.values() for rows in each]
    tests = {
        rows[0].subset: [row.id for row in rows]
        for rows in [each.test for each in bench.generators] + attacks
    }
    scores = read_scores(path, known, tests, column, mapping)
    if not any(subset.test[0].id in scores for subset in bench.generators):
        raise InputError(f"{path.name}: scores attacked rows alone; score their clean rows too")
    return lambda rows: {row.id: scores[row.id] for row in rows if row.id in scores}


def _folder_name(bench: Bench, detectors: Sequence[str]) -> str:
    some = [subset.name for subset in bench.chosen] if len(bench.chosen) < len(bench.subsets) else []
    return "+".join([*(detectors or ["baselines"]), *some])


def _trials(bench: Bench, detectors: Mapping[str, Detector]) -> Iterator[Trial]:
    for name, each in detectors.items():
        if not each.trained:
            yield from fixed_trials(
                bench, name, scorer(each, bench.seed), each.threshold, False, each.baseline
            )
    trained = {name: each for name, each in detectors.items() if each.trained}
    for subset in bench.generators:
        yield from trained_trials(bench, subset, trained)


def _attributions(
    bench: Bench, detectors: Mapping[str, Detector]
) -> tuple[list[Attribution], dict[str, dict[str, str]]]:
    """With the class that each detector gave each row."""
    results, classes, unit = [], {}, bench.release.manifest.balance.unit
    for subset in (each for each in bench.chosen if each.kind == "attribution"):
        for found, called in attributions(subset, bench.training(subset), detectors, bench.seed, unit):
            results.append(found)
            classes[found.detector] = dict(zip((row.id for row in subset.test), called, strict=True))
    return results, classes


def _locations(bench: Bench, detectors: Mapping[str, Detector]) -> Iterator[Location]:
    for subset in bench.generators:
        if subset.kind in ("boundary", "mixed"):
            yield from locations(subset, bench.training(subset), detectors, bench.seed)


def _tables(bench: Bench, trials: Sequence[Trial]) -> dict[str, Any]:
    by_detector: dict[str, list[Trial]] = {}
    for trial in trials:
        if trial.threshold is not None:
            by_detector.setdefault(trial.about.detector, []).append(trial)
    attacked = (
        detection.robustness(trial, rows) for trial in trials for rows in bench.attacks[trial.subset.name]
    )
    trainable = any(subset.trainable for subset in bench.subsets)
    compared = (each for each in by_detector.values() if not each[0].about.baseline)
    return {
        "detection": [
            detection.detection(trial, trainable and not trial.subset.trainable) for trial in trials
        ],
        "sets": [detection.sets(each) for each in by_detector.values()],
        "transfer": [found for trial in trials for found in detection.transfers(trial, bench.transfer_tests)],
        "comparisons": [found for each in compared for found in detection.comparisons(each)],
        "domains": [
            found
            for trial in trials
            for found in detection.domains(trial, bench.training(trial.subset).domains)
        ],
        "robustness": list(filter(None, attacked)),
    }


def _notes(bench: Bench, result: Evaluation, names: Sequence[str]) -> Iterator[str]:
    for change in data_changes(bench.release):
        yield f"{change}, so these are not that release's figures."
    judged = [*result.detection, *result.attribution]
    for subset in bench.chosen:
        done = {each.detector for each in judged if each.subset == subset.name}
        if subset.kind == "attack":
            continue
        if not subset.test or (subset.kind != "attribution" and subset not in bench.generators):
            yield f"{subset.name} is left out: it has no test rows of some class."
        elif subset.kind != "attribution" and (lacking := [name for name in names if name not in done]):
            yield f"{subset.name} has no figures for {', '.join(lacking)}: no rows to train on, or no scores."
        elif not done:
            yield f"{subset.name} is left out: it has no training rows of some class."
        if done and (training := bench.training(subset)).available > bench.max_train:
            yield (
                f"{subset.name}: trained on {len(training.train):,} of {training.available:,} rows; "
                "raise --max-train to use more."
            )
    if few := dict.fromkeys(each.subset for each in result.detection if each.metrics.human < 100):
        yield f"Under 100 human test texts ({', '.join(few)}): a 1% FPR allows no false positive."
    for name in names:
        rows = [each for each in result.detection if each.detector == name]
        rows = [each for each in rows if not (each.trained_on or each.baseline)]
        if any(each.threshold is None for each in rows):
            yield (
                f"{name} has scores outside 0 to 1, so accuracy, F1 and deception need a threshold: "
                "give --threshold, or score the validation rows too."
            )
        aurocs = [each.metrics.auroc for each in rows]
        if all(each.value < 0.5 for each in aurocs) and any(each.interval[1] < 0.5 for each in aurocs):
            yield (
                f"{name} looks reversed: its AUROC is under 0.5 by more than chance. "
                "If its higher scores mean human, use --reverse (for a classifier, --ai-label)."
            )
        elif rows and all((rate := each.metrics.false_positives) and rate.value == 1 for each in rows):
            yield (
                f"{name} calls every human text AI. If its score is the confidence in a predicted label, "
                "give the probability of AI instead; otherwise set --threshold."
            )


def _scores_table(
    bench: Bench, trials: Sequence[Trial], classes: Mapping[str, Mapping[str, str]]
) -> pa.Table:
    """A row per test row and a column per detector, which for a trained one is its subset's own."""
    scores: dict[str, dict[str, float]] = {}
    for trial in trials:
        own = {row.id: trial.scores[row.id] for row in bench.tested(trial.subset) if row.id in trial.scores}
        scores.setdefault(trial.about.detector, {}).update(own)
    columns: dict[str, Mapping[str, object]] = {
        **scores,
        **{f"{name} class": each for name, each in classes.items()},
    }
    ids = {key for column in columns.values() for key in column}
    rows = [row for subset in bench.subsets for row in subset.test if row.id in ids]
    return pa.table(
        {name: [getattr(row, name) for row in rows] for name in ("id", "subset", "label")}
        | {name: [column.get(row.id) for row in rows] for name, column in columns.items()}
    )


def _write(folder: Folder, result: Evaluation, scores: pa.Table) -> None:
    buffer = pa.BufferOutputStream()
    pq.write_table(scores, buffer, compression="zstd")
    summary = result.model_dump_json(indent=2, exclude={"path"})
    folder.write({SCORES_FILE: buffer.getvalue().to_pybytes(), EVALUATION_FILE: f"{summary}\n".encode()})


def evaluate(
    release: Place,
    scores: Place | None = None,
    *,
    detector: Asked | Sequence[Asked] = (),
    fine_tune: Place | None = None,
    epochs: int = 3,
    ai_label: str | None = None,
    task: Phrases | None = None,
    persona: Phrases | None = None,
    wordings: OwnWordings | None = None,
    score_column: str | None = None,
    mapping: Mapping[str, object] | None = None,
    threshold: float | None = None,
    reverse: bool = False,
    subset: str | Sequence[str] = (),
    max_train: int = MAX_TRAIN,
    out: Place | None = None,
    report: Place | None = None,
) -> Evaluation:
    """Judge the built-in detectors, or the given ones, and write the result beside the release.

    `threshold` and `reverse` describe the user's own scores, from a file or a function. `report` is an HTML
    file to write.
    """
    if epochs < 1 or max_train < 20 or not math.isfinite(threshold or 0):
        raise InputError("--epochs must be 1 or more, --max-train 20 or more, and --threshold a number")
    if not scores and (mapping or score_column):
        raise InputError("--map and --score-column describe a file: give it with --scores")
    write_report = report_writer(report) if report else None
    bench = _bench(release, [subset] if isinstance(subset, str) else subset, max_train)
    from_file = _file_scorer(bench, Path(scores), score_column, mapping) if scores else None
    asked = [detector] if isinstance(detector, str | os.PathLike) or callable(detector) else list(detector)
    asked += [f"fine-tune:{os.fspath(fine_tune)}"] if fine_tune else []
    if (task or persona or wordings) and not any(str(each).partition(":")[0] == "bayes" for each in asked):
        raise InputError("--task, --persona and --wordings describe the Bayes factor: add --detector bayes")
    detectors = _detectors(asked, Options(ai_label, epochs, task, persona, wordings), alone=not scores)
    own = {name: scorer(each, bench.seed) for name, each in detectors.items() if each.threshold is None}
    if scores and from_file:
        own = {_free_name(Path(scores).name.partition(".")[0] or "scores", detectors): from_file} | own
    if not own and (reverse or threshold is not None):
        raise InputError("--threshold and --reverse describe your own scores: give --scores, or a function")
    names = list({**own, **detectors})
    title = [name for name in names if name in own or not detectors[name].baseline] if asked or scores else []
    folder = folder_beside(bench.release, "evaluations", _folder_name(bench, title), out)

    trials = [trial for name in own for trial in fixed_trials(bench, name, own[name], threshold, reverse)]
    trials += _trials(bench, {name: each for name, each in detectors.items() if name not in own})
    places = [each.name for each in bench.generators]
    trials.sort(key=lambda trial: (places.index(trial.subset.name), names.index(trial.about.detector)))
    attributed, classes = _attributions(bench, detectors)
    upright = {name: negated(each) if reverse and name in own else each for name, each in detectors.items()}

    record = bench.release.record
    result = Evaluation(
        release=f"{bench.release.manifest.name}/v{record.version}",
        digest=record.digest,
        path=folder.location,
        seed=bench.seed,
        attribution=attributed,
        location=list(_locations(bench, upright)),
        **_tables(bench, trials),
    )
    notes = list(_notes(bench, result, names))
    if persona:
        notes.append(
            f"bayes was given the task {task!r} and the persona {persona!r}, and never abstains here."
        )
    result = result.model_copy(update={"notes": notes})
    _write(folder, result, _scores_table(bench, trials, classes))
    if write_report:
        write_report(replace(release_page(bench.release), evaluation=result))
    return result
