"""A loopback server that speaks OpenAI's and Gemini's wire formats, for tests and benchmarks.

    with standin() as server:
        recipe = {"generators": [server.generator("openai")], ...}
        ...
        assert len(server.calls) == 10

`standin(reply)` answers each Call with `reply(call)`: a string, a Reply, a Raw or DROP.
"""

import asyncio
import json
import random
import re
import socket
import threading
import time
from collections import Counter
from contextlib import contextmanager
from dataclasses import dataclass, field

from aiohttp import web

from tests.standin_batches import BatchService

MODELS = {"openai": "gpt-6-luna", "gemini": "gemini-3.1-flash-lite"}
DROP = object()  # close the connection without a word


@dataclass
class Call:
    provider: str
    model: str
    body: dict
    headers: dict  # with lower-case names
    attempt: int  # 1 the first time that this very request arrives
    batch: bool = False
    time: float = field(default_factory=time.monotonic)

    @property
    def prompt(self):
        """The last message."""
        if self.provider == "openai":
            return self.body["messages"][-1]["content"]
        return "".join(part["text"] for part in self.body["contents"][-1]["parts"])

    @property
    def passage(self):
        return self.prompt.split("\n\n", 1)[-1]

    @property
    def seed(self):
        return self.body.get("generationConfig", self.body).get("seed")


@dataclass
class Reply:
    text: str | None
    finish: str = "stop"  # or length, filter, refusal, or a value of the provider's own
    model: str | None = None
    usage: tuple[int, int] | None = None
    delay: float = 0.0
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    status: int
    body: dict | str = ""
    headers: dict = field(default_factory=dict)
    delay: float = 0.0


def error(call, status, message="It went wrong.", *, headers=None, **fields):
    """An error in the format of the call's provider."""
    code = {"code": status} if call.provider == "gemini" else {"type": None, "param": None, "code": None}
    return Raw(status, {"error": {"message": message, **code, **fields}}, headers or {})


_SYNONYMS = {
    "said": "remarked", "very": "quite", "big": "large", "little": "small", "began": "started",
    "asked": "inquired", "seemed": "appeared", "looked": "glanced", "went": "moved", "old": "aged",
    "house": "home", "great": "vast", "often": "frequently", "perhaps": "maybe", "upon": "on",
}  # fmt: skip
_INNER_WORDS = re.compile(r"(?<=\w )[a-zà-ÿа-я]+(?: [a-zà-ÿа-я]+)+(?= \w)")
_HAN = re.compile(r"(?<=[一-鿿])[一-鿿]{2,}(?=[一-鿿])")


def rewrite(text, seed=None):
    """The same sentences and punctuation, with some other words and in another word order."""
    draw = random.Random(f"{seed} {text}")

    def shuffled(words):
        result = []
        while words:
            size = draw.choice((2, 2, 3))
            result += reversed(words[:size])
            words = words[size:]
        return [_SYNONYMS.get(word, word) for word in result]

    text = _INNER_WORDS.sub(lambda run: " ".join(shuffled(run[0].split())), text)
    return _HAN.sub(lambda run: "".join(shuffled(run[0])), text)


_PARTS = [
    part.split(",")
    for part in (
        "The,That,One,Another,Each,Her,His,Their,Our,Some",
        "old,young,tired,quiet,careful,proud,tall,poor,clever,patient,restless,honest,cheerful,stern",
        "farmer,doctor,sailor,teacher,widow,clerk,baker,soldier,painter,judge,driver,nurse,miller,tailor",
        "carried,found,dropped,mended,sold,hid,painted,counted,borrowed,watched,cleaned,brought,lost,kept",
        "a heavy,a broken,the last,a green,the same,a narrow,the other,a wooden,the empty,a little",
        "basket,letter,lamp,ladder,coat,clock,bottle,chair,saddle,kettle,mirror,blanket,bucket,book",
        "near the,behind the,beside the,under the,outside the,inside the,beyond the,above the",
        "bridge,church,market,station,harbour,garden,school,stable,river,kitchen,tower,orchard,mill,inn",
        "before dawn,after supper,that winter,once again,in silence,at noon,with care,last week,all day",
    )
]


def made_up_passages(count, seed=0, sentences=8):
    """Distinct passages of English, at 12 words a sentence."""
    draw = random.Random(seed)
    return [
        " ".join(" ".join(map(draw.choice, _PARTS)) + "." for _ in range(sentences)) for _ in range(count)
    ]


def default_reply(call):
    return rewrite(call.passage, call.seed)


def _openai(call, reply, tokens_in, tokens_out):
    refused = reply.finish == "refusal"
    message = {"content": None if refused else reply.text, "refusal": reply.text if refused else None}
    finish = {"filter": "content_filter", "refusal": "stop"}.get(reply.finish, reply.finish)
    return {
        "id": "chatcmpl-standin",
        "object": "chat.completion",
        "created": 0,
        "model": reply.model or call.model,
        "choices": [{"index": 0, "finish_reason": finish, "message": {"role": "assistant", **message}}],
        "usage": {
            "prompt_tokens": tokens_in,
            "completion_tokens": tokens_out,
            "total_tokens": tokens_in + tokens_out,
        },
    }


def _gemini(call, reply, tokens_in, tokens_out):
    finishes = {"stop": "STOP", "length": "MAX_TOKENS", "filter": "SAFETY", "refusal": "PROHIBITED_CONTENT"}
    content = {"role": "model", "parts": [{"text": reply.text}]} if reply.text else {}
    return {
        "candidates": [{"content": content, "finishReason": finishes.get(reply.finish, reply.finish)}],
        "usageMetadata": {"promptTokenCount": tokens_in, "candidatesTokenCount": tokens_out},
        "modelVersion": reply.model or call.model,
    }


class Server:
    def __init__(self, reply, latency, url):
        self.reply = reply  # may be replaced while the server runs, as may latency
        self.latency = latency
        self.url = url
        self.calls = []
        self.billed = []  # (call, input tokens, output tokens) for each answer
        self.in_flight = self.most_in_flight = 0
        self.batches = BatchService(self)
        self._attempts = Counter()

    def generator(self, provider="openai", **settings):
        """An entry for a recipe's `generators`."""
        base_url = f"{self.url}/v1" if provider == "openai" else self.url
        own = {"name": provider, "provider": provider, "model": MODELS[provider], "base_url": base_url}
        return own | settings

    def respond(self, provider, model, body, headers, batch=False):
        key = (model, repr(body))
        self._attempts[key] += 1
        call = Call(provider, model, body, headers, self._attempts[key], batch)
        self.calls.append(call)
        reply = self.reply(call)
        if reply is DROP or isinstance(reply, Raw):
            return reply
        if not isinstance(reply, Reply):
            reply = Reply(reply)
        usage = reply.usage or (len(call.prompt) // 4 + 7, len(reply.text or "") // 4)
        self.billed.append((call, *usage))
        encode = _openai if provider == "openai" else _gemini
        return Raw(200, encode(call, reply, *usage), reply.headers, reply.delay + self.latency)

    async def route(self, request):
        headers = {name.lower(): value for name, value in request.headers.items()}
        if request.path == "/v1/chat/completions":
            body = json.loads(await request.read())
            raw = self.respond("openai", body["model"], body, headers)
        elif found := re.fullmatch(r"/v1(?:beta)?/models/(.+):generateContent", request.path):
            raw = self.respond("gemini", found[1], json.loads(await request.read()), headers)
        else:
            raw = await self.batches.handle(request, headers)
            raw = DROP if raw is None else Raw(*raw)
        if raw is DROP:
            request.transport.abort()
            return web.Response()
        self.in_flight += 1
        self.most_in_flight = max(self.most_in_flight, self.in_flight)
        try:
            await asyncio.sleep(raw.delay)
        finally:
            self.in_flight -= 1
        text = raw.body if isinstance(raw.body, str) else json.dumps(raw.body)
        kind = "text/html" if text.startswith("<") else "application/json"
        return web.Response(status=raw.status, text=text, content_type=kind, headers=raw.headers)


@contextmanager
def standin(reply=default_reply, *, latency=0.0, port=0):
    listener = socket.create_server(("127.0.0.1", port), backlog=2048)
    server = Server(reply, latency, f"http://127.0.0.1:{listener.getsockname()[1]}")
    loop = asyncio.new_event_loop()
    finished = asyncio.Event()

    async def serve():
        handler = web.Server(
            lambda request: server.route(request), access_log=None, handler_cancellation=True
        )
        runner = web.ServerRunner(handler, shutdown_timeout=0.05)
        await runner.setup()
        await web.SockSite(runner, listener, backlog=2048).start()
        await finished.wait()
        await runner.cleanup()

    thread = threading.Thread(target=loop.run_until_complete, args=(serve(),), daemon=True)
    thread.start()
    try:
        yield server
    finally:
        loop.call_soon_threadsafe(finished.set)
        thread.join()
        loop.close()
