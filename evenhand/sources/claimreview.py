"""The claims in schema.org ClaimReview markup and in replies of the Google Fact Check API."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from evenhand.schemas.reasons import Reason
from evenhand.sources.documents import cell_text

Node = Mapping[str, Any]


class Claim(NamedTuple):
    text: str
    fields: dict[str, str]
    node: Node  # as found, for any further key that a recipe asks for


class NoClaim(NamedTuple):
    reason: Reason
    problem: str


def claims_in(entry: Any) -> Iterator[Claim | NoClaim]:
    """Every review in one entry, however it is wrapped. An entry with none gives one NoClaim."""
    reviews: list[Node] = []
    by_id: dict[str, Node] = {}
    stack = [entry]
    while stack:
        node = stack.pop()
        if isinstance(node, list):
            stack += reversed(node)
        elif isinstance(node, dict):
            if "claimReviewed" in node or "claimReview" in node or _is_a(node, "ClaimReview"):
                reviews.append(node)
                continue
            if isinstance(node.get("@id"), str) and len(node) > 1:
                by_id[node["@id"]] = node
            stack += reversed(node.values())
    if not reviews:
        yield NoClaim(Reason.NOT_A_CLAIM, "holds no ClaimReview")
    for review in reviews:
        if "claimReview" in review and "claimReviewed" not in review:
            texts, details = review.get("text"), _api_details(review)
        else:
            texts, details = review.get("claimReviewed"), [_markup_details(review, by_id)]
        for value in _listed(texts) or [None]:
            text = value.get("@value") or value.get("text") or value if isinstance(value, dict) else value
            if text is not None and not isinstance(text, str):
                yield NoClaim(Reason.MALFORMED, "has a claim that is not text")
            elif not cell_text(text).strip():
                yield NoClaim(Reason.EMPTY, "has a review with no claim")
            else:
                yield from (Claim(cell_text(text), fields, review) for fields in details)


def _api_details(claim: Node) -> list[dict[str, str]]:
    reviews = [review for review in _listed(claim["claimReview"]) if isinstance(review, dict)]
    return [
        {
            "publisher": _name(review.get("publisher")) or _text(_first(review.get("publisher")).get("site")),
            "url": _text(review.get("url")),
            "date": _text(review.get("reviewDate")) or _text(claim.get("claimDate")),
            "claimant": _name(claim.get("claimant")),
            "rating": _text(review.get("textualRating")),
        }
        for review in reviews or [{}]
    ]


def _markup_details(review: Node, by_id: Mapping[str, Node]) -> dict[str, str]:
    def linked(value: Any) -> list[Any]:
        return [by_id.get(_text(_first(item).get("@id")), item) for item in _listed(value)]

    claim, rating = _first(linked(review.get("itemReviewed"))), linked(review.get("reviewRating"))
    # The publisher is the organisation, though some sites name the journalist as one.
    outlets = [
        author
        for author in linked(review.get("author"))
        if not _is_a(_first(author), "Person") and "/author" not in _text(_first(author).get("url"))
    ]
    verdicts = (_first(rating).get(key) for key in ("alternateName", "name", "ratingValue"))
    return {
        "publisher": _name(outlets[:1]) or _name(linked(review.get("publisher"))),
        "url": _text(review.get("url")),
        "date": _text(review.get("datePublished")) or _text(claim.get("datePublished")),
        "claimant": _name(linked(claim.get("author"))),
        "rating": next(filter(None, map(_text, verdicts)), _text(rating)),
    }


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _first(value: Any) -> Node:
    return next((item for item in _listed(value) if isinstance(item, dict)), {})


def _is_a(node: Node, kind: str) -> bool:
    return any(isinstance(name, str) and name.endswith(kind) for name in _listed(node.get("@type")))


def _text(value: Any) -> str:
    if isinstance(value, str):
        return cell_text(value).strip()
    values = (item.get("@value") if isinstance(item, dict) else item for item in _listed(value))
    return ", ".join(
        filter(None, (cell_text(item).strip() for item in values if not isinstance(item, dict | list)))
    )


def _name(value: Any) -> str:
    return _text([_text(item.get("name")) if isinstance(item, dict) else item for item in _listed(value)])
