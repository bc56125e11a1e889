"""A source file as claims: ClaimReview in JSON or in saved pages, API replies, or any table."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Document, Rejection, Section
from evenhand.schemas.source import Source
from evenhand.sources.claimreview import Claim, NoClaim, claims_in
from evenhand.sources.dates import day_comes_first, iso_day
from evenhand.sources.documents import cell_text, failed_condition, is_table, rejection, table_documents
from evenhand.sources.files import Broken, decode, format_of, read_bytes, reading
from evenhand.sources.formats import BOOKS
from evenhand.sources.grid import fold
from evenhand.sources.json_entries import json_entries, parse_json
from evenhand.sources.locate import SourceFile
from evenhand.sources.tables import is_json, table_columns, table_rows

_HOLDERS = frozenset({"dataFeedElement", "claims"})
_MARKUP_KEYS = {"@type", "@context", "@graph", "claimReviewed", "claimReview", "item"}
_TEXT_COLUMNS = ("text", "claim", "claim_text", "claimReviewed", "statement")
_FIELD_COLUMNS = {
    "publisher": ("publisher", "publisher_name", "fact_checker"),
    "url": ("url", "review_url", "link"),
    "date": ("date", "review_date", "reviewDate", "datePublished", "claim_date"),
    "claimant": ("claimant", "speaker"),
    "rating": ("rating", "textualRating", "verdict", "label"),
}
_HOST = re.compile(
    r"(?:https?://)?(?:[^/@]{0,200}@)?(?:www\.)?([\w-]{1,63}(?:\.[\w-]{1,63}){1,8})(?![^/:?#])", re.IGNORECASE
)


def read_claims(
    file: SourceFile, source: Source, columns: Sequence[str] = ()
) -> Iterator[Document | Rejection]:
    """One document for each review of a claim, with publisher, url, date, day, claimant and rating."""
    kind = BOOKS.get(format_of(file.path))
    with reading(file.name):
        markup = kind != "html" and source.text == "text" and is_json(file.path) and _is_markup(file)
    if kind == "html":
        yield from _from_entries(_scripts(file), file, source, columns)
    elif markup:
        yield from _from_entries(json_entries(file.path, _HOLDERS), file, source, columns)
    elif is_table(file, source):
        yield from _from_table(file, source, columns)
    elif kind == "plain":
        yield from _from_entries(_lines(file), file, source, columns)
    else:
        raise InputError(
            f"{file.name}: claims come from JSON, HTML, a table, or text with one claim to a line"
        )


def _is_markup(file: SourceFile) -> bool:
    sample = list(islice(json_entries(file.path, _HOLDERS), 50))
    entries = [entry for entry in sample if isinstance(entry, dict)]
    if any(isinstance(entry.get("claimReview"), list) for entry in entries):
        return True
    if any(isinstance(found, Claim) for entry in sample for found in claims_in(entry)):
        return True
    # The API answers {} when nothing matches.
    return sample == [{}] or any(
        _MARKUP_KEYS & entry.keys() and not entry.keys() & _TEXT_COLUMNS for entry in entries
    )


def _lines(file: SourceFile) -> Iterator[Any]:
    return (
        {"claimReviewed": line} for line in map(str.strip, decode(read_bytes(file.path)).split("\n")) if line
    )


def _scripts(file: SourceFile) -> Iterator[Any]:
    """A page's JSON-LD as one entry, since one script may refer to another."""
    from evenhand.sources.html import parse

    data = read_bytes(file.path)
    if not data:
        return
    values = []
    for script in parse(decode(data)).css('script[type*="ld+json" i]'):
        text = script.text()
        # Old templates wrap the JSON in a comment or a CDATA section, or end it with a semicolon.
        text = text.replace("<![CDATA[", "").replace("]]>", "")
        start = re.search(r"[\[{]", text)
        value = parse_json(text[start.start() if start else 0 : max(text.rfind("}"), text.rfind("]")) + 1])
        if not isinstance(value, Broken):
            values.append(value)
        elif "claimreview" in text.lower():
            yield value._replace(text=text)
    yield values


def _from_entries(
    entries: Iterator[Any], file: SourceFile, source: Source, columns: Sequence[str]
) -> Iterator[Document | Rejection]:
    number, reported = 0, False
    with reading(file.name):
        for number, entry in enumerate(entries, 1):
            place = f"entry {number}"
            if isinstance(entry, Broken):
                reported = BOOKS.get(format_of(file.path)) == "html"
                yield rejection(file, place, Reason.MALFORMED, entry.text[:2000], entry.problem)
                continue
            for part, found in enumerate(claims_in(entry)):
                at = f"{place}.{part + 1}" if part else place
                if isinstance(found, NoClaim):
                    if not reported or found.reason != Reason.NOT_A_CLAIM:
                        yield rejection(file, at, found.reason, cell_text(entry)[:2000], found.problem)
                    continue
                fields = _completed(found.fields)
                known = {**found.node, **fields} if columns or source.where else {}
                if column := failed_condition(source, known):
                    yield rejection(file, at, Reason.FILTERED, found.text, f'is left out by "{column}"')
                    continue
                fields |= {column: cell_text(known.get(column)) for column in columns}
                name, sections = f"claim-{content_id(found.text)}", (Section(found.text),)
                yield Document(name, file.name, sections, number, source.domain, source.language, fields)
        if not number:
            raise InputError("is empty")


def _from_table(file: SourceFile, source: Source, columns: Sequence[str]) -> Iterator[Document | Rejection]:
    present = set(map(fold, table_columns(file.path, file.name, [source.text])))
    if source.text == "text":
        text = next((name for name in _TEXT_COLUMNS if fold(name) in present), "text")
        source = source.model_copy(update={"text": text})
    homes = {
        field: next((name for name in names if fold(name) in present), field)
        for field, names in _FIELD_COLUMNS.items()
    }
    extra = [column for column in columns if column not in _FIELD_COLUMNS and column != "day"]

    @cache
    def day_first() -> bool | None:
        rows = table_rows(file.path, [source.text], [homes["date"]], file.name)
        return day_comes_first(cell_text(row.get(homes["date"])) for row in rows if isinstance(row, dict))

    for item in table_documents(file, source, extra, list(homes.values())):
        if isinstance(item, Document):
            fields = _completed({field: item.fields[home].strip() for field, home in homes.items()})
            if fields["date"] and not fields["day"]:
                fields["day"] = iso_day(fields["date"], day_first())
            fields |= {column: item.fields[column] for column in extra}
            name = item.name if source.document else f"claim-{content_id(item.sections[0].text)}"
            item = item._replace(name=name, fields=fields)
        yield item


def _completed(fields: dict[str, str]) -> dict[str, str]:
    """With the day, and with the review's site where no publisher is named."""
    host = None if fields["publisher"] else _HOST.match(fields["url"])
    return {**fields, "day": iso_day(fields["date"]), **({"publisher": host[1].lower()} if host else {})}
