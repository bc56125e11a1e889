"""OpenAI's Chat Completions, which vLLM, llama.cpp, Ollama and most gateways speak too."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from evenhand.generators import parameters
from evenhand.generators.parameters import forbid
from evenhand.generators.providers import Answer, Batches, Body, Client, Fault, Kind, Reply
from evenhand.generators.providers.replies import error_of, fault_of
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Message, Status

KEY_VARIABLES = ("OPENAI_API_KEY",)
PRICE_LIST = "openai"

_SAMPLING = ("temperature", "top_p", "frequency_penalty", "presence_penalty")
_ELSEWHERE = parameters.RANGES.keys() - _SAMPLING
_THINKS_ALOUD = re.compile(r"qwq|deepseek-r1|gpt-oss|thinking|reason|qwen3(?!.*(instruct|coder))", re.I)
_OLLAMA = re.compile(r":11434\b|//ollama\b")


@cache
def _least_effort(model: str) -> str | None:
    """The least that one of OpenAI's reasoning models will reason. None for any other model."""
    name = model.removeprefix("ft:").rpartition("/")[2]
    if not re.match(r"o\d|gpt-([5-9]|[12]\d)", name) or "-chat" in name:
        return None
    return "none" if re.match(r"gpt-5\.\d(?!.*(pro|codex))|gpt-[\d.]+-luna", name) else "low"


def body(
    generator: Generator,
    messages: Sequence[Message],
    decoding: Mapping[str, float],
    max_tokens: int,
    seed: int,
) -> tuple[Body, int]:
    model, given = str(generator.model), generator.parameters
    least = _least_effort(model)
    effort = given.get("reasoning_effort", least)
    forbid(generator, given, ("n", "stream"), "each request is for one whole response")
    if not generator.base_url or least:
        forbid(generator, decoding, _ELSEWHERE, f"{model} does not accept it")
    elif _OLLAMA.search(generator.base_url):
        forbid(generator, decoding, _ELSEWHERE, "Ollama ignores it in a request; set it in a Modelfile")
    if least and effort != "none":
        forbid(generator, {**decoding, **given}, _SAMPLING, f"{model} rejects it while it reasons")
    if least and re.search(r"-(luna|astra)", model):
        forbid(generator, given, ("stop",), f"{model} rejects it")

    if effort or least:
        max_tokens += parameters.REASONING_ROOM.get(str(effort or "medium"), parameters.MOST_REASONING_ROOM)
    elif _THINKS_ALOUD.search(model) and given.get("chat_template_kwargs") != {"enable_thinking": False}:
        # Less than OpenAI's models get, since a local server's whole context may be 4,096 tokens.
        max_tokens += 2048
    # OpenAI's newer models reject the old name, and Ollama silently drops the new one.
    new_name = least or not generator.base_url or "max_completion_tokens" in given
    length = "max_completion_tokens" if new_name and not given.get("max_tokens") else "max_tokens"
    result = {
        "model": model,
        "messages": [{"role": role, "content": content} for role, content in messages],
        length: max_tokens,
        "seed": seed,
        **decoding,
    }
    if least:
        result["reasoning_effort"] = least
    if not generator.base_url:
        result["store"] = False
    result = parameters.merged(result, given)
    return result, parameters.token_limit(generator, result.get(length))


def messages(body: Body) -> list[Message]:
    return [Message(message["role"], message["content"]) for message in body["messages"]]


_STATUSES: dict[str | None, Status] = {
    "length": "truncated",
    "model_length": "truncated",
    "max_tokens": "truncated",
    "content_filter": "blocked",
    "tool_calls": "failed",
    "function_call": "failed",
}


def answer(reply: Any) -> Answer:
    choice = reply["choices"][0]
    finish = choice.get("finish_reason")
    if finish in ("error", "abort"):
        raise ValueError("the server broke off")
    message = {} if finish == "content_filter" and not choice.get("message") else choice["message"]
    status, text = _STATUSES.get(finish, "ok"), message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text if part["type"] == "text")
    if message.get("refusal"):
        status, text = "refused", message["refusal"]
    usage = reply.get("usage") or {}
    cached = usage.get("prompt_tokens_details") or {}
    return Answer(
        status,
        text,
        reply.get("model"),
        usage.get("prompt_tokens"),
        usage.get("completion_tokens"),
        cached.get("cached_tokens") or 0,
        cached.get("cache_write_tokens") or 0,
    )


# Each is tried on the status, type, code and message together, and the first that matches decides.
_FAULTS: Sequence[tuple[str, Kind]] = (
    (
        r"insufficient_quota|billing_(not_active|hard_limit)|credit.balance|(spend|usage)_limit_exceeded",
        "quota",
    ),
    (r"^429 .*request too large", "row"),
    (r"^429 .*per day", "quota"),
    (r"invalid_api_key|model_not_found|(unsupported|unknown).(parameter|value)", "setup"),
    (r"^400 .*(unrecognized request argument|not a valid model|invalid model)", "setup"),
    (r"^400 .*(context.(length|size)|invalid_prompt|content_(filter|policy)|string_above_max)", "row"),
)


def fault(reply: Reply) -> Fault:
    error = error_of(reply)
    said = f"{reply.status} {error.get('type')} {error.get('code')} {error['message'][:2000]}"
    kind = next((kind for pattern, kind in _FAULTS if re.search(pattern, said, re.I | re.S)), None)
    code = error.get("code") if isinstance(error.get("code"), str) else None
    return fault_of(reply, f"{error['message']} ({code})" if code else error["message"], kind)


def connect(generator: Generator, key: str | None) -> Client:
    from evenhand.generators.providers.openai_sdk import OpenAIClient

    return OpenAIClient(generator, key)


def batches(generator: Generator, key: str | None) -> Batches:
    from evenhand.generators.providers.openai_sdk import OpenAIBatches

    return OpenAIBatches(generator, key)
