"""The audit's false alarms and speed: python -m benchmarks.auditing {alarms,table,gate} DATA

DATA holds books/christie/*.txt, pairs/l2r.jsonl and claims/liar.jsonl.
"""

import argparse
import json
import random
import resource
import tempfile
import time
from collections import Counter
from pathlib import Path

import numpy as np
import pyarrow as pa

import evenhand
from evenhand.audit.gate import judge
from evenhand.audit.labelled import judge_labelled, measure_labelled
from evenhand.audit.measures import measure, names
from evenhand.audit.statistics import wilson
from evenhand.curation.sentences import sentences, to_prose
from evenhand.schemas.balance import Balance
from evenhand.schemas.inspection import Labelled
from evenhand.sources.tables import read_table

# Rows, generators, and the share of rows called AI.
DESIGNS = [(300, 1, 0.5), (900, 1, 0.5), (900, 1, 0.15), (900, 3, 0.6), (2400, 1, 0.5), (2400, 8, 0.8)]


def human_texts(data: Path) -> dict[str, list[str]]:
    books = "\n\n".join(path.read_text("utf-8") for path in sorted(data.glob("books/christie/*.txt")))
    claims = [row.get("text") or row["claim"] for row in read_table(data / "claims/liar.jsonl")]
    texts = {
        "paragraphs": [paragraph for paragraph in books.split("\n\n") if len(paragraph) > 100][:5000],
        "web": [row["human"] for row in read_table(data / "pairs/l2r.jsonl")],
        "claims": claims[:5000],
    }
    # A text that falls under both labels is a true finding, so each is taken once.
    return {name: sorted({text.strip(): text for text in found}.values()) for name, found in texts.items()}


def alarms(data: Path, trials: int) -> None:
    rng, checks, total, failed = np.random.default_rng(0), Counter(), 0, 0
    for name, texts in human_texts(data).items():
        measures = measure_labelled([Labelled(str(i), text, True, "") for i, text in enumerate(texts)])
        measures = measures.drop_columns(["class", "subset"])
        for rows, generators, share in (design for design in DESIGNS if design[0] <= len(texts)):
            raised = 0
            for _ in range(trials):
                ai = rng.random(rows) < share
                subsets = np.where(ai, rng.integers(generators, size=rows).astype(str), "")
                table = measures.take(rng.choice(len(texts), rows, replace=False))
                table = table.append_column("class", names(np.where(ai, "ai", "human").tolist()))
                audit, _ = judge_labelled(table.append_column("subset", names(subsets.tolist())))
                raised += bool(audit.blocking)
                checks.update(finding.check for finding in audit.blocking)
            print(f"{name}, {rows} rows, {generators} generators, {share:.0%} AI: {raised} of {trials}")
            total, failed = total + trials, failed + raised
    low, high = wilson(failed, total)
    print(f"false alarms: {failed} of {total}, {failed / total:.2%} ({low:.2%} to {high:.2%}) {dict(checks)}")


def mixed_texts(data: Path, count: int, characters: int) -> list[str]:
    """Distinct normalised texts, each a random draw of a novel's sentences."""
    book = min(data.glob("books/christie/*.txt")).read_text("utf-8")
    pool, rng = [one for one in sentences(to_prose(book)) if len(one) < 200], random.Random(0)
    size = round(characters / (1 + sum(map(len, pool)) / len(pool)))
    return [" ".join(rng.choices(pool, k=size)) for _ in range(count)]


def cpu_time() -> float:
    return sum(resource.getrusage(who)[0] for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def table(data: Path, rows: int, characters: int) -> None:
    """Set EVENHAND_WORKERS=1 for the CPU time to include all the work."""
    rng = random.Random(0)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.jsonl")
        with path.open("w") as file:
            for text in mixed_texts(data, rows, characters):
                model = rng.choice(["human"] * 5 + list("abcde"))
                split = rng.choice(["train", "test"])
                print(
                    json.dumps(
                        {"text": text, "label": int(model != "human"), "model": model, "split": split}
                    ),
                    file=file,
                )
        wall, cpu = time.perf_counter(), cpu_time()
        result = evenhand.audit(path)
    wall, cpu = time.perf_counter() - wall, cpu_time() - cpu
    print(f"{rows:,} rows of {characters} characters: {wall:.1f} s, {cpu:.1f} s of CPU, {result.verdict}")


def gate(data: Path, rows: int, characters: int) -> None:
    """Times `measure` on one shard, and `judge` on copies of it with fresh keys and signatures."""
    size, rng = 10_000, np.random.default_rng(0)
    texts = mixed_texts(data, size, characters)
    shard = pa.table(
        {
            **{
                name: [f"{i // 2:020}" for i in range(size)] for name in ("pair_id", "passage_id", "group_id")
            },
            "id": [f"{i:020}" for i in range(size)],
            "subset": ["one"] * size,
            "split": ["train", "train", "test", "test"] * (size // 4),
            "label": [0, 1] * (size // 2),
            "text": texts,
            "source": [texts[i - 1] if i % 2 else None for i in range(size)],
        }
    )
    measure(shard.slice(0, 10))
    start = cpu_time()
    measures = measure(shard)
    print(f"measure: {(cpu_time() - start) / size * 1e6:.0f} µs and {measures.nbytes / size:.0f} bytes a row")

    def fresh() -> pa.Table:
        keys = pa.array(rng.integers(1, 2**63, size // 2, np.uint64).repeat(2))
        kind = measures["signature"].type
        signed = pa.Array.from_buffers(kind, size, [None, pa.py_buffer(rng.bytes(size * kind.byte_width))])
        own = {"pair": keys, "passage": keys, "group": keys, "signature": signed}
        own["text"] = pa.array(rng.integers(1, 2**63, size, np.uint64))
        copied = measures.take(np.arange(size))
        return pa.table({name: own.get(name, copied[name]) for name in measures.column_names})

    whole = pa.concat_tables(fresh() for _ in range(rows // size))
    start = cpu_time()
    judge(whole, Balance(tolerance=0.5))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"judge: {len(whole):,} rows in {cpu_time() - start:.1f} s of CPU, peak {peak:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["alarms", "table", "gate"])
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=150)
    parser.add_argument("--rows", type=int, default=100_000)
    parser.add_argument("--characters", type=int, default=600)
    options = parser.parse_args()
    if options.what == "alarms":
        alarms(options.data, options.trials)
    else:
        {"table": table, "gate": gate}[options.what](options.data, options.rows, options.characters)
