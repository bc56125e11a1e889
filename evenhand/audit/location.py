"""Finding the AI sentences in a text that has two writers: the boundary and mixed tasks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from evenhand.audit.detectors.classical import small_tree
from evenhand.audit.detectors.problem import Detector, Examples, Problem, Scores
from evenhand.audit.metrics import best_threshold, f1
from evenhand.audit.resampling import Resampling, Values, Weights, total
from evenhand.audit.subsets import Row, Subset, Training
from evenhand.curation.sentences import length, to_prose
from evenhand.schemas.evaluation import Location, Result
from evenhand.schemas.ids import draw
from evenhand.schemas.tables import Mask

Span = tuple[int, int]


class Sentences(NamedTuple):
    """The sentences of several rows, end to end."""

    rows: list[Row]
    spans: list[list[Span]]  # per row
    texts: list[str]
    ai: Mask
    positions: Scores

    def by_row(self, scores: Scores) -> list[Scores]:
        return np.split(scores, np.cumsum([len(spans) for spans in self.spans])[:-1])


def _merged(spans: Sequence[Sequence[int]], text: str) -> list[Span]:
    stretches: list[Span] = []
    for start, end in spans:
        if stretches and not text[stretches[-1][1] : start].strip():
            start = stretches.pop()[0]
        stretches.append((start, end))
    return stretches


def _stretches(row: Row) -> list[Span]:
    return [(row.boundary, len(row.text))] if row.boundary else _merged(row.spans or [], row.text)


def _characters(spans: Sequence[Span]) -> set[int]:
    return {place for start, end in spans for place in range(start, end)}


def _sentences(rows: Sequence[Row]) -> Sentences:
    """The splitter's own sentences: the true spans only label them."""
    rows = [row for row in rows if row.boundary or row.spans]
    spans, texts, ai, positions = [], [], [], []
    for row in rows:
        text, truth = row.text, _characters(_stretches(row))
        ends = to_prose(text, row.language or "en").ends or (len(text),)
        starts = [0, *(end + text[end : end + 1].isspace() for end in ends[:-1])]
        spans.append(list(zip(starts, ends, strict=True)))
        for index, (start, end) in enumerate(spans[-1]):
            texts.append(text[start:end])
            ai.append(start in truth)
            positions.append((index, len(ends) - index, start / len(text)))
    return Sentences(rows, spans, texts, np.array(ai, bool), np.array(positions, float).reshape(-1, 3))


def _ending(leads: Scores) -> Mask:
    """The ending, short of the whole text, whose sentences together lean furthest to AI."""
    endings = np.cumsum(leads[::-1])[::-1][1:]
    return np.arange(len(leads)) > (endings.argmax() if len(endings) else -1)


def _judged(
    about: Result, task: Literal["boundary", "mixed"], test: Sentences, calls: list[Mask]
) -> Location:
    counts = []
    for row, spans, called in zip(test.rows, test.spans, calls, strict=True):
        truth = _stretches(row)
        guess = _merged([span for span, is_ai in zip(spans, called, strict=True) if is_ai], row.text)
        words = [length(row.text[: each[0][0]], "words") if each else 0 for each in (truth, guess)]
        true_characters, guessed = _characters(truth), _characters(guess)
        counts.append(
            (
                abs(words[0] - words[1]),
                len(set(truth) & set(guess)),
                len(set(truth) ^ set(guess)),
                len(true_characters & guessed),
                len(true_characters ^ guessed),
            )
        )
    columns = np.array(counts).T

    def statistic(weights: Weights) -> dict[str, Values]:
        distance, spans, span_errors, characters, character_errors = (
            total(weights, each) for each in columns
        )
        return {
            "mae": distance / weights.sum(0),
            "span": f1(spans, span_errors),
            "character": f1(characters, character_errors),
        }

    resampling = Resampling([row.group_id for row in test.rows])
    values = resampling.run(statistic)
    return Location(
        **dict(about),
        task=task,
        texts=len(test.rows),
        word_mae=resampling.amount(values["mae"]) if task == "boundary" else None,
        span_f1=resampling.share(values["span"]),
        character_f1=resampling.share(values["character"]),
    )


def locations(
    subset: Subset, training: Training, detectors: Mapping[str, Detector], seed: int
) -> Iterator[Location]:
    """Each detector scores single sentences. Its threshold is chosen on the validation rows' sentences."""
    task: Literal["boundary", "mixed"] = "boundary" if subset.kind == "boundary" else "mixed"
    train, validation, test = map(_sentences, (training.train, training.validation, subset.test))
    learnable = len(set(train.ai)) == len(set(validation.ai)) == 2
    examples = [Examples(each.texts, each.ai.astype(np.int64)) for each in (train, validation)]
    problem = Problem(validation.texts + test.texts, examples[0], examples[1], seed)

    def judged(name: str, scores: Scores, detector: Detector | None, **about: object) -> Location:
        known, unknown = np.split(scores, [len(validation.texts)])
        threshold = best_threshold(validation.ai, known)
        if threshold is None:
            threshold = 0.5 if not detector or detector.threshold is None else detector.threshold
        leads = test.by_row(unknown - threshold)
        calls = [_ending(each) if task == "boundary" else each >= 0 for each in leads]
        return _judged(Result(subset=subset.name, detector=name).model_copy(update=about), task, test, calls)

    trained = {"trained_on": training.subsets, "training_rows": len(train.rows)}
    for name, detector in detectors.items():
        if not detector.baseline and (learnable or not detector.trained):
            scored = detector.score(problem)
            about = trained | {"epochs": list(scored.epochs)} if detector.trained else {}
            yield judged(name, scored.scores, detector, **about)
    if learnable:
        positions = np.concatenate([validation.positions, test.positions])
        scores = small_tree(train.positions, problem.train.labels, positions, seed)
        yield judged("position", scores, None, baseline=True, **trained)

    share, calls = train.ai.mean() if learnable else 0.5, []
    for row, spans in zip(test.rows, test.spans, strict=True):
        if task == "boundary":
            calls.append(np.arange(len(spans)) > int(draw(seed, row.id) * (len(spans) - 1)))
        else:
            calls.append(np.array([draw(seed, row.id, span) < share for span in spans]))
    yield _judged(Result(subset=subset.name, detector="random", baseline=True), task, test, calls)
