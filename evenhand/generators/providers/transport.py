"""The HTTP clients that the SDKs are given. They make one attempt, and follow no redirect with a key."""

import ssl
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any, cast
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
import httpx2
import yarl

from evenhand.generators.providers import Fault, Reply
from evenhand.schemas.generator import LOOPBACK

CONNECT_SECONDS = 15.0
REPLY_SECONDS = 600.0

_NO_STREAM = httpx2.ByteStream(b"")
_NEVER_SENT = (
    aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError,
    httpx2.ConnectError, httpx2.ConnectTimeout,
)  # fmt: skip


def connection_fault(error: BaseException) -> Fault:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return Fault("setup", f"no secure connection: {error}")

    return Fault(
        "unreachable" if isinstance(error, _NEVER_SENT) else "lost", str(error) or "no reply in time"
    )


def reply_of(response: httpx2.Response) -> Reply:
    headers = response.extensions.get("headers", response.headers)
    return Reply(response.status_code, response.content.decode(errors="replace"), headers)


def with_content(request: httpx2.Request, content: bytes) -> httpx2.Request:
    """Another request like one that FastClient built."""
    return httpx2.Request(
        request.method, request.url, stream=_NO_STREAM, extensions={**request.extensions, "content": content}
    )


class _Received(httpx2.Response):
    """A response whose body is here already, and need not be read from a stream again."""

    @property
    def content(self) -> bytes:
        return cast(bytes, self.extensions["content"])


_parsed = cache(httpx2.URL)


@cache
def _route(address: str) -> tuple[yarl.URL, str | None]:
    """aiohttp can read the proxy from the environment itself, but does so in a thread for each request."""
    url = yarl.URL(address)
    direct = url.host in LOOPBACK or proxy_bypass(str(url.host))
    return url, None if direct else getproxies().get(url.scheme)


@cache
def _trusted() -> ssl.SSLContext:
    """The system's authorities and Mozilla's, since some builds of Python come with none."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    return context


class FastClient(httpx2.AsyncClient):
    """Sends what an SDK built through aiohttp, whose cost does not grow with the requests in flight.

    It goes past httpx's own layers for cookies, redirects and headers, which cost more than aiohttp does.
    """

    def __init__(self, withheld: Collection[str]) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._withheld = withheld
        self._session = aiohttp.ClientSession(
            # Servers commonly close an idle connection after five seconds, and a request would be lost on it.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=REPLY_SECONDS, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        _allow_more_sockets()

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        headers = {
            name: value
            for name, value in dict(parts["headers"]).items()
            if name.lower() not in self._withheld
        }
        extensions = {"headers": headers, "content": parts["content"]}
        return httpx2.Request(method, _parsed(url), stream=_NO_STREAM, extensions=extensions)

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        url, proxy = _route(str(request.url))
        try:
            async with self._session.request(
                request.method,
                url,
                headers=request.extensions["headers"],
                data=request.extensions["content"],
                allow_redirects=False,
                proxy=proxy,
                ssl=_trusted() if url.scheme == "https" else True,
            ) as reply:
                content = await reply.read()
        except (aiohttp.ClientError, OSError) as error:
            raise connection_fault(error) from None
        extensions = {"headers": reply.headers, "content": content}
        return _Received(reply.status, stream=_NO_STREAM, request=request, extensions=extensions)

    async def aclose(self) -> None:
        await self._session.close()


def plain_client(base_url: str | None, withheld: Collection[str]) -> httpx2.Client:
    """For the batch services, where requests are few."""

    def withhold(request: httpx2.Request) -> None:
        for name in withheld:
            request.headers.pop(name, None)

    return httpx2.Client(
        event_hooks={"request": [withhold]},
        timeout=httpx2.Timeout(REPLY_SECONDS, connect=CONNECT_SECONDS),
        trust_env=httpx2.URL(base_url or "").host not in LOOPBACK,
    )


def _allow_more_sockets() -> None:
    """macOS starts a process with room for 256 open files. Windows has no such limit, and no such module."""
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 < soft < 10_240:
            resource.setrlimit(resource.RLIMIT_NOFILE, (min(10_240, hard) if hard > 0 else 10_240, hard))
