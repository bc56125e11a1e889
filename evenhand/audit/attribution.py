"""Naming the writer of a text: the human, or one of several generators."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from evenhand.audit.detectors.problem import Detector, Examples, Problem, Unit
from evenhand.audit.metrics import multiclass
from evenhand.audit.subsets import Row, Subset, Training
from evenhand.schemas.evaluation import Attribution


def attributions(
    subset: Subset, training: Training, detectors: Mapping[str, Detector], seed: int, unit: Unit
) -> Iterator[tuple[Attribution, list[str]]]:
    """Each result comes with the class that every test row was given."""
    classes = sorted({str(row.generator) for row in subset.test}, key=lambda name: (name != "human", name))
    if len(classes) < 3 or {row.generator for row in training.train} != set(classes):
        return

    def examples(rows: Sequence[Row]) -> Examples:
        return Examples(
            [row.text for row in rows], np.array([classes.index(str(row.generator)) for row in rows])
        )

    test = examples(subset.test)
    problem = Problem(test.texts, examples(training.train), examples(training.validation), seed, unit)
    for name, detector in detectors.items():
        if not (detector.trained or detector.baseline):
            continue
        scored = detector.score(problem)
        called = scored.scores.argmax(1)
        accuracy, macro_f1 = multiclass(test.labels, called, [row.group_id for row in subset.test])
        cells = np.bincount(test.labels * len(classes) + called, minlength=len(classes) ** 2)
        result = Attribution(
            subset=subset.name,
            detector=name,
            baseline=detector.baseline,
            trained_on=training.subsets if detector.trained else [],
            training_rows=len(training.train) * detector.trained,
            epochs=list(scored.epochs),
            classes=classes,
            chance=1 / len(classes),
            accuracy=accuracy,
            macro_f1=macro_f1,
            confusion=cells.reshape(len(classes), -1).tolist(),
        )
        yield result, [classes[index] for index in called]
