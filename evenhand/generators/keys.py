"""Which key a generator may send, and how it is kept out of everything else."""

import os
import re

from evenhand.generators.providers import provider
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator

_MASKED_KEY = re.compile(r"(?<![\w-])[\w-]{0,40}\*{4,}[\w-]*")


def key_of(generator: Generator) -> str | None:
    """A provider's usual key goes to that provider alone. A `base_url` gets only the key named for it."""
    if generator.api_key_env:
        variables = [generator.api_key_env]
    elif generator.base_url:
        return None
    else:
        variables = list(provider(generator.provider).KEY_VARIABLES)
    for variable in variables:
        if key := os.environ.get(variable, "").strip():
            if not re.fullmatch(r"[ -~]+", key):
                raise InputError(
                    f"{variable} holds a line break or a character that no key has; set it again"
                )
            return key
    # Anything but an upper-case name may be the key itself, pasted into the wrong place.
    names = " or ".join(name if name.isupper() else "that api_key_env names" for name in variables)
    raise InputError(f'generator "{generator.name}" has no key: set the environment variable {names}')


def without_key(text: str, key: str | None) -> str:
    """Local servers are given dummy keys that are ordinary words, and those must stay in a model's prose."""
    if key and key in text and (len(key) >= 16 or (len(key) >= 8 and not key.isalpha())):
        return text.replace(key, "[key]")
    return text


def safe_message(message: str, key: str | None) -> str:
    """A server's complaint as one short line. Servers quote keys, whole or with the middle starred out."""
    if key and len(key) > 3:
        message = message.replace(key, "[key]")
    return _MASKED_KEY.sub("[key]", " ".join(message[:2000].split()))[:500].encode(errors="replace").decode()
