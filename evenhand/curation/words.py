"""Texts as words, blind to case and punctuation, and as hashes that are the same on every machine."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Hashes = NDArray[np.uint64]

_ASCII = bytes(c if c > 127 else ord(chr(c).lower()) if chr(c).isalnum() else 32 for c in range(256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# These would send nearly every Chinese text the slow way through NFKC. A full stop parts words just as well.
_WIDE_MARK = re.compile("[，：；！？（）…]")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")

_ODD = np.uint64(0x9E3779B97F4A7C15)
_MASKS = np.array([256**size - 1 for size in range(9)], np.uint64)
_LONGEST_WORD = 64  # bytes; the rest of a longer word is ignored


class _Folding(dict[int, str]):
    """What each character outside ASCII becomes before a text is split at spaces."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character in "‘’ʼ" or category == "Cf":
            folded = ""
        elif category[0] not in "LMN":
            folded = " "
        elif unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
            folded = f" {character} "
        else:
            folded = str(unicodedata.decimal(character, character.casefold()))
        self[code] = folded
        return folded


_FOLDING = _Folding()


class HashedWords(NamedTuple):
    hashes: Hashes  # the words of all the texts, in order
    numeric: NDArray[np.bool_]  # whether each starts with a digit
    ends: NDArray[np.intp]  # where each text ends among them


def fold(text: str) -> bytes:
    """Lower-case words in UTF-8, with spaces between. In scripts without spaces, each character is a word."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _WIDE_MARK.sub("。", text))
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_FOLDING), text)
    return text.encode().translate(_ASCII, b"'")


@lru_cache(maxsize=4)  # a pair is compared before its cut, and again after
def words(text: str) -> list[bytes]:
    return fold(text).split()


def hash_words(folded: Sequence[bytes]) -> HashedWords:
    """Hash the words of folded texts eight bytes at a time, making no Python object for any word."""
    joined = b" ".join([b"", *folded, b" " * 8])
    letters = np.frombuffer(joined, np.uint8)
    blank = letters == ord(" ")
    edges = np.flatnonzero(blank[:-1] != blank[1:]) + 1
    starts, sizes = edges[::2], edges[1::2] - edges[::2]
    eights: Hashes = np.ndarray(len(joined) - 7, "<u8", joined, strides=(1,))
    hashes = scramble(eights[starts] & _MASKS.take(sizes, mode="clip"))
    longer = np.flatnonzero(sizes > 8)
    for offset in range(8, _LONGEST_WORD, 8):
        if not len(longer):
            break
        rest = sizes[longer] - offset
        piece = eights[starts[longer] + offset] & _MASKS.take(rest, mode="clip")
        hashes[longer] = scramble(hashes[longer] + piece)
        longer = longer[rest > 8]
    ends = np.searchsorted(starts, np.cumsum([len(text) + 1 for text in folded]))
    return HashedWords(hashes, letters[starts] <= ord("9"), ends)


def hash_runs(hashes: Hashes, size: int) -> Hashes:
    """A hash of each run of `size` words, in order."""
    runs = hashes[: max(0, len(hashes) - size + 1)]
    for offset in range(1, size):
        runs = runs * _ODD + hashes[offset : offset + len(runs)]
    return scramble(runs)


def scramble(values: Hashes) -> Hashes:
    values = values * _ODD
    values ^= values >> np.uint64(32)
    values *= _ODD
    values ^= values >> np.uint64(29)
    return values


def among(known: Hashes, values: Hashes) -> NDArray[np.bool_]:
    """Which of `values` the sorted array `known` holds."""
    if not len(known):
        return np.zeros(len(values), bool)
    found: NDArray[np.bool_] = known.take(np.searchsorted(known, values), mode="clip") == values
    return found
