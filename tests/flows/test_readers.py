"""The texts are made up, and so are the readers' answers."""

import csv
import json
from pathlib import Path

import openpyxl
import pytest

import evenhand
from evenhand import InputError
from tests.project import build, command, made_up_pairs, rows_of

FORMULA = "=1+1 was what the old clerk had written in the book. "


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = [{name: FORMULA + text for name, text in row.items()} for row in made_up_pairs(60)]
    return build(tmp_path_factory.mktemp("study"), rows, split={"test": 1}, balance={"method": "match"}).path


def lines(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def filled(release, out, answer):
    """Each reader's lines, with `answer(reader's number, label)`."""
    evenhand.readers(release, texts=10, out=out)
    labels = {f"'{row['text']}": row["label"] for row in rows_of(release)}
    return [
        [(code, text, answer(number, labels[text])) for code, text, _ in lines(sheet)[1:]]
        for number, sheet in enumerate(sorted(out.glob("sheets/*.csv")))
    ]


def save(path, body, delimiter=",", encoding="utf-8"):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("Code", "text", "Human or AI"), *body])
    return path


def test_sheets_are_blind_and_formulas_stay_text(release):
    study = evenhand.readers(release, texts=10)
    assert (study.human_texts, study.ai_texts, list(study.sheets.values())) == (10, {"mine": 10}, [12] * 5)
    assert Path(study.path) == Path(release).parent / "readers/v1/study"
    header, *body = lines(Path(study.path, "sheets/reader-1.csv"))
    assert header == ["code", "text", "human or AI"]
    assert all(code.isalpha() and text.startswith("'=1+1") and not answer for code, text, answer in body)
    cells = openpyxl.load_workbook(Path(study.path, "sheets/reader-1.xlsx")).active["B"][1:]
    assert [(cell.data_type, f"'{cell.value}") for cell in cells] == [("s", text) for _, text, _ in body]
    assert evenhand.verify(release).ok


def test_sheets_come_back_in_any_form(release, tmp_path):
    sheets = filled(
        release, tmp_path, lambda reader, label: ["Human ", "a.i."][label if reader else 1 - label]
    )
    back = tmp_path / "back"
    back.mkdir()
    save(back / "renamed.csv", sheets[0][::-1], ";", "cp1252")
    save(back / "merged.tsv", sheets[1] + sheets[2] + sheets[3], "\t", "utf-16")
    save(back / "twice.csv", sheets[3])
    book = openpyxl.load_workbook(tmp_path / "sheets/reader-5.xlsx")
    for place, (_, _, answer) in enumerate(sheets[4], 2):
        book.active.cell(place, 3, answer)
    book.save(back / "five.xlsx")
    (back / "~$five.xlsx").write_bytes(b"lock")

    done = command("readers", release, back, "--json")
    found = json.loads(done.stdout)["judgement"]
    assert (found["votes"], found["ties"], found["majority"]["macro_f1"]) == (60, 0, 1)
    assert [each["accuracy"] for each in found["readers"].values()] == [0, 1, 1, 1, 1]
    # The contrary reader splits 12 of the 20 texts, so agreement is 0.6.
    share = sum(answer == "a.i." for sheet in sheets for _, _, answer in sheet) / 60
    assert found["kappa"] == round(1 - 0.4 / (2 * share * (1 - share)), 4)
    assert json.loads((tmp_path / "results.json").read_text())["judgement"] == found


def test_missing_answers_and_ties_are_counted(release, tmp_path):
    sheets = filled(release, tmp_path, lambda reader, label: ["h", "AI", "?", "", "unsure"][reader])
    study = evenhand.readers(
        release, save(tmp_path / "all.csv", [line for sheet in sheets for line in sheet])
    )
    shared = {text for _, text, _ in sheets[0]} & {text for _, text, _ in sheets[1]}
    assert study.judgement.ties == len(shared) > 0
    assert study.notes[0] == "36 of 60 answers are missing: reader-3 12, reader-4 12, reader-5 12."


def test_faults_are_named_and_nothing_is_lost(release, tmp_path):
    first = filled(release, tmp_path, lambda reader, label: "AI")[0][0]
    for body, reason in (
        ([(first[0], "", "1")], f'{first[0]} has the answer "1"; write human or AI'),
        ([("zzz", "", "AI")], 'the code "zzz" is not in this study'),
        ([first, (first[0], "", "human")], "has the opposite answer"),
        ([(first[0], "", "")], "no sheet has an answer"),
    ):
        with pytest.raises(InputError, match=reason):
            evenhand.readers(release, save(tmp_path / "back.csv", body))
    sheet = save(tmp_path / "sheets/reader-1.csv", [first])
    evenhand.readers(release, texts=10, out=tmp_path)
    assert lines(sheet)[1:] == [list(first)]
    for options, reason in (
        ({"texts": 11}, "holds another study"),
        ({"readers": 3}, "need 5 readers"),
        ({"cap": "lots"}, "give a number of texts"),
        ({"votes": 0}, "must be 1 or more"),
        ({"out": f"{release}/sheets"}, "is inside a release"),
    ):
        with pytest.raises(InputError, match=reason):
            evenhand.readers(release, **{"texts": 10, "out": tmp_path} | options)
