"""What the generators of one run share, and each one's account of its requests and their answers."""

import json
import threading
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from evenhand.generators.budget import Purse
from evenhand.generators.keys import safe_message, without_key
from evenhand.generators.ledger import Job, Ledger
from evenhand.generators.prices import cost
from evenhand.generators.providers import Fault, Reply, provider
from evenhand.generators.requests import estimate_tokens, most_input_tokens
from evenhand.schemas.errors import EvenhandError, InputError, Stopped
from evenhand.schemas.generator import Generator
from evenhand.schemas.records import Progress, Request, Response


@dataclass
class Run:
    ledger: Ledger
    purse: Purse
    # What a generator has taken on: batch jobs, and requests that are not in the ledger yet or were given up.
    claimed: set[str] = field(default_factory=set)
    served: dict[str, str] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    stopping: threading.Event = field(default_factory=threading.Event)
    cause: BaseException | None = None

    def stop(self, cause: BaseException) -> None:
        """Nothing more is sent. What is in flight is paid for, so it is still stored."""
        self.cause = self.cause or cause
        self.stopping.set()


@dataclass
class Account:
    run: Run
    generator: Generator
    key: str | None = field(default=None, repr=False)
    total: int = 0
    asked: int = 0
    done: int = 0
    cached: int = 0
    rejected: int = 0
    usd: float = 0.0
    _dearest: float = 0.0
    _served_noted: bool = False
    _strangers: set[str] = field(default_factory=set)

    @cached_property
    def origin(self) -> str:
        return f"{self.generator.endpoint} {self.generator.model}"

    @property
    def proven(self) -> bool:
        """Whether requests like these have been answered, so that the recipe is not at fault."""
        return bool(self.done or self.cached)

    def progress(self) -> Progress:
        return Progress(self.generator.name, self.total, self.done, self.cached, self.rejected, self.usd)

    def missing(self, requests: Iterable[Request]) -> Iterator[list[Request]]:
        """Blocks, some of them empty, of the requests that no one has answered or taken on."""
        run, rest = self.run, iter(requests)
        while not run.stopping.is_set() and (block := list(islice(rest, 64))):
            with run.lock:
                fresh = {request.id: request for request in block if request.id not in run.claimed}
                for known in run.ledger.has(fresh):
                    del fresh[known]
                run.claimed.update(fresh)
            self.cached += len(block) - len(fresh)
            yield list(fresh.values())

    def most(self, request: Request) -> float:
        """The most that a request can cost, or more if this server has charged more than it should."""
        bound = cost(self.generator, most_input_tokens(self.generator, request), request.max_tokens)
        return max(bound or 0.0, self._dearest)

    def read(self, request: Request, reply: Reply) -> Response:
        """The response in a reply. Raises the Fault that it holds instead."""
        wire = provider(self.generator.provider)
        raw = without_key(reply.text, self.key)
        if reply.status != 200:
            raise wire.fault(reply._replace(text=raw))
        try:
            answer = wire.answer(json.loads(raw))
            # JSON can spell half a surrogate pair, which no file can hold.
            text = answer.text.encode(errors="replace").decode()
            tokens_in = int(answer.input_tokens or request.input_tokens)
            tokens_out = estimate_tokens(text) if answer.output_tokens is None else int(answer.output_tokens)
            usd = cost(
                self.generator,
                tokens_in,
                tokens_out,
                cache_read_tokens=answer.cache_read_tokens,
                cache_write_tokens=answer.cache_write_tokens,
            )
        except (ValueError, LookupError, TypeError, AttributeError):
            raise Fault(
                "lost", f"the reply is not in {self.generator.provider}'s format: {raw[:200]}"
            ) from None
        if usd and request.body and (tokens_out > request.max_tokens or tokens_in > 2 * request.input_tokens):
            self._dearest = max(self._dearest, usd if usd > self.most(request) else 0.0)
        if request.body and self.run.purse.limited and None in (answer.input_tokens, answer.output_tokens):
            usd = self.most(request)  # an estimate could be too low, and the budget is a promise
        model = str(answer.model or self.run.served.get(self.origin) or self.generator.model)
        if answer.model:
            self._compare(model)
        return Response(request.id, answer.status, text, model, tokens_in, tokens_out, usd, None, raw)

    def failure(self, request: Request, fault: Fault) -> Response:
        free = None if cost(self.generator, 0, 0) is None else 0.0
        message = safe_message(fault.message, self.key)
        return Response(request.id, "failed", message, str(self.generator.model), usd=free)

    def take_local(self, response: Response) -> None:
        if response.status != "failed":
            self._compare(response.model)
        self.store([response])

    def _compare(self, model: str) -> None:
        first = self.run.served.setdefault(self.origin, model)
        if model != first and model not in self.generator.also_accept:
            self._strangers.add(model)
            self.run.stop(
                Stopped(
                    f'generator "{self.generator.name}": {self.generator.model} is now served by {model}, '
                    f"but {first} wrote its earlier responses. The new ones are set aside in the ledger. "
                    f"To mix the two, add `also_accept: [{json.dumps(model)}]` to the generator; "
                    "to keep them apart, set its `model` to a name that means only one of them"
                )
            )

    def store(
        self, responses: list[Response], unanswered_usd: float = 0.0, closing: Job | None = None
    ) -> None:
        """Write responses, a change in what is held and the end of their batch job as one step."""
        run, origin, usable = self.run, self.origin, []
        first = run.served.get(origin)
        with run.ledger.transaction():
            for response in responses:
                if response.model not in self._strangers:
                    usable.append(response)
                else:
                    run.ledger.set_aside(origin, response)
            if first and not self._served_noted:
                run.ledger.note_served(origin, first)
            run.ledger.add(usable, unanswered_usd=unanswered_usd)
            if closing:
                run.ledger.drop_job(closing)
        self._served_noted = bool(first)
        with run.lock:
            run.claimed.difference_update(response.request_id for response in usable)
        self.done += len(usable)
        self.rejected += sum(response.status != "ok" for response in usable)

    def settle(self, held: float, usd: float) -> None:
        self.run.purse.settle(held, usd)
        self.usd += usd

    def error(self, fault: Fault) -> EvenhandError:
        """How a fault that ends the run is told."""
        who = f'generator "{self.generator.name}": {self.generator.base_url or self.generator.provider}'
        said = safe_message(fault.message, self.key)
        if fault.kind == "quota":
            return Stopped(f"{who} has no quota left ({said}); run again when it has, to resume")
        if fault.kind == "limit":
            return Stopped(f"{who} keeps its rate limit shut ({said}); run again later to resume")
        if fault.kind not in ("setup", "invalid", "row"):
            return Stopped(f"{who} is not answering ({said}); run again when it is back, to resume")
        if said.startswith(("HTTP 401", "HTTP 403")) or "API key" in said:
            advice = "check the key and its permissions" if self.key else "name its key with api_key_env"
        else:
            advice = "check the generator's model, base_url and parameters"
        return InputError(f"{who} rejects requests for {self.generator.model} ({said}); {advice}")
