"""The audit of someone else's table: the gate's checks, less those that only a release promises to pass."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand.audit.comparisons import (
    Classes,
    check_flags,
    check_length,
    check_style,
    compare_rates,
    is_wide,
)
from evenhand.audit.flags import FLAGS
from evenhand.audit.gate import conclude, split_classes, verdict
from evenhand.audit.lengths import MIN_PAIRS, Limits
from evenhand.audit.measures import keys, measure_texts, names
from evenhand.audit.rules import Mask, codes, find_leaks, rule_findings, signature_rows, straddles
from evenhand.audit.telltales import check_telltales, measure_edges
from evenhand.curation.similarity import duplicates
from evenhand.schemas.findings import Audit, Finding, SubsetAudit
from evenhand.schemas.inspection import Labelled

Keys = NDArray[np.integer]
POOLED = "all generators"
TABLE_AUC, TABLE_KS = 0.05, 0.10
# Each is divided among the generators, so that all checks of all of them raise under 1% false alarms.
_ALPHA = {"flags": 0.005, "length": 0.002, "telltales": 0.001, "duplicates": 0.001}


def measure_labelled(rows: Sequence[Labelled]) -> pa.Table:
    texts = [row.text for row in rows]
    return pa.table(
        {
            "id": pa.array([row.id for row in rows], pa.string()),
            "subset": names(row.subset for row in rows),
            "split": names(row.split for row in rows),
            "class": names("human" if row.human else "ai" for row in rows),
            **{name: keys(getattr(row, name) for row in rows) for name in ("pair", "passage", "group")},
            "attacked": np.zeros(len(rows), bool),
            **measure_texts(texts),
            **measure_edges(texts),
        }
    )


def counterparts(generators: Collection[str], of_humans: Collection[str]) -> dict[str, set[str]]:
    """For each generator, the subsets of the human rows to compare it with: its own if all have their own."""
    if set(generators) <= set(of_humans):
        return {name: {name, *(set(of_humans) - set(generators))} for name in sorted(generators)}
    return {name: set(of_humans) for name in sorted(generators)}


def _with_own_sources(rows: Mask, human: Mask, passage: Keys) -> Mask:
    """Where every AI row names its human source, only those human rows are its generator's."""
    sources = passage[rows & ~human]
    if sources.all() and np.isin(sources, passage[rows & human]).all():
        return rows & np.isin(passage, sources)
    return rows


def judge_labelled(measures: pa.Table, telltales_block: bool = True) -> tuple[Audit, SubsetAudit | None]:
    """The audit, and the figures of all generators pooled if judging each alone would miss some rows."""
    leaks, passage = find_leaks(measures), measures["passage"].to_numpy()
    family = duplicates(signature_rows(measures["signature"]))
    measures = measures.drop_columns(["signature", "group", "passage"]).append_column("family", [family + 1])
    subset, subsets = codes(measures["subset"])
    human = np.asarray(measures["class"].cast(pa.string()).to_numpy() == "human")
    used = ([subsets[code] for code in np.unique(subset[rows])] for rows in (~human, human))
    members = {
        name: np.where(human, np.isin(subset, list(map(subsets.index, own))), subset == subsets.index(name))
        for name, own in counterparts(*used).items()
    }
    pool = False
    for name, rows in members.items() if len(members) > 1 else ():
        members[name] = _with_own_sources(rows, human, passage)
        pool |= (rows & ~human).sum() < MIN_PAIRS or members[name].sum() < rows.sum()
    share = 1 / (len(members) + pool)

    def judged(name: str, rows: Mask) -> tuple[SubsetAudit, list[Finding]]:
        own = {rule: found[rows] for rule, found in leaks.items()}
        return _judge(name, measures.filter(rows), own, share, telltales_block)

    results = {name: judged(name, rows) for name, rows in members.items()}
    if not pool:
        return conclude(results), None
    pooled, found = judged(POOLED, np.ones(len(measures), bool))
    known = {finding.check for _, findings in results.values() for finding in findings if finding.blocks}
    audit = conclude(results | {POOLED: (pooled, [one for one in found if one.check not in known])})
    return audit.model_copy(update={"subsets": {name: audit.subsets[name] for name in members}}), pooled


def _judge(
    name: str, measures: pa.Table, leaks: Mapping[str, Mask], share: float, telltales_block: bool
) -> tuple[SubsetAudit, list[Finding]]:
    alpha = {check: whole * share for check, whole in _ALPHA.items()}
    label, labels = codes(measures["class"])
    text, family = measures["text"].to_numpy(), measures["family"].to_numpy()
    both, repeated = straddles(text, label), _repeats(family, label, measures["id"])
    broken = {
        **leaks,
        "both_labels": both,
        "near_both_labels": straddles(family, label) & ~both,
        "duplicates": repeated,
    }
    # Many sets repeat a human text once per prompt. Repeated AI text is a generator's fault, and a shortcut.
    human = label == labels.index("human")
    gap, _, p = compare_rates(repeated[human], repeated[~human], paired=False)
    lopsided = gap > 0 and is_wide(gap) and p < alpha["duplicates"]
    findings = rule_findings(name, measures, broken, ("near_both_labels", *["duplicates"] * (not lopsided)))

    classes = _independent(name, measures, human)
    length, of_length = check_length(classes, "characters", Limits(TABLE_AUC, TABLE_KS, alpha["length"]))
    flags, of_flags = check_flags(classes, FLAGS, alpha["flags"])
    findings = of_length + of_flags + check_telltales(classes, alpha["telltales"], telltales_block) + findings
    pairs = min(map(len, classes.tables.values()))
    audit = SubsetAudit(
        verdict=verdict(findings, pairs),
        pairs=pairs,
        rows={each: int((label == labels.index(each)).sum()) for each in classes.tables},
        rules={rule: int(rows.sum()) for rule, rows in broken.items()},
        length=length,
        flags=flags,
        style=check_style(classes),
    )
    return audit, findings


def _independent(name: str, measures: pa.Table, human: Mask) -> Classes:
    """A human text that is listed once per generator counts once, except in one generator's pairs."""
    classes, _ = split_classes(name, measures)
    if classes.paired and name != POOLED:
        return classes
    repeated = _repeats(measures["text"].to_numpy(), human.astype(int), measures["id"])
    return split_classes(name, measures.filter(~(repeated & human)))[0]


def _repeats(key: Keys, label: Keys, ids: pa.ChunkedArray) -> Mask:
    """All rows of a class that share a key, but the one whose id sorts first."""
    order = np.lexsort((label, key))
    same = (key[order][1:] == key[order][:-1]) & (label[order][1:] == label[order][:-1])
    repeated = np.zeros(len(key), bool)
    if same.any():
        order = np.lexsort((pc.rank(ids).to_numpy(), label, key))
        repeated[order[1:]] = same
    return repeated
