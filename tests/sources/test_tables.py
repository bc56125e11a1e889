import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evenhand.schemas.errors import InputError
from evenhand.sources.files import Broken
from evenhand.sources.tables import read_table, table_columns, table_rows

ROWS = [
    {"id": "a", "text": 'The café was shut; she said, "Tomorrow."'},
    {"id": "b", "text": "It’s two lines,\nthis one."},
    {"id": "c", "text": "Plain."},
]
CELLS = [["id", "text"], *([*row.values()] for row in ROWS)]


def delimited(cells=CELLS, separator=",", **options):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, **{"lineterminator": "\n", **options}).writerows(cells)
    return stream.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for cells in sheets:
        sheet = book.create_sheet()
        for row in cells:
            sheet.append(row)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def parquet():
    pq.write_table(pa.Table.from_pylist(ROWS), stream := io.BytesIO())
    return stream.getvalue()


LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
FORMS = {
    "clean.csv": delimited(),
    "semicolons.csv": delimited(separator=";"),
    "pipes.csv": delimited(separator="|"),
    "tabs.tsv": delimited(separator="\t"),
    "quoted.csv": delimited(quoting=csv.QUOTE_ALL),
    "windows.csv": delimited().replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": delimited().replace("\n", "\r"),
    "bom.csv": delimited().encode("utf-8-sig"),
    "unicode-text.txt": delimited(separator="\t").encode("utf-16"),
    "declared.csv": "sep=;\n" + delimited(separator=";"),
    "title.csv": "Made-up texts\n\n" + delimited(),
    "padded-title.csv": delimited([["Made-up texts", ""], ["", ""], *CELLS, ["", ""]]),
    "empty-columns.csv": delimited([[*row, "", ""] for row in CELLS]),
    "joined.csv": delimited([*CELLS[:2], CELLS[0], *CELLS[2:]]),
    "upper.CSV": delimited([[" ID", "Text "], *CELLS[1:]]),
    "zipped.csv.gz": gzip.compress(delimited().encode()),
    "lines.jsonl": LINES,
    "lines.json": "\n" + LINES.replace("\n", "\r\n\r\n"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "list.json": json.dumps(ROWS, indent=2),
    "list.jsonl": json.dumps(ROWS),
    "pretty.jsonl": "\n".join(json.dumps(row, indent=1) for row in ROWS),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}),
    "named.json": json.dumps({"essays": ROWS}),
    "columns.json": json.dumps({key: [row[key] for row in ROWS] for key in ROWS[0]}),
    "pandas.json": json.dumps({key: {n: row[key] for n, row in enumerate(ROWS)} for key in ROWS[0]}),
    "split.json": json.dumps({"columns": CELLS[0], "index": [0, 1, 2], "data": CELLS[1:]}),
    "clean.parquet": parquet(),
    "zipped.parquet.gz": gzip.compress(parquet()),
    "clean.xlsx": workbook(CELLS),
    "cover.xlsx": workbook([["Notes"]], [["Made-up texts"], [], *CELLS]),
    "two-sheets.xlsx": workbook(CELLS[:2], [CELLS[0], *CELLS[2:]]),
    "workbook.csv": workbook(CELLS),
}


@pytest.mark.parametrize("name", FORMS)
def test_every_way_to_save_a_table_gives_the_same_rows(save, name):
    path = save(name, FORMS[name])
    assert list(read_table(path, ["id", "text"])) == ROWS
    assert [column.lower() for column in table_columns(path)] == ["id", "text"]
    assert [list(row.values()) for row in read_table(path)] == CELLS[1:]


def test_one_column_keeps_its_commas_and_quotation_marks(save):
    path = save("a.csv", 'text\nOne, two.\n"Three, four."\n"Five," she said.\n')
    assert [row["text"] for row in read_table(path)] == ["One, two.", "Three, four.", '"Five," she said.']


def test_tabs_without_quoting_keep_their_quotation_marks(save):
    path = save("a.tsv", 'id\ttext\n1\t"No" means no.\n2\t"Open\n3\tLast.\n')
    assert [row["text"] for row in read_table(path)] == ['"No" means no.', '"Open', "Last."]


def test_a_stray_quotation_mark_costs_one_row(save):
    path = save("a.csv", 'id,text\n1,"Open\n2,Two.\n3,"Three."\n4,a,b\n')
    rows = list(table_rows(path, ["text"]))
    assert [isinstance(row, Broken) or row["text"] for row in rows] == [True, "Two.", "Three.", True]
    with pytest.raises(InputError, match=r"a\.csv: row 1 has a stray quotation mark"):
        list(read_table(path))


def test_an_accent_far_into_a_file_sets_the_encoding(save):
    for encoding in ("utf-8", "cp1252"):
        path = save("a.csv", ("text\n" + ("x" * 999 + "\n") * 1200 + "It’s a café.\n").encode(encoding))
        assert list(read_table(path))[-1] == {"text": "It’s a café."}


def test_optional_columns_and_uneven_json(save):
    path = save("a.jsonl", '{"text": "a\u2028b", "score": NaN}\n{"Text": "c"}\n')
    rows = list(read_table(path, ["text"], ["score", "absent"]))
    assert rows[0]["text"] == "a\u2028b"
    assert rows[1] == {"text": "c", "score": None}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        (
            "a.csv",
            "id,texts\n1,x\n",
            'a.csv: has no column "text" (did you mean "texts"?); its columns are id, texts',
        ),
        ("a.csv", "text,text\nx,y\n", 'a.csv: has 2 columns named "text"'),
        ("a.csv", "", "a.csv: is empty"),
        ("a.csv", "\n \n", "a.csv: is empty"),
        ("a.json", "[]", "a.json: is empty"),
        (
            "a.json",
            '[{"text": "a"},\n{"text": "b',
            "a.json: line 2: the JSON cannot be read (ends too early)",
        ),
        ("a.parquet", "PAR1 and no more", "a.parquet: cannot be read as parquet"),
        ("a.xlsx", b"PK\x03\x04 and no more", "a.xlsx: is damaged or cut short"),
        ("a.csv.gz", gzip.compress(b"text\nabc\n" * 99, mtime=0)[:-12], "a.csv.gz: is damaged or cut short"),
    ],
)
def test_bad_tables_get_one_line(save, name, content, message):
    with pytest.raises(InputError) as caught:
        list(read_table(save(name, content), ["text"]))
    assert str(caught.value).startswith(message)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow])
@given(st.lists(st.text('ab ,;|\t"\né', max_size=12), min_size=1, max_size=6), st.sampled_from(",;\t|"))
def test_whatever_the_csv_module_writes_comes_back(save, texts, separator):
    path = save("a.csv", delimited([["id", "text"], *enumerate(texts)], separator))
    assert [row["text"] for row in read_table(path, ["text"])] == texts
