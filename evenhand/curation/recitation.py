"""Whether a model wrote a text or recited it, since models know the classics by heart."""

from bisect import bisect_left
from itertools import accumulate

from evenhand.curation.sentences import sentences
from evenhand.curation.similarity import copied_share
from evenhand.curation.words import Hashes, words
from evenhand.schemas.records import Prose

# The share of words that stand in runs from the document: of a whole text, and of any stretch of it.
_OF_WHOLE, _OF_STRETCH = 0.5, 0.8
_STRETCH_WORDS = 15


def is_recited(document_shingles: Hashes, prose: Prose) -> bool:
    share = copied_share(document_shingles, prose.text)
    if not share or share >= _OF_WHOLE:
        return bool(share)
    parts = sentences(prose)
    counts = [0, *accumulate(len(words(sentence)) for sentence in parts)]
    stretches = ((first, bisect_left(counts, count + _STRETCH_WORDS)) for first, count in enumerate(counts))
    return any(
        last < len(counts) and copied_share(document_shingles, " ".join(parts[first:last])) >= _OF_STRETCH
        for first, last in stretches
    )
