"""What a task is: the prompts that it sends, and how a response and its passage become a pair."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from evenhand.curation.cut import Accept, Span, cut_pair
from evenhand.curation.edges import edge_kind, gap
from evenhand.curation.sentences import length
from evenhand.curation.similarity import COPY_THRESHOLD
from evenhand.schemas.balance import Balance
from evenhand.schemas.ids import draw
from evenhand.schemas.records import Passage, Prose


class Job(NamedTuple):
    """One try at one passage."""

    passage: Passage
    sample: int
    seed: int
    recorded: bool = False  # the response was not asked for here, so the prompt is unknown

    def draw(self, purpose: object) -> float:
        return draw(self.seed, purpose, self.passage.id, self.sample)


class Brief(NamedTuple):
    shown: str  # the {text} of the prompt
    target: str  # the human text whose length the response should have


class Pair(NamedTuple):
    human: Span | None  # None where the AI text must find a partner by length
    ai: Span
    columns: Mapping[str, Any] = {}  # of the AI row


def whole(prose: Prose) -> Span:
    return Span(prose.text, 0, len(prose.text))


def within(span: Span, ending: Prose, text: Prose) -> Span:
    """A span of the ending of a text, with its offsets into all of it."""
    shift = len(text.text) - len(ending.text)
    return Span(span.text, span.start + shift, span.end + shift)


def balanced(human: Prose, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
    """The two as a pair, as far as the recipe's method can make them one."""
    if not (human.text and ai.text):
        return None
    if balance.method == "cut":
        spans = cut_pair(human, ai, balance, accept)
        return Pair(*spans) if spans else None
    fits = gap(length(human.text, balance.unit), length(ai.text, balance.unit)) <= balance.tolerance
    fits = fits and edge_kind(human.text) == edge_kind(ai.text)
    usable = (fits or balance.method == "none") and accept(human.text, ai.text)
    return Pair(whole(human), whole(ai)) if usable else None


def _whole_passage(job: Job) -> Brief | None:
    return Brief(job.passage.text, job.passage.text)


def _whole_texts(job: Job, ai: Prose) -> tuple[Prose, Prose]:
    return job.passage.prose, ai


class Task(NamedTuple):
    # A template per request; each after the first gets the response before it as {text}.
    # A recipe's `prompt` replaces the last.
    steps: tuple[str, ...]
    claim_steps: tuple[str, ...] | None = None
    brief: Callable[[Job], Brief | None] = _whole_passage  # None where the passage is too short
    # What the two classes may keep: an ending of the passage and one of the response.
    sides: Callable[[Job, Prose], tuple[Prose, Prose]] = _whole_texts
    splice: Callable[[Job, Prose, Balance, Accept], Pair | None] | None = (
        None  # for an AI row with two authors
    )
    columns: Callable[[str, str], Mapping[str, Any]] | None = None  # from the passage and the AI text
    copy_threshold: float = COPY_THRESHOLD
    matchable: bool = True  # a response that its passage does not fit may pair with another
    from_memory: bool = False  # the model writes text that it was not shown: it may recite, or run on

    def pair(self, job: Job, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
        if self.splice:
            return self.splice(job, ai, balance, accept)
        human, written = self.sides(job, ai)
        pair = balanced(human, written, balance, accept)
        if not (pair and pair.human):
            return None
        return Pair(within(pair.human, human, job.passage.prose), within(pair.ai, written, ai))

    def is_long_enough(self, job: Job, ai: Prose) -> bool:
        brief = self.brief(job)
        return bool(brief and len(ai.text) >= len(brief.target))
