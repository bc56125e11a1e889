"""One review of a claim as a passage, and whether the recipe's filter and language let it through."""

import re
from collections.abc import Mapping, Sequence

import orjson

from evenhand.curation.house_style import neutral_style
from evenhand.curation.language import base_language, detect_language, is_language
from evenhand.curation.sentences import to_prose
from evenhand.schemas.claims import Filter
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Passage, Rejection

LONGEST = 2000  # characters; beyond this it is an article that was pasted into the claim's field
PREFIX = "claim-"

# Marks that would make the normaliser take the whole claim for a list item or a heading.
_MARKER = re.compile(r"^(?:(?:[-*+–#]{1,6}|\(?\d{1,2}[.)]) |[•◦▪‣⁃●] ?)+(?=\D)")
_WORD = re.compile(r"[^\s!-/:-@\[-`{-~“”‘’]+")
_HOST = re.compile(r"(?:\w+://)?([^/?#]*)")


def _spaced(name: str) -> str:
    return f" {' '.join(_WORD.findall(name.casefold())) or name} "


def failed_filter(wanted: Filter, review: Mapping[str, str]) -> str | None:
    """The first key of the filter that the review does not pass."""

    def is_published_by(names: Sequence[str]) -> bool:
        host = _HOST.match(review["url"])
        own = _spaced(review["publisher"]) + _spaced(host[1] if host else "")
        return any(_spaced(name) in own for name in names)

    def is_rated(names: Sequence[str]) -> bool:
        return _spaced(review["rating"]) in map(_spaced, names)

    day = review["day"]
    failures = {
        "publishers": wanted.publishers and not is_published_by(wanted.publishers),
        "exclude_publishers": wanted.exclude_publishers and is_published_by(wanted.exclude_publishers),
        "ratings": wanted.ratings and not is_rated(wanted.ratings),
        "exclude_ratings": wanted.exclude_ratings and is_rated(wanted.exclude_ratings),
        "since": wanted.since and day < wanted.since,
        "until": wanted.until and (not day or day[: len(wanted.until)] > wanted.until),
    }
    return next((key for key, failed in failures.items() if failed), None)


def screen(recipe: Recipe, review: Document) -> tuple[Passage | None, Rejection | None]:
    """The passage, if the text makes one, and why the review is left out, if it is.

    The passage's `fields` are the review's, and its `text` as written.
    """
    written = "\n\n".join(section.text for section in review.sections)
    place = f"row {review.row}"

    def rejection(name: str, stage: str, reason: Reason, problem: str) -> Rejection:
        # Those that a recipe leaves out may be left out because it has no right to publish them.
        text = None if key else written[:LONGEST]
        return Rejection(name, None, stage, reason, text, f"{review.source}: {place} {problem}")

    key, line = failed_filter(recipe.filter, review.fields), " ".join(written.split())
    if len(line) > LONGEST:
        return None, rejection(content_id(line), "read", Reason.TOO_LONG, f"has over {LONGEST:,} characters")
    if review.language:
        language = base_language(review.language)
    else:
        language = detect_language(written)[0] if recipe.language == "any" else recipe.language
    text, ends = neutral_style(to_prose(_MARKER.sub("", line), language), language)
    if not text:
        return None, rejection(content_id(line), "read", Reason.NOT_PROSE, "holds no sentence")

    name = content_id(text)
    document = PREFIX + name if review.name.startswith((PREFIX, "row-")) else review.name
    fields = orjson.dumps({**review.fields, "text": written}).decode()
    passage = Passage(name, text, ends, document, review.source, place, review.domain, language, fields)
    if key:
        return passage, rejection(name, "filter", Reason.FILTERED, f"is left out by filter.{key}")
    if recipe.language not in (language, "any") or not (
        review.language or is_language(written, recipe.language, recipe.language_threshold)
    ):
        return passage, rejection(name, "language", Reason.WRONG_LANGUAGE, f'is not in "{recipe.language}"')
    return passage, None
