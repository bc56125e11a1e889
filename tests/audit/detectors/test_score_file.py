import pytest

from evenhand.audit.detectors.numbers import read_numbers
from evenhand.audit.detectors.score_file import read_scores
from evenhand.schemas.errors import InputError


def read(tmp_path, content, **options):
    path = tmp_path / "mine.csv"
    path.write_text(content, encoding="utf-8")
    return read_scores(path, set("abcdt"), {"luna": ["a", "b"], "sol": ["c", "d"]}, **options)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["0.25", ".5", "1", "1e-3", "-2", "+3."], [0.25, 0.5, 1, 0.001, -2, 3]),
        (["0,25", "1,000", "8,7E-01", "−1,5"], [0.25, 1, 0.87, -1.5]),
        (["7%", "12,5 %", "100\u00a0%", "%50"], [0.07, 0.125, 1, 0.5]),
        (["1,234", "1,234.5", "1 000", "1'000", "(2.5)"], [1234, 1234.5, 1000, 1000, -2.5]),
        (["1.234", "2,5"], [1234, 2.5]),
        (["1.234", "7"], [1.234, 7]),
        (["'0.5", '="0.5"', "０.５"], [0.5, 0.5, 0.5]),
    ],
)
def test_numbers(cells, values):
    assert read_numbers(cells) == [[value] for value in values]


def test_what_is_no_number_or_may_be_two():
    assert read_numbers(["nan", "inf", "1e999", "0.5.1", "", "5%%", "1_0"]) == [[]] * 7
    assert read_numbers(["1,234", "7"]) == [[1.234, 1234], [7]]


@pytest.mark.parametrize(
    "content",
    [
        "id,score\na,0.25\nb,1\n",
        "\ufeffMy scores\n\nID;Score\r\n A ;0,25\r\n\r\nB;1,00\r\n",
        "id,label,text,my model\na,0,x,25%\nb,1,y,100%\nt,1,z,\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    assert read(tmp_path, content) == {"a": 0.25, "b": 1}


def test_labels(tmp_path):
    assert read(tmp_path, "id,label\na,Human-written\nb,AI\n") == {"a": 0, "b": 1}
    graded = "id,verdict\na,Very unlikely\nb,LIKELY  AI\nc,3.0\nd,unclear\n"
    mapping = {"very unlikely": "human", "likely AI": "ai", 3: 0.75, "unclear": "0,4"}
    assert read(tmp_path, graded, mapping=mapping) == {"a": 0, "b": 1, "c": 0.75, "d": 0.4}
    with pytest.raises(InputError, match=r'the mapping lacks "LIKELY  AI", "3\.0", "unclear"'):
        read(tmp_path, graded, mapping={"very unlikely": 0})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        ("id,score\na,1\nb,0\nx,1\n", 'the release has no row with the id "x"'),
        ("id,score\na,1\nb,0\nA,1\n", 'repeats the id "a"'),
        ("id,score\na,1\nb,\n", r'no score for 1 of the 2 test rows of luna \("b"\)'),
        ("id,score\na,1\nb,0\n,0.5\n", 'the row with the score "0.5" has no id'),
        ("id,score\nt,1\n", "scores no row of the test split"),
        ("id,score\na,1\nb,NaN\n", 'the score of b is "NaN", which is not a number'),
        ("id,score\na,1\nb,error\n", 'the score of b is "error", which is not a number'),
        ('id,score\na,7\nb,"1,234"\n', "may be 1.234 or 1234"),
        ("id,score\na,7%\nb,80\n", 'the score of b is "80" among percentages'),
        ("id,score\na,likely AI\nb,human\n", "has labels, not scores"),
        ("id,label,text\na,0,x\nb,1,y\n", "cannot tell which column"),
        ("id,one,two\na,0,1\nb,1,0\n", "cannot tell which column"),
        ("row,score\na,1\n", 'has no column "id"'),
    ],
)
def test_faults_are_named(tmp_path, content, reason):
    with pytest.raises(InputError, match=f"^mine.csv: .*{reason}"):
        read(tmp_path, content)


def test_a_json_object_from_ids_to_scores(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text('{"a": 0.25, "b": 1}')
    assert read_scores(path, set("ab"), {"luna": ["a", "b"]}) == {"a": 0.25, "b": 1}
