"""Turn messages into the request that a generator is sent, and name it."""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import PureWindowsPath
from typing import Any

from evenhand.generators.parameters import checked, forbid, merged
from evenhand.generators.providers import provider
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id
from evenhand.schemas.records import Message, Request

_canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode
_TOKENS_PER_MESSAGE = 4


def estimate_tokens(text: str) -> int:
    """Four ASCII characters make a token, as do two of Cyrillic or Arabic, and about one of Chinese."""
    if text.isascii():
        return (len(text) + 3) // 4
    plain = len(text.encode("ascii", "ignore"))
    further_bytes = len(text.encode(errors="replace")) - len(text)
    return (plain + 2 * further_bytes + 3) // 4


@cache
def local_name(model: str) -> str:
    """Requests are published, so one for a local model names its folder without the absolute path."""
    path = PureWindowsPath(model)  # which reads both kinds of slash
    return path.name if path.root else model


def make_request(
    generator: Generator,
    messages: Sequence[Message],
    *,
    sample: int = 0,
    decoding: Mapping[str, float] = {},
    max_tokens: int,
    seed: int = 0,
) -> Request:
    """`max_tokens` is room for visible text. A model that reasons gets more."""
    decoding = checked(generator, decoding)
    forbid(generator, generator.parameters, ("model", "messages"), "the generator's own settings decide it")
    # One seed for all passages would draw the same numbers for each. Some servers take only 31 bits.
    seed = int(content_id(seed, sample, *(message.content for message in messages))[:8], 16) >> 1
    body: Mapping[str, Any]
    if generator.provider == "local":
        own = {"messages": [message._asdict() for message in messages], "max_tokens": max_tokens}
        body = merged(
            {"model": local_name(str(generator.model)), **own, "seed": seed, **decoding}, generator.parameters
        )
    else:
        body, max_tokens = provider(generator.provider).body(generator, messages, decoding, max_tokens, seed)
    input_tokens = sum(estimate_tokens(message.content) + _TOKENS_PER_MESSAGE for message in messages)
    return Request(content_id(generator.endpoint, _canonical(body), sample), body, input_tokens, max_tokens)


def messages_of(generator: Generator, body: Mapping[str, Any]) -> list[Message]:
    # Local requests have the shape of OpenAI's.
    return provider("openai" if generator.provider == "local" else generator.provider).messages(body)


def most_input_tokens(generator: Generator, request: Request) -> int:
    """A bound rather than an estimate: no token is shorter than a byte, and chat templates add a few."""
    messages = messages_of(generator, request.body)
    return 32 + sum(len(message.content.encode(errors="replace")) + 8 for message in messages)
