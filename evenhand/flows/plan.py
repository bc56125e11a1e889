"""`plan`: what a build would ask for and cost, net of the ledger. `--try` makes a few real calls first."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from evenhand.flows.build import LEDGER_FILE, input_files
from evenhand.flows.corpus import prepare
from evenhand.flows.pairs import Desk, choose, generate_pairs
from evenhand.flows.recipe_file import RecipeLike, load_recipe, output_of, state_of
from evenhand.flows.robustness import ask_paraphrases, expected_test_rows
from evenhand.flows.rows import assemble_rows
from evenhand.flows.run import Run, exclusive
from evenhand.flows.subset import Subset
from evenhand.flows.top_up import Round, target
from evenhand.flows.trial import Trial, try_out
from evenhand.generators.dispatch import Dispatcher, Work, check, check_settings
from evenhand.generators.ledger import Ledger
from evenhand.generators.paraphrase import PROMPT, paraphraser
from evenhand.generators.prices import cost
from evenhand.generators.questions import Question
from evenhand.generators.requests import estimate_tokens
from evenhand.generators.tasks import TASKS, listing
from evenhand.release.read import latest_release
from evenhand.schemas.generator import Generator
from evenhand.schemas.recipe import RECIPE_FILE
from evenhand.schemas.records import Exchange


class Estimate(BaseModel):
    requests: int = 0  # still to be sent
    cached: int = 0  # responses that the ledger, the previous release or a recorded file already holds
    input_tokens: int = 0
    output_tokens: int = 0
    usd: float | None = 0.0  # None where the price is unknown
    tops_up: bool = False  # each response that yields no pair will add a request
    trial: Trial | None = None


class Plan(BaseModel):
    passages: int
    generators: dict[str, Estimate]
    requests: int
    usd: float | None
    spent_usd: float  # by all earlier runs
    within_budget: bool


class _Unanswered(Exception):
    """The rehearsal has gone as far as the ledger can take it."""


class _Rehearsal:
    """Stands in for the desk of a build, and counts what the ledger lacks instead of sending it."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger, self.estimate = ledger, Estimate()

    def _counted(self, generator: Generator, shards: Iterator[list[Question]]) -> Iterator[list[Question]]:
        for shard in shards:
            known = self._ledger.has(question.request.id for question in shard)
            for question in shard:
                if question.request.id in known:
                    self.estimate.cached += 1
                    continue
                steps = (
                    len(TASKS[generator.task].steps) - question.purpose.step
                    if not question.purpose.final
                    else 1
                )
                self.estimate.requests += steps
                self.estimate.input_tokens += steps * question.request.input_tokens
                self.estimate.output_tokens += steps * question.expected_tokens
            yield shard

    def ask(self, run: Run, rounds: Sequence[tuple[Generator, Round]]) -> list[Iterator[list[Exchange]]]:
        def drain(work: Work) -> None:
            for _, requests, _ in work:
                deque(requests, maxlen=0)
            if self.estimate.requests:
                raise _Unanswered

        cached = self.estimate.cached
        counted = [
            (each, round_._replace(questions=self._counted(each, round_.questions)))
            for each, round_ in rounds
        ]
        answers = Desk(drain, self._ledger).ask(run, counted)
        self.estimate.cached = cached  # they join the subset, and are counted there
        return answers


def _estimate(run: Run, subset: Subset, ledger: Ledger) -> Estimate:
    rehearsal, generator, wanted = _Rehearsal(ledger), subset.generator, target(subset)
    with suppress(_Unanswered):
        generate_pairs(run, [subset], rehearsal)
    estimate = rehearsal.estimate
    if generator.task == "list" and estimate.requests and wanted:
        # A round is one turn per topic, and it takes many turns to reach the target.
        turns = max(1, math.ceil((wanted - len(subset.index)) / listing.ITEMS / estimate.requests))
        estimate.requests *= turns
        estimate.output_tokens *= turns
        estimate.input_tokens = turns * estimate.input_tokens + min(
            estimate.output_tokens * (turns - 1) // 2, estimate.requests * generator.context
        )
    estimate.cached += len(subset.exchanges)
    estimate.usd = (
        cost(generator, estimate.input_tokens, estimate.output_tokens) if estimate.requests else 0.0
    )
    estimate.tops_up = bool(estimate.requests and wanted)
    return estimate


def _add_paraphrases(run: Run, subsets: list[Subset], ledger: Ledger, estimates: dict[str, Estimate]) -> None:
    """To the paraphraser's estimate: exactly for the pairs that there are, and roughly for those to come."""
    rehearsal, generator = _Rehearsal(ledger), paraphraser(run.recipe)
    with suppress(_Unanswered):
        dataset = assemble_rows(run, subsets, choose(run, subsets))
        rehearsal.estimate.cached = len(ask_paraphrases(run, dataset, rehearsal))
    found, own = rehearsal.estimate, estimates[generator.name]
    for subset in subsets:
        rows, tokens = expected_test_rows(subset, estimates[subset.generator.name].requests)
        found.requests += rows
        found.input_tokens += rows * (tokens + estimate_tokens(PROMPT))
        found.output_tokens += rows * tokens
    for key in ("requests", "cached", "input_tokens", "output_tokens"):
        setattr(own, key, getattr(own, key) + getattr(found, key))
    own.usd = cost(generator, own.input_tokens, own.output_tokens) if own.requests else 0.0


def plan(recipe: RecipeLike = RECIPE_FILE, *, tries: int = 0) -> Plan:
    """Calls no one, unless `tries` asks for that many real responses per generator. A build reuses those."""
    loaded = load_recipe(recipe)
    sources, _ = input_files(loaded)
    for generator in loaded.generators:
        (check if tries else check_settings)(generator, loaded.budget)
    with ExitStack() as stack:
        state = state_of(loaded)
        work = (
            stack.enter_context(exclusive(state))
            if tries
            else Path(stack.enter_context(TemporaryDirectory()))
        )
        run = Run(loaded, work, latest_release(output_of(loaded)))
        subsets = prepare(run, sources)
        ledger = stack.enter_context(Ledger(state / LEDGER_FILE, read_only=not tries))
        trials = (
            try_out(run, subsets, Desk(Dispatcher(ledger, loaded.budget).answer, ledger), tries)
            if tries
            else {}
        )
        estimates = {each.generator.name: _estimate(run, each, ledger) for each in subsets}
        if loaded.paraphrases:
            _add_paraphrases(run, subsets, ledger, estimates)
        spent = ledger.spent()
    for name, trial in trials.items():
        estimates[name].trial = trial
    prices = [each.usd for each in estimates.values()]
    known, budget = sum(filter(None, prices)), loaded.budget
    ceilings = [(budget.usd, known), (budget.total_usd, spent + known)] if budget else []
    return Plan(
        passages=len(subsets[0].passages.pool),
        generators=estimates,
        requests=sum(each.requests for each in estimates.values()),
        usd=None if None in prices else known,
        spent_usd=spent,
        within_budget=all(ceiling is None or usd <= ceiling for ceiling, usd in ceilings),
    )
