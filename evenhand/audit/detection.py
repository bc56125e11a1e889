"""From each detector's scores to the tables of an evaluation."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from evenhand.audit.metrics import Measured, drop, measure, rate, set_scores
from evenhand.audit.resampling import Resampling, Values, total
from evenhand.audit.statistics import holm, mcnemar, paired_gap_interval
from evenhand.audit.subsets import Row, Subset, has_both_classes, is_ai
from evenhand.schemas.evaluation import (
    Comparison,
    Detection,
    DomainDetection,
    Estimate,
    Result,
    Robustness,
    SetScores,
    Transfer,
)
from evenhand.schemas.tables import AI, Mask

_DOMAINS = 20


class Trial(NamedTuple):
    """One detector, made ready for one subset."""

    about: Result
    subset: Subset
    threshold: float | None
    scores: Mapping[str, float]  # by row id, also of other subsets' rows

    def covers(self, rows: Sequence[Row]) -> bool:
        return bool(rows) and all(row.id in self.scores for row in rows)

    def scores_of(self, rows: Sequence[Row]) -> Values:
        return np.array([self.scores[row.id] for row in rows])

    def calls(self, rows: Sequence[Row]) -> Mask:
        assert self.threshold is not None
        return self.scores_of(rows) >= self.threshold

    def measure(self, rows: Sequence[Row]) -> Measured:
        return measure(is_ai(rows), self.scores_of(rows), [row.group_id for row in rows], self.threshold)


def detection(trial: Trial, held_out: bool) -> Detection:
    metrics = trial.measure(trial.subset.test).metrics
    return Detection(**dict(trial.about), held_out=held_out, threshold=trial.threshold, metrics=metrics)


def transfers(trial: Trial, tests: Mapping[str, Sequence[Row]]) -> Iterator[Transfer]:
    """The whole row of the matrix, so its own subset too."""
    name = trial.subset.name
    if len(tests) > 1 and trial.about.trained_on == [name] and not trial.about.baseline:
        for other, rows in tests.items():
            metrics = trial.measure(rows).metrics
            yield Transfer(detector=trial.about.detector, trained_on=name, tested_on=other, metrics=metrics)


def domains(trial: Trial, seen: frozenset[str | None]) -> Iterator[DomainDetection]:
    """The largest domains, those that training never `seen` first."""
    found = defaultdict(list)
    for row in trial.subset.test:
        found[row.domain or ""].append(row)
    unseen = {domain for domain in found if seen and domain not in {each or "" for each in seen}}
    if len(found) == 1 and not unseen:
        return
    for domain in sorted(found, key=lambda domain: (domain not in unseen, -len(found[domain]), domain))[
        :_DOMAINS
    ]:
        if has_both_classes(found[domain]):
            yield DomainDetection(
                subset=trial.subset.name,
                detector=trial.about.detector,
                domain=domain,
                held_out=domain in unseen,
                metrics=trial.measure(found[domain]).metrics,
            )


def robustness(trial: Trial, rows: Sequence[Row]) -> Robustness | None:
    """`rows` are one attack's. A human text that it turned into AI text is counted apart.

    The unattacked human rows then stand on both sides, so that the drop compares like with like.
    """
    originals = {row.id: row for row in trial.subset.test}
    pairs = [(originals[str(row.clean_id)], row) for row in rows]
    relabelled = [row for clean, row in pairs if row.label != clean.label]
    before = [clean for clean, _ in pairs]
    after = [row._replace(group_id=clean.group_id) for clean, row in pairs if row.label == clean.label]
    if relabelled or not has_both_classes(before):
        humans = [row for row in trial.subset.test if row.label != AI]
        before = [row for row in before if row.label == AI] + humans
        after = [row for row in after if row.label == AI] + humans
    if not trial.covers(rows) or not has_both_classes(before):
        return None
    clean, attacked = trial.measure(before), trial.measure(after)
    counted = relabelled and trial.threshold is not None
    return Robustness(
        subset=trial.subset.name,
        attack=str(rows[0].attack),
        detector=trial.about.detector,
        clean=clean.metrics,
        attacked=attacked.metrics,
        drop=drop(clean, attacked),
        relabelled_caught=rate(trial.calls(relabelled), [row.group_id for row in relabelled])
        if counted
        else None,
    )


def sets(trials: Sequence[Trial]) -> SetScores:
    """Of one detector, over its subsets."""
    human, ai = [], defaultdict(list)
    for trial in trials:
        for row, called in zip(trial.subset.test, trial.calls(trial.subset.test).tolist(), strict=True):
            if row.label == AI:
                ai[row.subset].append(called)
            else:
                human.append((row.passage_id or row.id, called))
    return set_scores(trials[0].about.detector, human, ai)


def _deceptions(trial: Trial) -> dict[tuple[str, str], float]:
    """By group and passage, the share of its AI texts that were called human."""
    rows = [row for row in trial.subset.test if row.label == AI and row.passage_id]
    missed = defaultdict(list)
    for row, called in zip(rows, trial.calls(rows), strict=True):
        missed[row.group_id, str(row.passage_id)].append(not called)
    return {key: sum(each) / len(each) for key, each in missed.items()}


def _difference(gaps: Values, groups: Sequence[str]) -> tuple[Estimate, float]:
    """The mean gap and its p. A group votes once, for the generator that deceived more often in it."""
    resampling = Resampling(groups)
    found = resampling.amount(resampling.run(lambda w: {"gap": total(w, gaps) / w.sum(0)})["gap"])
    floor = paired_gap_interval(int((gaps < 0).sum()), int((gaps > 0).sum()), len(gaps))
    votes = Counter(np.sign(np.bincount(np.unique(groups, return_inverse=True)[1], gaps).round(9)).tolist())
    interval = min(found.interval[0], floor[0]), max(found.interval[1], floor[1])
    return Estimate(value=found.value, interval=interval), mcnemar(votes[-1], votes[1])


def comparisons(trials: Sequence[Trial]) -> list[Comparison]:
    """Of one detector. Each generator meets the detector that was trained for it."""
    missed = {trial.subset.name: _deceptions(trial) for trial in trials}
    found = []
    for names in combinations(missed, 2):
        if shared := sorted(missed[names[0]].keys() & missed[names[1]].keys()):
            first, second = (np.array([missed[name][key] for key in shared]) for name in names)
            difference, p = _difference(second - first, [group for group, _ in shared])
            found.append((names, len(shared), (first.mean(), second.mean()), difference, p))
    return [
        Comparison(
            detector=trials[0].about.detector,
            generators=names,
            passages=passages,
            deception=rates,
            difference=difference,
            p=p,
            p_holm=corrected,
        )
        for (names, passages, rates, difference, p), corrected in zip(
            found, holm([each[-1] for each in found]), strict=True
        )
    ]
