"""Every command's time and peak memory, from the command line and from Python.

    python -m benchmarks.commands [DATA] [--only commands|shapes|extremes|models|serving]

DATA holds the books that benchmarks/inputs.py names. Without it the English inputs come from State of the Union
addresses, and the German and Chinese ones are left out. Each figure is one run of a new process, imports included.
"""

import argparse
import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow.parquet as pq

import evenhand
from benchmarks.inputs import EXTREMES, KINDS, book_sentences, write_extreme, write_pairs, write_recipe
from benchmarks.timing import EVENHAND, timed

SIZES = (200, 3_000, 30_000)
SET = "datasets/set"
# A name, the command's arguments, and the same call in Python. ROW stands for a row's id.
COMMANDS = [
    ("plan", "plan", "plan()"),
    ("build", "build", "build()"),
    ("build, unchanged", "build", "build()"),
    ("verify", f"verify {SET}", f"verify('{SET}')"),
    ("verify --rebuild", f"verify {SET} --rebuild", f"verify('{SET}', rebuild=True)"),
    ("audit", f"audit {SET}", f"audit('{SET}')"),
    ("audit, a table", "audit table.parquet", "audit('table.parquet')"),
    ("evaluate", f"evaluate {SET}", f"evaluate('{SET}')"),
    ("readers", f"readers {SET} --texts 10", f"readers('{SET}', texts=10)"),
    ("diff", f"diff {SET} {SET}", f"diff('{SET}', '{SET}')"),
    ("trace", f"trace {SET} ROW", f"trace('{SET}', 'ROW')"),
    ("export", f"export {SET} --format raid", f"export('{SET}', 'raid')"),
]
SIZELESS = [("--help, import", "--help", "__version__"), ("init", "init new.yaml", "init('new.yaml')")]
Row = list[str]


def cell(line: list[str], folder: Path, statuses: tuple[int, ...] = (0,)) -> str:
    result = timed(line, folder)
    if result.status not in statuses:
        sys.exit(f"{shlex.join(line)} failed:\n{result.output[-2000:]}")
    return str(result)


def both(arguments: str, call: str, folder: Path) -> Row:
    """Each way has a folder and a cache of its own, so that neither finds the other's work."""
    cells = []
    lines = {
        "shell": [*EVENHAND, *shlex.split(arguments)],
        "python": [sys.executable, "-c", f"import evenhand; evenhand.{call}"],
    }
    for way, line in lines.items():
        if not (own := folder.with_name(f"{folder.name}-{way}")).exists():
            shutil.copytree(folder, own)
        os.environ["EVENHAND_CACHE"] = f"{own}-cache"
        cells.append(cell(line, own))
    return cells


def commands(data: Path | None, work: Path) -> Iterator[Row]:
    yield ["Command", *(f"{size:,} pairs, {way}" for size in SIZES for way in ("shell", "Python"))]
    for size in SIZES:
        write_pairs(data, work / str(size), "ordinary", size)
    for name, arguments, call in SIZELESS:
        yield [name, *both(arguments, call, work / str(SIZES[0])), *[""] * 2 * (len(SIZES) - 1)]
    ids = {}
    for name, arguments, call in COMMANDS:
        row = [name]
        for size in SIZES:
            row += both(
                *(each.replace("ROW", ids.get(size, "")) for each in (arguments, call)), work / str(size)
            )
            if name == "build":
                rows = evenhand.load(work / f"{size}-shell" / SET)
                ids[size] = rows["id"][-1].as_py()
                for way in ("shell", "python"):
                    pq.write_table(rows.select(["text", "label"]), work / f"{size}-{way}" / "table.parquet")
        yield row


def shapes(data: Path | None, work: Path) -> Iterator[Row]:
    yield ["build", "Small", "Large", "Ten times that"]
    for kind, (_, language, characters) in KINDS.items():
        if kind == "ordinary" or (language != "en" and not data):
            continue
        sizes = [size // 20 if kind == "long" else size for size in SIZES]
        row = [f"{kind}, {characters:,} characters a row"]
        for size in sizes:
            write_pairs(data, folder := work / f"{kind}{size}", kind, size)
            row.append(f"{size:,} rows: {cell([*EVENHAND, 'build'], folder)}")
        yield row


def extremes(data: Path | None, work: Path) -> Iterator[Row]:
    yield ["plan", "Time and memory"]
    for name in EXTREMES:
        write_extreme(data, work / name, name)
        yield [name, cell([*EVENHAND, "plan"], work / name, (0, 2))]


def models(data: Path | None, work: Path) -> Iterator[Row]:
    """With empty caches, so each run converts its model."""
    yield ["Command", "Shell", "Python"]
    for size in SIZES:
        write_pairs(data, folder := work / f"claims{size}", "short", size)
        write_recipe(folder, "pairs.jsonl", kind="claims", generators=[])
        yield [f"topics, {size:,} claims", *both("topics", "topics()", folder)]
    yield ["demo", *both("demo", "demo()", folder)]
    task, persona = "Write a passage of a novel.", "a novelist"
    book = " ".join(book_sentences(data, "ordinary")).split()
    for words in (40, 400):
        text = " ".join(book[:words])
        arguments = shlex.join(["bayes", text, "--task", task, "--persona", persona])
        yield [f"bayes, {words} words", *both(arguments, f"bayes({text!r}, {task!r}, {persona!r})", folder)]


def serving(data: Path | None, work: Path) -> Iterator[Row]:
    """From the start of its own Prefect server, through one build, to the server's end."""
    yield ["serve --runs 1", "Shell", "Python"]
    for size in SIZES:
        write_pairs(data, folder := work / str(size), "ordinary", size)
        write_recipe(folder, "pairs.jsonl", schedule="* * * * * *")
        yield [f"{size:,} pairs", *both("serve --runs 1", "serve(runs=1)", folder)]


PARTS = {"commands": commands, "shapes": shapes, "extremes": extremes, "models": models, "serving": serving}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?")
    parser.add_argument("--only", choices=PARTS, action="append")
    options = parser.parse_args()
    for part in options.only or PARTS:
        with TemporaryDirectory() as work:
            for number, row in enumerate(PARTS[part](options.data, Path(work))):
                print("|", " | ".join(row), "|", flush=True)
                if not number:
                    print("|---" * len(row) + "|")
        print()


if __name__ == "__main__":
    main()
