"""The audit that a release must pass: each subset on its own, over all its splits together."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
import pyarrow as pa

from evenhand.audit.comparisons import Classes, check_flags, check_length, check_style, examples
from evenhand.audit.flags import FLAGS
from evenhand.audit.lengths import MIN_PAIRS, RELEASE_LIMITS
from evenhand.audit.measures import SWITCH_FAULTS
from evenhand.audit.rules import Mask, codes, find_leaks, find_strays, rule_findings, straddles
from evenhand.audit.switches import GUESSES, check_position
from evenhand.curation.edges import gap
from evenhand.schemas.balance import Balance
from evenhand.schemas.findings import Audit, Finding, FlagCheck, PositionCheck, SubsetAudit, Verdict

_WORST_FIRST: tuple[Verdict, ...] = ("failed", "unbalanced", "underpowered", "passed")


def judge(measures: pa.Table, balance: Balance) -> Audit:
    """Judge the concatenated results of `measure`."""
    leaks = find_leaks(measures) | {"attack_leak": find_strays(measures)}
    pa.default_memory_pool().release_unused()
    measures = measures.drop_columns(["signature", "clean_id", "group", "passage"])
    subset, names = codes(measures["subset"])
    results = {}
    for code, name in enumerate(names):
        chosen = subset == code
        own = {rule: rows[chosen] for rule, rows in leaks.items()}
        results[name] = _judge_subset(name, _only(measures, chosen), own, balance)
    return conclude(results)


def conclude(results: Mapping[str, tuple[SubsetAudit, Sequence[Finding]]]) -> Audit:
    # A subset of perturbed rows has no comparison that could lack power.
    verdicts = [
        audit.verdict for audit, _ in results.values() if audit.length or audit.verdict != "underpowered"
    ]
    return Audit(
        verdict=min(verdicts, key=_WORST_FIRST.index, default="underpowered"),
        findings=sorted(
            (one for _, found in results.values() for one in found), key=lambda one: not one.blocks
        ),
        subsets={name: audit for name, (audit, _) in results.items()},
    )


def verdict(findings: Collection[Finding], pairs: int, balanced: bool = True) -> Verdict:
    if any(finding.blocks for finding in findings):
        return "failed"
    if not balanced:
        return "unbalanced"
    return "passed" if pairs >= MIN_PAIRS else "underpowered"


def split_classes(subset: str, measures: pa.Table) -> tuple[Classes, Mask]:
    """The classes of a subset, and its rows that are not in a pair with exactly one row of each."""
    label, labels = codes(measures["class"])
    keys = measures["pair"].to_numpy()
    distinct, pair = np.unique(keys, return_inverse=True)
    whole = (distinct != 0) & (len(labels) > 1)
    tables = {}
    for name in sorted(labels, key=lambda name: name != "human"):
        rows = np.flatnonzero(label == labels.index(name))
        whole &= np.bincount(pair[rows], minlength=len(distinct)) == 1
        tables[name] = measures.take(rows[np.argsort(pair[rows])])
    return Classes(subset, tables, bool(whole.all())), ~whole[pair]


def _judge_subset(
    name: str, measures: pa.Table, leaks: Mapping[str, Mask], balance: Balance
) -> tuple[SubsetAudit, list[Finding]]:
    balanced = balance.method != "none"
    label, labels = codes(measures["class"])
    anywhere = {
        "malformed": measures["malformed"].to_numpy(),
        **leaks,
        "both_labels": straddles(measures["text"].to_numpy(), label),
    }
    findings = rule_findings(name, measures, anywhere)

    clean = _only(measures, ~measures["attacked"].to_numpy())
    classes, unpaired = split_classes(name, clean)
    broken = {rule: clean[rule].to_numpy() for rule in ("not_normalised", "near_copy", *SWITCH_FAULTS)}
    if balanced:
        broken |= {"broken_pair": unpaired, "tolerance": _outside_tolerance(clean, balance)}
    findings += rule_findings(name, clean, broken)

    length = position = None
    flags: dict[str, FlagCheck] = {}
    style: dict[str, float] = {}
    if len(classes.tables) > 1:
        length, of_length = check_length(classes, balance.unit, RELEASE_LIMITS, enforced=balanced)
        flags, of_flags = check_flags(classes, FLAGS, RELEASE_LIMITS.alpha)
        position, of_position = _check_position(name, clean)
        findings += of_length + of_flags + of_position
        style = check_style(classes)

    rows = dict(zip(labels, np.bincount(label).tolist(), strict=True))
    pairs = min(rows.values())
    audit = SubsetAudit(
        verdict=verdict(findings, pairs, balanced),
        pairs=pairs,
        rows=rows,
        rules={rule: int(found.sum()) for rule, found in (anywhere | broken).items()},
        length=length,
        flags=flags,
        position=position,
        style=style,
    )
    return audit, findings


def _only(measures: pa.Table, chosen: Mask) -> pa.Table:
    """Arrow copies the table even when a filter keeps every row."""
    return measures if chosen.all() else measures.filter(chosen)


def _outside_tolerance(measures: pa.Table, balance: Balance) -> Mask:
    lengths = measures[balance.unit].to_numpy()
    distinct, pair = np.unique(measures["pair"].to_numpy(), return_inverse=True)
    longest, shortest = np.zeros(len(distinct), lengths.dtype), np.zeros(len(distinct), lengths.dtype)
    np.maximum.at(longest, pair, lengths)
    shortest[pair] = lengths
    np.minimum.at(shortest, pair, lengths)
    gaps = np.fromiter(map(gap, shortest.tolist(), longest.tolist()), float, len(distinct))
    outside: Mask = ((gaps > balance.tolerance + 1e-9) & (distinct != 0))[pair]
    return outside


def _check_position(subset: str, measures: pa.Table) -> tuple[PositionCheck | None, list[Finding]]:
    switching = measures.filter(measures["chance"].to_numpy() > 0)
    if not len(switching):
        return None, []
    guesses = switching["guesses"].to_numpy()
    check = check_position(guesses, switching["chance"].to_numpy())
    if not check.blocks:
        return check, []
    finding = Finding(
        check="position",
        subset=subset,
        message=(
            f"{subset}: position gives the switch away: AI text starts at {check.guess} in {check.rate:.1%} "
            f"of rows, against {check.chance:.1%} by chance"
        ),
        blocks=True,
        rates={"guess": check.rate, "chance": check.chance},
        interval=check.interval,
        examples=examples(switching["id"], guesses & np.uint64(1 << GUESSES.index(check.guess)) > 0),
    )
    return check, [finding]
