"""How alike texts are: one against its source, and millions against each other.

Every measure here compares words, and is blind to case and punctuation.
"""

import re
import unicodedata
from collections.abc import Sequence
from itertools import chain, pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.components import band_components

COPY_THRESHOLD = 0.9
RUN_WORDS = 5

# A signature is 124 one-byte MinHash values over word pairs, then four bytes for its numbers and negations.
_HASHES = 124
_RELATIVE_AGREEMENT = 71  # a little under 0.6 of the values, since the estimate strays by about 0.04
_DUPLICATE_AGREEMENT = 106
_BATCH = 512

_SHORT_WORDS = 10
_ALIGNMENT_CELLS = 10**8
_ODD = np.uint64(0x9E3779B97F4A7C15)

_ASCII = bytes(c if c > 127 else ord(chr(c).lower()) if chr(c).isalnum() else 32 for c in range(256))
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA", "THAI", "LAO", "KHMER", "MYANMAR")

_DECISIVE_WORDS = """
    no not never none nobody nothing neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent
    hasnt havent hadnt wont wouldnt couldnt shouldnt
    two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy eighty
    ninety half hundred thousand million billion trillion
    pas jamais nicht nie kein keine keinen nunca não non niet не нет ні لا لم لن नहीं tidak bukan
    不 没 沒 未 无 無 非 二 三 四 五 六 七 八 九 十 百 千 万 亿
"""
_DECISIVE = np.array([crc32(word.encode()) for word in _DECISIVE_WORDS.split()], np.uint64)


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


def words(text: str) -> list[bytes]:
    """The words of a text in lower case. In scripts that have no spaces, each character is a word."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_FOLDING), unicodedata.normalize("NFKC", text))
    return text.encode().translate(_ASCII, b"'").split()


def similarity(source: str, text: str) -> float:
    """How nearly `text` copies `source`, or a stretch of it: 1 less the share of its words that were edited."""
    from rapidfuzz.distance import LCSseq

    original, copy = _hashes(source), _hashes(text)
    if not original or not copy:
        return float(source.strip() == text.strip())
    if len(original) * len(copy) > _ALIGNMENT_CELLS:
        return _covered(_distinct(_runs(original)), copy)
    kept: float = LCSseq.similarity(original, copy)
    if 2 * kept > len(copy) and len(original) > len(copy):
        # Words picked here and there from a longer source are in order too, yet are no stretch of it.
        # One edit makes at most two new word pairs.
        pairs = set(pairwise(original))
        kept = min(kept, (len(copy) + 1 + sum(map(pairs.__contains__, pairwise(copy)))) / 2)
    # One changed word leaves a short sentence as much a copy as it leaves one of ten words.
    padding = min(kept, max(0, _SHORT_WORDS - len(copy)))
    return (kept + padding) / (len(copy) + padding)


def is_copy(source: str, text: str, threshold: float = COPY_THRESHOLD) -> bool:
    return similarity(source, text) >= threshold


def shingles(text: str) -> NDArray[np.uint64]:
    """The distinct runs of five words in a text, as sorted hashes."""
    return _distinct(_runs(_hashes(text)))


def copied_share(document_shingles: NDArray[np.uint64], text: str) -> float:
    """The share of the words of `text` that stand in a run of five or more that the document has too."""
    return _covered(document_shingles, _hashes(text))


def signatures(texts: Sequence[str]) -> NDArray[np.uint8]:
    """One row of 128 bytes per text, for `relatives` and `duplicates`. A row depends on its text alone."""
    rows = np.empty((len(texts), _HASHES + 4), np.uint8)
    for start in range(0, len(texts), _BATCH):
        rows[start : start + _BATCH] = _sign(texts[start : start + _BATCH])
    return rows


def relatives(signatures: NDArray[np.uint8]) -> NDArray[np.intp]:
    """Label each row with the first row of its family: texts linked by about 60% of their word pairs."""
    bands = [[column] for column in range(_HASHES // 4)]
    return band_components(signatures, bands, _HASHES, _RELATIVE_AGREEMENT)


def duplicates(signatures: NDArray[np.uint8]) -> NDArray[np.intp]:
    """As `relatives`, for about 85% of the word pairs and the same numbers and negations."""
    facts = _HASHES // 4
    bands = [[column, column + 1, facts] for column in range(0, facts - 1, 2)]
    return band_components(signatures, bands, _HASHES, _DUPLICATE_AGREEMENT)


def _sign(texts: Sequence[str]) -> NDArray[np.uint8]:
    from rensa import RMinHash

    split = [_at_least_two(words(text), text) for text in texts]
    sizes = np.fromiter(map(len, split), np.intp, len(split))
    ends = np.cumsum(sizes)
    hashes = np.fromiter(map(crc32, chain.from_iterable(split)), np.uint64, ends[-1])
    pairs = np.delete(_runs(hashes, 2), ends[:-1] - 1)
    offsets = np.append(0, np.cumsum(sizes - 1)).astype(np.uint64)
    minima = RMinHash.digest_matrix_from_flat_token_hashes(pairs, offsets, _HASHES, 0).to_rows()
    values = np.fromiter(chain.from_iterable(minima), np.uint64, len(texts) * _HASHES)
    values = (_scramble(values) >> np.uint64(56)).astype(np.uint8).reshape(-1, _HASHES)

    letters = np.frombuffer(b" " + b" ".join(map(b" ".join, split)), np.uint8)
    initials = letters[1:][letters[:-1] == ord(" ")]
    decisive = (initials <= ord("9")) | np.isin(hashes, _DECISIVE)
    facts = np.add.reduceat(_scramble(hashes) * decisive, ends - sizes).astype("<u4")
    return np.hstack([values, facts.view(np.uint8).reshape(-1, 4)])


def _at_least_two(found: list[bytes], text: str) -> list[bytes]:
    if len(found) > 1:
        return found
    return 2 * (found or [b"x" + text.strip().encode(errors="surrogatepass").hex().encode()])


def _hashes(text: str) -> list[int]:
    return list(map(crc32, words(text)))


def _scramble(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = values * _ODD
    return (values ^ (values >> np.uint64(32))) * _ODD


def _runs(hashes: list[int] | NDArray[np.uint64], size: int = RUN_WORDS) -> NDArray[np.uint64]:
    """A hash of each run of `size` words, in order."""
    column = np.asarray(hashes, np.uint64)
    runs = np.zeros(max(0, len(column) - size + 1), np.uint64)
    for offset in range(size):
        runs = _scramble(runs + column[offset : offset + len(runs)])
    return runs


def _distinct(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values = np.sort(values)
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def _covered(known: NDArray[np.uint64], hashes: list[int]) -> float:
    runs = _runs(hashes)
    if not len(runs) or not len(known):
        return 0.0
    found = known.take(np.searchsorted(known, runs), mode="clip") == runs
    return float(np.convolve(found, np.ones(RUN_WORDS, bool)).mean())
