"""The next turn of each list conversation: how many statements to ask for, how long, and when to stop."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np

from evenhand.curation.selection import REASONS, Choice
from evenhand.flows.subset import Subset
from evenhand.generators.questions import Asker, Question
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Exchange, Passage
from evenhand.schemas.tables import Indices

_FEWEST_ITEMS, _MOST_ITEMS = 5, 20
_STALE_TURNS = 2  # in a row without a new statement
_BARREN_TURNS = 8  # in a row without a pair
_SPARE_CLAIMS = 3  # added to a topic's allowance, since few statements fit a topic of few claims
_SCATTER = 0.25  # of the lengths in one list, as a share of their mean
_GOLDEN = 0.618034  # steps of this size spread evenly over an interval, however many are taken


def _topic_names(subset: Subset) -> dict[int, str]:
    """A topic's keywords, after the query that selected it if there is just one."""
    selectors = subset.run.recipe.topics.select
    query = selectors[0].query if len(selectors) == 1 else None
    names = {each.id: ", ".join(each.keywords[:5]) for each in subset.run.topics}
    return {topic: f"{query} ({name})" if query and name else query or name for topic, name in names.items()}


def openings(subset: Subset, claims: Sequence[Passage]) -> Iterator[Question]:
    """For a trial: the first turn of a separate conversation about the topic of each claim."""
    asker, names = Asker(subset.run.recipe, subset.generator), _topic_names(subset)
    for sample, claim in enumerate(claims):
        topic = claim.topic or 0
        yield asker.about_topic(topic, names[topic], claim, [], 0, sample)


def _stretch(subset: Subset, choice: Choice) -> float:
    """How much longer to ask for, given how long this run's statements came out beside what was asked."""
    turns = zip(choice.index["topic"].tolist(), choice.index["step"].tolist(), strict=True)
    ratios = np.array([subset.aims.get(turn, np.nan) for turn in turns]) / choice.index["whole_length"]
    return 1.0 if np.isnan(ratios).all() else float(np.clip(np.nanmedian(ratios), 0.5, 2))


def _fresh_steps(choice: Choice, topic: int) -> Indices:
    """The turn of each statement that is no repeat."""
    fresh = (choice.index["topic"] == topic) & (choice.verdict != REASONS.index(Reason.DUPLICATE))
    return np.asarray(choice.index["step"][fresh])


def _since_last_rut(turns: Sequence[Exchange], fresh: Indices) -> list[Exchange]:
    """A model that has copied its last list goes on copying it for as long as it is shown it."""
    steps = set(fresh.tolist())
    return list(takewhile(lambda turn: turn.step in steps, reversed(turns)))[::-1]


def _is_spent(subset: Subset, choice: Choice, topic: int, tries: int) -> bool:
    turns, own = subset.conversations.get(topic), choice.index["topic"] == topic
    if not turns:
        return subset.has_ended(topic)
    steps, verdicts = choice.index["step"][own], choice.verdict[own]
    return bool(
        subset.has_ended(topic)
        or turns[-1].step - _fresh_steps(choice, topic).max(initial=-1) >= _STALE_TURNS
        or turns[-1].step - steps[verdicts == 0].max(initial=-1) >= _BARREN_TURNS
        or own.sum() >= tries * ((subset.passages.pool["topic"] == topic).sum() + _SPARE_CLAIMS)
    )


def next_turns(subset: Subset, choice: Choice, waiting: Indices, tries: int) -> Iterator[Question]:
    """`waiting` are the claims without a partner. A topic gets about `tries` statements per claim."""
    pool, recipe = subset.passages.pool, subset.run.recipe
    asker, names, stretch = Asker(recipe, subset.generator), _topic_names(subset), _stretch(subset, choice)
    needed = recipe.pairs - len(choice.delivered) if recipe.pairs else len(waiting)
    topics = pool["topic"][waiting]
    for topic in dict.fromkeys(topics.tolist()):
        if needed <= 0:
            return
        if _is_spent(subset, choice, topic, tries):
            continue
        turns, missing = subset.conversations.get(topic, []), waiting[topics == topic]
        step = turns[-1].step + 1 if turns else 0
        # Each turn aims at another of the missing lengths, and asks for more where more are missing.
        missing = missing[np.lexsort((missing, pool["length"][missing]))]
        aim = missing[int((0.5 + step * _GOLDEN) % 1 * len(missing))]
        near = int((np.abs(pool["length"][missing] / pool["length"][aim] - 1) <= _SCATTER).sum())
        count = min(max(_FEWEST_ITEMS, 2 * min(near, needed)), _MOST_ITEMS)
        example = subset.passages.records(np.array([aim]))[0]
        subset.aims[topic, step] = stretch * pool["length"][aim]
        needed -= min(near, count // 2)
        shown = _since_last_rut(turns, _fresh_steps(choice, topic))
        yield asker.about_topic(topic, names[topic], example, shown, step, 0, stretch, count)
