"""Ids and random draws that depend on content alone, never on order or on the machine."""

from hashlib import sha256


def content_id(*parts: object) -> str:
    """An 80-bit id: collisions stay unlikely into the billions of rows."""
    return sha256("\x1f".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:20]


def draw(*parts: object) -> float:
    """A uniform number in [0, 1) that is fixed by its arguments."""
    return int(content_id(*parts)[:13], 16) / 16**13


def number(*parts: object) -> int:
    """The first 64 bits of `content_id`, for arrays."""
    return int(content_id(*parts)[:16], 16)
