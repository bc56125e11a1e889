"""The manifest: a release's recipe, and the record of what came of it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from evenhand.schemas.findings import Audit
from evenhand.schemas.recipe import Recipe, Withdrawal

FORMAT = 1


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)


class Parent(Entry):
    version: int
    digest: str


class SourceEntry(Entry):
    name: str
    sha256: str
    bytes: int
    license: str


class GeneratorEntry(Entry):
    provider: str
    task: str
    requested_model: str | None
    served_models: list[str]
    engines: list[str]
    prompts: list[str]
    parameters: dict[str, list[Any]]  # the values sent; the least and greatest where there were many
    input_tokens: int
    output_tokens: int
    usd: float | None


class SubsetCounts(Entry):
    responses: int
    pairs: int
    rows: dict[str, int]  # by split
    rejected: dict[str, int]  # by reason


class Counts(Entry):
    documents: int
    passages: int
    rejected: dict[str, dict[str, int]]  # by stage and reason, over all subsets
    subsets: dict[str, SubsetCounts]


class Statistics(Entry):
    rows: int
    mean: float
    median: float
    sd: float


class ClassLengths(Entry):
    human: Statistics
    ai: Statistics


class Lengths(Entry):
    """In the recipe's `balance.unit`."""

    before: ClassLengths  # every usable response, and the passages on offer
    after: ClassLengths
    tolerance: float | None  # to which matching was tightened, if any pair was matched


class WithdrawalEntry(Withdrawal):
    """A row id means nothing once the row is gone, so the record keeps what it stood for."""

    passage_id: str | None = None
    request_id: str | None = None
    text_id: str | None = None


class TopicEntry(Entry):
    id: int
    keywords: list[str]
    size: int
    selected: int
    publishers: dict[str, float] = {}


class FileEntry(Entry):
    sha256: str
    bytes: int
    rows: int | None = None


class Record(Entry):
    format: int = FORMAT
    version: int
    parent: Parent | None
    created: str
    digest: str
    split_by: str
    sources: list[SourceEntry]
    generators: dict[str, GeneratorEntry]
    counts: Counts
    lengths: dict[str, Lengths]
    shortfalls: dict[str, str]  # per subset, why it has fewer pairs than were asked for
    topics: list[TopicEntry] = []
    withdrawals: list[WithdrawalEntry] = []
    audit: Audit
    libraries: dict[str, str]
    files: dict[str, FileEntry] = {}


class Manifest(Recipe):
    record: Record
    checksum: str = ""
    """The SHA-256 of everything in the file above this line."""
