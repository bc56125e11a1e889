"""The parts of an error reply that mean the same at every provider."""

import json
import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from evenhand.generators.providers import Fault, Kind, Reply

_KINDS: dict[int, Kind] = {
    400: "invalid", 422: "invalid", 413: "row", 451: "row", 402: "quota", 429: "limit",
    409: "error", 425: "error",
    # Whoever sends these gave up waiting, and the model behind may have gone on.
    408: "lost", 499: "lost", 502: "lost", 504: "lost", 524: "lost",
}  # fmt: skip


def error_of(reply: Reply) -> dict[str, Any]:
    """The error object, wherever this server puts it, and always with a message."""
    try:
        error = json.loads(reply.text)
    except ValueError:
        error = reply.text
    if isinstance(error, list) and error:
        error = error[0]
    if isinstance(error, dict):
        error = error.get("error") or error
    if not isinstance(error, dict):
        error = {"message": error}
    return {**error, "message": str(error.get("message") or error.get("detail") or reply.text)}


def fault_of(reply: Reply, message: str, kind: Kind | None = None, wait: float | None = None) -> Fault:
    """`kind` and `wait` are what the body said. The status and the headers decide the rest."""
    kind = kind or _KINDS.get(reply.status, "error" if reply.status >= 500 else "setup")
    return Fault(kind, f"HTTP {reply.status}: {message}", wait or _retry_after(reply.headers))


def number(text: object) -> float | None:
    """Azure sends -1 where it has no figure."""
    with suppress(ValueError):
        if 0 <= (value := float(str(text))) < math.inf:
            return value
    return None


def _retry_after(headers: Mapping[str, str]) -> float | None:
    if (milliseconds := number(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(value).timestamp() - time.time())
    return number(value)
