"""The real SDKs over loopback HTTP, when all goes well or nearly so."""

import asyncio
import os
import signal
import sys
import threading
from types import SimpleNamespace

import pytest

from evenhand.generators import local
from evenhand.generators.dispatch import Dispatcher
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Progress, Response
from tests.asking import KEY_VARIABLES, PROVIDERS, ask, requests_for, row, stored
from tests.standin import Raw, Reply, default_reply, error, standin

KEY = "sk-made-up-0123456789abcdef"


@PROVIDERS
def test_each_request_is_sent_as_made_and_only_once(ledger, provider):
    with standin() as server:
        settings = server.generator(provider)
        responses = ask(ledger, settings, 5)
        made = [request.body for request in requests_for(Generator(**settings), 5)]
        assert [call.body for call in sorted(server.calls, key=row)] == made
        assert [response.text for response in responses] == list(
            map(default_reply, sorted(server.calls, key=row))
        )
        assert ledger.spent() == pytest.approx(sum(response.usd for response in responses)) != 0
        ask(ledger, settings, [7, 7, *range(6)])
    assert sorted(map(row, server.calls)) == [0, 1, 2, 3, 4, 5, 7]


def test_generators_run_side_by_side_and_share_equal_requests(ledger):
    reports = []
    with standin(lambda call: Reply("Cut", "length") if row(call) == 0 else "Whole.", latency=0.3) as server:
        generators = [Generator(**server.generator(name=name)) for name in "ab"]
        generators.append(Generator(**server.generator("gemini", concurrency=2)))
        dispatcher = Dispatcher(ledger, None, reports.append)
        dispatcher.answer([(generator, requests_for(generator, 3), 3) for generator in generators])
    assert dispatcher.asked == len(server.calls) == 6
    assert [call.provider for call in server.calls[:5]].count("gemini") == 2
    assert reports[-3:] == dispatcher.progress
    assert [report[:5] for report in reports[-3:]] == [
        ("a", 3, 3, 0, 1),
        ("b", 3, 0, 3, 0),
        ("gemini", 3, 3, 0, 1),
    ]
    assert dispatcher.spent == pytest.approx(ledger.spent())


def test_a_slow_reply_holds_up_nothing_and_requests_are_made_as_needed(ledger):
    def lazily(requests):
        for number, request in enumerate(requests):
            assert number - len(server.calls) < 100
            yield request

    def on_progress(progress):
        if progress.done == 199:
            loops[0].call_soon_threadsafe(gate.set)

    async def handle(request):
        loops.append(asyncio.get_running_loop())
        if len(loops) == 1:
            await asyncio.wait_for(gate.wait(), 30)
        return await original(request)

    gate, loops = asyncio.Event(), []
    with standin() as server:
        original, server.route = server.route, handle
        generator = Generator(**server.generator(concurrency=2))
        Dispatcher(ledger, None, on_progress).answer([(generator, lazily(requests_for(generator, 200)), 200)])
    assert gate.is_set() and len(server.calls) == 200 and server.most_in_flight <= 2


def test_it_works_inside_an_event_loop_and_in_another_thread(ledger):
    async def notebook():
        ask(ledger, server.generator(), 2)

    with standin() as server:
        thread = threading.Thread(target=asyncio.run, args=(notebook(),))
        thread.start()
        thread.join()
    assert all(stored(ledger, server.generator(), 2))


def choice(**fields):
    return {"choices": [{"finish_reason": "stop", **fields}]}


def candidate(finish, *parts):
    return {"candidates": [{"finishReason": finish, "content": {"parts": parts} if parts else {}}]}


REPLIES = {
    "openai": [
        (choice(message={"content": "Half"}, finish_reason="length"), "truncated", "Half"),
        (choice(message={"content": None}, finish_reason="length"), "truncated", ""),
        (choice(message={"content": None}), "ok", ""),
        (choice(message={"content": None, "refusal": "No."}), "refused", "No."),
        (choice(finish_reason="content_filter"), "blocked", ""),
        (choice(message={"content": None}, finish_reason="tool_calls"), "failed", ""),
        (choice(message={"content": "Text.", "reasoning": "Hm."}), "ok", "Text."),
        (
            choice(message={"content": [{"type": "thinking"}, {"type": "text", "text": "Text."}]}),
            "ok",
            "Text.",
        ),
        (choice(message={"content": "Half a pair \ud83d"}), "ok", "Half a pair ?"),
    ],
    "gemini": [
        (candidate("MAX_TOKENS"), "truncated", ""),
        (candidate("CONTINUATION", {"text": "Half"}), "truncated", "Half"),
        (candidate("RECITATION"), "blocked", "RECITATION"),
        (candidate("A_NEW_REASON"), "blocked", "A_NEW_REASON"),
        (candidate("MALFORMED_RESPONSE"), "failed", "MALFORMED_RESPONSE"),
        (candidate("STOP", {"text": "Hm.", "thought": True}, {"text": "A"}, {"text": "B."}), "ok", "AB."),
        ({"promptFeedback": {"blockReason": "BLOCKLIST"}}, "blocked", "BLOCKLIST"),
    ],
}


@PROVIDERS
def test_each_kind_of_reply_gets_its_status_and_is_not_asked_again(ledger, provider):
    cases = REPLIES[provider]
    with standin(lambda call: Raw(200, cases[row(call)][0])) as server:
        responses = ask(ledger, server.generator(provider), len(cases))
    assert [(response.status, response.text) for response in responses] == [case[1:] for case in cases]
    assert len(server.calls) == len(cases)
    assert all(response.usd for response in responses), "usage that is not reported is estimated"


def test_thinking_is_paid_for(ledger):
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 20, "thoughtsTokenCount": 300}
    with standin(
        lambda call: Raw(200, candidate("STOP", {"text": "A."}) | {"usageMetadata": usage})
    ) as server:
        (response,) = ask(ledger, server.generator("gemini"), 1)
    assert (response.input_tokens, response.output_tokens) == (10, 320)


@PROVIDERS
@pytest.mark.parametrize("batch", [False, True])
def test_a_base_url_gets_only_the_key_named_for_it(ledger, monkeypatch, provider, batch):
    for name in (*KEY_VARIABLES, "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "usual-secret")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: usual-secret\nAuthorization: usual-secret")
    monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
    monkeypatch.setenv("MINE", f" {KEY}\n")
    with standin() as server:
        ask(ledger, server.generator(provider, batch=batch), [0])
        ask(ledger, server.generator(provider, batch=batch, api_key_env="MINE"), [1])
    sent = [call.headers.get("authorization") or call.headers.get("x-goog-api-key") for call in server.calls]
    assert sent == [None, f"Bearer {KEY}" if provider == "openai" else KEY]
    assert "usual-secret" not in repr([server.calls, server.batches.headers])


@pytest.mark.parametrize(
    ("provider", "address", "variable"),
    [("openai", "OPENAI_BASE_URL", "OPENAI_API_KEY"), ("gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY")],
)
def test_a_provider_gets_its_usual_key(ledger, monkeypatch, provider, address, variable):
    with standin() as server:
        monkeypatch.setenv(address, server.generator(provider)["base_url"])
        monkeypatch.setenv(variable, KEY)
        ask(ledger, server.generator(provider, base_url=None), 1)
    assert KEY in repr(server.calls[0].headers)


@PROVIDERS
def test_a_key_that_the_server_echoes_is_kept_nowhere(ledger, monkeypatch, caplog, provider):
    monkeypatch.setenv("MINE", KEY)
    caplog.set_level("DEBUG")
    replies = [lambda call: f"Your key is {KEY}.", lambda call: error(call, 400, f"Bad {KEY}")]
    replies.append(lambda call: error(call, 401, f"Incorrect key {KEY}, or sk-made****cdef."))
    with standin(lambda call: replies[row(call)](call)) as server:
        settings = server.generator(provider, api_key_env="MINE")
        assert [response.text for response in ask(ledger, settings, 2)] == [
            "Your key is [key].",
            "HTTP 400: Bad [key]",
        ]
        with pytest.raises(
            InputError, match=r"Incorrect key \[key\], or \[key\]\.\); check the key"
        ) as raised:
            ask(ledger, settings, 3)
    assert KEY not in repr(raised.value.__context__) + caplog.text
    assert not any(KEY.encode() in file.read_bytes() for file in ledger.path.parent.iterdir())


@PROVIDERS
def test_a_redirect_is_not_followed(ledger, provider):
    with (
        standin() as other,
        standin(lambda call: Raw(307, "", {"location": f"{other.url}/v1/chat/completions"})) as server,
    ):
        with pytest.raises(InputError, match="HTTP 307"):
            ask(ledger, server.generator(provider), 1)
        assert not other.calls


@PROVIDERS
@pytest.mark.parametrize("batch", [False, True])
def test_another_model_under_the_same_name_is_set_aside_until_it_is_accepted(ledger, provider, batch):
    with standin(lambda call: Reply("Text.", model="old")) as server:
        settings = server.generator(provider, batch=batch)
        ask(ledger, settings, 2)
        server.reply = lambda call: Reply("Text.", model="new")
        with pytest.raises(Stopped, match=r'served by new, but old wrote.*also_accept: \["new"\]'):
            ask(ledger, settings, 5)
        assert stored(ledger, settings, range(2, 5)) == [None] * 3
        responses = ask(ledger, settings | {"also_accept": ["new"]}, 6)
    assert [response.model for response in responses] == ["old"] * 2 + ["new"] * 4
    assert len(server.calls) == 6
    assert ledger.spent() == pytest.approx(sum(response.usd for response in responses))


def test_after_a_change_of_model_a_rerun_risks_one_request(ledger):
    with standin(lambda call: Reply("Text.", model="old" if row(call) < 3 else "new")) as server:
        with pytest.raises(Stopped):
            ask(ledger, server.generator(concurrency=1), 30)
        with pytest.raises(Stopped):
            ask(ledger, server.generator(), 30)
        assert len(server.calls) == 5
        server.reply = lambda call: Reply("Text.", model="old")
        assert {response.model for response in ask(ledger, server.generator(), 30)} == {"old"}


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_run_and_keeps_what_was_in_flight(ledger, number):
    def reply(call):
        if len(server.calls) == 6:
            os.kill(os.getpid(), number)
        return Reply("Text.", delay=0.05)

    before = signal.getsignal(number)
    with standin(reply) as server:
        with pytest.raises(Stopped, match="interrupted"):
            ask(ledger, server.generator(concurrency=4), 500)
        assert len(list(filter(None, stored(ledger, server.generator(), 500)))) == len(server.calls) < 500
    assert signal.getsignal(number) is before


@pytest.mark.parametrize("spread", [False, True])
def test_local_models_take_turns_and_each_response_is_stored_as_it_comes(ledger, monkeypatch, spread):
    def generate(generator, requests):
        for request in requests:
            turns.append(generator.name)
            if len(turns) == 76:
                raise InputError("the engine broke")
            yield Response(request.id, "ok", "Text.", generator.model, usd=0.0)

    def workers(stage, shards):
        for shard in shards:
            sizes.append(len(shard))
            yield stage(shard)

    turns, sizes, engine = [], [], SimpleNamespace(generate=generate)
    monkeypatch.setitem(sys.modules, "evenhand.generators.local.generate", engine)
    monkeypatch.setattr(local, "generate", engine, raising=False)
    generators = [Generator(name=name, provider="local", model=name) for name in "ab"]
    dispatcher = Dispatcher(ledger, None, workers=workers if spread else None)
    with pytest.raises(InputError, match="the engine broke"):
        dispatcher.answer([(generator, requests_for(generator, 40), 40) for generator in generators])
    assert len(set(turns[:40])) == 1
    assert Progress(turns[-1], 40, 32 if spread else 35, 0, 0, 0.0) in dispatcher.progress
    assert sizes == ([32, 8, 32, 8] if spread else [])
