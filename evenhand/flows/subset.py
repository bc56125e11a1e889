"""One generator's responses and candidates, as they gather over the rounds of a run."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.curation.candidates import CANDIDATE_INDEX, CANDIDATES, Batch, clean_exchange, curate
from evenhand.curation.pool import Index
from evenhand.flows.passages import Passages
from evenhand.flows.run import Run
from evenhand.generators.recorded import recorded_alone
from evenhand.generators.tasks import TASKS
from evenhand.release.spool import SHARD_ROWS, Spool
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Exchange, Prose, Rejection
from evenhand.schemas.tables import RESPONSES, to_records, to_table


class Subset:
    def __init__(self, run: Run, generator: Generator, passages: Passages) -> None:
        self.run, self.generator, self.passages = run, generator, passages
        self.exchanges, self.candidates = run.spool(RESPONSES), run.spool(CANDIDATES)
        self.index: Index = np.empty(0, CANDIDATE_INDEX)
        self.tries = np.zeros(len(passages.pool), np.int64)  # per passage
        self.closed = np.zeros(len(passages.pool), bool)  # refused, withdrawn or unsuited: never asked again
        self.conversations: dict[int, list[Exchange]] = {}  # by topic
        self.aims: dict[tuple[int, int], float] = {}  # by topic and turn, the length that this run asked for
        self.rejected: Counter[str] = Counter()
        self.refused: set[str] = set()
        self.unpaired_lengths: list[int] = []
        self._earlier = run.inherited.pairs(generator, passages.pool)
        self._seen: set[str] = set()
        self._ended: dict[int, int] = {}  # by topic, the first turn that holds withdrawn text

    def absorb(self, shards: Iterable[pa.Table]) -> None:
        """Keep these exchanges, and clean and cut their responses."""
        parts = [self.index]
        for curated in self.run.engine.workers(curate, self._batches(shards)):
            self.candidates.append(curated.candidates)
            self.run.rejected.append(curated.rejected)
            parts.append(curated.summary)
            self.unpaired_lengths += curated.unpaired_lengths
            self.rejected.update(curated.rejected["reason"].to_pylist())
            refusals = curated.rejected.filter(pc.field("reason").isin([Reason.REFUSED, Reason.BLOCKED]))
            self.refused.update(name.partition(".")[0] for name in refusals["id"].to_pylist())
        self.index = np.concatenate(parts)
        for shard in self.exchanges if self.refused else ():
            asked = self.passages.find(shard.filter(pc.field("request_id").isin(self.refused))["passage_id"])
            self.closed[asked[asked >= 0]] = True

    def has_ended(self, topic: int) -> bool:
        turns = self.conversations.get(topic, [])
        return topic in self._ended or any(turn.request_id in self.refused for turn in turns)

    def _batches(self, shards: Iterable[pa.Table]) -> Iterator[Batch]:
        pool, languages = self.passages.pool, self._topic_languages()
        for whole in shards:
            for start in range(0, whole.num_rows, SHARD_ROWS):
                shard = self._admit(whole.slice(start, SHARD_ROWS))
                self.exchanges.append(shard)
                final = shard.filter(pc.field("final"))
                if not final.num_rows:
                    continue
                asked = self.passages.find(final["passage_id"])
                np.maximum.at(self.tries, asked[asked >= 0], final["sample"].to_numpy()[asked >= 0] + 1)
                needed = np.unique(asked[asked >= 0])
                if TASKS[self.generator.task].from_memory:
                    needed = np.flatnonzero(np.isin(pool["document"], pool["document"][needed]))
                earlier = self._earlier.behind(final["request_id"])
                yield Batch(
                    self.run.recipe, self.generator, final, self.passages.table(needed), earlier, languages
                )

    def _topic_languages(self) -> dict[int | None, str]:
        """A list is judged in the language of its topic's claims, where they have just one."""
        if self.generator.task != "list":
            return {}
        claims = self.passages.table(np.arange(len(self.passages.pool)))
        found = claims.group_by("topic").aggregate([("language", "distinct")]).to_pylist()
        return {
            row["topic"]: row["language_distinct"][0] for row in found if len(row["language_distinct"]) == 1
        }

    def _admit(self, shard: pa.Table) -> pa.Table:
        """Less the repeats, what was withdrawn, and responses whose passage is gone."""
        withdrawn = self.run.inherited.withdrawn("request_id")
        asked = self.passages.find(shard["passage_id"])
        orphan = (asked < 0) & pc.is_valid(shard["passage_id"]).to_numpy()
        listed = to_records(shard, Exchange._make) if self.generator.task == "list" else []
        keep, rejections = np.zeros(shard.num_rows, bool), []
        for row, name in enumerate(shard["request_id"].to_pylist()):
            if (listed and self._ends_conversation(listed[row])) or name in withdrawn:
                self.closed[asked[row : row + 1][asked[row] >= 0]] = True
                rejections.append(Rejection(name, self.generator.name, "deduplicate", Reason.WITHDRAWN, None))
            elif not orphan[row] and name not in self._seen:
                keep[row] = True
                self._seen.add(name)
                if listed:
                    self.conversations.setdefault(listed[row].topic or 0, []).append(listed[row])
            elif self.generator.provider == "recorded":
                text = None if self.run.recipe.withdraw else shard["text"][row].as_py()
                reason, detail = (
                    (Reason.NO_PASSAGE, "its human text was not kept")
                    if orphan[row]
                    else (Reason.DUPLICATE, None)
                )
                rejections.append(Rejection(name, self.generator.name, "deduplicate", reason, text, detail))
        self.run.reject(rejections)
        return shard if keep.all() else shard.filter(keep)

    def _ends_conversation(self, turn: Exchange) -> bool:
        """Later requests quote a list, so withdrawing one item ends its conversation at that turn."""
        topic, texts = turn.topic or 0, self.run.inherited.withdrawn("text_id")
        items = clean_exchange(self.run.recipe, self.generator, turn, None, None) if texts else []
        if turn.request_id in self.run.inherited.withdrawn("request_id") or any(
            isinstance(item, Prose) and content_id(item.text) in texts for _, item in items
        ):
            self._ended.setdefault(topic, turn.step)
        return turn.step >= self._ended.get(topic, turn.step + 1)


def _recorded_alone(run: Run, generator: Generator) -> Iterator[pa.Table]:
    entries = recorded_alone(generator, run.recipe.folder)
    while shard := list(islice(entries, SHARD_ROWS)):
        run.reject([each for each in shard if isinstance(each, Rejection)])
        yield to_table([each for each in shard if isinstance(each, Exchange)], RESPONSES)


def gather_responses(run: Run, passages: Passages, recorded: Spool) -> list[Subset]:
    """Each generator's subset, holding what needs no request: recorded text and the previous release's."""
    subsets = [Subset(run, generator, passages) for generator in run.recipe.generators]
    for subset in subsets:
        generator = subset.generator
        if generator.column:
            subset.absorb(shard.filter(pc.field("subset") == generator.name) for shard in recorded)
        else:
            subset.absorb(
                _recorded_alone(run, generator) if generator.path else run.inherited.responses(generator)
            )
    return subsets
