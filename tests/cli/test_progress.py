import sys

import pytest

from evenhand.cli import progress
from evenhand.schemas.records import Progress


@pytest.fixture
def clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(progress, "monotonic", lambda: now[0])
    return now


def run(clock, seconds, rate):
    with progress.live_progress() as on_progress:
        for second in range(seconds + 1):
            clock[0] = second
            done = int(second * rate)
            on_progress(Progress("luna", 100_100, done, 100, done // 10, done / 1000))


def test_without_a_terminal_an_hour_takes_a_few_plain_lines(clock, capsys):
    run(clock, 3600, 20)
    out, err = capsys.readouterr()
    lines = err.splitlines()
    assert not out and len(lines) < 30
    assert lines[0] == "luna: 100/100,000 done, 100 cached, 10 rejected, 20/s, $0.1000, 1:23:15 left"
    assert lines[-1].startswith("luna: 72,000/100,000 done")


def test_a_finished_generator_is_told_once(clock, capsys):
    with progress.live_progress() as on_progress:
        for second in range(99):
            clock[0] = second
            on_progress(Progress("luna", 2, min(second, 2), 0, 0, 0.0))
    assert capsys.readouterr().err == "luna: 2/2 done, 0 cached, 0 rejected, 60/min, $0.0000\n"


def test_a_terminal_is_redrawn_in_place_and_gets_its_cursor_back(clock, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    run(clock, 3, 0.5)
    err = capsys.readouterr().err
    assert "1/100,000 done, 100 cached, 0 rejected, 20/min" in err
    assert "\x1b[2K" in err and "\x1b[?25h" in err
