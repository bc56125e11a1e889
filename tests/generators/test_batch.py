import pytest

from evenhand.generators.dispatch import Dispatcher
from evenhand.generators.providers import gemini_sdk, openai_sdk
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.generator import Budget, Generator
from tests.asking import PROVIDERS, ask, requests_for, row, stored
from tests.standin import DROP, error, standin

SERVICES = {"openai": openai_sdk.OpenAIBatches, "gemini": gemini_sdk.GeminiBatches}


def numbered(call):
    return f"Answer {row(call)}.\u2028"


def sizes(server):
    return [job.size for job in server.batches.jobs]


def interrupt_once_submitted(ledger, server, settings, rows):
    def on_progress(progress):
        if server.batches.jobs:
            raise Stopped("interrupted")

    server.batches.running = True
    generator = Generator(**settings)
    with pytest.raises(Stopped):
        Dispatcher(ledger, None, on_progress).answer([(generator, requests_for(generator, rows), rows)])
    server.batches.running = False


@PROVIDERS
def test_results_are_joined_by_id_at_half_the_price(ledger, provider):
    with standin(numbered) as server:
        (direct,) = ask(ledger, server.generator(provider), 1)
        responses = ask(ledger, server.generator(provider, batch=True), 6)
    assert [response.text for response in responses] == [f"Answer {n}.\u2028" for n in range(6)]
    assert sizes(server) == [5]
    assert responses[1].usd == pytest.approx(direct.usd / 2)
    assert ledger.spent() == pytest.approx(sum(response.usd for response in responses))


@PROVIDERS
@pytest.mark.parametrize(("limit", "value"), [("max_requests", 3), ("max_bytes", 1000)])
def test_jobs_keep_to_the_size_limits(ledger, monkeypatch, provider, limit, value):
    monkeypatch.setattr(SERVICES[provider], limit, value)
    with standin() as server:
        assert all(ask(ledger, server.generator(provider, batch=True), 8))
    files = [server.batches.files[job.file] for job in server.batches.jobs]
    assert max(sizes(server) if limit == "max_requests" else map(len, files)) <= value
    assert sum(sizes(server)) == 8


@pytest.mark.parametrize(("provider", "expected"), [("openai", [8, 4]), ("gemini", [8, 8])])
def test_only_what_an_expired_job_left_goes_again(ledger, provider, expected):
    with standin() as server:
        server.batches.endings = ["expired"]
        assert all(ask(ledger, server.generator(provider, batch=True), 8))
    assert (sizes(server), len(server.calls)) == (expected, 8)


@PROVIDERS
def test_rows_fail_one_by_one(ledger, provider):
    def reply(call):
        passing = {3: DROP, 4: error(call, 429)}.get(row(call)) if call.attempt == 1 else None
        return passing or {1: error(call, 400), 2: error(call, 500)}.get(row(call), "Text.")

    with standin(reply) as server:
        responses = ask(ledger, server.generator(provider, batch=True), 5)
    assert [response and response.status for response in responses] == ["ok", "failed", None, "ok", "ok"]
    assert sizes(server) == [5, 3, 1, 1]


@PROVIDERS
@pytest.mark.parametrize("still_batch", [True, False])
def test_a_later_run_collects_the_job_and_asks_only_for_new_rows(ledger, provider, still_batch):
    with standin() as server:
        interrupt_once_submitted(ledger, server, server.generator(provider, batch=True), 4)
        held = ledger.spent()
        responses = ask(ledger, server.generator(provider, batch=still_batch), [9, 0, 1, 2], Budget(usd=1))
    assert all(responses) and sorted(map(row, server.calls)) == [0, 1, 2, 3, 9]
    paid = sum(response.usd for response in stored(ledger, server.generator(provider), [0, 1, 2, 3, 9]))
    assert held > ledger.spent() == pytest.approx(paid)


@PROVIDERS
def test_a_job_whose_creation_was_never_confirmed_is_found(ledger, provider):
    with standin() as server:
        server.batches.drop_creations = 1
        assert all(ask(ledger, server.generator(provider, batch=True), 4))
    assert sizes(server) == [4]


@PROVIDERS
@pytest.mark.parametrize("created", [True, False])
def test_a_crash_around_creating_a_job_pays_once(ledger, monkeypatch, provider, created):
    def crash(service, file, label):
        if created:
            create(service, file, label)
        raise MemoryError

    create = SERVICES[provider].create
    with standin() as server:
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(SERVICES[provider], "create", crash)
            ask(ledger, server.generator(provider, batch=True), 4)
        responses = ask(ledger, server.generator(provider, batch=True), 4)
    assert sizes(server) == [4]
    assert ledger.spent() == pytest.approx(sum(response.usd for response in responses))


@PROVIDERS
def test_results_that_the_provider_has_deleted_are_asked_for_again(ledger, provider):
    with standin() as server:
        interrupt_once_submitted(ledger, server, server.generator(provider, batch=True), 2)
        held = ledger.spent()
        server.batches.jobs[0].output = "deleted"
        assert all(ask(ledger, server.generator(provider, batch=True), 2))
    assert ledger.spent() > held


def test_generators_with_one_model_each_collect_their_own_job(ledger):
    def on_progress(progress):
        if len(server.batches.jobs) == 2 and server.batches.running:
            raise Stopped("interrupted")

    with standin() as server:
        generators = [Generator(**server.generator(name=name, persona=name, batch=True)) for name in "ab"]
        work = [(generator, requests_for(generator, [n, n + 2]), 2) for n, generator in enumerate(generators)]
        server.batches.running = True
        with pytest.raises(Stopped):
            Dispatcher(ledger, None, on_progress).answer(work)
        server.batches.running = False
        dispatcher = Dispatcher(ledger, None)
        dispatcher.answer(work)
    assert sizes(server) == [2, 2]
    assert [progress.done for progress in dispatcher.progress] == [2, 2]


def test_money_that_an_earlier_job_holds_comes_back_for_new_rows(ledger):
    with standin() as server:
        interrupt_once_submitted(ledger, server, server.generator(batch=True), 20)
        assert all(
            ask(ledger, server.generator(batch=True), [30, *range(20)], Budget(total_usd=ledger.spent()))
        )
    assert sizes(server) == [20, 1]


def test_a_full_queue_gets_smaller_jobs(ledger):
    with standin() as server:
        server.batches.endings = ["queue_full"]
        assert all(ask(ledger, server.generator(batch=True), 8))
    assert sizes(server) == [8, 4, 4]


@pytest.mark.parametrize(
    ("provider", "endings", "raised", "said"),
    [
        ("openai", ["invalid"], InputError, "Bad line"),
        ("openai", ["expired"] * 3, Stopped, "no results"),
        ("gemini", ["invalid"] * 3, Stopped, "batches/b2 failed"),
    ],
)
def test_jobs_that_get_nowhere_stop_the_run_and_cost_nothing(ledger, provider, endings, raised, said):
    with standin() as server, pytest.raises(raised, match=said):
        server.batches.endings = list(endings)
        ask(ledger, server.generator(provider, batch=True), 1)
    assert (len(server.batches.jobs), ledger.spent()) == (len(endings), 0)
