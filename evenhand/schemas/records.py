"""The records that pass between stages. Named tuples, because a build makes millions of them."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, Protocol, TypeVar

from evenhand.schemas.reasons import Reason

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    """Runs a stage function over shards and yields the results in order. The built-in `map` is one."""

    def __call__(self, stage: Callable[[Item], Result], shards: Iterable[Item], /) -> Iterator[Result]: ...


class Section(NamedTuple):
    """A chapter, or a table cell: raw paragraphs with blank lines between them. No passage spans two."""

    text: str
    line: int | None = None  # where it starts in the file, from 1, for formats that have lines


class Document(NamedTuple):
    name: str  # survives corrections to a file and reordering of a table
    source: str  # the file, relative to the recipe, or its URL
    sections: Sequence[Section]
    row: int | None = None  # in a table, from 1
    domain: str = "general"
    language: str | None = None  # where the recipe states it
    fields: Mapping[str, str] = {}  # the columns asked for, a title, a claim's publisher


class Prose(NamedTuple):
    """Normalised text, and the offset at which each of its sentences ends."""

    text: str
    ends: Sequence[int]


class Passage(NamedTuple):
    id: str  # content_id(text)
    text: str
    ends: Sequence[int]
    document: str
    source: str
    place: str  # such as "line 120" or "row 7"
    domain: str
    language: str
    fields: str = "{}"  # JSON
    topic: int | None = None

    @property
    def prose(self) -> Prose:
        return Prose(self.text, self.ends)

    def is_from(self, names: Collection[str]) -> bool:
        return self.document in names or self.source in names


class Message(NamedTuple):
    role: Literal["system", "user", "assistant"]
    content: str


class Request(NamedTuple):
    id: str  # a hash of the endpoint, the body and the sample number
    body: Mapping[str, Any]  # exactly as sent
    input_tokens: int  # an estimate
    max_tokens: int


Status = Literal["ok", "truncated", "refused", "blocked", "failed"]


class Response(NamedTuple):
    request_id: str
    status: Status
    text: str  # as received; for a refusal or a failure, the provider's message
    model: str  # as served
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None  # None where the price is unknown
    engine: str | None = None  # for local models: the engine and its quantisation
    raw: str | None = None  # the provider's whole reply


class Exchange(NamedTuple):
    """A row of responses.parquet: a request, its response, and what they were for."""

    request_id: str
    subset: str
    status: str  # a Status, or "unanswered" where the retries ran out
    text: str
    model: str
    passage_id: str | None = None
    topic: int | None = None  # for a list
    clean_id: str | None = None  # for a paraphrase attack, the row that it rewrites
    sample: int = 0
    step: int = 0  # within a task of several steps, or a conversation
    final: bool = True  # false for a step that only feeds the next
    wording: int | None = None
    persona: str | None = None
    decoding: str | None = None  # JSON
    request: str | None = None  # the body as sent, as JSON; None for recorded text
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = None
    engine: str | None = None
    raw: str | None = None


class Rejection(NamedTuple):
    id: str
    subset: str | None
    stage: str
    reason: Reason
    text: str | None
    detail: str | None = None


class Progress(NamedTuple):
    """Where one generator stands. A display gets these a few times a second."""

    generator: str
    total: int
    done: int  # answered in this run
    cached: int
    rejected: int  # truncated, refused, blocked or failed
    usd: float
