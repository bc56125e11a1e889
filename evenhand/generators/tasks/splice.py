"""Texts of mixed authorship: sentences from both sides, with offsets that stay exact through a cut."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from itertools import groupby
from typing import NamedTuple

from evenhand.audit.switches import inspect_switches
from evenhand.curation.cut import Accept
from evenhand.curation.sentences import join, sentences
from evenhand.generators.tasks.task import Job, Pair, balanced
from evenhand.schemas.balance import Balance


class Piece(NamedTuple):
    sentence: str
    by_ai: bool


def splice(
    job: Job,
    pieces: Sequence[Piece],
    balance: Balance,
    accept: Accept,
    suits: Callable[[Sequence[bool]], bool] = bool,
) -> Pair | None:
    """The pieces as one text, paired with the wholly human passage. `spans` are its AI stretches.

    `suits` is told which sentences of a cut are AI, and may refuse it.
    """
    # Joined as any text is, so that the spacing at a switch is like that between any two sentences.
    mixed = join([piece.sentence for piece in pieces], job.passage.language)
    if sentences(mixed) != [piece.sentence for piece in pieces]:
        return None

    def stretches(text: str) -> list[list[int]]:
        """Of a cut, which may have gained quotation marks at its edges. Empty if it does not suit."""
        core = text.strip("\"'")
        if (at := mixed.text.find(core)) < 0:
            return []
        kept = range(bisect_right(mixed.ends, at), bisect_left(mixed.ends, at + len(core)) + 1)
        authors = [pieces[index].by_ai for index in kept]
        if all(authors) or not suits(authors):
            return []
        shift, found = text.find(core) - at, []
        for first, *others in (list(run) for by_ai, run in groupby(kept, lambda i: pieces[i].by_ai) if by_ai):
            last = max(others, default=first)
            start, end = mixed.ends[first] - len(pieces[first].sentence) + shift, mixed.ends[last] + shift
            found.append([0 if first == kept[0] else start, len(text) if last == kept[-1] else end])
        return found

    def acceptable(human: str, text: str) -> bool:
        found = stretches(text)
        return (
            bool(found)
            and accept(human, " ".join(text[start:end] for start, end in found))
            and not inspect_switches(text, found, job.passage.language).fault
        )

    pair = balanced(job.passage.prose, mixed, balance, acceptable)
    return pair and pair._replace(columns={"spans": stretches(pair.ai.text)})


def splice_alone(
    job: Job, pieces: Sequence[Piece], accept: Accept, suits: Callable[[Sequence[bool]], bool] = bool
) -> Pair | None:
    """The pieces as one uncut text, for a passage that no cut of them fits."""
    pair = splice(job, pieces, Balance(method="none"), accept, suits)
    return pair and pair._replace(human=None)
