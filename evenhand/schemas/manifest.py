"""The manifest: a release's recipe, and the record of what came of it."""

from typing import Any

from pydantic import BaseModel, ConfigDict

from evenhand.schemas.findings import Audit
from evenhand.schemas.generator import Generator
from evenhand.schemas.recipe import Recipe, Withdrawal

FORMAT = 1


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)


class Parent(Entry):
    version: int
    digest: str


class SourceEntry(Entry):
    name: str
    """Its path from the recipe, or its URL without credentials."""
    sha256: str
    bytes: int
    license: str


class GeneratorEntry(Entry):
    provider: str
    task: str
    requested_model: str | None
    served_models: list[str]
    """As the responses name them."""
    engines: list[str]
    prompts: list[str]
    """The templates of every step and wording."""
    parameters: dict[str, list[Any]]
    """The values sent; the least and greatest where there were many."""
    input_tokens: int
    output_tokens: int
    usd: float | None
    """The cost of this version's responses, or null where the price is unknown."""


class SubsetCounts(Entry):
    responses: int
    pairs: int
    rows: dict[str, int]
    """By split."""
    rejected: dict[str, int]
    """By reason."""


class Counts(Entry):
    documents: int
    passages: int
    rejected: dict[str, dict[str, int]]
    """By stage and reason, over all subsets."""
    subsets: dict[str, SubsetCounts]


class Statistics(Entry):
    rows: int
    mean: float
    median: float
    sd: float


class ClassLengths(Entry):
    human: Statistics
    ai: Statistics


class Histogram(Entry):
    """Texts in each bin of length. The last count is of all that are longer than the bins reach."""

    start: int
    width: int
    human: list[int]
    ai: list[int]
    auc: float  # of length alone


class Lengths(Entry):
    """In the recipe's `balance.unit`."""

    before: ClassLengths
    """Every usable response, and the passages on offer."""
    after: ClassLengths
    """The released rows."""
    tolerance: float | None
    """To which matching was tightened, if any pair was matched."""
    histograms: dict[str, Histogram] = {}  # before and after, on the same bins, where both classes have texts


class WithdrawalEntry(Withdrawal):
    """A row id means nothing once the row is gone, so the record keeps what it stood for."""

    passage_id: str | None = None
    request_id: str | None = None
    text_id: str | None = None
    copies: list[str] = []
    """Other requests whose responses held the same text."""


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
    """The layout of the release. A reader refuses a higher number than it knows."""
    version: int
    """From 1."""
    parent: Parent | None
    """The version that this one was built on."""
    created: str
    """In UTC, as ISO 8601."""
    digest: str
    """One SHA-256 of all rows, whatever their order or the files' encoding."""
    split_by: str
    """What stays in one split: `group` or `document`."""
    sources: list[SourceEntry]
    """Every input file."""
    generators: dict[str, GeneratorEntry]
    """By name: what was asked, who answered, and the cost."""
    counts: Counts
    """What was read, released and rejected."""
    lengths: dict[str, Lengths]
    """By generator: lengths before and after balancing."""
    shortfalls: dict[str, str]
    """By generator: why it has fewer pairs than were asked for."""
    topics: list[TopicEntry] = []
    """For claims: the topics."""
    withdrawals: list[WithdrawalEntry] = []
    """What the recipe withdraws, and why."""
    audit: Audit
    """The gate's verdict and figures."""
    libraries: dict[str, str]
    """The versions that built it."""
    files: dict[str, FileEntry] = {}
    """Every other file of the release."""


class Manifest(Recipe):
    """A release's recipe with every default filled in, and the record of what came of it."""

    record: Record
    """What the build did."""
    checksum: str = ""
    """The SHA-256 of everything in the file above this line."""

    def author(self, subset: str) -> Generator:
        """The generator that wrote a subset's responses: its own, or the paraphraser for an attack."""
        known = any(each.name == subset for each in self.generators)
        return self.generator(subset if known else str(self.robustness and self.robustness.paraphraser))
