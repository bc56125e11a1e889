"""Sentence boundaries, passage lengths, stability under edits, formatting after normalising, and speed.

python -m benchmarks.passages DATA [sentences|books|edits|formatting|speed|extremes ...]

DATA holds sentences/*.jsonl (text, sentences), pairs/*.jsonl (human, ai) and books/<shelf>/*.
"""

import json
import random
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from itertools import accumulate
from pathlib import Path

from evenhand.curation.chunk import chunk_document
from evenhand.curation.normalise import normalise
from evenhand.curation.quotations import is_balanced
from evenhand.curation.sentences import length, sentences, to_prose
from evenhand.schemas.balance import Chunk
from evenhand.schemas.records import Document, Section
from evenhand.schemas.source import Source
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate

LANGUAGES = {"22367-8.txt": "de", "27166-0.txt": "zh"}
FORMATTING = {
    "line break": r"[\n\r\t]",
    "curly quote": r"[“”‘’«»`]|''",
    "other dash or ellipsis": r"–|\w--\w|[a-z]{2} - |…|\. \. ",
    "markup": r"</?(?:br|p|i|b)\b|&\w+;|\*\*\w|(?<!\S)[*_]\w[^*_]*\w[*_]|(?<!\S)#+ ",
    "double space": r"  ",
    "space before punctuation": r" [,.;:!?](?!\S)|\( ",
    "space missing": r"[a-z]{2},[a-z]|[a-z]{2}[.!?][A-Z][a-z]+ ",
    "single-quoted speech": r"^[^\"]*(?<!\S)'[A-Z][^\"]*[.,!?]'",
}


def rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_bytes().split(b"\n") if line.strip()]


def shelf(folder: Path) -> Iterator[Document]:
    source = Source(path=folder.name)
    for file in locate(source, folder.parent):
        yield from (item for item in read_documents(file, source) if isinstance(item, Document))


def language_of(document: Document) -> str:
    return LANGUAGES.get(Path(document.source).name, "en")


def inner_ends(parts: list[str]) -> set[int]:
    """Counted in letters and digits, which normalising leaves alone."""
    ends = list(accumulate(sum(map(str.isalnum, part)) for part in parts))
    return set(ends) - {0, *ends[-1:]}


def measure_sentences(data: Path) -> None:
    from sentencex import segment

    splitters = {
        "evenhand": lambda text: sentences(to_prose(text)),
        "sentencex": lambda text: list(segment("en", text)),
    }
    for path in sorted(data.glob("sentences/*.jsonl")):
        for name, split in splitters.items():
            cases = [(inner_ends(row["sentences"]), inner_ends(split(row["text"]))) for row in rows(path)]
            right = sum(len(true & found) for true, found in cases)
            print(
                f"{path.stem} {name}: precision {right / sum(len(found) for _, found in cases):.3f},",
                f"recall {right / sum(len(true) for true, _ in cases):.3f},",
                f"exact {sum(true == found for true, found in cases)}/{len(cases)}",
            )


def describe(name: str, texts: list[str], dropped: int) -> None:
    sizes, words = [len(text) for text in texts], [length(text, "words") for text in texts]
    print(
        f"{name}: {len(texts)} passages, {statistics.mean(words):.0f} words,",
        f"characters {statistics.mean(sizes):.0f} sd {statistics.pstdev(sizes):.0f},",
        f"in range {statistics.mean(60 <= count <= 150 for count in words):.2%},",
        f"balanced {statistics.mean(map(is_balanced, texts)):.2%}, dropped {dropped} characters",
    )


def measure_books(data: Path) -> None:
    for folder in sorted(data.glob("books/*")):
        every, lost = [], 0
        for document in shelf(folder):
            passages, rejections = chunk_document(document, Chunk(), language_of(document))
            dropped = sum(len(rejection.text or "") for rejection in rejections)
            describe(f"  {document.name}", [passage.text for passage in passages], dropped)
            every += [passage.text for passage in passages]
            lost += dropped
        describe(folder.name, every, lost)


def measure_edits(data: Path, edits: int = 400) -> None:
    """How many of a chapter's passages are gone after one word is changed. The least possible is one."""
    draw = random.Random(0)
    chapters = [
        s.text for book in shelf(data / "books/christie") for s in book.sections if len(s.text) > 8000
    ]

    def ids(text: str) -> set[str]:
        return {passage.id for passage in chunk_document(Document("", "", [Section(text)]), Chunk(), "en")[0]}

    before = {text: ids(text) for text in chapters}
    for name, replacement in {"correct": "{}s", "insert": "{} very", "delete": ""}.items():
        changed = []
        for text in draw.choices(chapters, k=edits):
            word = draw.choice(list(re.finditer(r"[A-Za-z]+", text)))
            edited = text[: word.start()] + replacement.format(word[0]) + text[word.end() :]
            changed.append(len(before[text] - ids(edited)))
        print(
            f"{name}: mean {statistics.mean(changed):.2f}, worst {max(changed)},",
            f"at most three in {statistics.mean(count <= 3 for count in changed):.1%} of {edits} edits",
        )


def measure_formatting(data: Path) -> None:
    probes: dict[str, Callable[[str], object]] = {
        name: re.compile(p).search for name, p in FORMATTING.items()
    }
    probes |= {"unbalanced": lambda t: not is_balanced(t), "not normal": lambda t: normalise(t) != t}
    probes["empty"] = lambda t: not t
    for path in sorted(data.glob("pairs/*.jsonl")):
        raw = [[row[side] for row in rows(path)] for side in ("human", "ai")]
        normal = [[to_prose(text).text for text in side] for side in raw]
        print(f"{path.stem}: % of human and AI texts, before -> after")
        for name, probe in probes.items():
            shares = [100 * sum(bool(probe(text)) for text in side) / len(side) for side in raw + normal]
            print("  {:26}{:6.1f}{:6.1f} ->{:6.1f}{:6.1f}".format(name, *shares))


def measure_speed(data: Path) -> None:
    pairs = rows(data / "pairs/l2r.jsonl")
    raw = [row[side] for row in pairs for side in ("human", "ai") if 450 <= len(row[side]) <= 750]
    normal = [to_prose(text).text for text in raw]
    jobs = {"to_prose, raw": (to_prose, raw), "normalise, normal": (normalise, normal)}
    for name, (function, texts) in (jobs | {"is_balanced": (is_balanced, normal)}).items():
        best = min(seconds(lambda f=function, t=texts: list(map(f, t))) for _ in range(3))
        print(f"{name}: {best / len(texts) * 1e6:.0f} µs of CPU a text of 450-750 characters")


def measure_extremes(data: Path) -> None:
    units = ['He left. "Did he? Yes," she said. ', "and on ", "x", "他走了。", "*a ", '"a ', "A b.\n\n", ". "]
    for unit in units:
        times = []
        for size in (50_000, 500_000):
            document = Document("", "", [Section(unit * (size // len(unit)))])
            times.append(seconds(lambda d=document: chunk_document(d, Chunk(), "en")))
        print(
            f"{unit!r} repeated: {times[0]:.2f} s for 50,000 characters, {times[1]:.2f} s for ten times that"
        )


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


if __name__ == "__main__":
    for part in sys.argv[2:] or ["sentences", "books", "edits", "formatting", "speed", "extremes"]:
        globals()[f"measure_{part}"](Path(sys.argv[1]))
