"""Connected components of similar MinHash signatures, without comparing every pair.

Two rows are linked when they are equal on a whole band and agree on enough values overall. That depends on
the two rows alone, so a subset of the rows shows no link that the whole set lacks. The one exception keeps
the work linear: where very many unrelated rows share a band, as under a common header, each meets only some
of the others there. Texts that are alike in more than the header share other bands too.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.intp]

_ODD = np.uint64(0x9E3779B97F4A7C15)
_HALF = np.uint64(32)
_BLOCK = 4096  # rows handled at once: they stay in the processor's cache
# Within a band every row meets at least this many of its bucket, and more until the budget of pairs is spent.
_LEAST_PARTNERS = 16
_PAIR_BUDGET = 500_000


def band_components(
    signatures: NDArray[np.uint8], bands: Sequence[Sequence[int]], values: int, agreement: int
) -> Rows:
    """Label each row with the first row of its component.

    A band lists four-byte columns. Linked rows are equal in `agreement` of their first `values` bytes.
    """
    if not len(signatures):
        return np.empty(0, np.intp)
    signatures = np.ascontiguousarray(signatures, np.uint8)
    columns = signatures.view("<u4")
    # Equal rows are handled once, in an order that their content fixes.
    _, firsts, ranks = np.unique(_fingerprints(signatures), return_index=True, return_inverse=True)
    parents = np.arange(len(firsts))
    for band in bands:
        members, buckets = _buckets(_keys(columns, band)[firsts])
        spent = distance = 0
        left = np.arange(len(members))
        while len(left) and (distance < _LEAST_PARTNERS or spent < _PAIR_BUDGET):
            if distance & (distance - 1) == 0:
                roots = _roots(parents, members)
                left = left[_unsettled(buckets, roots)[left]]
            distance += 1
            left = left[left + distance < len(members)]
            left = left[buckets[left] == buckets[left + distance]]
            spent += len(left)
            apart = left[roots[left] != roots[left + distance]]
            one, other = members[apart], members[apart + distance]
            alike = _agreement(signatures, firsts[one], firsts[other], values) >= agreement
            _join(parents, one[alike], other[alike])
    roots = _roots(parents, np.arange(len(firsts)))
    labels = np.full(len(firsts), len(signatures))
    np.minimum.at(labels, roots, firsts)
    return labels[roots[ranks]]


def linked_components(count: int, one: Rows, other: Rows) -> Rows:
    """Label each of `count` rows with the first row of its component, given the links."""
    parents = np.arange(count)
    _join(parents, one, other)
    return _roots(parents, np.arange(count))


def _fingerprints(signatures: NDArray[np.uint8]) -> NDArray[np.uint64]:
    columns = signatures.view("<u8")
    weights = np.cumprod(np.full(columns.shape[1], _ODD))
    blocks = (columns[start : start + _BLOCK] for start in range(0, len(columns), _BLOCK))
    return np.concatenate([(block ^ (block >> _HALF)) @ weights for block in blocks])


def _keys(columns: NDArray[np.uint32], band: Sequence[int]) -> NDArray[np.uint32]:
    # With one column the key is the column, so that no rows meet by a collision of hashes.
    keys = columns[:, band[0]].copy()
    for column in band[1:]:
        keys *= np.uint32(0x9E3779B1)
        keys += columns[:, column]
    return keys


def _buckets(keys: NDArray[np.uint32]) -> tuple[Rows, Rows]:
    """The rows that share their key with another, ordered by key, and the number of each one's bucket."""
    # Sorting key and row as one integer is several times faster than an argsort.
    packed = keys.astype(np.uint64) << _HALF | np.arange(len(keys), dtype=np.uint64)
    packed.sort()
    same = (packed[1:] ^ packed[:-1]) >> _HALF == 0
    follows = np.append(False, same)
    shared = follows | np.append(same, False)
    return packed[shared].astype(np.uint32).astype(np.intp), np.cumsum(~follows[shared])


def _unsettled(buckets: Rows, roots: Rows) -> NDArray[np.bool_]:
    """For each member, whether its bucket still holds more than one component."""
    mixed = np.zeros(buckets[-1] + 1, bool)
    mixed[buckets[1:][(buckets[1:] == buckets[:-1]) & (roots[1:] != roots[:-1])]] = True
    return mixed[buckets]


def _agreement(signatures: NDArray[np.uint8], one: Rows, other: Rows, values: int) -> NDArray[np.uint8]:
    counts = np.empty(len(one), np.uint8)
    for start in range(0, len(one), _BLOCK):
        block = slice(start, start + _BLOCK)
        equal = signatures.take(one[block], axis=0) == signatures.take(other[block], axis=0)
        counts[block] = equal.view(np.uint8)[:, :values].sum(axis=1, dtype=np.uint8)
    return counts


def _roots(parents: Rows, rows: Rows) -> Rows:
    roots = parents[rows]
    while ((above := parents[roots]) != roots).any():
        parents[rows] = roots = above
    return roots


def _join(parents: Rows, one: Rows, other: Rows) -> None:
    while len(one):
        one, other = _roots(parents, one), _roots(parents, other)
        apart = one != other
        one, other = np.minimum(one, other)[apart], np.maximum(one, other)[apart]
        np.minimum.at(parents, other, one)
        _roots(parents, other)  # halves the new chains at each step, so that none is walked link by link
