import pytest

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Document, Section


def test_a_row_is_named_by_its_content_and_its_cell_is_untouched(read):
    [row] = read("a.csv", 'Body,ai\n" # One.\n\nTwo. ",\n', ["ai"], text="body", domain="news", language="en")
    text = " # One.\n\nTwo. "
    assert row == Document(f"row-{content_id(text)}", "a.csv", (Section(text),), 1, "news", "en", {"ai": ""})


def test_cells_of_any_type_become_strings(read):
    line = '{"text": ["One.", "Two.\\ud83d"], "book": 7.0, "ok": true, "none": null}'
    [row] = read("a.jsonl", line, ["ok", "none"], document="book")
    assert (row.name, row.sections[0].text, row.fields) == ("7", "One.\n\nTwo.", {"ok": "true", "none": ""})


def test_rows_that_are_not_read_say_why(read):
    lines = '{"text": "A.", "by": "Human"}\n{"text": " ", "by": "human"}\n'
    lines += '{"text": \n[1]\n{"text": "B.", "by": "ai"}\n'
    first, *rest = read("a.jsonl", lines, where={"by": "human"})
    assert first.row == 1
    assert [row.reason for row in rest] == [Reason.EMPTY, Reason.MALFORMED, Reason.MALFORMED, Reason.FILTERED]
    assert rest[0].detail == 'a.jsonl: row 2 has nothing in "text"'
    assert {row.stage for row in rest} == {"read"}


def test_a_table_saved_as_txt_is_a_table(read):
    assert [row.row for row in read("a.txt", "id\tText\n1\tOne.\n2\tTwo.\n".encode("utf-16"))] == [1, 2]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "", "a.txt: holds no prose"),
        ("a.md", "# Only a heading\n", "a.md: holds no prose"),
        ("a.txt", bytes(range(256)) * 4, "a.txt: is not text"),
        ("a.pdf", "%PDF-1.7", "a.pdf: is in a format that is not read"),
        ("a.epub", "not a zip", "a.epub: is damaged"),
        ("a.csv", "text\n", "a.csv: has a header and no rows"),
    ],
)
def test_a_file_with_nothing_to_read_is_an_error(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)
