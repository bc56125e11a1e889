"""Made-up texts and rows with no shortcut in them, for tests to plant one."""

import random

import pyarrow as pa

from evenhand.schemas.tables import ROWS, SPLITS

MEASURED = ROWS.append(pa.field("source", pa.string())).append(pa.field("copy_threshold", pa.float64()))
WORDS = [
    a + b + c
    for a in ("ba", "ke", "li", "mo", "nu", "ra")
    for b in "dglmnrst"
    for c in ("an", "el", "ir", "os")
]


def sentence(rng, words=8):
    return " ".join(rng.choices(WORDS, k=words)).capitalize() + "."


def text(rng, sentences=5):
    return " ".join(sentence(rng) for _ in range(sentences))


def pairs(count=150, subset="luna", seed=0, generators=None):
    """Rows in pairs of equal length: human, AI, human, AI. With `generators`, an attribution subset."""
    rng = random.Random(f"{subset} {seed}")
    rows = []
    for number in range(count):
        size, key = rng.randint(5, 9), f"{subset}-{number:04}"
        human = text(rng, size)
        for name in ("human", *(generators or ["ai"])):
            rows.append(
                {
                    "id": f"{key}-{name}",
                    **dict.fromkeys(("pair_id", "passage_id", "group_id"), key),
                    "subset": subset,
                    "split": SPLITS[number % 3],
                    "label": int(name != "human"),
                    "text": human if name == "human" else text(rng, size),
                    "task": "rewrite",
                    "language": "en",
                    "generator": name if generators else None,
                    "source": None if name == "human" else human,
                }
            )
    return rows


def as_table(rows):
    return pa.Table.from_pylist(rows, MEASURED)
