"""From responses to candidates: cleaned AI texts, each cut against its passage where it can be."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa

from evenhand.curation.chunk import chunk_document
from evenhand.curation.clean import clean, list_items
from evenhand.curation.cut import Span
from evenhand.curation.edges import edge_kind
from evenhand.curation.house_style import neutral_style
from evenhand.curation.language import SURE, detect_language
from evenhand.curation.pool import SIGNATURE, Index
from evenhand.curation.recitation import is_recited
from evenhand.curation.sentences import length
from evenhand.curation.similarity import is_copy, shingles, signatures
from evenhand.generators.requests import messages_of
from evenhand.generators.tasks import TASKS, copy_threshold
from evenhand.generators.tasks.continuation import finished
from evenhand.generators.tasks.task import Job, whole
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id, draw, number
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Exchange, Passage, Prose, Rejection, Section
from evenhand.schemas.tables import REJECTED, RESPONSES, to_records, to_table

_STATUS_REASONS = {
    "truncated": Reason.TRUNCATED,
    "refused": Reason.REFUSED,
    "blocked": Reason.BLOCKED,
    "failed": Reason.FAILED,
    "unanswered": Reason.FAILED,
}


class Candidate(NamedTuple):
    id: str  # the request's id; for an item of a list, followed by a dot and a hash of the item
    request_id: str
    passage_id: str | None  # what it was generated from
    model: str
    columns: str  # JSON: the AI row's optional columns
    whole: str  # the cleaned response
    ends: Sequence[int]
    ai_text: str
    ai_start: int
    ai_end: int
    # These stay empty until it has a human partner.
    partner_id: str | None = None
    human_text: str = ""
    human_start: int = 0
    human_end: int = 0
    method: str | None = None
    group_id: str | None = None  # for a pair that the previous release had


_TYPES = {"ends": pa.list_(pa.int32())} | dict.fromkeys(
    ("ai_start", "ai_end", "human_start", "human_end"), pa.int32()
)
CANDIDATES = pa.schema([(name, _TYPES.get(name, pa.string())) for name in Candidate._fields])
CANDIDATE_INDEX = np.dtype(
    [
        ("passage_id", "S20"),
        ("partner_id", "S20"),
        ("group_id", "S20"),
        ("rank", "f8"),
        ("sample", "i4"),
        ("step", "i4"),
        ("topic", "i4"),
        ("stratum", "u8"),  # as in the pool, for an item of a list; 0 otherwise
        ("language", "S3"),  # detected, for a recorded text that has no passage
        ("language_is_sure", "?"),
        ("edge", "u1"),
        ("whole_length", "i4"),
        ("whole_hash", "u8"),
        *[(f"{side}_{name}", *kind) for side in ("human", "ai") for name, kind in
          (("length", ("i4",)), ("hash", ("u8",)), ("signature", SIGNATURE))],
    ]
)  # fmt: skip


class Batch(NamedTuple):
    """One shard of a generator's final responses, with all that judging them takes."""

    recipe: Recipe
    generator: Generator
    exchanges: pa.Table
    passages: pa.Table  # those they came from; for a task that may recite, their whole documents
    inherited: pa.Table  # the candidates behind the previous release's pairs
    languages: Mapping[int | None, str]  # by topic, for responses that have no passage


class Curated(NamedTuple):
    candidates: pa.Table
    summary: Index
    rejected: pa.Table
    unpaired_lengths: list[int]  # of usable texts that found no cut and may not be matched


def item_id(request_id: str, text: str) -> str:
    return f"{request_id}.{content_id(text)[:8]}"


def clean_exchange(
    recipe: Recipe, generator: Generator, exchange: Exchange, source: str | None, language: str | None
) -> list[tuple[str, Prose | Reason]]:
    """Each text in a response, raw and cleaned."""
    texts = [exchange.text]
    if (
        generator.task == "list"
        and exchange.status in ("ok", "truncated")
        and (items := list_items(exchange.text))
    ):
        texts = items
    failure = _STATUS_REASONS.get(exchange.status)
    # Free writing has no ending to reach, so its whole sentences stand wherever the limit stopped it.
    task = TASKS[generator.task]
    ran_on = failure is Reason.TRUNCATED and task.from_memory and exchange.step == len(task.steps) - 1
    # Only the last item of a truncated list is cut short.
    failed = [(texts.pop(), failure)] if failure and not ran_on else []
    messages = messages_of(generator, orjson.loads(exchange.request)) if exchange.request else []
    prompt = messages[-1].content if messages else None
    opening = next((content.casefold() for role, content in messages if role == "user"), "")
    found: list[tuple[str, Prose | Reason]] = []
    for text in texts:
        spoken = language or detect_language(text)[0]
        cleaned = clean(
            text, source, prompt, spoken, copy_threshold=copy_threshold(generator), recorded=prompt is None
        )
        if generator.task == "list" and isinstance(cleaned, Prose) and text.casefold().strip(". ") in opening:
            cleaned = Reason.PROMPT_ECHOED
        if ran_on:
            cleaned = finished(cleaned) if isinstance(cleaned, Prose) else cleaned
            if cleaned is Reason.EMPTY or (isinstance(cleaned, Prose) and not cleaned.text):
                cleaned = Reason.TRUNCATED
        if recipe.kind == "claims" and isinstance(cleaned, Prose):
            cleaned = neutral_style(cleaned, spoken)
            if source and is_copy(source, cleaned.text, copy_threshold(generator)):
                cleaned = Reason.NEAR_COPY
        found.append((text, cleaned))
    return [*found, *failed]


def _passage_sized(recipe: Recipe, prose: Prose) -> Span:
    """A long text that has no passage is chunked as the human ones were, and one chunk stands for it."""
    if not recipe.chunking or length(prose.text, "words") <= 1.5 * recipe.chunking.words:
        return whole(prose)
    document = Document("", "", [Section(prose.text)])
    chunks, _ = chunk_document(document, recipe.chunking, detect_language(prose.text)[0])
    if not chunks:
        return whole(prose)
    text = chunks[int(draw(recipe.seed, prose.text) * len(chunks))].text
    inner = text.strip('"')
    start = max(0, prose.text.find(text if text in prose.text else inner))
    return Span(text, start, start + len(text if text in prose.text else inner))


def curate(batch: Batch) -> Curated:
    recipe, generator = batch.recipe, batch.generator
    task, threshold = TASKS[generator.task], copy_threshold(generator)
    passages = {each.id: each for each in to_records(batch.passages, Passage._make)}
    documents: dict[str, list[str]] = {}
    for each in passages.values() if task.from_memory else ():
        documents.setdefault(each.document, []).append(each.text)
    inherited: dict[str, list[Candidate]] = {}
    for earlier in to_records(batch.inherited, Candidate._make):
        inherited.setdefault(earlier.request_id, []).append(earlier)
    kept: list[tuple[Candidate, Exchange]] = []
    rejected: list[Rejection] = []
    unpaired_lengths: list[int] = []

    @cache
    def known_runs(document: str) -> np.ndarray:
        return shingles("\n".join(sorted(documents[document])))

    def propose(name: str, exchange: Exchange, passage: Passage | None, prose: Prose) -> Candidate | Reason:
        drawn = {"wording": exchange.wording, "persona": exchange.persona, "decoding": exchange.decoding}
        columns = {key: value for key, value in drawn.items() if value is not None}
        span, pair = whole(prose) if passage else _passage_sized(recipe, prose), None
        if passage:
            job = Job(passage, exchange.sample, recipe.seed, exchange.request is None)
            if exchange.status == "truncated" and not task.is_long_enough(job, prose):
                return Reason.TRUNCATED
            if task.from_memory and is_recited(known_runs(passage.document), task.sides(job, prose)[1]):
                return Reason.NEAR_COPY
            if recipe.balance.method != "match" or task.splice or not task.matchable:
                pair = task.pair(
                    job, prose, recipe.balance, lambda _, ai: not is_copy(passage.text, ai, threshold)
                )
        if pair:
            span, columns = pair.ai, {**columns, **pair.columns}
        elif task.splice or not task.matchable:
            unpaired_lengths.append(length(prose.text, recipe.balance.unit))
            return Reason.UNMATCHED
        if passage and task.columns:
            columns |= task.columns(passage.text, span.text)
        ids = (name, exchange.request_id, exchange.passage_id, exchange.model)
        alone = (*ids, orjson.dumps(columns).decode(), *prose, *span)
        if pair and pair.human:
            return Candidate(*alone, exchange.passage_id, *pair.human, recipe.balance.method)
        return Candidate(*alone)

    def judge(exchange: Exchange) -> Iterator[Candidate | Rejection]:
        passage = passages[exchange.passage_id] if exchange.passage_id else None
        language = passage.language if passage else batch.languages.get(exchange.topic)
        earlier = {each.id: each for each in inherited.get(exchange.request_id, ())}
        listed = generator.task == "list"
        for raw, cleaned in clean_exchange(
            recipe, generator, exchange, (passage and passage.text) or None, language
        ):
            text = cleaned.text if isinstance(cleaned, Prose) else raw
            name = item_id(exchange.request_id, text) if listed else exchange.request_id
            if name in earlier:
                known = earlier.pop(name)
                yield known._replace(whole=text, ends=cleaned.ends) if isinstance(cleaned, Prose) else known
                continue
            found = propose(name, exchange, passage, cleaned) if isinstance(cleaned, Prose) else cleaned
            stage = "balance" if found is Reason.UNMATCHED else "clean"
            yield Rejection(name, generator.name, stage, found, raw) if isinstance(found, Reason) else found
        yield from earlier.values()

    for exchange in to_records(batch.exchanges.cast(RESPONSES), Exchange._make):
        for outcome in judge(exchange):
            if isinstance(outcome, Rejection):
                rejected.append(outcome)
            else:
                kept.append((outcome, exchange))
    table = to_table([candidate for candidate, _ in kept], CANDIDATES)
    return Curated(table, _summarise(batch, kept), to_table(rejected, REJECTED), unpaired_lengths)


def _summarise(batch: Batch, kept: Sequence[tuple[Candidate, Exchange]]) -> Index:
    recipe, index = batch.recipe, np.zeros(len(kept), CANDIDATE_INDEX)
    candidates, unit = [candidate for candidate, _ in kept], recipe.balance.unit
    for name in ("passage_id", "partner_id", "group_id"):
        index[name] = [getattr(each, name) or "" for each in candidates]
    index["rank"] = [draw(recipe.seed, "rank", each.passage_id or each.id) for each in candidates]
    index["sample"] = [exchange.sample for _, exchange in kept]
    index["step"] = [exchange.step for _, exchange in kept]
    index["topic"] = [-1 if exchange.topic is None else exchange.topic for _, exchange in kept]
    if batch.generator.task == "list":
        index["stratum"] = [
            number(batch.languages.get(exchange.topic) or detect_language(each.whole)[0], exchange.topic)
            for each, exchange in kept
        ]
    elif batch.generator.path:
        detected = [detect_language(each.ai_text) for each in candidates]
        index["language"] = [language for language, _ in detected]
        index["language_is_sure"] = [confidence >= SURE for _, confidence in detected]
    index["edge"] = [edge_kind(each.ai_text) for each in candidates]
    index["whole_length"] = [length(each.whole, unit) for each in candidates]
    index["whole_hash"] = [number(each.whole) for each in candidates]
    for side in ("human", "ai"):
        texts = [getattr(each, f"{side}_text") for each in candidates]
        index[f"{side}_length"] = [length(text, unit) for text in texts]
        index[f"{side}_hash"] = [number(text) for text in texts]
        index[f"{side}_signature"] = signatures(texts)
    return index
