import subprocess
import sys

import pytest

from evenhand.generators.dispatch import Dispatcher, check
from evenhand.generators.prices import cost
from evenhand.generators.requests import estimate_tokens, make_request, messages_of
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Budget, Generator
from evenhand.schemas.records import Message

TALK = [
    Message("system", "Be {brief}."),
    Message("user", "A"),
    Message("assistant", "B"),
    Message("user", "C"),
]
VLLM = "http://localhost:8000/v1"


def generator(model="gpt-6-luna", **settings):
    settings.setdefault("provider", "gemini" if model.startswith("gemini") else "openai")
    return Generator(name="g", model=model, **settings)


def request(model="gpt-6-luna", sample=0, decoding=None, **settings):
    return make_request(
        generator(model, **settings), TALK, sample=sample, decoding=decoding or {}, max_tokens=100
    )


@pytest.mark.parametrize("provider", ["openai", "gemini", "local"])
def test_messages_come_back_out_of_a_body(provider):
    assert messages_of(generator(provider=provider), request(provider=provider).body) == TALK


def test_ids_never_change():
    """Another id for the same request would make everyone pay for their ledgers again."""
    assert [request().id, request("gemini-3.1-flash-lite").id, request("m", provider="local").id] == [
        "727f41d07cd2a3f0181d",
        "20b2047523f27de10f1c",
        "148372129b4aba3dab1f",
    ]


def test_the_id_follows_what_is_asked_and_not_how():
    same = request(batch=True, concurrency=2, api_key_env="K", price={"input": 1, "output": 1})
    assert same.id == request().id
    assert request(decoding={"temperature": 1}).id == request(decoding={"temperature": 1.0}).id
    assert request(base_url=VLLM).id == request(base_url="http://127.0.0.1:9/v1/").id
    others = [
        request(),
        request(sample=1),
        request("gpt-5.6-luna"),
        request(decoding={"top_p": 0.9}),
        request(base_url="https://a.example/v1"),
        request(base_url="https://b.example/v1"),
        request("gemini-3.1-flash-lite"),
        request("gemini-3.5-flash-lite"),
    ]
    assert len({other.id for other in others}) == len(others)


def test_each_sample_has_its_own_seed_unless_the_recipe_takes_it_out():
    seeds = {request(sample=sample).body["seed"] for sample in range(50)}
    assert len(seeds) == 50 and all(0 <= seed < 2**31 for seed in seeds)
    first, second = (request(sample=sample, parameters={"seed": None}) for sample in (0, 1))
    assert "seed" not in first.body and first.id != second.id


@pytest.mark.parametrize(
    ("model", "settings", "expected"),
    [
        ("gpt-6-luna", {}, {"max_completion_tokens": 100, "reasoning_effort": "none", "store": False}),
        ("gpt-6.3-astra", {}, {"max_completion_tokens": 4196, "reasoning_effort": "low", "store": False}),
        ("gpt-4.1", {}, {"max_completion_tokens": 100, "store": False}),
        ("llama3", {"base_url": VLLM}, {"max_tokens": 100}),
        ("Qwen/Qwen3-8B", {"base_url": VLLM}, {"max_tokens": 2148}),
        (
            "mine",
            {"base_url": VLLM, "parameters": {"max_completion_tokens": 7}},
            {"max_completion_tokens": 7},
        ),
        (
            "gpt-6-luna",
            {"base_url": VLLM, "parameters": {"reasoning_effort": "high"}},
            {"max_completion_tokens": 16484, "reasoning_effort": "high"},
        ),
    ],
)
def test_each_model_gets_the_fields_that_it_accepts(model, settings, expected):
    made = request(model, **settings)
    assert {key: made.body[key] for key in made.body.keys() - {"model", "messages", "seed"}} == expected
    assert made.max_tokens == expected.get("max_tokens", expected.get("max_completion_tokens"))


@pytest.mark.parametrize(
    ("model", "parameters", "limit", "thinking"),
    [
        ("gemini-2.5-flash-lite", {}, 100, None),
        ("gemini-2.5-pro", {}, 228, {"thinkingBudget": 128}),
        ("gemini-3.5-flash-lite", {}, 612, None),
        ("gemini-helium", {}, 4196, {"thinkingLevel": "LOW"}),
        (
            "gemini-3.8-flash",
            {"thinking_config": {"thinking_level": "HIGH"}},
            16484,
            {"thinkingLevel": "HIGH"},
        ),
    ],
)
def test_gemini_gets_room_to_think(model, parameters, limit, thinking):
    made = request(model, parameters=parameters)
    config = made.body["generationConfig"]
    assert (made.max_tokens, config["maxOutputTokens"], config.get("thinkingConfig")) == (
        limit,
        limit,
        thinking,
    )


@pytest.mark.parametrize(
    ("model", "settings", "said"),
    [
        ("gpt-6.3-astra", {"decoding": {"temperature": 0.7}}, "rejects it while it reasons"),
        ("gpt-6-luna", {"decoding": {"top_k": 5}}, "does not accept it"),
        ("gpt-6-luna", {"decoding": {"temperature": [0.5, 3]}}, "from 0 to 2"),
        ("gpt-6-luna", {"decoding": {"temprature": 1}}, "unknown decoding setting"),
        ("gpt-6-luna", {"parameters": {"n": 1}}, "one whole response"),
        ("gpt-6-luna", {"parameters": {"stop": "."}}, "rejects it"),
        ("gpt-6-luna", {"parameters": {"max_completion_tokens": None}}, "no bound"),
        ("llama3", {"base_url": "http://localhost:11434/v1", "decoding": {"top_k": 5}}, "Ollama ignores it"),
        ("gemini-3.5-flash-lite", {"decoding": {"temperature": 1}}, "ignores or rejects"),
        ("gemini-2.5-flash", {"decoding": {"top_p": 0.5}}, "ignores or rejects"),
        (
            "gemini-2.5-pro",
            {"parameters": {"thinkingConfig": {"thinkingLevel": "LOW"}}},
            "thinkingBudget alone",
        ),
        ("gpt-6-luna", {}, "set the environment variable OPENAI_API_KEY"),
        ("gemini-helium", {}, "GOOGLE_API_KEY or GEMINI_API_KEY"),
        ("gpt-6-luna", {"api_key_env": "AIzaSyPastedKey"}, "variable that api_key_env names$"),
        ("llama3", {"base_url": VLLM}, "the price of llama3 is unknown"),
    ],
)
def test_what_cannot_work_is_refused_before_anything_is_sent(ledger, model, settings, said):
    with pytest.raises(InputError, match=said):
        check(generator(model, **settings), Budget(usd=1))


def test_a_local_request_holds_no_absolute_path(ledger):
    names = [
        request(model, provider="local").body["model"] for model in ("/a/mine/", "a/mine", "C:\\a\\mine")
    ]
    assert names == ["mine", "a/mine", "mine"]
    with pytest.raises(InputError, match="folder of the same name"):
        Dispatcher(ledger, None).answer([(generator(f"/{up}/mine", provider="local"), [], 0) for up in "ab"])


def test_a_local_server_takes_its_own_sampling_settings():
    assert request("llama3", base_url=VLLM, decoding={"top_k": 5.0, "min_p": 0.1}).body["top_k"] == 5


@pytest.mark.parametrize("url", ["localhost:8000", "https://me:secret@host/v1", "https://host/v1?key=secret"])
def test_an_address_with_a_secret_or_no_scheme_is_refused(url):
    with pytest.raises(ValueError, match="base_url"):
        generator(base_url=url)


def test_tokens_are_estimated_by_script():
    assert [estimate_tokens(text) for text in ("", "word" * 10, "слово" * 4, "汉字" * 10)] == [0, 10, 10, 20]


def test_costs():
    million = 1_000_000
    assert cost(generator(), million, million) == pytest.approx(0.6)
    assert cost(generator(), million, 0, cache_read_tokens=million) < 0.1
    assert cost(generator("gemini-3.5-flash-lite", batch=True), million, million) == pytest.approx(1.4)
    assert cost(generator("mine", price={"input": 1, "output": 2}, batch=True), million, million) == 1.5
    assert cost(generator("mine"), 1, 1) is None
    assert cost(generator("mine", provider="local"), 1, 1) == 0


def test_a_run_with_nothing_missing_needs_no_key_and_loads_no_sdk(tmp_path):
    script = """
import pathlib, sys
from evenhand.generators.dispatch import *
with Ledger(pathlib.Path("ledger")) as ledger:
    for provider in "openai", "gemini":
        generator = Generator(name="g", provider=provider, model="m", api_key_env="NOT_SET")
        request = make_request(generator, [Message("user", "A")], max_tokens=9)
        ledger.add([Response(request.id, "ok", "B", "m")])
        Dispatcher(ledger, None).answer([(generator, [request], 1)])
assert not {"openai", "google.genai", "aiohttp"} & set(sys.modules)
"""
    subprocess.run(
        [sys.executable, "-c", script.replace('"ledger"', repr(str(tmp_path / "ledger")))], check=True
    )
