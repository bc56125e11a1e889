"""Finds documents that are another edition of one that is kept."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping

import numpy as np

from evenhand.curation.similarity import shingles
from evenhand.curation.words import Hashes, among

SAME_EDITION = 0.7  # the share of a document's five-word runs that the kept one has too

_SAMPLE = 256
_LEAST_RUNS = 100  # shorter documents are left to the search for duplicate passages
_LEAST_EVIDENCE = 24
_FORMULA = 16  # a run that this many kept documents share points to none of them
_CANDIDATES = 8


def sketch(text_parts: Iterable[str]) -> Hashes:
    """The number of distinct five-word runs in a document, then the 256 smallest of their hashes."""
    runs = shingles(" ".join(text_parts))
    return np.append(np.uint64(len(runs)), runs[:_SAMPLE])


def other_editions(sketches: Mapping[str, Hashes], prefer: Collection[str] = ()) -> dict[str, str]:
    """Map each document whose text a kept document already has to that one.

    Documents in `prefer` are kept first, then the fuller, then by name. A document that adds much to a
    preferred one, such as a collection that holds it, is kept beside it.
    """
    preferred = set(prefer)
    names = [name for name, found in sketches.items() if found[0] >= _LEAST_RUNS]
    if len(names) < 2:
        return {}
    names.sort(key=lambda name: (name not in preferred, -int(sketches[name][0]), name))
    everything = np.concatenate([sketches[name][1:] for name in names])
    everything.sort()
    repeated = everything[1:][everything[1:] == everything[:-1]]

    holders: defaultdict[int, list[str]] = defaultdict(list)
    editions = {}
    for name in names:
        sample = sketches[name][1:]
        runs = sample[among(repeated, sample)].tolist()
        if len(runs) < SAME_EDITION * _LEAST_EVIDENCE:
            continue
        votes = Counter(holder for run in runs if len(holders[run]) < _FORMULA for holder in holders[run])
        for holder, _ in votes.most_common(_CANDIDATES):
            if _is_within(sample, sketches[holder][1:]):
                editions[name] = holder
                break
        else:
            for run in runs:
                holders[run].append(name)
    return editions


def _is_within(sample: Hashes, other: Hashes) -> bool:
    if len(other) == _SAMPLE:
        # The other sample says nothing about hashes above its last.
        sample = sample[sample <= other[-1]]
    shared = len(np.intersect1d(sample, other, assume_unique=True))
    return len(sample) >= _LEAST_EVIDENCE and shared >= SAME_EDITION * len(sample)
