"""How alike texts are: one against its source, and millions against each other.

Every measure here compares words, and is blind to case and punctuation.
"""

from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.components import band_components
from evenhand.curation.words import Hashes, among, fold, hash_runs, hash_words, scramble, words
from evenhand.schemas.ids import content_id

COPY_THRESHOLD = 0.9
RUN_WORDS = 5

# A signature is 124 one-byte MinHash values over word pairs, then four bytes for its numbers and negations.
_HASHES = 124
_RELATIVE_AGREEMENT = 71  # a little under 0.6 of the values, since the estimate strays by about 0.04
_DUPLICATE_AGREEMENT = 106
_BATCH = 128

_SHORT_WORDS = 10
_ALIGNMENT_CELLS = 10**8

_DECISIVE_WORDS = """
    no not never none nobody nothing neither nor without cannot cant dont doesnt didnt isnt arent wasnt werent
    hasnt havent hadnt wont wouldnt couldnt shouldnt
    two three four five six seven eight nine ten eleven twelve twenty thirty forty fifty sixty seventy eighty
    ninety half hundred thousand million billion trillion
    pas jamais nicht nie kein keine keinen nunca não non niet не нет ні لا لم لن नहीं tidak bukan
    不 没 沒 未 无 無 非 二 三 四 五 六 七 八 九 十 百 千 万 亿
"""
_DECISIVE = np.sort(hash_words([fold(_DECISIVE_WORDS)]).hashes)
_MAY_DECIDE = np.isin(np.arange(2**16), _DECISIVE.astype(np.uint16))  # by a hash's low bits


def similarity(source: str, text: str) -> float:
    """How nearly `text` copies `source` or a stretch of it: the share of its words left unedited."""
    from rapidfuzz.distance import LCSseq

    original, copy = words(source), words(text)
    if not original or not copy:
        return float(source.strip() == text.strip())
    if len(original) * len(copy) > _ALIGNMENT_CELLS:
        return copied_share(shingles(source), text)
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


def shingles(text: str) -> Hashes:
    """The distinct runs of five words in a text, as sorted hashes."""
    runs = np.sort(_runs(text))
    return np.append(runs[:1], runs[1:][runs[1:] != runs[:-1]])


def copied_share(document_shingles: Hashes, text: str) -> float:
    """The share of the words of `text` that stand in a run of five or more that the document has too."""
    found = among(document_shingles, _runs(text))
    return float(np.convolve(found, np.ones(RUN_WORDS, bool)).mean()) if found.any() else 0.0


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


def _runs(text: str) -> Hashes:
    return hash_runs(hash_words([fold(text)]).hashes, RUN_WORDS)


def _sign(texts: Sequence[str]) -> NDArray[np.uint8]:
    from rensa import RMinHash

    hashes, numeric, ends = hash_words([_two_words_or_more(text) for text in texts])
    starts = np.append(0, ends)
    pairs = np.delete(hash_runs(hashes, 2), ends[:-1] - 1)
    offsets = (starts - np.arange(len(starts))).astype(np.uint64)
    minima = RMinHash.digest_matrix_from_flat_token_hashes(pairs, offsets, _HASHES, 0).to_rows()
    wide = np.fromiter(chain.from_iterable(minima), np.uint64, len(texts) * _HASHES)
    values = scramble(wide).astype(np.uint8).reshape(-1, _HASHES)
    decisive = _MAY_DECIDE[hashes.astype(np.uint16)]
    decisive[decisive] = among(_DECISIVE, hashes[decisive])
    facts = np.add.reduceat(hashes * (numeric | decisive), starts[:-1]).astype("<u4")
    return np.hstack([values, facts.view(np.uint8).reshape(-1, 4)])


def _two_words_or_more(text: str) -> bytes:
    # A text without words, such as an emoji, stands for itself.
    folded = fold(text).strip() or b"x" + content_id(text.strip()).encode()
    return folded if b" " in folded else folded + b" " + folded
