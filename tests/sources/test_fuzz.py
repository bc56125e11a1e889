"""Damaged files are read or refused in one line. EVENHAND_FUZZ_ROUNDS runs it for longer."""

import json
import os
import random

import pytest

from evenhand.schemas.errors import InputError
from evenhand.sources.claims import read_claims
from evenhand.sources.documents import read_documents
from tests.sources import test_books as books
from tests.sources.test_claims import SHAPES
from tests.sources.test_tables import FORMS

BOOKS = {
    "a.txt": books.HEADER[:200] + books.START + "CONTENTS\n\nI. One  1\n" + books.body() + books.END[:80],
    "old.txt": books.SMALL_PRINT[-90:] + books.body("第一章", "[Footnote 1: x]"),
    "a.html": books.PAGE,
    "a.md": "---\ntitle: A\n---\n# A\n\nOne[^1] *two*.\n\n<div>Three.</div>\n\n[^1]: Four.\n",
    "a.epub": books.epub(books.PAGE),
}
PIECES = [
    *(mark.encode() for mark in '"\n\r,;\t[]{}:<>*_\0\ufeff\u2028'),
    *(b"\xff", b"null", b"[]", b"{}", b"\\ud800", b"1e999", b"9" * 30, b"\n\n", b"sep=", b'sep="\n', b"true"),
    *(b"[Illustration", b"CONTENTS", b"<pre>", b"<table>", b"<img alt>", books.END[:60].encode()),
]


def damaged(data, draw):
    data = bytearray(data.encode() if isinstance(data, str) else data)
    for _ in range(draw.randint(1, 4)):
        at = draw.choice([0, draw.randint(0, len(data)), draw.randint(0, len(data))])
        piece = draw.choice([b"", draw.choice(PIECES), draw.randbytes(1), data[at : at + 40]])
        data[at : at + draw.choice([0, 0, 1, len(piece), 9, 200])] = piece
    return bytes(data)


def reshaped(value, draw):
    if draw.random() < 0.08:
        return draw.choice([None, 7, 10**30, "", "\ud800", [], {}, [value], {"@id": value}, [[None]], True])
    if isinstance(value, dict):
        return {key: reshaped(item, draw) for key, item in value.items()}
    return [reshaped(item, draw) for item in value] if isinstance(value, list) else value


def test_damaged_files(read):
    samples = [(*pair, read_documents) for pair in [*FORMS.items(), *[*BOOKS.items()] * 4]]
    samples += [(*pair, read_claims) for pair in [*SHAPES.items()] * 2]
    outcomes = set()
    for seed in range(int(os.environ.get("EVENHAND_FUZZ_ROUNDS", "400"))):
        draw = random.Random(seed)
        name, data, reader = draw.choice(samples)
        if name.endswith(".json") and name != "lines.json" and seed % 2:
            data = json.dumps(reshaped(json.loads(data), draw))
        else:
            data = damaged(data, draw)
        try:
            found = read(name, data, reader=reader)
        except InputError as error:
            assert str(error).startswith(name) and "\n" not in str(error), (seed, name)
            outcomes.add("refused")
        else:
            json.dumps(found, ensure_ascii=False).encode()  # it can all be stored
            outcomes.add("read")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("offsets.xlsx", FORMS["clean.xlsx"][:300] + FORMS["clean.xlsx"][500:]),
        ("version.epub", BOOKS["a.epub"].replace(b"PK\x01\x02\x14\x03\x14", b"PK\x01\x02\x14\x03\x72")),
        ("thrift.parquet", b"PAR1" + b"\x0f" * 200 + FORMS["clean.parquet"][204:]),
        ("surrogate.json", '{"columns": ["\\ud800"], "data": [[1]]}'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_longer_runs_found(read, name, content):
    with pytest.raises(InputError) as caught:
        read(name, content)
    assert str(caught.value).isprintable()
