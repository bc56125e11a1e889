"""Topics against stock BERTopic: speed, purity, selection by query, and growth with the number of claims.

    python -m benchmarks.topics DATA [stock] [queries] [scale]

DATA holds claims/liar.jsonl, claims/snopes_clef2020.jsonl and claims/ukraine_282.csv.
"""

import csv
import json
import sys
import time
import tracemalloc
from collections import Counter, defaultdict
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from evenhand.curation.topics.cluster import cluster
from evenhand.curation.topics.describe import describe
from evenhand.curation.topics.embed import ENGLISH_MODEL, embed, on_grid
from evenhand.curation.topics.model import model_folder
from evenhand.curation.topics.neighbours import nearest
from evenhand.curation.topics.select import select
from evenhand.schemas.topics import Selector, Topics
from evenhand.sources.cache import cache_folder

# Each query, with the labels of PolitiFact's editors that count as a hit.
QUERIES = {
    "abortion": ["abortion"],
    "gun control": ["guns"],
    "immigration": ["immigration"],
    "climate change": ["climate-change"],
    "health care": ["health-care", "medicare", "medicaid"],
    "taxes": ["taxes"],
    "schools and education": ["education"],
    "war in Iraq": ["iraq"],
    "Social Security": ["social-security"],
    "marijuana": ["marijuana"],
}


def read_claims(data):
    rows = [
        json.loads(line)
        for name in ("liar", "snopes_clef2020")
        for line in (data / "claims" / f"{name}.jsonl").read_bytes().splitlines()
    ]
    return [row["text"] for row in rows], [row.get("topics") or [] for row in rows]


def find_topics(texts, vectors):
    return cluster([f"{row} {text}" for row, text in enumerate(texts)], vectors, Topics())


def purity(topics, labels):
    """The share of assigned, labelled claims that carry their topic's commonest label."""
    counts, total = defaultdict(Counter), 0
    for topic, names in zip(topics, labels, strict=True):
        if topic >= 0 and names:
            counts[topic].update(set(names))
            total += 1
    return sum(max(count.values()) for count in counts.values()) / total


def report(name, topics, labels):
    assigned = topics[topics >= 0]
    print(
        f"{name}: {len(set(assigned))} topics, {len(assigned) / len(topics):.1%} assigned, "
        f"purity {purity(topics, labels):.3f}"
    )


@contextmanager
def timed(name, times):
    start = np.array([time.perf_counter(), time.process_time()])
    yield
    times[name] = np.array([time.perf_counter(), time.process_time()]) - start
    print(f"{name}: {times[name][0]:.1f} s, {times[name][1]:.1f} s of CPU", flush=True)


def stock(data):
    texts, labels = read_claims(data)
    folder, times = model_folder(ENGLISH_MODEL), {}
    # Ours goes first, so that it pays for its imports and for loading the model. It has no cache.
    with timed("ours, cold", times):
        with timed("  embedding", times):
            vectors = embed(texts, ENGLISH_MODEL)
        ours, confidence = find_topics(texts, vectors)
        describe(texts, vectors, ours)
    report("ours", ours, labels)

    from sentence_transformers import SentenceTransformer

    encoder = SentenceTransformer(str(folder), device="cpu")
    encoder.encode(texts[:64])
    with timed("stock, embedding", times):
        vectors = encoder.encode(texts)
    with timed("stock, warming up (not counted)", times):
        from bertopic import BERTopic

        # UMAP compiles its approximate search only for more than 4,096 points.
        BERTopic().fit(texts[:4200], vectors[:4200])
    with timed("stock, the rest", times):
        theirs = np.array(BERTopic(min_topic_size=10).fit_transform(texts, vectors)[0])
    wall, cpu = (times["stock, embedding"] + times["stock, the rest"]) / times["ours, cold"]
    print(f"ours is {wall:.1f}x as fast, and {cpu:.1f}x by CPU time")
    compare(ours, confidence, theirs, vectors, labels)


def compare(ours, confidence, theirs, vectors, labels):
    """Purity at the coverage of each."""
    report("stock", theirs, labels)
    surest = np.argsort(-confidence, kind="stable")[: (theirs >= 0).sum()]
    report("ours, the surest", np.where(np.isin(np.arange(len(ours)), surest), ours, -1), labels)
    centres = on_grid(np.array([vectors[theirs == topic].mean(axis=0) for topic in range(theirs.max() + 1)]))
    scores = vectors @ centres.T
    closeness = np.where(theirs >= 0, 2, scores.max(axis=1))
    reassigned = np.where(theirs >= 0, theirs, scores.argmax(axis=1))
    reassigned[np.argsort(closeness)[: (ours < 0).sum()]] = -1
    report("stock, outliers given the nearest topic", reassigned, labels)


def queries(data):
    texts, labels = read_claims(data)
    with (data / "claims/ukraine_282.csv").open(encoding="utf-8", newline="") as file:
        added = [row["claim"] for row in csv.DictReader(file)]
    texts, labels = texts + added, labels + [[]] * len(added)
    vectors = embed(texts, ENGLISH_MODEL, cache_folder())
    topics, _ = find_topics(texts, vectors)

    def score(query, wanted, judged):
        picked = select([Selector(query=query)], texts, vectors, topics, [], ENGLISH_MODEL)[judged]
        hits = (picked & wanted[judged]).sum()
        print(f"{query}: recall {hits / wanted.sum():.3f}, precision {hits / picked.sum():.3f}")

    rows = np.arange(len(texts))
    score("war in Ukraine", rows >= len(texts) - len(added), rows)
    for query, names in QUERIES.items():
        wanted = np.array([not set(names).isdisjoint(given) for given in labels])
        score(query, wanted, np.array([bool(given) for given in labels]))


def scale(data):
    texts, _ = read_claims(data)
    vectors, draw, times = embed(texts, ENGLISH_MODEL, cache_folder()), np.random.default_rng(0), {}
    vectors = draw.permutation(vectors)
    found = nearest(vectors, 15).rows[:500]
    exact = np.argsort(-(vectors[:500] @ vectors.T))[:, 1:16]
    print(f"neighbours found: {np.mean([np.isin(*pair) for pair in zip(exact, found, strict=True)]):.1%}")
    # Flipping the signs of some dimensions gives more claims of the same structure, on other subjects.
    signs = draw.choice(np.float32([-1, 1]), (10, vectors.shape[1]))
    for copies in (1, 10):
        many = np.vstack([vectors * row for row in signs[:copies]])
        tracemalloc.start()
        with timed(f"clustering {len(many)} vectors", times):
            find_topics([""] * len(many), many)
        print(f"  peak in Python and NumPy: {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    parts = {"stock": stock, "queries": queries, "scale": scale}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
