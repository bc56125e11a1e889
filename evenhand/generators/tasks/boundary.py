"""`boundary`: a human start and an AI ending, with the switch at a random sentence."""

from evenhand.curation.cut import Accept
from evenhand.curation.sentences import sentences
from evenhand.generators.tasks.continuation import PROMPT, breaks, brief_at, new_part
from evenhand.generators.tasks.splice import Piece, splice
from evenhand.generators.tasks.task import Job, Pair, Task
from evenhand.schemas.balance import Balance
from evenhand.schemas.records import Prose


def _switch(job: Job) -> int:
    ends = breaks(job.passage.prose)
    return ends[int(job.draw("switch") * len(ends))] if ends else 0


def _pair(job: Job, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
    passage, switch = job.passage, _switch(job)
    if not switch:
        return None
    start = sentences(passage.prose)[: list(passage.ends).index(switch) + 1]
    ending = sentences(new_part(passage.prose, switch, ai))
    pieces = [Piece(each, False) for each in start] + [Piece(each, True) for each in ending]
    pair = splice(job, pieces, balance, accept)
    return pair._replace(columns={"boundary": pair.columns["spans"][0][0], **pair.columns}) if pair else None


BOUNDARY = Task(
    (PROMPT,), brief=lambda job: brief_at(job, _switch(job)), splice=_pair, matchable=False, from_memory=True
)
