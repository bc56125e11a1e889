"""Documents to passages of whole sentences.

Filling each passage in turn would let one added word move every later boundary. Instead each sentence end
has a price that comes from the word before it, and a section is cut where the prices and the passages'
distances from the target add up to least. Cheap ends hold their place when the text near them changes,
and the cheapest are anchors, which no shift passes.
"""

import json
import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from zlib import crc32

from evenhand.curation.edges import is_closed, starts_lower
from evenhand.curation.quotations import open_marks
from evenhand.curation.sentences import join, join_paragraphs, length, paragraphs, sentences
from evenhand.schemas.balance import Chunk
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Document, Passage, Prose, Rejection

# Shares of the target between which a passage should fall.
_SHORTEST, _LONGEST = 0.6, 1.5
# A row or a short file stays as one passage if it has this many words.
_FEWEST_WORDS = 5
# A "sentence" of more words than this, and than the longest passage, is text without punctuation.
_MOST_WORDS = 300
_LONGEST_WORD = 40

# Costs are in units of a passage's squared distance from the target, as a share of the target.
_OUT_OF_RANGE = 2.0
# More luck in the prices pins boundaries more firmly, and spreads lengths more.
_LUCK = 0.031
_CUT = 0.1
_INSIDE_QUOTATION = 0.08
_INSIDE_PARAGRAPH = 0.005
_UNCLEAN_EDGE = 0.4
# The cheapest end within this many passages on both sides is an anchor, and is always cut.
_REACH = 3


class _Sentence(NamedTuple):
    text: str
    words: int
    place: str
    open_marks: str = ""  # of the quotations that run on past it
    ends_paragraph: bool = True


class _Dropped(NamedTuple):
    reason: Reason
    text: str
    place: str
    detail: str


def chunk_document(
    document: Document, settings: Chunk | None, language: str
) -> tuple[list[Passage], list[Rejection]]:
    """The document's passages in order, and whatever is in none of them. No settings keep it whole."""
    passages, rejections = [], []
    fields = (
        json.dumps(dict(document.fields), ensure_ascii=False, sort_keys=True) if document.fields else "{}"
    )
    pieces = _whole(document, language) if settings is None else _pieces(document, settings.words, language)
    for piece in pieces:
        if isinstance(piece, _Dropped):
            # A lone surrogate cannot be stored.
            text = piece.text.encode(errors="replace").decode()
            identity = content_id(document.name, piece.place, text)
            detail = f"{document.source}, {piece.place}: {piece.detail}"
            rejections.append(Rejection(identity, None, "chunk", piece.reason, text, detail))
        else:
            (text, ends), place = piece
            origin = (document.name, document.source, place, document.domain, language, fields)
            passages.append(Passage(content_id(text), text, ends, *origin))
    if not passages and not rejections:
        place = _place(document, 0, 0, 0) if document.sections else "start"
        detail = f"{document.source}, {place}: no text"
        rejections.append(Rejection(content_id(document.name), None, "chunk", Reason.EMPTY, "", detail))
    return passages, rejections


def _place(document: Document, section: int, paragraph: int, line: int) -> str:
    if document.row is not None:
        return f"row {document.row}"
    if (first := document.sections[section].line) is not None:
        return f"line {first + line}"
    return f"section {section + 1}, paragraph {paragraph + 1}"


def _read(document: Document, section: int, language: str) -> Iterator[tuple[Prose, str] | _Dropped]:
    for index, (block, prose) in enumerate(paragraphs(document.sections[section].text, language)):
        place = _place(document, section, index, block.line)
        yield (prose, place) if prose else _Dropped(Reason.NOT_PROSE, block.text, place, block.kind)


def _whole(document: Document, language: str) -> Iterator[tuple[Prose, str] | _Dropped]:
    kept = []
    for section in range(len(document.sections)):
        for piece in _read(document, section, language):
            if isinstance(piece, _Dropped):
                yield piece
            else:
                kept.append(piece)
    if kept:
        yield join_paragraphs([prose for prose, _ in kept], language), kept[0][1]


def _pieces(document: Document, target: int, language: str) -> Iterator[tuple[Prose, str] | _Dropped]:
    alone = document.row is not None or len(document.sections) == 1
    fewest = min(_FEWEST_WORDS, _SHORTEST * target) if alone else _SHORTEST * target
    most = max(_MOST_WORDS, int(_LONGEST * target))
    for section in range(len(document.sections)):
        # Text on the two sides of a dropped run is not joined.
        runs: list[list[_Sentence]] = [[]]
        for piece in _read(document, section, language):
            if isinstance(piece, _Dropped):
                yield piece
                continue
            for sentence in _sentences(*piece, most):
                if sentence.words > most:
                    yield _Dropped(Reason.TOO_LONG, sentence.text, sentence.place, "no sentence end")
                    runs.append([sentence._replace(text="", words=0)])
                else:
                    runs[-1].append(sentence)
        for run in runs:
            yield from _passages(run, target, fewest, language)


def _sentences(prose: Prose, place: str, most: int) -> Iterator[_Sentence]:
    marks = open_marks(prose.text, prose.ends)
    for index, text in enumerate(sentences(prose)):
        words = length(text, "words") if len(text) <= most * _LONGEST_WORD else most + 1
        yield _Sentence(text, words, place, marks[index], index == len(marks) - 1)


def _passages(
    run: list[_Sentence], target: int, fewest: float, language: str
) -> Iterator[tuple[Prose, str] | _Dropped]:
    """An empty first sentence stands for a dropped one, and carries the quotation that it left open."""
    reopen = run.pop(0).open_marks if run and not run[0].text else ""
    if not run:
        return
    for first, last in pairwise(_cuts(run, target)):
        texts = [sentence.text for sentence in run[first:last]]
        texts[0] = reopen + texts[0]
        reopen = run[last - 1].open_marks
        texts[-1] += reopen[::-1]
        prose = join(texts, language)
        words = sum(sentence.words for sentence in run[first:last])
        # A short stretch between long sentences is kept: only a whole run can be too short.
        if words < fewest and last - first == len(run):
            yield _Dropped(Reason.TOO_SHORT, prose.text, run[first].place, f"{words} words")
        else:
            yield prose, run[first].place


def _cuts(run: Sequence[_Sentence], target: int) -> list[int]:
    """The cheapest cuts, as indexes into the run, with both of its ends."""
    totals = [0, *accumulate(sentence.words for sentence in run)]
    if totals[-1] < 2 * _SHORTEST * target:
        return [0, len(run)]
    indexes, prices = _candidates(run, totals, target)
    shares = [totals[index] / target for index in indexes]
    costs, previous = [0.0], [0]
    anchor = 0
    for last in range(1, len(indexes)):
        end = shares[last]
        # Starts that give a passage in range, the nearest to each side of them, and the last sentence alone.
        earliest = max(anchor, bisect_left(shares, end - _LONGEST, anchor, last) - 1)
        latest = min(last - 1, bisect_right(shares, end - _SHORTEST, anchor, last))
        best, best_first = math.inf, 0
        for first in (*range(earliest, latest + 1), last - 1):
            share = end - shares[first]
            cost = costs[first] + (share - 1) * (share - 1)
            if not _SHORTEST <= share <= _LONGEST:
                cost += _OUT_OF_RANGE
            if cost < best:
                best, best_first = cost, first
        costs.append(best + prices[last])
        previous.append(best_first)
        if _is_anchor(last, shares, prices):
            anchor = last
    path = [len(indexes) - 1]
    while path[-1]:
        path.append(previous[path[-1]])
    return [indexes[step] for step in reversed(path)]


def _is_anchor(at: int, shares: list[float], prices: list[float]) -> bool:
    if not _REACH < shares[at] < shares[-1] - _REACH or prices[at] >= prices[at - 1]:
        return False
    # Beside a very long sentence, a forced cut could leave no passage in range.
    if any(right - left > _LONGEST - _SHORTEST for left, right in pairwise(shares[max(0, at - 4) : at + 5])):
        return False
    first, last = bisect_left(shares, shares[at] - _REACH), bisect_right(shares, shares[at] + _REACH)
    return prices[at] < min(prices[first:at], default=math.inf) and prices[at] <= min(prices[at:last])


def _candidates(run: Sequence[_Sentence], totals: list[int], target: int) -> tuple[list[int], list[float]]:
    """Where a cut may fall, and its price. A large target thins them out, so the search stays linear."""
    indexes, prices = [0], [0.0]
    for index, (left, right) in enumerate(pairwise(run), 1):
        luck = (crc32(left.text[-8:].rpartition(" ")[2].encode()) + 1) / 2**32
        gap = (totals[index] - totals[indexes[-1]]) / target
        if gap < 0.01 or (gap < 0.2 and luck * target > 300):
            continue
        price = _CUT + _LUCK * math.log(luck)
        price += _INSIDE_QUOTATION * len(left.open_marks) + _INSIDE_PARAGRAPH * (not left.ends_paragraph)
        if not is_closed(left.text) or starts_lower(right.text):
            price += _UNCLEAN_EDGE
        indexes.append(index)
        prices.append(price)
    return [*indexes, len(run)], [*prices, 0.0]
