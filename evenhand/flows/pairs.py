"""The rounds of a build: ask, clean, balance, and ask again for what is still missing."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import pyarrow as pa

from evenhand.curation.candidates import clean_exchange
from evenhand.curation.selection import Choice, select
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.flows.top_up import Round, next_round, shortfall
from evenhand.generators.dispatch import Work
from evenhand.generators.ledger import Ledger
from evenhand.generators.questions import Asker, Question
from evenhand.generators.tasks.task import Job
from evenhand.release.spool import Spool
from evenhand.schemas.errors import BudgetSpent
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Exchange, Prose, Request
from evenhand.schemas.tables import RESPONSES, to_records, to_table


class PartlyAnswered(BudgetSpent):
    """The budget ended within a round. `answers` are its exchanges, as far as they got."""

    def __init__(self, cause: BudgetSpent, answers: Sequence[Iterator[list[Exchange]]] = ()) -> None:
        super().__init__(str(cause))
        self.answers = answers


class Asks(Protocol):
    def ask(self, run: Run, rounds: Sequence[tuple[Generator, Round]]) -> list[Iterator[list[Exchange]]]: ...


class Desk(NamedTuple):
    """Where a run's requests go, and where their responses are."""

    send: Callable[[Work], None]  # returns once the ledger has the responses
    ledger: Ledger

    def ask(self, run: Run, rounds: Sequence[tuple[Generator, Round]]) -> list[Iterator[list[Exchange]]]:
        """Send all the rounds side by side. Gives each one's exchanges, by shard."""
        spools = [run.spool(RESPONSES) for _ in rounds]

        def requests(round_: Round, spool: Spool) -> Iterator[Request]:
            for shard in round_.questions:
                spool.append(to_table([question.exchange() for question in shard], RESPONSES))
                yield from (question.request for question in shard)

        def answered(spool: Spool) -> Iterator[list[Exchange]]:
            for shard in spool:
                found = self.ledger.get(shard["request_id"].to_pylist())
                yield [
                    each._replace(**found[each.request_id]._asdict()) if each.request_id in found else each
                    for each in to_records(shard, Exchange._make)
                ]

        work = zip(rounds, spools, strict=True)
        try:
            self.send([(generator, requests(each, spool), each.size) for (generator, each), spool in work])
        except BudgetSpent as error:
            raise PartlyAnswered(error, list(map(answered, spools))) from None
        return list(map(answered, spools))


class Paired(NamedTuple):
    subsets: list[Subset]
    choices: dict[str, Choice]
    shortfalls: dict[str, str]
    unfinished: bool  # another run may get further with the same inputs


def choose(run: Run, subsets: Sequence[Subset]) -> dict[str, Choice]:
    return select(run.recipe, subsets[0].passages.pool, {each.generator.name: each.index for each in subsets})


def follow_up(subset: Subset, shard: list[Exchange], following: list[Question]) -> pa.Table:
    """Add the next step's questions to `following`. A step whose response is unusable ends its job."""
    table = to_table(shard, RESPONSES)
    if all(exchange.final for exchange in shard):
        return table
    recipe, asker = subset.run.recipe, Asker(subset.run.recipe, subset.generator)
    passages = subset.passages.records(subset.passages.find(table["passage_id"]))
    for row, (exchange, passage) in enumerate(zip(shard, passages, strict=True)):
        _, cleaned = clean_exchange(recipe, subset.generator, exchange, passage.text, passage.language)[0]
        job = Job(passage, exchange.sample, recipe.seed)
        if isinstance(cleaned, Prose) and (
            question := asker.about_passage(job, exchange.step + 1, cleaned.text)
        ):
            following.append(question)
        else:
            shard[row] = exchange._replace(final=True)
    return to_table(shard, RESPONSES)


def play(run: Run, desk: Asks, rounds: Sequence[tuple[Subset, Round]]) -> None:
    """One round, through all the steps of each task."""
    while rounds:
        try:
            answers = desk.ask(run, [(subset.generator, round_) for subset, round_ in rounds])
        except PartlyAnswered as ended:
            for (subset, _), shards in zip(rounds, ended.answers, strict=True):
                paid = (
                    [each for each in shard if each.final and each.status != "unanswered"] for shard in shards
                )
                subset.absorb(to_table(shard, RESPONSES) for shard in paid)
            raise
        subsets, rounds = [subset for subset, _ in rounds], []
        for subset, shards in zip(subsets, answers, strict=True):
            following: list[Question] = []
            subset.absorb(follow_up(subset, shard, following) for shard in shards)
            if following:
                rounds.append((subset, Round(iter([following]), len(following))))


def generate_pairs(run: Run, subsets: list[Subset], desk: Asks) -> Paired:
    choices, budget_spent = choose(run, subsets), False
    while rounds := [
        (each, found) for each in subsets if (found := next_round(each, choices[each.generator.name]))
    ]:
        try:
            play(run, desk, rounds)
        except BudgetSpent:
            # Claims are topped up for as long as the money lasts. Anything else is unfinished, and resumes.
            if (
                run.recipe.kind != "claims"
                or run.recipe.pairs
                or not all(len(each.delivered) for each in choices.values())
            ):
                raise
            budget_spent = True
        choices = choose(run, subsets)
        if budget_spent:
            break
    causes = {
        each.generator.name: shortfall(each, choices[each.generator.name], budget_spent) for each in subsets
    }
    unanswered = any(
        "unanswered" in shard["status"].unique().to_pylist() for each in subsets for shard in each.exchanges
    )
    return Paired(
        subsets, choices, {name: cause for name, cause in causes.items() if cause}, budget_spent or unanswered
    )
