"""From a passage or a topic to the request for it: wording, persona, decoding and room to answer."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple, TypeVar

import orjson

from evenhand.curation.language import UNDETERMINED
from evenhand.curation.sentences import length
from evenhand.generators.prompts import render, slots
from evenhand.generators.requests import estimate_tokens, make_request
from evenhand.generators.tasks import TASKS, listing
from evenhand.generators.tasks.prompted import entities, keywords
from evenhand.generators.tasks.task import Job
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import draw, number
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Exchange, Message, Passage, Request

Option = TypeVar("Option")

PASSAGE_SLOTS = {"text", "words", "characters", "language", "domain", "keywords", "entities"}
LIST_SLOTS = {"topic", "count", "words", "language"}
# A truncated response is paid for and lost, so an API gets ample room. A local model's time is the cost,
# and a response far over length would be cut back anyway.
_ROOM = {"local": (1.7, 48)}
_API_ROOM = (2.5, 128)


class Question(NamedTuple):
    request: Request
    purpose: Exchange  # the row that the response will complete
    expected_tokens: int

    def exchange(self) -> Exchange:
        return self.purpose._replace(request=orjson.dumps(self.request.body).decode())


def _listed(value: Option | list[Option] | None) -> list[Option]:
    return value if isinstance(value, list) else [] if value is None else [value]


def templates(recipe: Recipe, generator: Generator) -> list[list[str]]:
    """The wordings of each step. A prompt with no place for the passage gets it after a blank line."""
    task = TASKS[generator.task]
    *earlier, last = task.claim_steps if recipe.kind == "claims" and task.claim_steps else task.steps
    needs_text = generator.task not in ("prompt", "list")
    own = [
        f"{prompt.rstrip()}\n\n{{text}}" if needs_text and "text" not in slots(prompt) else prompt
        for prompt in _listed(generator.prompt)
    ]
    return [*([step] for step in earlier), own or [last]]


def columns_needed(recipe: Recipe, generator: Generator) -> set[str]:
    """The slots that only a source's columns can fill."""
    named = {slot for step in templates(recipe, generator) for template in step for slot in slots(template)}
    return named - (LIST_SLOTS if generator.task == "list" else PASSAGE_SLOTS)


class Asker:
    """Writes one generator's requests. Each subject draws its wording, persona and decoding by hash."""

    def __init__(self, recipe: Recipe, generator: Generator) -> None:
        self.generator, self.seed = generator, recipe.seed
        self.steps = templates(recipe, generator)
        self._names_language = recipe.language != "en"
        self._shows_text = all("text" in slots(template) for template in self.steps[-1])
        self._columns = sorted(columns_needed(recipe, generator))

    def blank_column(self, passage: Passage) -> str | None:
        """One that the prompt needs and the passage's row leaves empty."""
        fields = orjson.loads(passage.fields) if self._columns else {}
        return next((name for name in self._columns if not str(fields.get(name, "")).strip()), None)

    def _pick(self, options: Sequence[Option], *subject: object) -> Option:
        return options[int(draw(self.seed, *subject) * len(options))] if len(options) > 1 else options[0]

    def _ask(
        self,
        subject: object,
        turns: Callable[[int], list[Message]],
        tokens: int,
        salt: int,
        purpose: Exchange,
        max_tokens: int | None = None,
    ) -> Question:
        generator = self.generator
        wording = self._pick(range(len(self.steps[-1])), "wording", subject)
        persona = self._pick([*_listed(generator.persona)] or [""], "persona", subject)
        grid = sorted((key, values) for key, values in generator.decoding.items() if values != [])
        decoding = {key: self._pick(_listed(values), key, subject) for key, values in grid}
        factor, margin = _ROOM.get(generator.provider, _API_ROOM)
        request = make_request(
            generator,
            [Message("system", persona)] * bool(persona) + turns(wording),
            sample=purpose.sample + salt,
            decoding=decoding,
            max_tokens=max_tokens or generator.max_tokens or int(factor * tokens) + margin,
            seed=self.seed,
        )
        purpose = purpose._replace(
            request_id=request.id,
            wording=wording if len(self.steps[-1]) > 1 else None,
            persona=persona or None,
            decoding=json.dumps(decoding) if decoding else None,
        )
        return Question(request, purpose, tokens)

    def about_passage(
        self, job: Job, step: int = 0, previous: str | None = None, stretch: float = 1.0
    ) -> Question | None:
        """None where the passage does not suit the task. `stretch` scales the length that is asked for."""
        passage, brief = job.passage, TASKS[self.generator.task].brief(job)
        if brief is None or self.blank_column(passage):
            return None
        values: Mapping[str, Callable[[], object]] = {
            "text": lambda: previous or brief.shown,
            "words": lambda: max(3, round(stretch * length(brief.target, "words"))),
            "characters": lambda: round(stretch * len(brief.target)),
            "language": lambda: passage.language,
            "domain": lambda: passage.domain,
            "keywords": lambda: keywords(passage),
            "entities": lambda: entities(passage),
        }
        final = step == len(self.steps) - 1

        def value(slot: str) -> object:
            return values[slot]() if slot in values else orjson.loads(passage.fields).get(slot, "")

        def turns(wording: int) -> list[Message]:
            return [Message("user", render(self.steps[step][wording if final else 0], value))]

        # Passages that share a title, a summary or an opening must still get a response each.
        shared = not self._shows_text or step > 0 or brief.shown != passage.text
        salt = 100 * int(passage.id[:10], 16) if shared else 0
        purpose = Exchange(
            "",
            self.generator.name,
            "unanswered",
            "",
            "",
            passage.id,
            sample=job.sample,
            step=step,
            final=final,
        )
        return self._ask(passage.id, turns, estimate_tokens(brief.target), salt, purpose)

    def about_topic(
        self,
        topic: int,
        name: str,
        example: Passage,
        earlier: Sequence[Exchange],
        step: int,
        sample: int = 0,
        stretch: float = 1.0,
        count: int = listing.ITEMS,
    ) -> Question:
        """The next turn of a conversation: up to `count` statements, `stretch` times as long as `example`."""
        generator = self.generator
        factor, margin = _ROOM.get(generator.provider, _API_ROOM)
        each = round(max(1, stretch) * estimate_tokens(example.text)) + 4
        # Half of the window is left for the conversation so far.
        room = min(generator.max_tokens or generator.context, generator.context // 2)
        count = max(1, min(count, int((room - margin) / (factor * each))))
        answer = generator.max_tokens or min(room, int(factor * count * each) + margin)
        words = max(3, round(stretch * length(example.text, "words")))
        values = {"topic": name or example.text, "count": count, "words": words, "language": example.language}

        def turns(wording: int) -> list[Message]:
            opening, more = (
                render(text, values.__getitem__) for text in (self.steps[-1][wording], listing.MORE)
            )
            if self._names_language and example.language != UNDETERMINED:
                wish = render(listing.LANGUAGE, values.__getitem__)
                opening, more = opening if generator.prompt else f"{wish} {opening}", f"{more} {wish}"
            persona = max(_listed(generator.persona), key=len, default="")
            return listing.conversation(
                opening, more, earlier, generator.context - answer - estimate_tokens(persona)
            )

        purpose = Exchange("", generator.name, "unanswered", "", "", topic=topic, sample=sample, step=step)
        # Two topics may have one name, and turns repeat once the earlier ones have left the window.
        return self._ask(topic, turns, count * each, number(topic, step) >> 16, purpose, answer)
