"""All that the gate needs to know of each row, without its text: about 250 bytes a row.

Shards are measured apart, in any process, and judged together.
"""

import re
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa

from evenhand.audit.flags import raise_flags
from evenhand.audit.switches import Switches, inspect_switches
from evenhand.curation.normalise import normalise
from evenhand.curation.sentences import length
from evenhand.curation.similarity import COPY_THRESHOLD, is_copy, signatures
from evenhand.schemas.tables import AI, HUMAN

COUNTS = ("words", "sentences")
MARKS = {"commas": ",，", "dashes": "—–", "colons": ":;：；", "quotes": '"“”«»'}
SWITCH_TASKS = ("boundary", "mixed")
SWITCH_FAULTS = ("offsets", "sentence_start", "join_spacing")

_SENTENCE_END = re.compile(r"""[.!?。！？](?:(?<=[。！？])|["”']?(?:\s|$))""")


def keys(values: Iterable[str | None]) -> pa.Array:
    """A 64-bit hash of each value, and 0 for a missing one."""
    digests = (blake2b(value.encode(), digest_size=8).digest() if value else bytes(8) for value in values)
    return pa.array(np.frombuffer(b"".join(digests), "<u8"))


def names(values: Iterable[str | None]) -> pa.Array:
    return pa.array([value or "" for value in values], pa.string()).dictionary_encode()


def measure_texts(texts: Sequence[str]) -> dict[str, pa.Array]:
    """The measures that need nothing but the text."""
    counts = {
        "characters": [length(text, "characters") for text in texts],
        "words": [length(text, "words") for text in texts],
        "sentences": [len(_SENTENCE_END.findall(text)) for text in texts],
    }
    counts |= {name: [sum(map(text.count, marks)) for text in texts] for name, marks in MARKS.items()}
    signed = signatures(texts)
    return {
        **{name: pa.array(values, pa.int32()) for name, values in counts.items()},
        **raise_flags(texts),
        "text": keys(map(str.strip, texts)),
        "signature": pa.Array.from_buffers(
            pa.binary(signed.shape[1]), len(texts), [None, pa.py_buffer(signed.tobytes())]
        ),
    }


def measure(rows: pa.Table) -> pa.Table:
    """Measure rows of a release. Optional columns may be absent, and two more may be present.

    `source` is the whole passage that an AI row was generated from, and `copy_threshold` its generator's.
    """

    def column(name: str) -> list[Any]:
        return list(rows[name].to_pylist()) if name in rows.column_names else [None] * len(rows)

    texts = [text or "" for text in column("text")]
    labels = column("label")
    stretches = list(map(_stretches, texts, labels, column("task"), column("boundary"), column("spans")))
    switches = list(map(_switches, texts, labels, stretches, column("language"), column("task")))
    classes = (
        name or ("ai" if label else "human") for name, label in zip(column("generator"), labels, strict=True)
    )
    marks = {
        "attacked": map(bool, column("attack")),
        "malformed": map(_is_malformed, texts, labels, column("generator")),
        "not_normalised": (normalise(text) != text for text in texts),
        "near_copy": map(_copies, texts, labels, stretches, column("source"), column("copy_threshold")),
        **{fault: [found.fault == fault for found in switches] for fault in SWITCH_FAULTS},
    }
    return pa.table(
        {
            "id": pa.array(column("id"), pa.string()),
            "subset": names(column("subset")),
            "split": names(column("split")),
            "class": names(classes),
            **{name: keys(column(f"{name}_id")) for name in ("pair", "passage", "group")},
            "clean_id": pa.array(column("clean_id"), pa.string()),
            **measure_texts(texts),
            **{name: pa.array(values, pa.bool_()) for name, values in marks.items()},
            "guesses": pa.array([found.guesses for found in switches], pa.uint64()),
            "chance": pa.array([found.chance for found in switches], pa.float32()),
        }
    )


def _is_malformed(text: str, label: int | None, generator: str | None) -> bool:
    mislabelled = generator is not None and (generator == "human") != (label == HUMAN)
    return not text or label not in (HUMAN, AI) or mislabelled


def _stretches(
    text: str, label: int, task: str | None, boundary: int | None, spans: list[list[int]] | None
) -> list[list[int]] | None:
    """Where the AI text is, or None for a row that is all of one kind."""
    if boundary is not None:
        return [[boundary, len(text)]]
    return spans or ([] if label == AI and task in SWITCH_TASKS else None)


def _switches(
    text: str, label: int, stretches: list[list[int]] | None, language: str | None, task: str | None
) -> Switches:
    if stretches is None:
        return Switches(None)
    return (
        inspect_switches(text, stretches, language or "en", task == "mixed")
        if label == AI
        else Switches("offsets")
    )


def _copies(
    text: str, label: int, stretches: list[list[int]] | None, source: str | None, threshold: float | None
) -> bool:
    if label != AI or not source:
        return False
    if stretches is not None:
        text = " ".join(text[slice(*span[:2])] for span in stretches if span)
    return is_copy(source, text, threshold or COPY_THRESHOLD)
