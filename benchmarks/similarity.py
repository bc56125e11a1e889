"""The cost of finding near-copies and near-duplicates, in CPU time.

    python -m benchmarks.similarity DATA [ROWS]

DATA holds pairs/l2r.jsonl and pairs/imbd.jsonl.
"""

import json
import random
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np

from evenhand.curation.similarity import duplicates, is_copy, relatives, signatures


def timed(work, *arguments):
    start = time.process_time()
    result = work(*arguments)
    return result, time.process_time() - start


def components(name, rows):
    for find in (relatives, duplicates):
        tracemalloc.start()
        labels, seconds = timed(find, rows)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        count = (labels == np.arange(len(rows))).sum()
        print(f"{find.__name__} of {len(rows)} {name}: {count} components, {seconds:.1f} s, {peak:.0f} MB")


def main(data, size):
    files = [data / "pairs" / f"{name}.jsonl" for name in ("l2r", "imbd")]
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    pairs = [(row["human"], row["ai"]) for row in rows]
    print(f"{sum(is_copy(*pair) for pair in pairs)} of {len(pairs)} rewrites are near-copies")
    pairs = [(human[:600], ai[:600]) for human, ai in pairs if min(len(human), len(ai)) >= 600]
    _, seconds = timed(lambda: [is_copy(*pair) for pair in pairs])
    print(f"is_copy: {seconds / len(pairs) * 1e6:.0f} µs per pair of 600 characters")
    texts = [ai for _, ai in pairs]
    signatures(texts[:1])
    print(f"signatures: {timed(signatures, texts)[1] / len(texts) * 1e6:.0f} µs per text of 600 characters")

    components("near-identical texts", signatures([f"{texts[0]} w{row}" for row in range(100_000)]))
    words, draw = " ".join(texts).split(), random.Random(0)
    headed = [f"{texts[0][:150]} {' '.join(draw.choices(words, k=40))}" for _ in range(100_000)]
    components("texts under one header", signatures(headed))
    # Random signatures stand for unrelated texts, and every third row is a relative of another.
    noise = np.random.default_rng(0)
    many = noise.integers(0, 256, (size, 128), np.uint8)
    shared = noise.permutation(128)[:100]
    many[: size // 3, shared] = many[size - size // 3 :, shared]
    components("random signatures", many)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 3_000_000)
