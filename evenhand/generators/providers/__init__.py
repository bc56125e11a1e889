"""What a provider's module offers. A new provider is a module here, and its name in `Generator.provider`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from importlib import import_module
from typing import Any, Literal, NamedTuple, Protocol, cast

from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Message, Request, Status

Body = Mapping[str, Any]

Kind = Literal[
    "setup",  # the key, the model or the recipe is wrong
    "quota",  # waiting a few minutes will not help
    "limit",  # too fast
    "row",  # this request can never succeed
    "invalid",  # rejected, and nothing says whether for its text or for the recipe
    "unreachable",  # it never left this machine
    "error",  # the server failed, and charged nothing
    "lost",  # the server may have answered and charged, but no answer arrived
]


class Fault(Exception):
    def __init__(self, kind: Kind, message: str, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.wait = wait  # seconds, where the server names them


class Reply(NamedTuple):
    """An HTTP reply of any status, or one line of a batch's results."""

    status: int
    text: str
    headers: Mapping[str, str] = {}


class Answer(NamedTuple):
    status: Status
    text: str
    model: str | None
    input_tokens: int | None
    output_tokens: int | None  # reasoning included
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class JobState(NamedTuple):
    ended: bool
    files: Sequence[str] = ()
    fault: Fault | None = None


class Client(Protocol):
    async def send(self, body: Body) -> Reply:
        """Make one attempt. Raises a Fault only where no reply came."""

    async def close(self) -> None: ...


class Batches(Protocol):
    """A batch service. Every method but `line` may raise a Fault."""

    max_requests: int
    max_bytes: int

    def line(self, request: Request) -> Body: ...

    def upload(self, lines: bytes) -> str: ...

    def create(self, file: str, label: str) -> str: ...

    def find(self, file: str, label: str) -> str | None: ...

    def state(self, job: str) -> JobState: ...

    def download(self, file: str) -> Iterable[str]: ...

    def replies(self, line: Body) -> Iterator[tuple[str, Reply]]:
        """The request's id and its reply, or nothing if the job ended before reaching it."""

    def close(self) -> None: ...


class Provider(Protocol):
    """Only `connect` and `batches` import the SDK."""

    KEY_VARIABLES: Sequence[str]
    PRICE_LIST: str  # the provider's name in genai-prices

    def body(
        self,
        generator: Generator,
        messages: Sequence[Message],
        decoding: Mapping[str, float],
        max_tokens: int,
        seed: int,
    ) -> tuple[Body, int]:
        """The request as sent, and the most output tokens that it can be charged for."""

    def messages(self, body: Body) -> list[Message]: ...

    def answer(self, reply: Any) -> Answer:
        """Read a successful reply's JSON. Any lookup or type error means that it is malformed."""

    def fault(self, reply: Reply) -> Fault: ...

    def connect(self, generator: Generator, key: str | None) -> Client: ...

    def batches(self, generator: Generator, key: str | None) -> Batches: ...


@cache
def provider(name: str) -> Provider:
    return cast(Provider, import_module(f"{__name__}.{name}"))
