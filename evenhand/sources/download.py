"""Fetches a URL into the cache, and again only when it has changed."""

import logging
import mimetypes
import tempfile
from collections.abc import Collection, Mapping
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpx2
import orjson

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.sources.cache import cache_folder
from evenhand.sources.files import format_of

MAX_DOWNLOAD = 50 * 2**30
_VALIDATORS = {"etag": "If-None-Match", "last-modified": "If-Modified-Since"}
_TYPES = {
    "application/jsonl": ".jsonl",
    "application/ld+json": ".json",
    "application/x-ndjson": ".jsonl",
    "application/xhtml+xml": ".html",
    "application/vnd.apache.parquet": ".parquet",
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": ".xlsx",
    "application/epub+zip": ".epub",
    "text/markdown": ".md",
}


def public_url(url: str) -> str:
    """A URL that is safe to record. A query may hold a key, so a hash stands in for it."""
    scheme, _, rest = url.partition("://")
    rest, _, query = rest.partition("#")[0].partition("?")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}" + (
        f"?{content_id(query)[:8]}" if query else ""
    )


def download(
    url: str, formats: Collection[str], *, changes: bool = True, headers: Mapping[str, str] | None = None
) -> Path:
    """The cached copy, under a suffix from `formats` where the URL or the server gives one."""
    folder = cache_folder() / "downloads" / content_id(url)
    note = folder / "note.json"
    known: dict[str, str] = orjson.loads(note.read_bytes()) if note.exists() else {}
    cached = folder / known["file"] if known and (folder / known["file"]).exists() else None
    if cached and not changes:
        return cached
    conditions = {ask: known[told] for told, ask in _VALIDATORS.items() if cached and told in known}
    try:
        with httpx2.stream(
            "GET",
            url,
            headers={"User-Agent": "evenhand", **conditions, **(headers or {})},
            follow_redirects=True,
            timeout=httpx2.Timeout(60, connect=10),
        ) as reply:
            if cached and reply.status_code == 304:
                return cached
            if reply.status_code == 200:
                return _save(reply, folder / f"file{_suffix(url, reply, formats)}", note)
            problem = f"the server answered {reply.status_code} {reply.reason_phrase}"
            passing = reply.status_code == 429 or reply.status_code >= 500
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        problem, passing = type(error).__name__, True
    if cached and passing:
        logging.getLogger(__name__).warning("%s: %s; using the cached copy", public_url(url), problem)
        return cached
    raise InputError(
        f"{public_url(url)}: cannot be downloaded ({problem}); check the address and your access"
    )


def _suffix(url: str, reply: httpx2.Response, formats: Collection[str]) -> str:
    message = Message()
    for header in ("content-disposition", "content-type"):
        message[header] = reply.headers.get(header, "")
    names = (unquote(urlsplit(url).path), message.get_filename() or "", reply.url.path)
    kind = message.get_content_type()
    suffixes = (*map(format_of, names), _TYPES.get(kind) or mimetypes.guess_extension(kind) or "")
    return next((suffix for suffix in suffixes if suffix in formats), ".txt")


def _save(reply: httpx2.Response, target: Path, note: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        part = Path(scratch, "part")
        with part.open("wb") as stream:
            for block in reply.iter_bytes():
                stream.write(block)
                if stream.tell() > MAX_DOWNLOAD:
                    name = public_url(str(reply.url))
                    raise InputError(f"{name}: is over {MAX_DOWNLOAD >> 30} GB; download it and use `path`")
        part.replace(target)
        told = {key: reply.headers[key] for key in _VALIDATORS if key in reply.headers}
        part.write_bytes(orjson.dumps({"file": target.name, **told}))
        part.replace(note)
    return target
