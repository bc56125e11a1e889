"""`continue`: the model goes on from a passage's opening sentences, which neither class then keeps."""

from evenhand.curation.cut import Accept, Span
from evenhand.curation.quotations import is_balanced
from evenhand.curation.sentences import sentences
from evenhand.curation.similarity import is_copy
from evenhand.generators.tasks.task import Brief, Job, Pair, Task, balanced
from evenhand.schemas.balance import Balance
from evenhand.schemas.records import Prose

PROMPT = (
    "Continue the following text with about {words} more words, in the same voice and language. "
    "Reply with the continuation only.\n\n{text}"
)
OPENING_SHARE = 0.25


def breaks(prose: Prose) -> list[int]:
    """The sentence ends inside a text at which no quotation is open."""
    return [end for end in prose.ends[:-1] if is_balanced(prose.text[:end])]


def after(prose: Prose, offset: int) -> Prose:
    text = prose.text[offset:].lstrip()
    start = len(prose.text) - len(text)
    return Prose(text, [end - start for end in prose.ends if end > start])


def new_part(opening: str, ai: Prose) -> Prose:
    """A continuation, less the opening where the model began by repeating it."""
    repeated = 0
    for sentence, end in zip(sentences(ai), ai.ends, strict=True):
        if not is_copy(opening, sentence, 0.8):
            break
        repeated = end
    return after(ai, repeated)


def brief_at(job: Job, end: int | None) -> Brief | None:
    return Brief(job.passage.text[:end], job.passage.text[end:].lstrip()) if end else None


def _opening_end(job: Job) -> int | None:
    wanted = OPENING_SHARE * len(job.passage.text)
    return min(breaks(job.passage.prose), key=lambda end: abs(end - wanted), default=None)


def _within(span: Span, part: Prose, whole: Prose) -> Span:
    shift = len(whole.text) - len(part.text)
    return Span(span.text, span.start + shift, span.end + shift)


def _pair(job: Job, ai: Prose, balance: Balance, accept: Accept) -> Pair | None:
    passage, end = job.passage.prose, _opening_end(job)
    if end is None:
        return None
    rest, new = after(passage, end), new_part(passage.text[:end], ai)
    pair = balanced(rest, new, balance, accept) if new.text else None
    return Pair(_within(pair.human, rest, passage), _within(pair.ai, new, ai)) if pair else None


CONTINUE = Task(
    (PROMPT,),
    brief=lambda job: brief_at(job, _opening_end(job)),
    pair=_pair,
    matchable=False,
    from_memory=True,
)
