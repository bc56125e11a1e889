import subprocess
import sys

import numpy as np

from evenhand.curation.topics.describe import describe
from evenhand.curation.topics.embed import ENGLISH_MODEL, embed, on_grid
from tests.curation.topics.made_up import CLAIMS, TAXES, VACCINES, WAR


def test_keywords_examples_and_places_in_any_order():
    vectors, topics = embed(CLAIMS, ENGLISH_MODEL), np.repeat([7, 2, 40], 12)
    topics[0] = -1
    found = describe(CLAIMS, vectors, topics)
    assert [(topic.id, topic.size, topic.keywords[0]) for topic in found] == [
        (2, 12, "vaccine"),
        (7, 11, "ukraine"),
        (40, 12, "tax"),
    ]
    for topic, claims in zip(found, [VACCINES, WAR, TAXES], strict=True):
        assert len(set(topic.examples) & set(claims)) == 3
        assert 0 <= topic.x <= 1 and 0 <= topic.y <= 1
    assert len({(topic.x, topic.y) for topic in found}) == 3
    assert describe(CLAIMS[::-1], vectors[::-1], topics[::-1]) == found


def test_no_topic_one_topic_and_no_words():
    vectors = on_grid(np.eye(2))
    assert describe(["a", "b"], vectors, np.array([-1, -1])) == []
    assert describe(["the", "🙂"], vectors, np.array([0, 0]))[0].keywords == ()
    assert describe(["疫苗有效", "疫苗免费"], vectors, np.array([0, 0]))[0].keywords[0] == "疫苗"


def test_bertopic_loads_without_its_optional_packages():
    code = (
        "import sys, numpy; from evenhand.curation.topics.keywords import keywords;"
        "assert keywords([['tax'], ['war']], numpy.eye(2)) == [('tax',), ('war',)];"
        "assert not {'bertopic', 'numba', 'spacy', 'torch', 'umap'} & set(sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
