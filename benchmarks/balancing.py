"""How many usable responses become pairs, through `evenhand.build`, beside pruning.

python -m benchmarks.balancing DATA [l2r] [imbd] [christie]

DATA holds pairs/l2r.jsonl and pairs/imbd.jsonl (columns human, ai, model) and books/christie/.
"""

import argparse
import json
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np
import yaml

import evenhand
from benchmarks.rewriting import WAYS, simulate
from evenhand.audit.lengths import compare_lengths
from evenhand.curation.chunk import chunk_document
from evenhand.curation.clean import clean
from evenhand.curation.cut import cut_pair
from evenhand.curation.sentences import sentences, to_prose
from evenhand.release.read import open_release
from evenhand.schemas.balance import Balance, Chunk
from evenhand.schemas.records import Document, Prose
from evenhand.schemas.source import Source
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate

SETS = ("l2r", "imbd", "christie")
RATIOS = (0.7, 1.3)
HEADER = (
    "Set | Generator | Usable | Pairs | By cut | Text kept | AUC before | AUC | KS | Means | Largest flag gap"
    " | Pruning keeps | Its AUC | Cut, µs"
)


def write_christie(data: Path, table: Path) -> None:
    source = Source(path="books/christie")
    passages = [
        passage
        for file in locate(source, data)
        for document in read_documents(file, source)
        if isinstance(document, Document)
        for passage in chunk_document(document, Chunk(), "en")[0]
    ]
    random = Random(0)
    with table.open("w", encoding="utf-8") as out:
        for way in WAYS:
            for ratio in RATIOS:
                for passage in passages:
                    ai = simulate(sentences(passage.prose), way, ratio, random)
                    print(json.dumps({"human": passage.text, "ai": ai, "model": f"{way}-{ratio}"}), file=out)


def usable_pairs(table: Path) -> dict[str, list[tuple[Prose, Prose]]]:
    pairs: dict[str, list[tuple[Prose, Prose]]] = {}
    with table.open(encoding="utf-8", newline="\n") as lines:
        for row in map(json.loads, lines):
            human = to_prose(row["human"])
            ai = clean(row["ai"], human.text, None, "en", recorded=True)
            if human.text and isinstance(ai, Prose):
                pairs.setdefault(row["model"], []).append((human, ai))
    return pairs


def prune(human: np.ndarray, ai: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The published method: drops whole texts from both classes until mean, median and sd roughly agree.

    The paper gives no rule. Here means and medians must be within 2% and the sds within 20%.
    """
    a, b = np.sort(human), np.sort(ai)
    while len(a) > 2:
        centres = [centre(a) / centre(b) - 1 for centre in (np.mean, np.median)]
        if abs(lean := max(centres, key=abs)) > 0.02:
            a, b = (a[:-1], b[1:]) if lean > 0 else (a[1:], b[:-1])
        elif min(a.std(), b.std()) < 0.8 * max(a.std(), b.std()):
            wide = a.std() > b.std()
            a = np.delete(a, (np.argmax if wide else np.argmin)(abs(a - a.mean())))
            b = np.delete(b, (np.argmin if wide else np.argmax)(abs(b - b.mean())))
        else:
            break
    return a, b


def measure(name: str, table: Path, folder: Path) -> None:
    pairs = usable_pairs(table)
    recipe = {
        "name": name,
        "sources": [{"path": str(table), "text": "human"}],
        "chunk": "none",
        "generators": [
            {"name": model, "provider": "recorded", "column": "ai", "where": {"model": model}}
            for model in pairs
        ],
    }
    path = folder / f"{name}.yaml"
    path.write_text(yaml.safe_dump(recipe))
    evenhand.build(path)
    release = folder / "datasets" / name
    record = open_release(release).manifest.record

    for model, wholes in pairs.items():
        rows = evenhand.load(release, subset=model).to_pylist()
        written = [row for row in rows if row["label"]]
        before, audit = record.lengths[model].before.ai, record.audit.subsets[model]
        after = compare_lengths(*([len(row["text"]) for row in rows if row["label"] == n] for n in (0, 1)))
        human, ai = np.array([[len(text) for text, _ in pair] for pair in wholes]).T
        pruned = prune(human, ai)
        started = time.process_time()
        settings = Balance()
        for pair in wholes:
            cut_pair(*pair, settings)
        cells = [
            name,
            model,
            before.rows,
            f"{len(written) / before.rows:.1%}",
            f"{sum(row['method'] == 'cut' for row in written) / before.rows:.1%}",
            f"{sum(len(row['text']) for row in written) / (before.rows * before.mean):.0%}",
            f"{compare_lengths(human, ai).auc:.2f}",
            f"{after.auc:.3f}",
            f"{after.ks:.3f}",
            "{:.0f} / {:.0f}".format(*after.means),
            f"{max(abs(flag.gap) for flag in audit.flags.values()):.1%}",
            f"{len(pruned[0]) / len(wholes):.0%}",
            f"{compare_lengths(*pruned).auc:.3f}",
            f"{(time.process_time() - started) / len(wholes) * 1e6:.0f}",
        ]
        print("|", " | ".join(map(str, cells)), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("sets", nargs="*", default=SETS)
    arguments = parser.parse_args()
    data = arguments.data.resolve()
    print(f"| {HEADER} |\n" + "|---" * (HEADER.count("|") + 1) + "|")
    with TemporaryDirectory() as scratch:
        for name in arguments.sets:
            table = data / "pairs" / f"{name}.jsonl"
            if name == "christie":
                write_christie(data, table := Path(scratch, "christie.jsonl"))
            measure(name, table, Path(scratch))


if __name__ == "__main__":
    main()
