"""Inputs of any size for the benchmarks: real sentences in new orders, with mechanical rewrites."""

import json
from pathlib import Path
from random import Random

import yaml

from evenhand.curation.sentences import sentences, to_prose
from evenhand.schemas.source import Source
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate
from tests.standin import rewrite

# The books in the data folder, their language, and the characters in one text.
KINDS = {
    "ordinary": (["1342-0.txt", "1661-8.txt"], "en", 570),
    "long": (["1342-0.txt", "1661-8.txt"], "en", 12_000),
    "short": (["1342-0.txt", "1661-8.txt"], "en", 90),
    "german": (["22367-8.txt"], "de", 570),
    "chinese": (["27166-0.txt"], "zh", 200),
}
EXTREMES = ("one 50 MB paragraph", "50 MB with no full stop", "100,000 near-identical rows")


def book_sentences(data: Path | None, kind: str) -> list[str]:
    """Without a data folder, State of the Union addresses stand in for the English books."""
    names, language, size = KINDS[kind]
    sources = [Source(path=f"books/other/{name}") for name in names] if data else [Source(sotu=(1850, 1899))]
    books = [
        book
        for each in sources
        for file in locate(each, data or Path())
        for book in read_documents(file, each)
    ]
    found = (
        each for book in books for part in book.sections for each in sentences(to_prose(part.text, language))
    )
    return [
        each
        for each in found
        if '"' not in each and size / 30 < len(each) * (1 + size // 2000) and len(each) < size / 2
    ]


def write_pairs(data: Path | None, folder: Path, kind: str, count: int) -> None:
    """A recipe and `count` recorded pairs. Each AI text has a sentence more or less than its source, or as many."""
    _, language, size = KINDS[kind]
    pool, random = [(each, rewrite(each)) for each in book_sentences(data, kind)], Random(0)
    space = "" if language == "zh" else " "
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "pairs.jsonl").open("w", encoding="utf-8") as file:
        for _ in range(count):
            drawn, length = [], 0
            while length < 0.87 * size:
                drawn.append(random.choice(pool))
                length += len(drawn[-1][0])
            human, ai = ([each[side] for each in drawn] for side in (0, 1))
            change = random.random()
            ai = (
                ai[:-1]
                if change < 0.3 and len(ai) > 3
                else [*ai, random.choice(pool)[1]]
                if change > 0.7
                else ai
            )
            file.write(
                json.dumps({"text": space.join(human), "ai": space.join(ai)}, ensure_ascii=False) + "\n"
            )
    write_recipe(folder, "pairs.jsonl")


def write_extreme(data: Path | None, folder: Path, name: str) -> None:
    """A recipe whose one source has a shape that a careless stage would be slow on."""
    pool, random = book_sentences(data, "ordinary"), Random(0)
    folder.mkdir(parents=True)
    if name == "100,000 near-identical rows":
        text = " ".join(random.sample(pool, 5))
        source = "rows.jsonl"
        lines = (json.dumps({"text": f"It was day {day} by then. {text}"}) for day in range(100_000))
    else:
        source = "book.txt"
        lines = [" ".join(random.choices(pool, k=50_000_000 * len(pool) // sum(map(len, pool))))]
        if name == "50 MB with no full stop":
            lines = [lines[0].translate(dict.fromkeys(map(ord, ".!?")))]
    (folder / source).write_text("\n".join(lines), encoding="utf-8")
    write_recipe(folder, source, generators=[{"name": "luna", "provider": "openai", "model": "gpt-6-luna"}])


def write_recipe(folder: Path, source: str, **keys: object) -> None:
    generators = [{"name": "recorded", "provider": "recorded", "column": "ai"}]
    recipe = {"name": "set", "sources": [{"path": source}], "generators": generators, **keys}
    (folder / "data_manifest.yaml").write_text(yaml.safe_dump(recipe))
