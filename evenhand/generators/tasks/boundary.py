"""`boundary`: a human start and an AI ending, with the switch at a random sentence."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate, dropwhile

from evenhand.curation.cut import Accept
from evenhand.curation.edges import starts_lower
from evenhand.curation.sentences import sentences
from evenhand.curation.similarity import RUN_WORDS, is_copy
from evenhand.curation.words import words
from evenhand.generators.tasks.continuation import PROMPT, after, breaks, brief_at, new_part
from evenhand.generators.tasks.splice import Piece, splice, splice_alone
from evenhand.generators.tasks.task import Job, Pair, Task
from evenhand.schemas.balance import Balance
from evenhand.schemas.records import Prose

_FEWEST_SENTENCES = 3  # with two, the switch has only one place to be


def _switch(job: Job) -> int:
    ends = breaks(job.passage.prose) if len(job.passage.ends) >= _FEWEST_SENTENCES else []
    return ends[int(job.draw("switch") * len(ends))] if ends else 0


def _sides(job: Job, ai: Prose) -> tuple[Prose, Prose]:
    """Recorded text was not written for this switch, so it takes over as far into itself."""
    passage, switch = job.passage.prose, _switch(job)
    if job.recorded:
        place = switch / len(passage.text) * len(ai.text)
        rest = after(ai, min(breaks(ai), key=lambda end: abs(end - place), default=0))
        return passage, min(rest, new_part(passage, switch, ai), key=lambda each: len(each.text))
    return passage, new_part(passage, switch, ai)


def _is_near(place: float, slack: float, by_ai: Sequence[bool]) -> bool:
    """Whether a cut has its switch within `slack` sentences of `place`, a share of all that it could be."""
    wanted = 1 + int(place * (len(by_ai) - 1))
    return len(by_ai) >= _FEWEST_SENTENCES and abs(by_ai.count(False) - wanted) <= slack


def _splice(job: Job, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
    passage, switch = job.passage, _switch(job)
    if not switch:
        return None
    start = sentences(passage.prose)[: list(passage.ends).index(switch) + 1]
    # A sentence that the model took from the passage is not its own.
    ending = (
        sentence
        for sentence in sentences(_sides(job, ai)[1])
        if len(words(sentence)) < RUN_WORDS or not is_copy(passage.text, sentence)
    )
    pieces = [Piece(each, False) for each in start]
    pieces += [Piece(each, True) for each in dropwhile(starts_lower, ending)]
    # Left to itself, the cut takes more from the end than from the start, and so moves every switch later.
    tests = [partial(_is_near, job.draw("switch"), slack) for slack in (0, 1, len(pieces))]
    pair = next(filter(None, (splice(job, pieces, balance, accept, suits) for suits in tests)), None)
    if not pair:
        sizes = [0, *accumulate(len(piece.sentence) + 1 for piece in pieces)]
        counts = range(max(len(start) + 1, _FEWEST_SENTENCES), len(sizes))
        count = min(counts, key=lambda count: abs(sizes[count] - len(passage.text)), default=0)
        pair = splice_alone(job, pieces[:count], accept) if count else None
    return pair and pair._replace(columns={"boundary": pair.columns["spans"][0][0], **pair.columns})


BOUNDARY = Task(
    (PROMPT,),
    brief=lambda job: brief_at(job, _switch(job)),
    sides=_sides,
    splice=_splice,
    from_memory=True,
)
