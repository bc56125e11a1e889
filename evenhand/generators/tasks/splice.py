"""Texts of mixed authorship: sentences from both sides, with offsets that stay exact through a cut."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from evenhand.audit.switches import inspect_switches
from evenhand.curation.cut import Accept, Span
from evenhand.curation.normalise import normalise
from evenhand.curation.sentences import join, sentences
from evenhand.generators.tasks.task import Job, Pair, balanced
from evenhand.schemas.balance import Balance


class Piece(NamedTuple):
    sentence: str
    by_ai: bool


def splice(job: Job, pieces: Sequence[Piece], balance: Balance, accept: Accept) -> Pair | None:
    """The pieces as one text, paired with the wholly human passage. `spans` are its AI stretches."""
    # Joined as any text is, so that the spacing at a switch is like that between any two sentences.
    mixed = join([piece.sentence for piece in pieces], job.passage.language)
    if sentences(mixed) != [piece.sentence for piece in pieces] or normalise(mixed.text) != mixed.text:
        return None
    places = [
        (end - len(piece.sentence), end, piece.by_ai) for piece, end in zip(pieces, mixed.ends, strict=True)
    ]

    def stretches(span: Span) -> list[list[int]]:
        """Empty unless the span is a plain slice that holds text of both authors."""
        inside = [place for place in places if span.start <= place[0] and place[1] <= span.end]
        if span.text != mixed.text[span.start : span.end] or all(by_ai for _, _, by_ai in inside):
            return []
        runs = (list(run) for by_ai, run in groupby(inside, lambda place: place[2]) if by_ai)
        return [[run[0][0] - span.start, run[-1][1] - span.start] for run in runs]

    def acceptable(human: str, text: str) -> bool:
        start = mixed.text.find(text)
        found = stretches(Span(text, start, start + len(text))) if start >= 0 else []
        return (
            bool(found)
            and accept(human, " ".join(text[first:last] for first, last in found))
            and not inspect_switches(text, found, job.passage.language).fault
        )

    pair = balanced(job.passage.prose, mixed, balance, acceptable)
    spans = stretches(pair.ai) if pair else []
    return pair._replace(columns={"spans": spans}) if pair and spans else None
