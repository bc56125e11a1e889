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
    tasks: tuple[str, ...]  # ways to say one thing
    personas: tuple[str, ...]


DOMAINS = {
    "stories": Domain(
        "fastdetect_writing",
        "writing",
        (
            "Write a passage from a short story.", "Compose part of a piece of short fiction.",
            "Write an excerpt of a story.", "Produce a few lines of a short tale.",
            "Tell part of a story.", "Write a section of a fictional narrative.",
            "Give me an extract from a brief work of fiction.", "Draft a paragraph of a story.",
            "Make up a bit of a short story.", "Create a snippet of fiction.",
            "Write some of a fictional tale.", "Set down a fragment of a short story.",
        ),
        (
            "an amateur writer posting on an internet forum", "a hobbyist who shares stories on a message board",
            "a forum member who writes fiction for fun", "an unpublished author posting online",
            "someone who writes stories for an online community in their spare time",
            "a casual storyteller on a discussion site",
            "a non-professional writer on a web forum", "a member of an online writing group",
            "a spare-time author replying to a forum thread", "an internet user who dabbles in fiction",
            "a writing enthusiast sharing work on the web", "a weekend writer who posts to an online board",
        ),
    ),
    "reviews": Domain(
        "l2r",
        "Entertainment",
        (
            "Write a review of a film.", "Give your opinion of a movie.",
            "Review a movie.", "Write down what you think of a film.",
            "Produce a film review.", "Write a critique of a movie.",
            "Say what you made of a film.", "Compose a movie review.",
            "Assess a film that you have seen.", "Share your thoughts on a movie.",
            "Write your verdict on a movie.", "Draft a review of a motion picture.",
        ),
        (
            "a film fan typing a quick comment on a website", "a moviegoer dashing off a post online",
            "an ordinary viewer leaving a hasty note on a movie site",
            "a cinema lover jotting a fast comment on the web",
            "a movie buff posting in a hurry on the internet",
            "a member of the audience typing a brief online reaction",
            "someone who likes films and is quickly commenting online",
            "a website user firing off a remark about a film",
            "a casual viewer writing a rushed post on a film forum",
            "a film enthusiast leaving a quick user comment",
            "an internet commenter who has just watched a movie",
            "a fan of movies tapping out a short post on a site",
        ),
    ),
    "news": Domain(
        "imbd",
        "xsum",
        (
            "Write a passage from a news article.", "Compose part of a news report.",
            "Write an excerpt of a news story.", "Produce a few lines of a news item.",
            "Report a piece of news.", "Write a section of a news piece.",
            "Give me an extract from a news report.", "Draft a paragraph of a news article.",
            "Write part of a story for the news.", "Create a snippet of news coverage.",
            "Write some of a press article.", "Set down a fragment of a news story.",
        ),
        (
            "a BBC reporter working to a deadline", "a journalist at the BBC who is short of time",
            "a BBC correspondent filing in a hurry", "a BBC News writer under time pressure",
            "a member of the BBC newsroom with copy due soon", "a busy reporter for BBC News",
            "a BBC staff journalist racing the clock", "a news writer on deadline at the BBC",
            "a hurried journalist on the BBC news desk", "a correspondent who must file quickly for the BBC",
            "a reporter rushing a story for the BBC website", "a BBC newsroom writer with minutes to spare",
        ),
    ),
}  # fmt: skip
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


def unseen(domain: Domain) -> list[Wording]:
    return prompts(domain.tasks[0], domain.personas[0], UNSEEN)


# The prompts before and after, and whether each wording has a counterpart or is set against them all.
REWORDINGS: dict[str, tuple[Put, Put, bool]] = {
    "new templates": (built_in, unseen, False),
    "new words for the one task and persona": (
        built_in,
        lambda domain: prompts(domain.tasks[1], domain.personas[1]),
        True,
    ),
    "new templates, and six new ways to put the task and persona in place of six others": (
        lambda domain: prompts(domain.tasks[::2], domain.personas[::2]),
        lambda domain: prompts(domain.tasks[1::2], domain.personas[1::2], UNSEEN),
        False,
    ),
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
