"""A made-up feed of fact-checks, a recipe for it, and a stand-in that writes lists."""

import json
import random
import re

from tests.project import write_recipe
from tests.standin import rewrite

SUBJECTS = {
    "vaccine": (
        "The measles vaccine,A flu vaccine,The polio vaccine,A booster vaccine,A rabies vaccine,One vaccine",
        "causes fever in,protects,was injected into,gave immunity to,prevents infection in,was tested on",
        "infants,hospital patients,pregnant women,nurses at the clinic,elderly patients,sick children",
    ),
    "football": (
        "The football coach,A football referee,The football captain,A football striker,A football keeper",
        "missed a penalty in,was sent off during,scored twice in,lost,played badly in,won a trophy after",
        "the cup final,the league match,the derby game,a friendly match,the championship game,the playoffs",
    ),
    "volcano": (
        "The volcano,An island volcano,A dormant volcano,The tallest volcano,An undersea volcano,One volcano",
        "poured lava over,spread ash across,erupted near,threw hot rocks at,sent magma towards,buried",
        "the valley,a mountain village,the crater lake,the northern slopes,a coastal town,the glacier",
    ),
}
_ENDINGS = (
    "last spring,in the year {},for {} days in a row,according to a report of {} pages,{} times,"
    "as {} witnesses told the local newspaper on the following morning"
)


def statement(subject, draw):
    parts = [draw.choice(part.split(",")) for part in (*SUBJECTS[subject], _ENDINGS)]
    return " ".join(parts).format(draw.randrange(10, 2000))


def made_up_claims(subjects=tuple(SUBJECTS), each=14, seed=0):
    """Rows in the styles of three invented fact-checkers."""
    draw = random.Random(seed)
    styles = {"Truth Meter": "Says {}.", "Rumour Desk": "{}", "Quote Watch": "“{}.”"}
    rows = []
    for subject in subjects:
        for number in range(each):
            publisher = list(styles)[number % 3]
            text = styles[publisher].format(statement(subject, draw))
            rows.append({"text": text, "publisher": publisher, "rating": "False", "date": "2024-03-05"})
    return rows


def write_feed(path, rows):
    """In the shape of the Data Commons feed."""
    items = [
        {
            "@type": "ClaimReview",
            "claimReviewed": row["text"],
            "author": {"@type": "Organization", "name": row.get("publisher", "")},
            "datePublished": row.get("date", ""),
            "reviewRating": {"alternateName": row.get("rating", "")},
            "url": row.get("url", ""),
        }
        for row in rows
    ]
    elements = [{"@type": "DataFeedItem", "item": [item]} for item in items] + [{"item": None}]
    path.write_text(json.dumps({"@type": "DataFeed", "dataFeedElement": elements}), encoding="utf-8")


def claims_recipe(folder, rows=None, **keys):
    defaults = {"kind": "claims", "sources": [{"path": "feed.json"}], "generators": []}
    path = write_recipe(folder, **defaults | keys)
    if rows is not None:
        write_feed(folder / "feed.json", rows)
    return path


def asked_words(call):
    return int(re.search(r"about (\d+) words", call.prompt)[1])


def _of_length(words, count, draw):
    fillers = ["reportedly", "then", "also", "once", "indeed", "so", "apparently", "now", "still", "yet"]
    words = list(words)
    while len(words) < count:
        words.insert(draw.randrange(1, len(words)), draw.choice(fillers))
    return " ".join(words[:count]).rstrip(".") + "."


def restater(share):
    """Writes about `share` of the words that it is asked for."""

    def reply(call):
        draw = random.Random(call.seed)
        count = round(asked_words(call) * share * draw.uniform(0.9, 1.1))
        return _of_length(rewrite(call.passage, call.seed).split(), count, draw)

    return reply


def lister(share=1.0):
    def reply(call):
        draw, opening = random.Random(call.seed), call.body["messages"][0]["content"]
        subject = next(name for name in SUBJECTS if name in opening)
        items = [
            _of_length(
                rewrite(statement(subject, draw), draw.random()).split(),
                round(asked_words(call) * share * draw.uniform(0.8, 1.2)),
                draw,
            )
            for _ in range(int(re.search(r"List (\d+)", call.prompt)[1]))
        ]
        numbered = "\n".join(f"{number}. {item}" for number, item in enumerate(items, 1))
        return f"Sure! Here are some statements:\n\n{numbered}\n\nLet me know if you need more!"

    return reply
