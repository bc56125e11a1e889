"""The reviews of one claim as one passage that still names them all."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import orjson

from evenhand.schemas.records import Passage

_REVIEW_KEYS = ("publisher", "url", "date", "claimant", "rating", "text")


class Claim(NamedTuple):
    """What memory holds of a folded claim."""

    id: str  # its passage's
    text: str  # its passage's, without house style
    written: str
    language: str
    publishers: tuple[str, ...]
    variants: tuple[str, ...]  # the ids of the other wordings that were folded into it


def fold(
    kept: str, reviews: Sequence[Passage], held_out: Sequence[bool]
) -> tuple[Passage, Claim, list[Passage]]:
    """Gives the passage in the wording whose id is `kept`, its claim, and the reviews that it replaces."""
    fields = [orjson.loads(each.fields) for each in reviews]
    # The earliest review comes first, whatever the order of the sources.
    order = sorted(
        range(len(reviews)),
        key=lambda at: (
            reviews[at].id != kept,
            not fields[at]["publisher"],
            fields[at]["day"] or "undated",
            reviews[at].source,
            reviews[at].fields,
        ),
    )
    passage, own = reviews[order[0]], fields[order[0]]
    # A claim is held out if any of its reviews is.
    origin = reviews[next((at for at in order if held_out[at]), order[0])]
    distinct = dict.fromkeys(tuple(fields[at][key] for key in _REVIEW_KEYS) for at in order)
    publishers = tuple(dict.fromkeys(filter(None, (fields[at]["publisher"] for at in order))))
    variants = tuple(sorted({each.id for each in reviews} - {kept}))
    claim = Claim(kept, passage.text, own.pop("text"), passage.language, publishers, variants)
    own["publisher"] = publishers[0] if publishers else ""
    own["reviews"] = [dict(zip(_REVIEW_KEYS, review, strict=True)) for review in distinct]
    passage = origin._replace(
        id=kept,
        text=passage.text,
        ends=passage.ends,
        language=passage.language,
        fields=orjson.dumps(own).decode(),
    )
    return passage, claim, [reviews[at] for at in order[1:]]


def publisher_shares(claims: Collection[Claim]) -> dict[str, float]:
    """The share of the claims that each publisher reviewed, the largest first. A claim may have several."""
    counts = Counter(publisher for claim in claims for publisher in claim.publishers)
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {publisher: round(count / len(claims), 4) for publisher, count in ranked}
