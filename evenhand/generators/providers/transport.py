"""The HTTP clients that the SDKs are given. They make one attempt, and follow no redirect with a key."""

from collections.abc import Collection
from contextlib import suppress
from functools import cache
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx2

from evenhand.generators.providers import Fault
from evenhand.schemas.generator import LOOPBACK

CONNECT_SECONDS = 15.0
REPLY_SECONDS = 600.0

_NEVER_SENT = (
    aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError, aiohttp.ClientHttpProxyError,
    httpx2.ConnectError, httpx2.ConnectTimeout,
)  # fmt: skip


def connection_fault(error: BaseException) -> Fault:
    if isinstance(error, aiohttp.ClientSSLError):
        return Fault("setup", f"no secure connection: {error}")

    return Fault(
        "unreachable" if isinstance(error, _NEVER_SENT) else "lost", str(error) or "no reply in time"
    )


@cache
def _proxy(scheme: str, host: str) -> str | None:
    return None if host in LOOPBACK or proxy_bypass(host) else getproxies().get(scheme)


class FastClient(httpx2.AsyncClient):
    """Sends what an SDK built through aiohttp, whose cost does not grow with the requests in flight.

    Going past httpx's own layers, for cookies, redirects and streams, saves a third of a request's CPU time.
    """

    def __init__(self, withheld: Collection[str]) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._withheld = {*withheld, "accept-encoding"}
        self._session = aiohttp.ClientSession(
            # Servers commonly close an idle connection after five seconds, and a request would be lost on it.
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=4),
            timeout=aiohttp.ClientTimeout(total=REPLY_SECONDS, sock_connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
        )
        _allow_more_sockets()

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        url = request.url
        headers = [pair for pair in request.headers.multi_items() if pair[0] not in self._withheld]
        try:
            async with self._session.request(
                request.method,
                str(url),
                headers=headers,
                data=request.content,
                allow_redirects=False,
                proxy=_proxy(url.scheme, url.host),
            ) as reply:
                content = await reply.read()
        except (aiohttp.ClientError, OSError) as error:
            raise connection_fault(error) from None
        decoded = [pair for pair in reply.raw_headers if pair[0].lower() != b"content-encoding"]
        return httpx2.Response(reply.status, headers=decoded, content=content, request=request)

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
