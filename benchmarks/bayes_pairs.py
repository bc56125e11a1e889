"""The pairs and prompts of the Bayes factor's benchmark, and its store of log-probabilities."""

import argparse
import json
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from evenhand.audit.bayes.factor import Values
from evenhand.audit.bayes.hypotheses import Hypotheses
from evenhand.audit.bayes.wordings import prompts
from evenhand.curation.sentences import join, sentences, to_prose
from evenhand.schemas.bayes import Wording
from evenhand.schemas.ids import content_id, draw
from evenhand.sources.tables import read_table

TOKENS = 64


class Domain(NamedTuple):
    file: str
    name: str
    tasks: tuple[str, str]  # as first put, and reworded
    personas: tuple[str, str]


DOMAINS = {
    "stories": Domain(
        "fastdetect_writing",
        "writing",
        ("Write a passage from a short story.", "Compose part of a piece of short fiction."),
        (
            "an amateur writer posting on an internet forum",
            "a hobbyist who shares stories on a message board",
        ),
    ),
    "reviews": Domain(
        "l2r",
        "Entertainment",
        ("Write a review of a film.", "Give your opinion of a movie."),
        ("a film fan typing a quick comment on a website", "a moviegoer dashing off a post online"),
    ),
    "news": Domain(
        "imbd",
        "xsum",
        ("Write a passage from a news article.", "Compose part of a news report."),
        ("a BBC reporter working to a deadline", "a journalist at the BBC who is short of time"),
    ),
}
UNSEEN = [
    Wording(plain=plain, persona=persona)
    for plain, persona in (
        ("I have a request. {task}", "I have a request. {task} It should sound like {persona}."),
        ("{task} Thank you!", "Pretend to be {persona}. {task} Thank you!"),
        ("Instructions:\n- {task}", "Instructions:\n- {task}\n- Adopt the style of {persona}"),
        ("Could you help me with this? {task}", "Could you help me with this, playing {persona}? {task}"),
        ("{task}\nNo introduction is needed.", "{task}\nThe author is {persona}. No introduction is needed."),
        ("Respond to this prompt: {task}", "Taking the role of {persona}, respond to this prompt: {task}"),
    )
]
Put = Callable[[Domain], list[Wording]]


def built_in(domain: Domain) -> list[Wording]:
    return prompts(domain.tasks[0], domain.personas[0])


REWORDINGS: dict[str, Put] = {
    "new templates": lambda domain: prompts(domain.tasks[0], domain.personas[0], UNSEEN),
    "new words for the task and persona": lambda domain: prompts(domain.tasks[1], domain.personas[1]),
}


class Row(NamedTuple):
    domain: str
    group: str
    ai: bool
    text: str


class Bench:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        options.store.mkdir(parents=True, exist_ok=True)
        self.store = sqlite3.connect(options.store / "bayes.sqlite")
        self.store.execute("create table if not exists found (key text primary key, value text)")

    def stored(self, keys: Sequence[str], work: Callable[[list[int]], list]) -> list:
        """`work` is given the places of the keys that are not stored yet."""
        query = "select value from found where key = ?"
        missing = [at for at, key in enumerate(keys) if not self.store.execute(query, [key]).fetchone()]
        for start in range(0, len(missing), 32):
            part = missing[start : start + 32]
            values = [(keys[at], json.dumps(value)) for at, value in zip(part, work(part), strict=True)]
            with self.store:
                self.store.executemany("insert or replace into found values (?, ?)", values)
        return [json.loads(self.store.execute(query, [key]).fetchone()[0]) for key in keys]

    def hypotheses(self, domain: Domain, put: Put = built_in) -> Hypotheses:
        return Hypotheses(put(domain), self.options.model, "cpu", TOKENS)

    def pairs(self, part: str) -> list[Row]:
        """One AI text for each human text. A third of the human texts are for choosing."""
        rows = []
        for name, domain in DOMAINS.items():
            read, found = self.hypotheses(domain).read, {}
            table = read_table(
                self.options.data / "pairs" / f"{domain.file}.jsonl", ["id", "domain", "human", "ai"]
            )
            for pair in sorted(table, key=lambda row: draw(row["id"])):
                group = content_id(pair["human"][:100])
                wanted = pair["domain"] == domain.name and (draw("part", group) < 1 / 3) == (part == "choose")
                if wanted and group not in found and len(found) < self.options.pairs:
                    texts = list(own_words(pair, continued=name == "stories"))
                    if not any(read(text).whole for text in texts):
                        found[group] = [Row(name, group, bool(ai), text) for ai, text in enumerate(texts)]
            rows += [row for pair in found.values() for row in pair]
        return rows

    def logs(self, rows: Sequence[Row], put: Put = built_in) -> Values:
        """By row, hypothesis, wording and token. The rows come in the order of their domains."""
        found = []
        for name, domain in DOMAINS.items():
            under = self.hypotheses(domain, put)
            texts = [under.read(row.text) for row in rows if row.domain == name]
            found += self.stored(
                [content_id(self.options.model, under.prompts, text.tokens) for text in texts],
                lambda places, under=under, texts=texts: [
                    each.tolist() for each in under.logs([texts[at] for at in places])
                ],
            )
        return np.array(found)


def own_words(pair: dict[str, str], continued: bool) -> Iterator[str]:
    """A continuation repeats the human text's opening, so both start at the next whole sentence."""
    texts = [to_prose(pair[side]) for side in ("human", "ai")]
    shared = len(commonprefix([each.text for each in texts])) if continued else 0  # noqa: RUF071
    for prose in texts:
        starts = [0, *prose.ends]
        yield join(
            each for each, start in zip(sentences(prose), starts, strict=False) if start >= shared
        ).text
