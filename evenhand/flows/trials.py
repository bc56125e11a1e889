"""Running the detectors over a release's subsets."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from evenhand.audit.detection import Trial
from evenhand.audit.detectors.problem import Detector, Examples, Problem
from evenhand.audit.metrics import best_threshold
from evenhand.audit.subsets import (
    Row,
    Subset,
    Training,
    has_both_classes,
    is_ai,
    read_training,
    sample,
    teachers,
)
from evenhand.release.read import Release
from evenhand.schemas.evaluation import Result

# Every generator's detectors read every other's test rows, which would grow with the square.
TRANSFER_ROWS = 2_000
Scorer = Callable[[Sequence[Row]], Mapping[str, float]]


@dataclass(frozen=True)
class Bench:
    """A release, laid out for testing."""

    release: Release
    subsets: list[Subset]  # all of them, since a held-out generator learns from the others
    chosen: list[Subset]
    max_train: int
    _trainings: dict[tuple[str, ...], Training] = field(default_factory=dict)

    @property
    def seed(self) -> int:
        return self.release.manifest.seed % 2**32

    @cached_property
    def generators(self) -> list[Subset]:
        """Those with a human and an AI class to tell apart."""
        plain = (each for each in self.chosen if each.kind not in ("attack", "attribution"))
        return [each for each in plain if has_both_classes(each.test)]

    @cached_property
    def attacks(self) -> dict[str, list[list[Row]]]:
        """By clean subset, each attack's rows."""
        homes = {row.id: row.subset for subset in self.generators for row in subset.test}
        found: dict[str, dict[str, list[Row]]] = {
            subset.name: defaultdict(list) for subset in self.generators
        }
        for row in (row for subset in self.subsets if subset.kind == "attack" for row in subset.test):
            if row.clean_id in homes:
                found[homes[row.clean_id]][row.subset].append(row)
        return {name: list(attacks.values()) for name, attacks in found.items()}

    @cached_property
    def transfer_tests(self) -> dict[str, list[Row]]:
        tests = {each.name: sample(each.test, TRANSFER_ROWS, self.seed) for each in self.generators}
        return {name: rows for name, rows in tests.items() if has_both_classes(rows)}

    def tested(self, subset: Subset) -> list[Row]:
        return subset.test + [row for rows in self.attacks[subset.name] for row in rows]

    def training(self, subset: Subset) -> Training:
        names = tuple(teachers(subset, self.subsets))
        if names not in self._trainings:
            self._trainings[names] = read_training(self.release, list(names), self.max_train, self.seed)
        return self._trainings[names]


def _distinct_texts(rows: Sequence[Row]) -> list[str]:
    return sorted({row.text for row in rows})


def _by_id(rows: Sequence[Row], texts: Sequence[str], scores: Sequence[float]) -> dict[str, float]:
    by_text = dict(zip(texts, scores, strict=True))
    return {row.id: by_text[row.text] for row in rows}


def trained_trials(bench: Bench, subset: Subset, detectors: Mapping[str, Detector]) -> Iterator[Trial]:
    training = bench.training(subset)
    if not has_both_classes(training.train):
        return
    rows = bench.tested(subset)
    if subset.trainable and not all(detector.baseline for detector in detectors.values()):
        rows += [row for test in bench.transfer_tests.values() for row in test]
    train, validation = (
        Examples([row.text for row in each], is_ai(each).astype(np.int64))
        for each in (training.train, training.validation)
    )
    problem = Problem(
        _distinct_texts(rows), train, validation, bench.seed, bench.release.manifest.balance.unit
    )
    for name, detector in detectors.items():
        scored = detector.score(problem)
        about = Result(
            subset=subset.name,
            detector=name,
            baseline=detector.baseline,
            trained_on=training.subsets,
            training_rows=len(training.train),
            epochs=list(scored.epochs),
        )
        yield Trial(about, subset, detector.threshold, _by_id(rows, problem.texts, scored.scores.tolist()))


def scorer(detector: Detector, seed: int) -> Scorer:
    def score(rows: Sequence[Row]) -> dict[str, float]:
        texts = _distinct_texts(rows)
        return _by_id(rows, texts, detector.score(Problem(texts, seed=seed)).scores.tolist()) if rows else {}

    return score


def fixed_trials(
    bench: Bench, name: str, score: Scorer, threshold: float | None, reverse: bool, baseline: bool = False
) -> Iterator[Trial]:
    """Of a detector that is not trained here. It has one threshold for all subsets.

    Scores that fall as AI gets likelier are negated, and their threshold too.
    """
    sign = -1 if reverse else 1
    scores = score([row for subset in bench.generators for row in bench.tested(subset)])
    if threshold is None and all(0 <= value <= 1 for value in scores.values()):
        threshold = 0.5
    if threshold is None:
        rows = list(
            {row.id: row for each in bench.generators for row in bench.training(each).validation}.values()
        )
        known = score(rows)
        rows = [row for row in rows if row.id in known]
        threshold = best_threshold(is_ai(rows), sign * np.array([known[row.id] for row in rows]))
    else:
        threshold *= sign
    scores = {key: sign * value for key, value in scores.items()}
    for subset in bench.generators:
        trial = Trial(Result(subset=subset.name, detector=name, baseline=baseline), subset, threshold, scores)
        if trial.covers(subset.test):
            yield trial
