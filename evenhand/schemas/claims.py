"""The keys of a claims recipe, and what `topics` reports."""

from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from evenhand.schemas.settings import Settings
from evenhand.schemas.topics import Phrase

CLAIMS_KEYS = ("language", "language_threshold", "filter", "topics")
LANGUAGE_THRESHOLD = 0.3


def _as_names(given: Any) -> Any:
    """One name may stand without a list, and YAML reads the rating "false" as a boolean."""
    names = given if isinstance(given, list) else [given]
    return [str(name).lower() if isinstance(name, bool) else name for name in names]


def _as_language(given: str) -> str:
    code = given.strip().lower().replace("_", "-").partition("-")[0]
    if not (code.isascii() and code.isalpha() and len(code) in (2, 3)):
        raise ValueError("give a language code such as en or pt, or any")
    return code


def _as_period(given: str) -> str:
    from datetime import date

    try:
        if len(given) in (4, 7, 10) and str(date.fromisoformat(f"{given}-01-01"[:10])).startswith(given):
            return given
    except ValueError:
        pass
    raise ValueError("give a day, a month or a year, as 2022-02-24, 2022-02 or 2022")


Names = Annotated[
    list[Phrase], BeforeValidator(_as_names, json_schema_input_type=str | bool | list[str | bool])
]
Language = Annotated[str, AfterValidator(_as_language)]
Period = Annotated[str, AfterValidator(_as_period)]


class Filter(Settings):
    """Which reviews count. A claim stays if one of its reviews passes."""

    publishers: Names = []
    """Only these. Each is a name, some words of a name, or a site such as politifact.com."""
    exclude_publishers: Names = []
    """All but these."""
    ratings: Names = []
    """Only these, as the publishers write them, in any letter case."""
    exclude_ratings: Names = []
    """All but these."""
    since: Period | None = None
    """The first day, month or year. With `since` or `until`, reviews that have no date are left out."""
    until: Period | None = None
    """The last day, month or year."""

    @model_validator(mode="after")
    def _in_order(self) -> "Filter":
        if self.since and self.until and self.since[: len(self.until)] > self.until:
            raise ValueError("since comes after until")
        return self


class ListedTopic(BaseModel):
    id: int
    size: int
    selected: int
    keywords: list[str]
    examples: list[str]
    publishers: dict[str, float]  # the share of its claims that each reviewed, the largest first


class TopicList(BaseModel):
    claims: int
    unassigned: int
    selected: int
    rejected: dict[str, int]  # by reason, before clustering
    publishers: dict[str, float]  # of the selected claims
    topics: list[ListedTopic]
    out: str
    map: str
    review: str | None
