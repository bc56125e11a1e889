"""The recipe's `topics:`, and the record of one topic."""

from typing import Annotated, Any, Literal, NamedTuple

from pydantic import Field, StringConstraints, model_validator

from evenhand.schemas.settings import Settings

UNASSIGNED = -1

Phrase = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=1000)]


class Selector(Settings):
    """One way to pick claims. A bare number is a topic id and a bare string is a query."""

    topic: Annotated[int, Field(ge=UNASSIGNED, strict=True)] | None = None
    """Every claim of the topic with this id."""
    keyword: Phrase | None = None
    """Claims that hold this word or phrase, and every claim of the topics that list it as a keyword."""
    query: Phrase | None = None
    """Claims about this subject, in whatever words."""

    @model_validator(mode="before")
    @classmethod
    def _read_short_forms(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"query": given}
        return {"topic": given} if isinstance(given, int) else given

    @model_validator(mode="after")
    def _require_one(self) -> "Selector":
        if [self.topic, self.keyword, self.query].count(None) != 2:
            raise ValueError("give exactly one of topic, keyword and query")
        return self


class Topics(Settings):
    min_size: int = Field(10, ge=2)
    """The fewest claims that make a topic."""
    method: Literal["leiden", "hdbscan"] = "leiden"
    """leiden is fast and assigns nearly every claim; hdbscan is BERTopic's stock UMAP and HDBSCAN."""
    model: str | None = None
    """A sentence-transformers model, by Hugging Face name or folder. The default suits the language."""
    select: list[Selector] = []
    """Topic ids, queries such as "war in Ukraine", or {keyword: word}. Empty selects every claim."""
    review: str | None = None
    """A file in which single claims are kept or dropped."""

    @model_validator(mode="before")
    @classmethod
    def _read_lone_selector(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("select"), str | int | dict):
            return {**given, "select": [given["select"]]}
        return given


class Topic(NamedTuple):
    id: int
    size: int
    keywords: tuple[str, ...]  # the most telling first
    examples: tuple[str, ...]  # its most central claims
    x: float  # its place on the map, from 0 to 1: similar topics lie close together
    y: float
