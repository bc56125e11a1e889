import json
import os
import subprocess
import sys
from itertools import count

import pytest

from evenhand.generators.local import fast, portable
from evenhand.generators.local import generate as module
from evenhand.generators.local.generate import check, generate, load
from evenhand.generators.local.prompt import prompt_tokens
from evenhand.schemas.errors import InputError
from tests.tiny_models import ask, byte_tokenizer, local, save_model

ENGINES = pytest.mark.parametrize("engine", ["onnx", "transformers"])
MIXED = [ask("Shared opening. " + "word " * (7 * n % 23), 3 + 5 * n % 17, seed=n) for n in range(12)]


def answers(generator, requests):
    return {response.request_id: response for response in generate(generator, requests)}


@ENGINES
def test_a_response_does_not_depend_on_its_batch(llama, engine, monkeypatch):
    generator = local(llama, engine=engine)
    requests = [*MIXED, ask("Shared opening. " + "long " * 130)]
    alone = {request.id: next(generate(generator, [request])) for request in requests}
    assert len({response.text for response in alone.values()}) == len(requests)
    assert answers(generator, requests) == alone
    monkeypatch.setattr(fast, "_ROWS", 3)
    monkeypatch.setattr(portable, "_ROWS", 3)
    assert answers(generator, requests) == answers(generator, requests[::-1]) == alone


def test_a_response_does_not_depend_on_the_number_of_cores(llama, monkeypatch):
    import torch

    requests = [*MIXED, ask("long " * 130, 40)]
    results = []
    for cores in (1, 2, 5):
        monkeypatch.setattr(torch, "get_num_threads", lambda cores=cores: cores)
        monkeypatch.setattr(module, "_loaded", {})
        results.append(answers(local(llama, engine="onnx"), requests))
    assert results[0] == results[1] == results[2]


def test_a_batch_shrinks_to_fit_its_memory(llama, monkeypatch):
    requests = [*MIXED[:6], ask("long " * 130), *MIXED[6:]]
    roomy = answers(local(llama), requests)
    monkeypatch.setattr(fast, "_CACHE_BYTES", 600_000)
    assert answers(local(llama), requests) == roomy


def test_the_seed_changes_the_text(llama):
    responses = answers(local(llama), [ask("Same.", seed=seed) for seed in range(4)])
    assert len({response.text for response in responses.values()}) == 4


@pytest.mark.parametrize(
    ("engine", "name"), [("auto", "onnxruntime int8"), ("transformers", "transformers float32")]
)
def test_a_response_records_how_it_was_made(llama, engine, name):
    (response,) = generate(local(llama, engine=engine, device="cpu"), [ask("Hello.", 5, top_k=7)])
    assert (response.status, response.model, response.engine) == ("truncated", "tiny-llama", name)
    assert (response.input_tokens, response.output_tokens, response.usd) == (24, 5, 0)
    assert json.loads(response.raw).items() >= {"top_k": 7, "top_p": 0.95}.items()


@ENGINES
def test_a_prompt_past_the_context_fails_alone(llama, engine):
    requests = [ask("Before."), ask("x" * 2000), ask("y" * 1002, 50), ask("After.")]
    before, long, tight, after = map(
        answers(local(llama, engine=engine), requests).get, [r.id for r in requests]
    )
    assert (long.status, long.text) == (
        "failed",
        "the prompt has 2018 tokens, and the model's context holds 1024",
    )
    assert (tight.status, tight.output_tokens) == ("truncated", 4)
    assert before.output_tokens == after.output_tokens == 12


@ENGINES
def test_requests_are_taken_lazily_and_closing_stops_the_work(llama, engine):
    numbers = count()
    responses = generate(local(llama, engine=engine), (ask("Again.", 2, seed) for seed in numbers))
    next(responses)
    responses.close()
    assert next(numbers) <= 100
    assert len(answers(local(llama, engine=engine), MIXED[:2])) == 2


@ENGINES
def test_short_responses_come_first(llama, engine):
    responses = generate(local(llama, engine=engine), [ask("Long.", 20), ask("Long.", 20), ask("Short.", 2)])
    sizes = [response.output_tokens for response in responses]
    assert sorted(sizes) == [2, 20, 20]
    assert sizes[-1] == 20


def test_a_loop_is_given_up_early(llama):
    (response,) = generate(local(llama), [ask("a", 900, temperature=0, presence_penalty=-1000)])
    assert (response.status, response.output_tokens) == ("truncated", 48)


def test_one_model_stays_loaded(llama):
    first = load(local(llama))
    assert load(local(llama)) is first
    load(local(llama, engine="transformers"))
    assert load(local(llama)) is not first


def test_no_requests_load_no_model():
    assert list(generate(local("/no/such/model"), [])) == []


@pytest.mark.parametrize(
    ("kind", "settings"), [("gpt2", {}), ("bloom", {}), ("mamba", {}), ("mistral", {"sliding_window": 8})]
)
def test_other_architectures_run_as_transformers_would_run_them(tmp_path, kind, settings):
    import torch

    model = save_model(tmp_path, kind, tie_word_embeddings=False, **settings)
    texts = {"A short one.": 3, "A rather longer prompt than that.": 8, "Hm.": 6}
    if kind == "gpt2":
        # The padded batch then outgrows the model's positions, though no row of it does.
        texts["x" * 1003] = 2
    requests = [ask(text, size, temperature=0, repetition_penalty=1) for text, size in texts.items()]
    responses = answers(local(tmp_path, device="cpu"), requests)
    for size, request in zip(texts.values(), requests, strict=True):
        prompt = prompt_tokens(byte_tokenizer(), request.body["messages"])
        expected = model.generate(torch.tensor([prompt]), max_new_tokens=size, do_sample=False)[
            0, len(prompt) :
        ]
        assert responses[request.id].text == byte_tokenizer().decode(expected, skip_special_tokens=True)
        assert responses[request.id].engine == "transformers float32"
    with pytest.raises(InputError, match=r"engine onnx cannot run .* takes only plain llama"):
        load(local(tmp_path, engine="onnx"))


def test_other_processors_get_the_portable_engine(tmp_path, monkeypatch):
    save_model(tmp_path)
    monkeypatch.setattr(module, "machine", lambda: "riscv64")
    assert load(local(tmp_path, device="cpu")).engine.name == "transformers float32"


def test_a_model_without_a_chat_template_ends_with_its_paragraph(tmp_path):
    # Untrained, this one repeats its last token, which is the line break after the prompt.
    save_model(tmp_path, "bloom", template=None)
    (response,) = generate(local(tmp_path), [ask("Hm.", 10, temperature=0, repetition_penalty=1)])
    assert (response.status, response.text) == ("ok", "\n" * 6)


def test_messages_that_the_template_refuses_fail(tmp_path):
    save_model(tmp_path, template="{{ raise_exception('roles must alternate') }}")
    (response,) = generate(local(tmp_path, engine="transformers"), [ask("Hello.")])
    assert response.status == "failed"
    assert response.text.endswith("roles must alternate")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"device": "tpu"}, 'unknown device "tpu"'),
        ({"device": "cuda:99"}, "finds no cuda:99 device"),
        ({"device": "cuda", "engine": "onnx"}, "engine onnx runs on the CPU"),
        ({"decoding": {"typical_p": 0.9}}, "typical_p: a local model takes only"),
        (
            {"decoding": {"repetition_penalty": [1.1, 0]}},
            "repetition_penalty: input should be greater than 0",
        ),
        ({"parameters": {"stop": "."}}, "stop: a local model takes only"),
    ],
)
def test_check_refuses_bad_settings(settings, message):
    with pytest.raises(InputError, match=message):
        check(local("some/model", **settings))


def test_check_names_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(InputError, match='needs the "local" extra'):
        check(local("some/model"))


WATCHED = """
import sys
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print(event, arguments, file=sys.stderr)
        raise OSError
sys.addaudithook(watch)
import os
from evenhand.generators.local.generate import check, generate
from tests.tiny_models import ask, local
check(local(sys.argv[1]))
assert not {"torch", "transformers", "onnxruntime"} & set(sys.modules)
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
for engine in ("onnx", "transformers"):
    print(next(generate(local(sys.argv[1], engine=engine), [ask("Hello.")])).output_tokens)
"""


def test_a_fresh_process_is_silent_and_reports_to_nobody(llama, tmp_path):
    """ONNX Runtime's telemetry is native code, which shows by the device id it keeps in the home folder."""
    home = tmp_path / "home"
    home.mkdir()
    # Without CI and the like, which some libraries take as a reason to keep quiet.
    environment = {"HOME": str(home), "EVENHAND_CACHE": str(tmp_path / "cache"), "PATH": os.environ["PATH"]}
    run = subprocess.run(
        [sys.executable, "-c", WATCHED, llama], env=environment, capture_output=True, text=True
    )
    assert (run.stdout, run.stderr) == ("12\n12\n", "")
    assert [path for path in home.rglob("*") if path.is_file()] == []
