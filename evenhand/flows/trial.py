"""`plan --try`: a few real responses per generator, to judge a prompt before paying for a whole run."""

from collections.abc import Sequence
from statistics import mean

import numpy as np
from pydantic import BaseModel

from evenhand.curation.candidates import clean_exchange
from evenhand.curation.selection import on_offer
from evenhand.flows.conversations import openings
from evenhand.flows.pairs import Desk, follow_up
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.flows.top_up import Round
from evenhand.generators.questions import Asker, Question
from evenhand.generators.tasks import TASKS
from evenhand.generators.tasks.task import Job
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Exchange, Passage, Prose


class Sample(BaseModel):
    human: str
    ai: str  # cleaned, or as received if it was rejected
    rejected: Reason | None = None


class Trial(BaseModel):
    responses: int
    length_ratio: float | None  # of the usable AI texts to the length that was asked for
    refusal_rate: float
    samples: list[Sample]


def _questions(subset: Subset, count: int) -> list[tuple[Question, Passage]]:
    """The first that a build would send; for a list, the openings of separate conversations."""
    recipe, pool = subset.run.recipe, subset.passages.pool
    asker, offered = Asker(recipe, subset.generator), on_offer(recipe, pool, subset.generator.name)
    passages = subset.passages.records(np.flatnonzero(offered)[np.argsort(pool["rank"][offered])][:count])
    if subset.generator.task == "list":
        return list(zip(openings(subset, passages), passages, strict=True))
    return [
        (question, each) for each in passages if (question := asker.about_passage(Job(each, 0, recipe.seed)))
    ]


def _judged(subset: Subset, answered: Sequence[tuple[Exchange, Passage]]) -> Trial:
    recipe, generator = subset.run.recipe, subset.generator
    samples, ratios, refusals = [], [], 0
    for exchange, passage in answered:
        brief = TASKS[generator.task].brief(Job(passage, 0, recipe.seed))
        source = passage.text if exchange.passage_id else None
        texts = clean_exchange(recipe, generator, exchange, source, passage.language)
        refusals += any(cleaned in (Reason.REFUSED, Reason.BLOCKED) for _, cleaned in texts)
        for raw, cleaned in texts:
            if isinstance(cleaned, Prose):
                ratios.append(len(cleaned.text) / len(brief.target if brief else passage.text))
                samples.append(Sample(human=passage.text, ai=cleaned.text))
            else:
                samples.append(Sample(human=passage.text, ai=raw, rejected=cleaned))
    return Trial(
        responses=len(answered),
        length_ratio=round(mean(ratios), 3) if ratios else None,
        refusal_rate=refusals / max(1, len(answered)),
        samples=samples,
    )


def try_out(run: Run, subsets: Sequence[Subset], desk: Desk, count: int) -> dict[str, Trial]:
    trials = {}
    for subset in (each for each in subsets if each.generator.provider != "recorded"):
        asked, answered = _questions(subset, count), []
        passages = {question.request.id: passage for question, passage in asked}
        passages |= {passage.id: passage for _, passage in asked}
        questions, at_once = [each for each, _ in asked], subset.generator.model_copy(update={"batch": False})
        while questions:
            (shards,) = desk.ask(run, [(at_once, Round(iter([questions]), len(questions)))])
            exchanges, questions = [exchange for shard in shards for exchange in shard], []
            follow_up(subset, exchanges, questions)
            answered += [
                (each, passages[each.passage_id or each.request_id]) for each in exchanges if each.final
            ]
        trials[subset.generator.name] = _judged(subset, answered)
    return trials
