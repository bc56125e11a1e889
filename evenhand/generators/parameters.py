"""A recipe's `decoding` and `parameters`, checked before they enter a request."""

from collections.abc import Collection, Mapping
from typing import Any

from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator

RANGES = {
    "temperature": (0, 2),
    "top_p": (0, 1),
    "top_k": (-1, 1_000_000),
    "min_p": (0, 1),
    "typical_p": (0, 1),
    "frequency_penalty": (-2, 2),
    "presence_penalty": (-2, 2),
    "repetition_penalty": (0, 10),
    "repeat_penalty": (0, 10),
}

# Tokens that a model may spend on reasoning before it writes, by effort. They count towards the limit.
REASONING_ROOM = {"none": 0, "minimal": 512, "low": 4096, "medium": 8192, "high": 16384}
MOST_REASONING_ROOM = 32768


def checked(generator: Generator, decoding: Mapping[str, float]) -> dict[str, float]:
    """Gives each number one spelling, so that `1` and `1.0` are the same request."""
    for name, value in decoding.items():
        if name not in RANGES:
            raise InputError(
                f'generator "{generator.name}": unknown decoding setting "{name}"; '
                f"use one of {', '.join(RANGES)}, or put it under parameters"
            )
        low, high = RANGES[name]
        if not low <= value <= high or (name == "top_k" and value != int(value)):
            kind = "a whole number" if name == "top_k" else "a number"
            raise InputError(
                f'generator "{generator.name}": decoding.{name} is {value}; give {kind} from {low} to {high}'
            )
    return {name: int(value) if name == "top_k" else float(value) for name, value in decoding.items()}


def forbid(generator: Generator, given: Mapping[str, Any], names: Collection[str], why: str) -> None:
    for name in given:
        if name in names and given[name] is not None:
            raise InputError(f'generator "{generator.name}": remove "{name}", because {why}')


def merged(body: Mapping[str, Any], parameters: Mapping[str, Any]) -> dict[str, Any]:
    """`body` with the recipe's parameters on top. A null takes a field out."""
    result = dict(body)
    for name, value in parameters.items():
        if value is None:
            result.pop(name, None)
        elif isinstance(value, dict) and isinstance(result.get(name), dict):
            result[name] = merged(result[name], value)
        else:
            result[name] = value
    return result


def token_limit(generator: Generator, value: object) -> int:
    if not isinstance(value, int) or value < 1:
        raise InputError(
            f'generator "{generator.name}": its parameters leave no limit on the length of a response, '
            "so its cost has no bound; set max_tokens on the generator instead"
        )
    return value
