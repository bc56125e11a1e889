"""The rules that hold at any size. Each gives the rows that break it."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evenhand.audit.comparisons import examples
from evenhand.audit.statistics import wilson
from evenhand.curation.similarity import relatives
from evenhand.schemas.findings import Finding

Mask = NDArray[np.bool_]

# What the rows that break each rule do.
RULES = {
    "malformed": "have no text, or a label that is not valid",
    "group_leak": "share a group_id with another split",
    "passage_leak": "share a passage with another split",
    "pair_leak": "share a pair_id with another split",
    "text_leak": "have a copy or near-copy in another split",
    "attack_leak": "are not in the split of the clean row that they perturb",
    "both_labels": "have a text that also appears under another label",
    "duplicates": "copy or nearly copy another row of their class",
    "near_both_labels": "are near-copies of a row with another label",
    "near_copy": "nearly copy their source",
    "not_normalised": "would still be changed by the normaliser",
    "broken_pair": "are not in a pair with exactly one row of each class",
    "tolerance": "are in a pair whose lengths differ by more than the tolerance",
    "offsets": "have a boundary or spans that are missing, out of order or out of range",
    "sentence_start": "switch writers in the middle of a sentence",
    "join_spacing": "have a join that is spaced unlike other gaps between sentences",
}


def codes(column: pa.ChunkedArray) -> tuple[NDArray[np.intp], list[str]]:
    """A dictionary column as indices into its distinct values, sorted."""
    whole = column.combine_chunks()
    indices, values = whole.indices.to_numpy(), whole.dictionary.to_pylist()
    used = sorted(values[index] for index in np.flatnonzero(np.bincount(indices)))
    places = {value: place for place, value in enumerate(used)}
    return np.array([places.get(value, 0) for value in values], np.intp)[indices], used


def straddles(keys: NDArray[np.integer], sides: NDArray[np.integer]) -> Mask:
    """The rows whose key is found on more than one side. Key 0 is no key."""
    distinct, family = np.unique(keys, return_inverse=True)
    one_side = np.zeros(len(distinct), sides.dtype)
    one_side[family] = sides
    divided = np.zeros(len(distinct), bool)
    divided[family[sides != one_side[family]]] = True
    found: Mask = (divided & (distinct != 0))[family]
    return found


def find_leaks(measures: pa.Table) -> dict[str, Mask]:
    """Relatives across splits, over all subsets. A perturbed text just follows its clean row."""
    split, splits = codes(measures["split"])
    named = np.array([bool(name) for name in splits], bool)[split]
    leaks = {
        f"{name}_leak": straddles(measures[name].to_numpy() * named, split)
        for name in ("group", "passage", "pair")
    }
    leaks["text_leak"] = np.zeros(len(measures), bool)
    clean = named & ~measures["attacked"].to_numpy()
    if len(splits) > 1 and clean.any():
        signed = measures["signature"] if clean.all() else measures["signature"].filter(clean)
        leaks["text_leak"][clean] = straddles(relatives(signature_rows(signed)) + 1, split[clean])
    return leaks


def signature_rows(column: pa.ChunkedArray) -> NDArray[np.uint8]:
    whole, width = column.combine_chunks(), column.type.byte_width
    flat = np.frombuffer(whole.buffers()[1], np.uint8, len(whole) * width, whole.offset * width)
    return flat.reshape(-1, width)


def find_strays(measures: pa.Table) -> Mask:
    """Perturbed rows whose clean row is missing or in another split."""
    attacked = measures["attacked"].to_numpy()
    strays = np.zeros(len(measures), bool)
    if attacked.any():
        split, _ = codes(measures["split"])
        places = pc.index_in(measures["clean_id"].filter(attacked), measures["id"].filter(~attacked))
        clean_splits = np.append(split[~attacked], -1)
        strays[attacked] = clean_splits[places.fill_null(-1).to_numpy()] != split[attacked]
    return strays


def rule_findings(
    subset: str, measures: pa.Table, broken: Mapping[str, Mask], informing: tuple[str, ...] = ()
) -> list[Finding]:
    label, labels = codes(measures["class"])
    return [
        Finding(
            check=rule,
            subset=subset,
            message=f"{subset}: {rows.sum():,} of {len(rows):,} rows {RULES[rule]}",
            blocks=rule not in informing,
            rates={name: rows[label == code].mean() for code, name in enumerate(labels)},
            interval=wilson(int(rows.sum()), len(rows)),
            examples=examples(measures["id"], rows),
        )
        for rule, rows in broken.items()
        if rows.any()
    ]
