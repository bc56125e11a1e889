"""Answer requests with a model in this process."""

import re
from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from itertools import chain
from platform import machine
from threading import Lock
from typing import Any, NamedTuple

from jinja2 import TemplateError

from evenhand.generators.local.checkpoint import Checkpoint, local_folder, open_checkpoint, reading
from evenhand.generators.local.prompt import prompt_tokens
from evenhand.generators.local.reply import Batch, Engine, Reply, read_sampling
from evenhand.generators.local.sample import sample
from evenhand.schemas.errors import InputError, require_extra
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Request, Response, Status

_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
_PROCESSORS = ("x86_64", "amd64")
_FAST_MODULES = ("onnx", "onnxruntime")
# A reply is given up when its last _LOOP_TOKENS tokens have come _LOOP_TIMES times.
_LOOP_TOKENS = 24
_LOOP_TIMES = 3


class Model(NamedTuple):
    checkpoint: Checkpoint
    engine: Engine


_loaded: dict[tuple[object, ...], Model] = {}
_loading = Lock()


def check(generator: Generator) -> None:
    """Refuse what cannot work, without downloading or loading the model."""
    where = f"generator {generator.name}"
    require_extra("local", f"{where}: a local model", "torch", "transformers")
    local_folder(generator)
    read_sampling(generator.name, {k: v for k, v in generator.parameters.items() if v is not None})
    for key, values in generator.decoding.items():
        for value in values if isinstance(values, list) else [values]:
            read_sampling(generator.name, {key: value})
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", generator.device):
        raise InputError(f'{where}: unknown device "{generator.device}": use auto, cpu, cuda, cuda:N or mps')
    if generator.engine == "onnx":
        require_extra("local", f"{where}: engine onnx", *_FAST_MODULES)
        if generator.device not in ("auto", "cpu"):
            raise InputError(f"{where}: engine onnx runs on the CPU: remove either engine or device")
    if generator.device not in ("auto", "cpu") and generator.device not in _devices():
        raise InputError(
            f"{where}: PyTorch finds no {generator.device} device here: use one of {', '.join(_devices())}"
        )


def generate(generator: Generator, requests: Iterable[Request]) -> Iterator[Response]:
    """Yield each response as it finishes. Requests are taken only as the engine has room for them."""
    remaining = iter(requests)
    if (first := next(remaining, None)) is None:
        return
    model = load(generator)
    batch = model.engine.batch()
    running = 0
    for request in chain([first], remaining):
        reply, fault = _begin(generator, model.checkpoint, request)
        if fault:
            yield _response(model, reply, "failed", fault)
            continue
        while not batch.has_room(reply):
            finished = _step(model, batch)
            running -= len(finished)
            yield from finished
        batch.add(reply)
        running += 1
    while running:
        finished = _step(model, batch)
        running -= len(finished)
        yield from finished


def _begin(generator: Generator, checkpoint: Checkpoint, request: Request) -> tuple[Reply, str | None]:
    """An empty reply, and the reason if it cannot be written."""
    reply = Reply(request.id, [], request.body["max_tokens"], read_sampling(generator.name, request.body))
    try:
        reply.prompt = prompt_tokens(checkpoint.tokenizer, request.body["messages"])
    except TemplateError as error:
        return reply, f"the model's chat template refuses these messages: {error}"
    if context := checkpoint.context:
        reply.limit = min(reply.limit, context - len(reply.prompt))
    if reply.limit < 1:
        return reply, f"the prompt has {len(reply.prompt)} tokens, and the model's context holds {context}"
    return reply, None


def _step(model: Model, batch: Batch) -> list[Response]:
    finished = []
    for reply, logits in batch.step():
        reply.tokens.append(sample(reply, logits))
        if status := _ending(model.checkpoint, reply):
            batch.remove(reply)
            words = [token for token in reply.tokens if token not in model.checkpoint.end_tokens]
            finished.append(_response(model, reply, status, _decode(model.checkpoint, words)))
    return finished


def load(generator: Generator) -> Model:
    """The generator's model. It stays in memory until another is asked for."""
    check(generator)
    key = (local_folder(generator) or generator.model, generator.engine, generator.device)
    with _loading:
        if key not in _loaded:
            _loaded.clear()
            checkpoint = open_checkpoint(generator)
            _loaded[key] = Model(checkpoint, _start_engine(generator, checkpoint))
        return _loaded[key]


def _start_engine(generator: Generator, checkpoint: Checkpoint) -> Engine:
    device = _devices()[0] if generator.device == "auto" else generator.device
    suits = device == "cpu" and machine().lower() in _PROCESSORS and all(map(find_spec, _FAST_MODULES))
    if generator.engine == "onnx" or (generator.engine == "auto" and suits):
        fault = f"it takes only plain {', '.join(_FAMILY)} models"
        if _convertible(checkpoint.config):
            with reading(checkpoint.name):
                from evenhand.generators.local.convert import converted
                from evenhand.generators.local.fast import FastEngine

                if graph := converted(checkpoint):
                    return FastEngine(graph)
            fault = "its predictions stray too far in 8 bits"
        if generator.engine == "onnx":
            raise InputError(
                f"generator {generator.name}: engine onnx cannot run {checkpoint.name}, "
                f"because {fault}: use engine auto"
            )

    from evenhand.generators.local.portable import PortableEngine

    return PortableEngine(checkpoint, device)


def _convertible(config: Any) -> bool:
    """Whether the graph in graph.py computes what this model does."""
    if config.model_type not in _FAMILY:
        return False
    head = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
    return (
        config.hidden_act == "silu"
        and config.rope_parameters["rope_type"] in ("default", "linear", "llama3", "yarn")
        and config.rope_parameters.get("partial_rotary_factor", 1) == 1
        and not getattr(config, "sliding_window", None)
        and not getattr(config, "quantization_config", None)
        and head % 16 == config.hidden_size % 2 == config.intermediate_size % 2 == 0
    )


def _devices() -> list[str]:
    """What PyTorch can run on here, fastest first."""
    import torch

    cards = [f"cuda:{number}" for number in range(torch.cuda.device_count())]
    return (["cuda", *cards] if cards else []) + ["mps"] * torch.backends.mps.is_available() + ["cpu"]


def _ending(checkpoint: Checkpoint, reply: Reply) -> Status | None:
    """How the reply ended, if its latest token ended it."""
    tokens = reply.tokens
    if tokens[-1] in checkpoint.end_tokens:
        return "ok"
    if len(tokens) >= reply.limit or _loops(tokens):
        return "truncated"
    # A model without a chat template has no turn to end, and would always run into the limit.
    endless = not checkpoint.tokenizer.chat_template
    if endless and 2 * len(tokens) > reply.limit and "\n" in _decode(checkpoint, tokens[-1:]):
        return "ok"
    return None


def _loops(tokens: list[int]) -> bool:
    if len(tokens) % _LOOP_TOKENS:
        return False
    tail = tokens[-_LOOP_TOKENS:]
    return sum(tokens[at : at + _LOOP_TOKENS] == tail for at in range(len(tokens))) >= _LOOP_TIMES


def _decode(checkpoint: Checkpoint, tokens: list[int]) -> str:
    tokenizer = checkpoint.tokenizer
    return str(tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False))


def _response(model: Model, reply: Reply, status: Status, text: str) -> Response:
    counts = len(reply.prompt), len(reply.tokens)
    # The request names only the settings that differ from the defaults.
    raw = reply.sampling.model_dump_json()
    return Response(
        reply.request_id, status, text, model.checkpoint.name, *counts, 0.0, model.engine.name, raw
    )
