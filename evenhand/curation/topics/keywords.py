"""BERTopic's keywords for topics that are already formed."""

import sys
import threading
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from itertools import pairwise
from types import ModuleType
from typing import Any

from evenhand.curation.topics.encoder import Floats
from evenhand.curation.words import fold
from evenhand.schemas.errors import require_extra

_KEYWORDS = 10
_HOUSE_WORDS = frozenset(
    ["says", "said", "say", "shows", "did", "does", "dont", "didnt", "just", "weve", "im"]
)
_FIRST_UNSPACED = "\u0e00"  # no alphabet before Thai is written without spaces

# BERTopic imports each of these if it is installed, which takes several times as long as clustering.
_OPTIONAL = """
    cohere datamapplot fastembed hdbscan langchain langchain_core litellm llama_cpp matplotlib model2vec
    openai PIL sentence_transformers spacy torch transformers umap
"""


def keywords(topics: Sequence[Sequence[str]], centres: Floats) -> list[tuple[str, ...]]:
    """The words that most set each topic's claims apart, by c-TF-IDF."""
    require_extra("claims", "Finding topics", "bertopic")
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer

    # The list has nouns too, which may be just what a topic is about.
    ignored = (ENGLISH_STOP_WORDS - {"bill", "fire", "interest", "system"}) | _HOUSE_WORDS
    documents = [
        " ".join(term for claim in claims for term in _terms(claim) if term not in ignored)
        for claims in topics
    ]
    vocabulary = {term for document in documents for term in document.split()}
    if len(vocabulary) < 2:  # BERTopic fails on these
        return [tuple(vocabulary) if document else () for document in documents]
    bertopic = _bertopic()
    model = bertopic.BERTopic(
        language="multilingual",
        top_n_words=_KEYWORDS,
        umap_model=bertopic.dimensionality.BaseDimensionalityReduction(),
        hdbscan_model=bertopic.cluster.BaseCluster(),
        vectorizer_model=CountVectorizer(analyzer=str.split),
        ctfidf_model=bertopic.vectorizers.ClassTfidfTransformer(bm25_weighting=True),
    )
    # It would choose examples from 500 draws per topic, and ours are chosen by their vectors.
    model._save_representative_docs = lambda documents: None
    # c-TF-IDF reads a topic as one document anyway. BERTopic numbers the topics afresh.
    numbers, _ = model.fit_transform(documents, centres, y=list(range(len(documents))))
    return [
        tuple(str(word) for word, _ in model.get_topic(number) if word) if document else ()
        for number, document in zip(numbers, documents, strict=True)
    ]


def _terms(text: str) -> list[str]:
    """Words, and pairs of characters in scripts without spaces."""
    found = fold(text).decode().split()
    terms = [word for word in found if len(word) > 1 and not word.isdigit()]
    if text.isascii():
        return terms
    return terms + [a + b for a, b in pairwise(found) if len(a + b) == 2 and min(a, b) >= _FIRST_UNSPACED]


class _HideOptional:
    """An import hook under which one thread finds none of BERTopic's optional packages."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()

    def find_spec(self, name: str, path: Any, target: Any = None) -> None:
        if name in _OPTIONAL.split() and threading.get_ident() == self.thread:
            raise ModuleNotFoundError(name, name=name)


@cache
def _bertopic() -> ModuleType:
    """BERTopic as it loads without its optional packages. A later `import bertopic` gets them all."""
    if "bertopic" in sys.modules:
        return sys.modules["bertopic"]
    hook = _HideOptional()
    sys.meta_path.insert(0, hook)
    try:
        return import_module("bertopic")
    finally:
        sys.meta_path.remove(hook)
        for name in [name for name in sys.modules if name.partition(".")[0] == "bertopic"]:
            del sys.modules[name]
