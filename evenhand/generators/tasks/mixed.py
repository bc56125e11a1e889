"""`mixed`: some sentences of a passage, drawn at random, give way to their counterparts in a rewrite."""

from collections.abc import Sequence

from evenhand.curation.cut import Accept
from evenhand.curation.edges import edge_kind
from evenhand.curation.sentences import sentences
from evenhand.curation.words import words
from evenhand.generators.tasks.rewrite import PROMPT
from evenhand.generators.tasks.splice import Piece, splice, splice_alone
from evenhand.generators.tasks.task import Brief, Job, Pair, Task
from evenhand.schemas.balance import Balance
from evenhand.schemas.records import Prose

_DRAWS = 6
_REACH = 4  # how many sentences from its expected place a counterpart may stand


def _counterparts(human: Sequence[str], ai: Sequence[str]) -> dict[int, int]:
    """Each human sentence's AI sentence: by shared words, then by place. No AI sentence serves twice."""
    theirs = [set(words(sentence)) for sentence in ai]
    scored = []
    for index, sentence in enumerate(human):
        own, expected = set(words(sentence)), (index + 0.5) * len(ai) / len(human) - 0.5
        for other in range(max(0, int(expected) - _REACH), min(len(ai), int(expected) + _REACH + 1)):
            overlap = len(own & theirs[other]) / (len(own | theirs[other]) or 1)
            scored.append((0.05 * abs(other - expected) - overlap, index, other))
    found: dict[int, int] = {}
    taken = set()
    for _, index, other in sorted(scored):
        if index not in found and other not in taken:
            found[index] = other
            taken.add(other)
    return found


def _splice(job: Job, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
    human, rewritten = sentences(job.passage.prose), sentences(ai)
    swaps = {
        index: rewritten[other]
        for index, other in _counterparts(human, rewritten).items()
        if edge_kind(human[index]) == edge_kind(rewritten[other]) == 0
        and accept(human[index], rewritten[other])
    }

    def drawn(attempt: int) -> list[Piece]:
        count = 1 + int(job.draw(("count", attempt)) * (len(human) // 2))
        chosen = set(sorted(swaps, key=lambda index: job.draw(("swap", attempt, index)))[:count])
        return [Piece(swaps[i], True) if i in chosen else Piece(each, False) for i, each in enumerate(human)]

    if not swaps:
        return None
    pairs = (splice(job, drawn(attempt), balance, accept) for attempt in range(_DRAWS))
    return next(filter(None, pairs), None) or splice_alone(job, drawn(0), accept)


def _brief(job: Job) -> Brief | None:
    return Brief(job.passage.text, job.passage.text) if len(job.passage.ends) > 1 else None


MIXED = Task((PROMPT,), brief=_brief, splice=_splice)
