"""TF-IDF over words, punctuation marks and their pairs, fitted on the training texts alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from evenhand.curation.characters import HAN

MAX_CHARACTERS = 20_000
MAX_TERMS = 50_000
COMMON_TERMS = 3_000
# A Han character stands for a word, and so does any mark, which covers the vowel signs of other scripts.
_TOKEN = rf"[^\W{HAN}]+|\S"


class Features(NamedTuple):
    """Sparse matrices, with the commonest terms first."""

    train: Any
    validation: Any
    texts: Any

    def common(self) -> "Features":
        """For the classifiers whose cost grows with every column."""
        return Features(*(matrix[:, :COMMON_TERMS] for matrix in self))


def term_weights(train: Sequence[str], validation: Sequence[str], texts: Sequence[str]) -> Features:
    from scipy.sparse import vstack
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    counter = CountVectorizer(
        preprocessor=lambda text: text[:MAX_CHARACTERS].lower(),
        token_pattern=_TOKEN,
        ngram_range=(1, 2),
        dtype=np.float32,
    )
    counts = counter.fit_transform(train)
    frequency = np.bincount(counts.indices)
    order = np.argsort(-frequency, kind="stable")[: min(MAX_TERMS, max(2, int((frequency > 1).sum())))]
    weights = TfidfTransformer(sublinear_tf=True).fit(counts[:, order])
    rest = counter.transform([*validation, *texts])
    weighted = weights.transform(vstack([counts, rest], "csr")[:, order])
    first, second = len(train), len(train) + len(validation)
    return Features(weighted[:first], weighted[first:second], weighted[second:])
