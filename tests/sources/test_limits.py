import gzip
import io

import openpyxl
import pytest

from evenhand.schemas.errors import InputError
from evenhand.sources import files
from evenhand.sources.claims import read_claims
from tests.sources.test_books import epub


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_WHOLE", 100_000)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv.gz", gzip.compress(b"text\n" + b"a\n" * 10**6), "expands to over 100 times its size"),
        ("a.epub", epub("<p>a" * 10**6), "expands to over 100 times its size"),
        ("a.txt", "a " * 60_000, "holds over"),
        ("a.csv", "text\n" + "a" * 100_001, "has a line of over"),
    ],
    ids=["gzip", "epub", "book", "line"],
)
def test_size(read, small_limit, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


def test_a_sheet_with_a_cell_in_the_far_corner(read):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "text", "x"
    book.save(stream := io.BytesIO())
    with pytest.raises(InputError, match="spans over 50,000,000 cells"):
        read("a.xlsx", stream.getvalue())


def test_nesting(read):
    deep = "[" * 100_000 + "]" * 100_000
    with pytest.raises(InputError, match="nested too deeply"):
        read("a.json", deep, reader=read_claims)
    with pytest.raises(InputError, match="nests tags over 5,000 deep"):
        read("a.html", "<div>" * 100_000)
    with pytest.raises(InputError, match="nests tags over 5,000 deep"):
        read("a.html", "<li><dd>" * 10_000)
    good, bad = read("a.jsonl", f'{{"text": "One."}}\n{{"text": {deep}}}\n')
    assert (good.row, bad.detail) == (1, "a.jsonl: row 2 is nested too deeply")
    assert read("a.html", "<div>" * 3000 + "One.")[0].sections[0].text == "One."


def test_quotation_marks_that_never_close(read):
    with pytest.raises(InputError, match="has many unclosed quotation marks"):
        read("a.csv", "id,text\n" + "1,One.\n" * 300 + 'a","b\n' * 20_000)
