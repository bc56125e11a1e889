"""Each failure that the providers are known for, through the real SDKs."""

import socket
from email.utils import formatdate

import pytest

from evenhand.generators import health, live
from evenhand.generators.providers import Reply as WireReply
from evenhand.generators.providers import openai, transport
from evenhand.schemas.errors import InputError, Stopped
from tests.asking import PROVIDERS, ask, row, stored
from tests.faults import ENDING_THE_RUN, FAILING_THE_ROW, PASSING
from tests.standin import DROP, Raw, Reply, error, standin


@PROVIDERS
def test_passing_faults_are_never_stored(ledger, provider):
    faults = PASSING[provider]
    with standin(lambda call: faults[row(call)] if call.attempt == 1 else "Text.") as server:
        responses = ask(ledger, server.generator(provider), len(faults))
    assert {response[1:3] for response in responses} == {("ok", "Text.")}
    assert len(server.calls) == 2 * len(faults)


@PROVIDERS
def test_a_row_that_cannot_succeed_fails_alone_and_once(ledger, provider):
    faults = FAILING_THE_ROW[provider]
    with standin(lambda call: faults[row(call)] if row(call) < len(faults) else "Text.") as server:
        for _ in range(2):
            responses = ask(ledger, server.generator(provider), len(faults) + 2)
    assert [response.status for response in responses] == ["failed"] * len(faults) + ["ok"] * 2
    assert len(server.calls) == len(responses)


@pytest.mark.parametrize(("provider", "fault", "raised"), ENDING_THE_RUN)
def test_a_bad_key_or_model_or_quota_stops_the_run_at_once(ledger, provider, fault, raised):
    with standin(lambda call: fault) as server, pytest.raises(raised, match="The cause"):
        ask(ledger, server.generator(provider, concurrency=2), 100)
    assert len(server.calls) <= 2
    assert not any(stored(ledger, server.generator(provider), 100))


@PROVIDERS
@pytest.mark.parametrize("rows", [2, 300])
def test_a_400_for_every_row_is_a_fault_of_the_recipe(ledger, provider, rows):
    with standin(lambda call: error(call, 400, "No such field.")) as server:
        with pytest.raises(InputError, match="No such field"):
            ask(ledger, server.generator(provider), rows)
        assert len(server.calls) < 100
    assert not any(stored(ledger, server.generator(provider), rows))


def test_a_long_stretch_of_rejected_rows_does_not_block_the_rest(ledger):
    with standin(lambda call: error(call, 400) if 0 < row(call) <= 60 else "Text.") as server:
        responses = ask(ledger, server.generator(concurrency=1), 62)
    assert [response.status for response in responses] == ["ok", *["failed"] * 60, "ok"]


def test_429s_do_not_use_up_a_rows_retries(ledger):
    limit = {"retry-after-ms": "1"}
    with standin(lambda call: error(call, 429, headers=limit) if call.attempt < 12 else "Text.") as server:
        assert all(ask(ledger, server.generator(), 1))


def test_a_row_waits_as_long_as_the_server_asks(ledger):
    limit = {"retry-after": "0.3"}
    with standin(lambda call: error(call, 429, headers=limit) if call.attempt == 1 else "Text.") as server:
        ask(ledger, server.generator(), 1)
    assert server.calls[1].time - server.calls[0].time >= 0.3


def test_a_wait_can_be_a_date():
    assert openai.fault(WireReply(429, "", {"retry-after": formatdate(4e9, usegmt=True)})).wait > 1e6


def test_a_limit_that_never_opens_stops_the_run(ledger, monkeypatch):
    monkeypatch.setattr(live, "SHUT_SECONDS", 0.1)
    with standin(lambda call: error(call, 429)) as server, pytest.raises(Stopped, match="rate limit shut"):
        ask(ledger, server.generator(), 20)


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [(DROP, health.PAID_ATTEMPTS), (Raw(500), health.FREE_ATTEMPTS)],
    ids=["paid", "free"],
)
def test_rows_that_keep_failing_are_left_out_and_spoil_no_later_run(ledger, fault, attempts):
    with standin(lambda call: fault if row(call) < 5 else "Text.") as server:
        for run in (1, 2):
            responses = ask(ledger, server.generator(concurrency=4), 25)
            assert [bool(response) for response in responses] == [False] * 5 + [True] * 20
            assert len(server.calls) == 20 + run * 5 * attempts


def test_a_reply_that_never_comes_is_asked_for_again(ledger, monkeypatch):
    monkeypatch.setattr(transport, "REPLY_SECONDS", 0.4)
    with standin(lambda call: Reply("Text.", delay=60 if call.attempt == 1 else 0)) as server:
        assert all(ask(ledger, server.generator(), 1))


@PROVIDERS
def test_an_outage_stops_the_run_without_going_through_the_rows(ledger, monkeypatch, provider):
    monkeypatch.setattr(health, "OUTAGE_SECONDS", 0.4)
    with standin(lambda call: "Text." if len(server.calls) <= 10 else error(call, 503)) as server:
        with pytest.raises(Stopped, match=r"not answering \(HTTP 503"):
            ask(ledger, server.generator(provider), 2000)
        assert len(set(map(row, server.calls))) < 200
        server.reply = lambda call: "Text."
        assert all(ask(ledger, server.generator(provider), 60))
    assert len(server.billed) == len({row(call) for call, *_ in server.billed})


def test_a_short_outage_loses_no_row(ledger):
    with standin(lambda call: error(call, 503) if 10 < len(server.calls) < 100 else "Text.") as server:
        assert all(ask(ledger, server.generator(concurrency=1), 20))


@PROVIDERS
def test_a_server_that_is_not_there_costs_nothing(ledger, monkeypatch, provider):
    monkeypatch.setattr(health, "NEVER_ANSWERED_SECONDS", 0.1)
    with socket.socket() as deaf, standin() as server:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(Stopped, match="not answering"):
            ask(ledger, server.generator(provider, base_url=f"http://127.0.0.1:{deaf.getsockname()[1]}"), 2)
    assert ledger.spent() == 0


def test_a_full_disk_stops_the_run(ledger):
    with standin(lambda call: "Text. " * 500) as server:
        ledger._db.execute("PRAGMA max_page_count = 30")
        with pytest.raises(Stopped, match="free some disk space"):
            ask(ledger, server.generator(concurrency=2), 40)
        ledger._db.execute("PRAGMA max_page_count = 3000")
        assert all(ask(ledger, server.generator(), 40))
    assert len(server.calls) <= 42
