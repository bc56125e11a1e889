"""`continue`: the model goes on from a passage's opening sentences, which neither class then keeps."""

from itertools import takewhile
from operator import eq

from evenhand.curation.quotations import open_marks
from evenhand.curation.sentences import sentences
from evenhand.curation.similarity import is_copy
from evenhand.curation.words import words
from evenhand.generators.tasks.task import Brief, Job, Task
from evenhand.schemas.records import Prose

PROMPT = (
    "Continue the following text with about {words} more words, in the same voice and language. "
    "Reply with the continuation only.\n\n{text}"
)
OPENING_SHARE = 0.25
_REPEATED = 0.8
_SHARED_WORDS = 5  # two texts can start with fewer alike by chance


def breaks(prose: Prose) -> list[int]:
    """The sentence ends inside a text at which no quotation is open."""
    ends = prose.ends[:-1]
    return [end for end, marks in zip(ends, open_marks(prose.text, ends), strict=True) if not marks]


def after(prose: Prose, offset: int) -> Prose:
    """From the first break at or after `offset`, so that no quotation is left without its opening mark."""
    start = next((end for end in breaks(prose) if end >= offset), len(prose.text)) if offset else 0
    text = prose.text[start:].lstrip()
    return Prose(text, [end - len(prose.text) + len(text) for end in prose.ends if end > start])


def finished(prose: Prose) -> Prose:
    """Of a text that ran into its token limit, the sentences that are surely whole."""
    stop = max(breaks(prose), default=0)
    return Prose(prose.text[:stop], [end for end in prose.ends if end <= stop])


def _word_end(prose: Prose, count: int) -> int:
    """The end of the sentence that holds the word of that number."""
    for sentence, end in zip(sentences(prose), prose.ends, strict=True):
        if (count := count - len(words(sentence))) <= 0:
            return end
    return len(prose.text)


def shared_opening(human: Prose, ai: Prose) -> tuple[int, int]:
    """Where each text ends the sentence in which they part, or zeros if they start differently."""
    count = sum(takewhile(bool, map(eq, words(human.text), words(ai.text))))
    return (_word_end(human, count), _word_end(ai, count)) if count >= _SHARED_WORDS else (0, 0)


def new_part(passage: Prose, shown: int, ai: Prose) -> Prose:
    """A continuation, less whatever it starts by repeating of the passage, if it was `shown` any."""
    repeated = shared_opening(passage, ai)[1]
    for sentence, end in zip(sentences(ai), ai.ends, strict=True):
        if end > repeated:
            if not (shown and is_copy(passage.text, sentence, _REPEATED)):
                break
            repeated = end
    return after(ai, repeated)


def brief_at(job: Job, end: int) -> Brief | None:
    return Brief(job.passage.text[:end], job.passage.text[end:].lstrip()) if end else None


def _opening_end(job: Job) -> int:
    wanted = OPENING_SHARE * len(job.passage.text)
    return min(breaks(job.passage.prose), key=lambda end: abs(end - wanted), default=0)


def _sides(job: Job, ai: Prose) -> tuple[Prose, Prose]:
    """Recorded text was shown an opening of the user's choosing, which is whatever the two texts share."""
    passage = job.passage.prose
    shown = shared_opening(passage, ai)[0] if job.recorded else _opening_end(job)
    return after(passage, shown), new_part(passage, shown, ai)


CONTINUE = Task(
    (PROMPT,),
    brief=lambda job: brief_at(job, _opening_end(job)),
    sides=_sides,
    matchable=False,
    from_memory=True,
)
