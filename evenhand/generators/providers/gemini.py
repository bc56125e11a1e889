"""Gemini's generateContent."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from typing import Any

from evenhand.generators import parameters
from evenhand.generators.parameters import forbid
from evenhand.generators.providers import Answer, Batches, Body, Client, Fault, Kind, Reply
from evenhand.generators.providers.replies import error_of, fault_of, number
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Message, Status

KEY_VARIABLES = ("GOOGLE_API_KEY", "GEMINI_API_KEY")
PRICE_LIST = "google"

_PENALTIES = ("frequency_penalty", "presence_penalty")
_ELSEWHERE = parameters.RANGES.keys() - {"temperature", "top_p", "top_k", *_PENALTIES}
_TOP_LEVEL = ("generationConfig", "safetySettings", "cachedContent", "tools", "toolConfig", "serviceTier")


@cache
def _version(model: str) -> float | None:
    """None for Gemma and others. Names without a number, such as gemini-helium, are the newest."""
    if re.fullmatch(r"(models/)?gemini-2\.5-flash", model):
        return 3.5  # Google reroutes this name to gemini-3.5-flash-lite.
    found = re.search(r"gemini-(\d+(?:\.\d+)?)?", model)
    return float(found[1] or 99) if found else None


def _camel(value: Any) -> Any:
    """Google reads either spelling, but one field must not be sent under both."""
    if not isinstance(value, dict):
        return value
    spelled = {re.sub(r"_(.)", lambda found: found[1].upper(), name): inner for name, inner in value.items()}
    return {name: _camel(inner) if name.endswith("Config") else inner for name, inner in spelled.items()}


def _thinking(model: str, version: float | None, asked: Body) -> tuple[Body, int]:
    """The least thinking that the model allows, unless the recipe asks for some, and the room it needs."""
    if not asked and version and version >= 2.5 and "lite" not in model:
        if version < 3 or "2.5" in model:
            asked = {"thinkingBudget": 128 if "pro" in model else 0}
        else:
            asked = {"thinkingLevel": "LOW"}
    if isinstance(budget := asked.get("thinkingBudget"), int):
        least = parameters.REASONING_ROOM["minimal"] if version and version >= 3 else 0
        return asked, parameters.MOST_REASONING_ROOM if budget < 0 else max(budget, least)
    level = asked.get("thinkingLevel", "minimal" if version and version >= 3 else "none")
    return asked, parameters.REASONING_ROOM.get(str(level).lower(), parameters.MOST_REASONING_ROOM)


def body(
    generator: Generator,
    messages: Sequence[Message],
    decoding: Mapping[str, float],
    max_tokens: int,
    seed: int,
) -> tuple[Body, int]:
    model, version = str(generator.model), _version(str(generator.model))
    forbid(generator, decoding, _ELSEWHERE, f"{model} does not accept it")
    if version and version >= 3.5:
        forbid(generator, decoding, parameters.RANGES, f"{model} ignores or rejects every sampling setting")
    elif version and version >= 2.5:
        forbid(generator, decoding, _PENALTIES, f"{model} rejects it")

    given = _camel(generator.parameters)
    forbid(generator, given, ("contents", "systemInstruction"), "the generator's own settings decide it")
    extra = {name: value for name, value in given.items() if name not in _TOP_LEVEL}
    extra |= given.get("generationConfig") or {}
    forbid(generator, extra, ("candidateCount",), "each request is for one whole response")
    thinking, room = _thinking(model, version, extra.get("thinkingConfig") or {})
    if "thinkingLevel" in thinking and ("thinkingBudget" in thinking or (version and version < 3)):
        raise InputError(
            f'generator "{generator.name}": {model} rejects this thinkingLevel; give thinkingBudget alone'
        )
    config = {"maxOutputTokens": max_tokens + room, "seed": seed, **_camel(dict(decoding))}
    config = parameters.merged(config | ({"thinkingConfig": thinking} if thinking else {}), extra)

    result = {name: given[name] for name in _TOP_LEVEL if given.get(name) is not None}
    result["generationConfig"] = config
    result["contents"] = [
        {"role": "model" if role == "assistant" else "user", "parts": [{"text": content}]}
        for role, content in messages
        if role != "system"
    ]
    if system := [{"text": content} for role, content in messages if role == "system"]:
        result["systemInstruction"] = {"parts": system}
    # The model goes in the URL, but it belongs to what makes a request the same request.
    result["model"] = model if "/" in model else f"models/{model}"
    return result, parameters.token_limit(generator, config.get("maxOutputTokens"))


def messages(body: Body) -> list[Message]:
    system = [Message("system", part["text"]) for part in body.get("systemInstruction", {}).get("parts", ())]
    return system + [
        Message("assistant" if turn["role"] == "model" else "user", turn["parts"][0]["text"])
        for turn in body["contents"]
    ]


# Every other reason, known today or not, means that text was withheld.
_STATUSES: dict[str | None, Status] = {
    None: "ok",
    "STOP": "ok",
    "MAX_TOKENS": "truncated",
    "CONTINUATION": "truncated",
    "MALFORMED_RESPONSE": "failed",
    "MALFORMED_FUNCTION_CALL": "failed",
}


def answer(reply: Any) -> Answer:
    status: Status
    if reason := (reply.get("promptFeedback") or {}).get("blockReason"):
        status, text = "blocked", reason
    else:
        candidate = reply["candidates"][0]
        finish, parts = candidate.get("finishReason"), (candidate.get("content") or {}).get("parts") or ()
        status = _STATUSES.get(finish, "blocked")
        text = "".join(part.get("text") or "" for part in parts if not part.get("thought"))
        if status in ("blocked", "failed"):
            text = text or finish
    usage = reply.get("usageMetadata") or {}
    # Zero counts are left out, so only the prompt's count tells whether usage was reported.
    output = (usage.get("candidatesTokenCount") or 0) + (usage.get("thoughtsTokenCount") or 0)
    tokens_in = usage.get("promptTokenCount")
    known = output or (tokens_in and status != "ok")
    cached = usage.get("cachedContentTokenCount") or 0
    return Answer(status, text, reply.get("modelVersion"), tokens_in, output if known else None, cached)


def fault(reply: Reply) -> Fault:
    error = error_of(reply)
    details = str(error.get("details"))
    kind: Kind | None = None
    if reply.status == 429 and "PerDay" in details:
        kind = "quota"
    elif (
        "API_KEY_" in details
        or error.get("status") == "FAILED_PRECONDITION"
        or re.search("API key|Invalid JSON payload", error["message"])
    ) and reply.status == 400:
        kind = "setup"
    elif reply.status == 400 and "token count" in error["message"]:
        kind = "row"
    delay = re.search(r"'retryDelay': '([\d.]+)s'", details)
    return fault_of(reply, error["message"], kind, number(delay[1]) if delay else None)


def connect(generator: Generator, key: str | None) -> Client:
    from evenhand.generators.providers.gemini_sdk import GeminiClient

    return GeminiClient(generator, key)


def batches(generator: Generator, key: str | None) -> Batches:
    from evenhand.generators.providers.gemini_sdk import GeminiBatches

    return GeminiBatches(generator, key)
