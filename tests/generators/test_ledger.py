import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from evenhand.generators.ledger import FORMAT, Job, Ledger
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.records import Response

ONE = Response("one", "ok", "Made-up téxt 汉\x00.", "m-1", 3, 4, 0.25, None, "{}")


def test_the_first_format_stays_readable(tmp_path):
    with closing(sqlite3.connect(tmp_path / "ledger")) as db:
        db.executescript((Path(__file__).parent / "ledger_format_1.sql").read_text())
    with Ledger(tmp_path / "ledger") as ledger:
        assert ledger.get(["a", "z"]) == {
            "a": Response("a", "ok", "Made-up text.", "m-1", 3, 4, 0.25, None, "{}")
        }
        assert ledger.spent() == 1.25
        assert (ledger.served("o m"), ledger.models_set_aside("o m")) == ("m-1", ["m-2"])
        assert ledger.jobs("o m") == [Job("label", "o m", "file", None, {"c": 0.5})]
        assert ledger.was_abandoned("d")


@pytest.mark.parametrize("read_only", [False, True])
def test_a_newer_format_is_refused(tmp_path, read_only):
    with closing(sqlite3.connect(tmp_path / "ledger")) as db:
        db.execute(f"PRAGMA user_version = {FORMAT + 1}")
    with pytest.raises(InputError, match=f"has format {FORMAT + 1}.*upgrade evenhand"):
        Ledger(tmp_path / "ledger", read_only=read_only)


def test_another_kind_of_file_is_refused_and_left_alone(tmp_path):
    (tmp_path / "ledger").write_text("Notes. " * 100)
    with pytest.raises(InputError, match="damaged"):
        Ledger(tmp_path / "ledger")
    assert (tmp_path / "ledger").read_text() == "Notes. " * 100


def test_reading_creates_nothing(tmp_path):
    path = tmp_path / "odd #name?" / "ledger"
    with Ledger(path, read_only=True) as ledger:
        assert (ledger.get(["one"]), ledger.spent()) == ({}, 0)
    assert not path.parent.exists()
    with Ledger(path) as writer:
        writer.add([ONE])
        with Ledger(path, read_only=True) as reader:
            assert reader.get(["one"]) == {"one": ONE}
    with Ledger(path, read_only=True) as ledger:
        assert ledger.spent() == 0.25
        assert list(path.parent.iterdir()) == [path]


def test_the_first_response_stays_and_both_are_paid_for(ledger):
    ledger.add([ONE, ONE._replace(text="Another.")])
    assert (ledger.get(["one"]), ledger.spent()) == ({"one": ONE}, 0.5)


def test_any_number_of_ids_can_be_asked_for(ledger):
    ledger.add(ONE._replace(request_id=str(n)) for n in range(0, 3000, 3))
    assert len(ledger.has(map(str, range(40_000)))) == 1000


def test_a_write_that_finds_no_room_changes_nothing(ledger):
    ledger._db.execute("PRAGMA max_page_count = 1")
    with pytest.raises(Stopped, match="free some disk space"):
        ledger.add([ONE, ONE._replace(request_id="two", text="x" * 100_000)])
    assert (ledger.has(["one"]), ledger.spent()) == (set(), 0)
