"""What to ask for next, given the pairs that a subset has so far."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from evenhand.curation.selection import REASONS, Choice, on_offer
from evenhand.flows.conversations import next_turns
from evenhand.flows.subset import Subset
from evenhand.generators.questions import Asker, Question
from evenhand.generators.tasks.task import Job
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Rejection
from evenhand.schemas.tables import Indices

CLAIMS_COVERED = 0.9
_TRIES = {"corpus": 3, "claims": 10}
# This many responses without one pair mean a broken prompt or model, which more money will not mend.
_HOPELESS = 40
_REPEATS = 3  # of an earlier response, after which a passage is not asked for again


class Round(NamedTuple):
    questions: Iterator[list[Question]]
    size: int


def target(subset: Subset) -> int | None:
    """The pairs to reach, or None for one try per passage."""
    recipe = subset.run.recipe
    if recipe.pairs or recipe.kind != "claims":
        return recipe.pairs
    return math.ceil(
        CLAIMS_COVERED * int(on_offer(recipe, subset.passages.pool, subset.generator.name).sum())
    )


def _waiting(subset: Subset, choice: Choice) -> Indices:
    """The passages that have no partner yet: the least tried first, then by seeded rank."""
    pool = subset.passages.pool
    free = on_offer(subset.run.recipe, pool, subset.generator.name)
    free[choice.partner[choice.delivered]] = False
    # Attribution needs passages that every generator has done, so there each has all its tries in its turn.
    tried = subset.tries[free] * (not subset.run.recipe.attribution)
    return np.flatnonzero(free)[np.lexsort((pool["rank"][free], tried))]


def _is_hopeless(subset: Subset, choice: Choice) -> bool:
    return not len(choice.delivered) and subset.tries.sum() >= _HOPELESS


def next_round(subset: Subset, choice: Choice) -> Round | None:
    recipe, generator, wanted = subset.run.recipe, subset.generator, target(subset)
    have = len(choice.delivered)
    if generator.provider == "recorded" or (wanted is not None and have >= wanted):
        return None
    waiting = _waiting(subset, choice)
    if generator.task == "list":
        turns = list(next_turns(subset, choice, waiting, generator.tries or _TRIES["claims"]))
        return Round(iter([turns]), len(turns)) if turns else None
    tries = generator.tries or (1 if wanted is None else _TRIES[recipe.kind])
    repeated = choice.source[(choice.verdict == REASONS.index(Reason.DUPLICATE)) & (choice.source >= 0)]
    stale = np.bincount(repeated, minlength=len(subset.tries)) >= _REPEATS
    waiting = waiting[~(subset.closed | stale | (subset.tries >= tries))[waiting]]
    if recipe.pairs:
        # Ask for a little under what the yield so far suggests: another round costs time, a surplus money.
        # A batch round can take a day, so there the balance tips the other way.
        cost = max(1.0, subset.tries.sum() / have) if have else 1.0
        missing = recipe.pairs - have
        waiting = waiting[: max(missing, int(missing * cost * (1.1 if generator.batch and have else 0.9)))]
    if not len(waiting) or (wanted is not None and _is_hopeless(subset, choice)):
        return None
    return Round(passage_questions(subset, waiting, _stretches(subset, choice)), len(waiting))


def _stretches(subset: Subset, choice: Choice) -> np.ndarray:
    """Per passage, how much longer to ask for, so that a model that ran short or long lands on its length."""
    pool, sourced = subset.passages.pool, choice.source >= 0
    logs = np.log(
        pool["length"][choice.source[sourced]] / np.maximum(choice.index["whole_length"][sourced], 1)
    )
    # Try k was already stretched by the mean miss of those before it, so its own miss moves the mean by 1/k.
    total = np.bincount(choice.source[sourced], logs / (choice.index["sample"][sourced] + 1), len(pool))
    return np.asarray(np.exp(total).clip(0.5, 2))


def passage_questions(subset: Subset, indices: Indices, stretches: np.ndarray) -> Iterator[list[Question]]:
    run, asker = subset.run, Asker(subset.run.recipe, subset.generator)
    for shard in subset.passages.shards(indices):
        questions, unsuited = [], []
        for index, passage in zip(shard, subset.passages.records(shard), strict=True):
            job = Job(passage, int(subset.tries[index]), run.recipe.seed)
            if question := asker.about_passage(job, stretch=float(stretches[index])):
                questions.append(question)
            else:
                subset.closed[index] = True
                reason, detail = Reason.TOO_SHORT, f"too few sentences for task {subset.generator.task}"
                if column := asker.blank_column(passage):
                    reason, detail = Reason.EMPTY, f'has nothing in "{column}", which the prompt needs'
                unsuited.append(
                    Rejection(passage.id, subset.generator.name, "generate", reason, passage.text, detail)
                )
        run.reject(unsuited)
        yield questions


def shortfall(subset: Subset, choice: Choice, budget_spent: bool) -> str | None:
    """Why a subset has fewer pairs than were asked for."""
    wanted, have = target(subset), len(choice.delivered)
    if have >= (wanted or 1):
        return None
    lost = subset.rejected + Counter(str(REASONS[code]) for code in choice.verdict if code)
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in lost.most_common(4)) or "none"
    offered = on_offer(subset.run.recipe, subset.passages.pool, subset.generator.name).sum()
    if budget_spent:
        cause = "the budget ended"
    elif offered < (wanted or 1):
        cause = f"the sources offer only {offered:,} passages"
    elif subset.generator.provider == "recorded":
        cause = f"there are {len(subset.exchanges):,} recorded texts"
    elif subset.generator.task == "list":
        cause = "the conversations brought nothing more that fits"
    else:
        cause = "no response was usable" if not have else "each passage that is left has had its tries"
    if have and subset.run.recipe.kind == "claims":
        pool, unit = subset.passages.pool, subset.run.recipe.balance.unit
        paired = choice.human(pool, choice.delivered, "length").mean()
        cause += (
            f", and the paired claims average {paired:.0f} {unit} against {pool['length'].mean():.0f} for all"
        )
    return (
        f"{have:,} of {wanted:,} pairs: {cause} (rejected: {reasons})"
        if wanted
        else f"no pairs: {cause} (rejected: {reasons})"
    )
