"""The figures by which detectors and readers are judged. AI is the positive class."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evenhand.audit.resampling import Resampling, Values, Weights, total
from evenhand.schemas.evaluation import Estimate, Metrics, SetScore, SetScores
from evenhand.schemas.tables import Indices, Mask


def _running(weights: Weights) -> Indices:
    sums = np.zeros((len(weights) + 1, weights.shape[1]), np.int64)
    np.cumsum(weights, 0, out=sums[1:])
    return sums


def _ranking(ai: Mask, scores: Values, weights: Weights) -> dict[str, Values]:
    order = np.argsort(-scores, kind="stable")
    humans, ais = order[~ai[order]], order[ai[order]]
    human_keys, ai_keys = -scores[humans], -scores[ais]
    ai_weights = weights[ais]
    human_sums, ai_sums = _running(weights[humans]), _running(ai_weights)
    # The human texts above each AI text, with a tie counted as half.
    above = (
        human_sums[human_keys.searchsorted(ai_keys)] + human_sums[human_keys.searchsorted(ai_keys, "right")]
    )
    found = {"auroc": 1 - (ai_weights * above).sum(0) / (2 * human_sums[-1] * ai_sums[-1])}
    for percent in (1, 5):
        # The threshold must lie above the first human text that is one too many, and so above its ties.
        excess = (human_sums[1:] > human_sums[-1] * percent // 100).argmax(0)
        caught = ai_sums[np.searchsorted(ai_keys, human_keys[excess], "left"), np.arange(len(excess))]
        found[f"tpr_at_{percent}"] = np.where(human_sums[-1] > 0, caught / ai_sums[-1], np.nan)
    return found


def f1(hits: Values, errors: Values) -> Values:
    return 2 * hits / (2 * hits + errors)


def _calls(ai: Mask, called: Mask, weights: Weights) -> dict[str, Values]:
    caught, missed, accused, cleared = (
        weights[rows].sum(0, np.float64) for rows in (ai & called, ai & ~called, ~ai & called, ~ai & ~called)
    )
    errors = missed + accused
    return {
        "accuracy": (caught + cleared) / (caught + cleared + errors),
        "f1": f1(caught, errors),
        "macro_f1": (f1(caught, errors) + f1(cleared, errors)) / 2,
        "deception": missed / (caught + missed),
        "false_positives": accused / (accused + cleared),
    }


class Measured(NamedTuple):
    metrics: Metrics
    values: dict[str, Values]
    resampling: Resampling


def measure(ai: Mask, scores: Values, groups: Sequence[str], threshold: float | None) -> Measured:
    """Both classes must be there."""

    def statistic(weights: Weights) -> dict[str, Values]:
        calls = {} if threshold is None else _calls(ai, scores >= threshold, weights)
        return _ranking(ai, scores, weights) | calls

    resampling = Resampling(groups)
    values, ais, humans = resampling.run(statistic), int(ai.sum()), int((~ai).sum())
    over = {
        "accuracy": len(ai),
        "false_positives": humans,
        "deception": ais,
        "tpr_at_1": ais,
        "tpr_at_5": ais,
    }
    figures = {name: resampling.share(each, over.get(name, 0)) for name, each in values.items()}
    return Measured(Metrics(human=humans, ai=ais, **figures), values, resampling)


def drop(clean: Measured, attacked: Measured) -> dict[str, Estimate]:
    """The two must be of the same groups."""
    gaps = {name: values - attacked.values[name] for name, values in clean.values.items()}
    if "deception" in gaps:
        gaps["recall"] = -gaps["deception"]
    shown = (name for name in ("auroc", "tpr_at_5", "accuracy", "recall") if name in gaps)
    return {name: clean.resampling.difference(gaps[name]) for name in shown}


def rate(hits: Mask, groups: Sequence[str]) -> Estimate:
    resampling = Resampling(groups)
    values = resampling.run(lambda weights: {"rate": total(weights, hits) / weights.sum(0)})
    return resampling.share(values["rate"], len(hits))


def multiclass(truth: Indices, called: Indices, groups: Sequence[str]) -> tuple[Estimate, Estimate]:
    """Accuracy and macro-F1."""

    def statistic(weights: Weights) -> dict[str, Values]:
        each = [
            f1(total(weights, (truth == k) & (called == k)), total(weights, (truth == k) != (called == k)))
            for k in np.union1d(truth, called)
        ]
        return {"macro_f1": np.mean(each, 0)}

    resampling = Resampling(groups)
    return rate(truth == called, groups), resampling.share(resampling.run(statistic)["macro_f1"])


def best_threshold(ai: Mask, scores: Values) -> float | None:
    """The one with the best balanced accuracy, halfway between two scores. Never give it test rows."""
    if ai.all() or not ai.any():
        return None
    levels, places = np.unique(scores, return_inverse=True)
    if len(levels) == 1:
        return float(levels[0])
    ais, humans = (np.bincount(places[rows], minlength=len(levels)) for rows in (ai, ~ai))
    best = int((np.cumsum(humans) * ais.sum() - np.cumsum(ais) * humans.sum())[:-1].argmax())
    return float(levels[best] + levels[best + 1]) / 2


def set_scores(judge: str, human: Sequence[tuple[str, bool]], ai: Mapping[str, Sequence[bool]]) -> SetScores:
    """From whether each text was called AI. A human text comes with its passage.

    The passage may stand in several subsets, cut differently in each. Those rows share one count.
    """
    calls = defaultdict(list)
    for passage, called in human:
        calls[passage].append(called)
    cleared = sum(each.count(False) / len(each) for _, each in sorted(calls.items()))
    caught = sum(map(sum, ai.values()))
    errors = len(calls) - cleared + sum(map(len, ai.values())) - caught

    def score(right: float, texts: int) -> SetScore:
        return SetScore(texts=texts, recall=right / texts, f1=2 * right / (texts + right))

    return SetScores(
        detector=judge,
        human=score(cleared, len(calls)),
        generators={name: score(sum(each), len(each)) for name, each in ai.items()},
        macro_f1=float(f1(np.array([caught, cleared]), np.array(errors)).mean()),
    )
