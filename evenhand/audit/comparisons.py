"""Length and flags, compared between the classes of one subset."""

from collections.abc import Iterable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand.audit.lengths import Limits, compare_lengths
from evenhand.audit.measures import COUNTS, MARKS
from evenhand.audit.statistics import fisher, gap_interval, holm, mcnemar, paired_gap_interval
from evenhand.schemas.findings import Finding, FlagCheck, LengthCheck

MIN_GAP = 0.03
EXAMPLES = 3


class Classes(NamedTuple):
    """One subset's measures, a table per class with the human one first."""

    subset: str
    tables: Mapping[str, pa.Table]
    paired: bool  # row i of every table belongs to the same pair

    def columns(self, name: str) -> dict[str, NDArray[Any]]:
        return {label: table[name].to_numpy() for label, table in self.tables.items()}


def examples(ids: pa.ChunkedArray, chosen: NDArray[np.bool_]) -> list[str]:
    """The first few in sorted order, which does not depend on the order of the rows."""
    candidates = ids.filter(chosen).drop_null()
    if not len(candidates):
        return []
    return sorted(candidates.take(pc.bottom_k_unstable(candidates, EXAMPLES)).to_pylist())


def check_length(
    classes: Classes, unit: str, limits: Limits, enforced: bool = True
) -> tuple[LengthCheck, list[Finding]]:
    lengths = classes.columns(unit)
    contrasts = list(combinations(lengths, 2))
    checks = [
        compare_lengths(lengths[a], lengths[b], limits, len(contrasts)).model_copy(update={"classes": (a, b)})
        for a, b in contrasts
    ]
    worst = max(checks, key=lambda check: (check.blocks, not check.within, check.ks))
    if worst.within or worst.p >= limits.alpha:
        return worst, []

    first, second = worst.classes
    worst = worst.model_copy(update={"blocks": worst.blocks and enforced})
    reach = np.abs(lengths[second] - np.median(lengths[first]))
    finding = Finding(
        check="length",
        subset=classes.subset,
        message=(
            f"{classes.subset}: length gives the class away: AUC {worst.auc:.3f} "
            f"({worst.interval[0]:.3f} to {worst.interval[1]:.3f}), KS {worst.ks:.3f}; mean {unit} "
            f"{first} {worst.means[0]:.0f}, {second} {worst.means[1]:.0f}"
        ),
        blocks=worst.blocks,
        rates=dict(zip(worst.classes, worst.means, strict=True)),
        interval=worst.interval,
        examples=examples(classes.tables[second]["id"], reach >= np.sort(reach)[-EXAMPLES:][0]),
    )
    return worst, [finding]


def compare_rates(
    first: NDArray[np.bool_], second: NDArray[np.bool_], paired: bool
) -> tuple[float, tuple[float, float], float]:
    """The second rate less the first, its interval, and p by McNemar's test for pairs or else Fisher's."""
    a, b = int(first.sum()), int(second.sum())
    gap = b / len(second) - a / len(first)
    if paired:
        both = int((first & second).sum())
        return gap, paired_gap_interval(a - both, b - both, len(first)), mcnemar(a - both, b - both)
    counts = a, len(first), b, len(second)
    return gap, gap_interval(*counts), fisher(*counts)


def is_wide(gap: float) -> bool:
    return abs(gap) >= MIN_GAP - 1e-9


def check_flags(
    classes: Classes, flags: Iterable[str], alpha: float
) -> tuple[dict[str, FlagCheck], list[Finding]]:
    raised = {
        flag: {label: column.astype(bool) for label, column in classes.columns(flag).items()}
        for flag in flags
    }
    tests = [
        (flag, *compare_rates(first, second, classes.paired))
        for flag, columns in raised.items()
        for first, second in combinations(columns.values(), 2)
    ]
    checks: dict[str, FlagCheck] = {}
    for (flag, gap, interval, _), p in zip(tests, holm([test[-1] for test in tests]), strict=True):
        rates = {label: float(column.mean()) for label, column in raised[flag].items()}
        check = FlagCheck(rates=rates, gap=gap, interval=interval, p=p, blocks=is_wide(gap) and p < alpha)
        checks[flag] = max(checks.get(flag, check), check, key=lambda one: (one.blocks, abs(one.gap)))
    return checks, [
        flag_finding(classes, flag, flag.replace("_", " "), check, raised[flag])
        for flag, check in checks.items()
        if check.blocks
    ]


def flag_finding(
    classes: Classes, name: str, subject: str, check: FlagCheck, raised: Mapping[str, NDArray[np.bool_]]
) -> Finding:
    most = max(check.rates, key=check.rates.__getitem__)
    low, high = (100 * end for end in check.interval)
    return Finding(
        check=name,
        subset=classes.subset,
        message=(
            f"{classes.subset}: {subject} in {describe_rates(check.rates)} of rows "
            f"(gap {100 * check.gap:+.1f} points, {low:+.1f} to {high:+.1f})"
        ),
        blocks=check.blocks,
        rates=check.rates,
        interval=check.interval,
        examples=examples(classes.tables[most]["id"], raised[most]),
    )


def describe_rates(rates: Mapping[str, float]) -> str:
    return ", ".join(f"{label} {rate:.1%}" for label, rate in rates.items())


def check_style(classes: Classes) -> dict[str, float]:
    """The AUC of each count and rate, for all AI classes against the human one."""

    def pooled(name: str) -> tuple[NDArray[Any], NDArray[Any]]:
        human, *others = classes.columns(name).values()
        return human, np.concatenate(others)

    sizes = [np.maximum(column, 1) for column in pooled("characters")]
    style = {name: compare_lengths(*pooled(name)).auc for name in COUNTS}
    for name in MARKS:
        human, ai = (column / size for column, size in zip(pooled(name), sizes, strict=True))
        style[f"{name}_per_character"] = compare_lengths(human, ai).auc
    return style
