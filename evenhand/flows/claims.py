"""How a claims dataset comes by its passages: read the feed, cluster it by topic, and select."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pyarrow as pa

from evenhand.curation.claims.fold import publisher_shares
from evenhand.curation.claims.review_file import decide, read_decisions
from evenhand.curation.topics.cluster import cluster
from evenhand.curation.topics.describe import describe
from evenhand.curation.topics.embed import choose_model, embed
from evenhand.curation.topics.encoder import Floats
from evenhand.curation.topics.keywords import keywords
from evenhand.curation.topics.neighbours import Rows, members, sums
from evenhand.curation.topics.select import select
from evenhand.flows.feed import Feed, read_feed
from evenhand.flows.known_topics import known_topics, remember_topics
from evenhand.flows.passages import Passages, offer_tables
from evenhand.flows.run import Run, SourceFiles
from evenhand.release.spool import Spool
from evenhand.schemas.errors import InputError
from evenhand.schemas.manifest import TopicEntry
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Rejection
from evenhand.schemas.tables import PASSAGES, Mask
from evenhand.schemas.topics import Topic
from evenhand.sources.cache import cache_folder

_LISTED_PUBLISHERS = 10


@dataclass
class Clusters:
    """An entry per claim of a feed."""

    texts: list[str]
    model: str
    vectors: Floats
    topics: Rows
    confidence: Floats

    @cached_property
    def described(self) -> list[Topic]:
        return describe(self.texts, self.vectors, self.topics)

    @cached_property
    def rows(self) -> dict[int, Rows]:
        """By topic, and under -1 those that have none."""
        ids, labels = np.unique(self.topics, return_inverse=True)
        return dict(zip(ids.tolist(), members(labels, len(ids)), strict=True))


def cluster_claims(run: Run, feed: Feed, known: Mapping[str, int]) -> Clusters:
    recipe, ids, texts = run.recipe, [each.id for each in feed.claims], [each.text for each in feed.claims]
    model = choose_model(recipe.topics, recipe.language)
    if (folder := recipe.folder / Path(model).expanduser()).is_dir():
        model = str(folder.absolute())
    vectors = embed(texts, model, cache_folder(), run.engine.model_workers)
    topics, confidence = cluster(ids, vectors, recipe.topics, known)
    remember_topics(run, {**known, **dict(zip(ids, topics.tolist(), strict=True))})
    return Clusters(texts, model, vectors, topics, confidence)


def clustered_feed(run: Run, files: SourceFiles) -> tuple[Feed, Clusters]:
    """What `topics` shows and `build` selects from."""
    known = known_topics(run)
    feed = run.stage(read_feed, run, files, known)
    return feed, run.stage(cluster_claims, run, feed, known)


def decisions_of(recipe: Recipe) -> dict[str, bool]:
    path = recipe.review_file
    return read_decisions(path) if path and path.exists() else {}


def selection(recipe: Recipe, feed: Feed, clusters: Clusters, decisions: Mapping[str, bool]) -> Mask:
    selectors = recipe.topics.select
    described = clusters.described if any(each.keyword for each in selectors) else []
    try:
        picked = select(
            selectors, clusters.texts, clusters.vectors, clusters.topics, described, clusters.model
        )
    except InputError as error:
        raise InputError(f"{recipe.file_name}: {error}") from None
    return np.array([decide(claim, decisions, own) for claim, own in zip(feed.claims, picked, strict=True)])


def _topic_entries(feed: Feed, clusters: Clusters, selected: Mask) -> list[TopicEntry]:
    """The topics that have selected claims, with the keywords of those claims alone."""
    chosen = {topic: rows[selected[rows]] for topic, rows in clusters.rows.items()}
    # The other topics are the background against which a word stands out.
    groups = [own if len(own) else clusters.rows[topic] for topic, own in chosen.items()]
    centres = sums(clusters.vectors, np.unique(clusters.topics, return_inverse=True)[1], len(groups))
    found = keywords([sorted(clusters.texts[row] for row in rows) for rows in groups], centres)
    return [
        TopicEntry(
            id=topic,
            keywords=list(words),
            size=len(clusters.rows[topic]),
            selected=len(own),
            publishers=dict(
                [*publisher_shares([feed.claims[row] for row in own]).items()][:_LISTED_PUBLISHERS]
            ),
        )
        for (topic, own), words in zip(chosen.items(), found, strict=True)
        if len(own)
    ]


def select_claims(run: Run, feed: Feed, clusters: Clusters, decisions: Mapping[str, bool]) -> Passages:
    selected = selection(run.recipe, feed, clusters, decisions)
    if not selected.any():
        raise InputError(f"{run.recipe.topics.review}: drops every selected claim; keep some, or select more")
    run.topics = _topic_entries(feed, clusters, selected)

    def rejection(row: int) -> Rejection:
        claim = feed.claims[row]
        cause = "topics.select" if decide(claim, decisions, True) else "the review file"
        detail = f"in topic {clusters.topics[row]}, left out by {cause}"
        return Rejection(claim.id, None, "select", Reason.NOT_SELECTED, claim.text, detail)

    def shards() -> Iterator[pa.Table]:
        start = 0
        for shard in feed.passages:
            rows = np.arange(start, start + shard.num_rows)
            start += shard.num_rows
            run.reject([rejection(row) for row in rows[~selected[rows]]])
            topics = pa.array(clusters.topics[rows], pa.int32())
            yield shard.set_column(PASSAGES.get_field_index("topic"), "topic", topics).filter(selected[rows])

    return offer_tables(run, shards())


def claim_passages(run: Run, files: SourceFiles) -> tuple[Passages, Spool]:
    """The selected claims, and the recorded responses that came with the feed."""
    decisions = decisions_of(run.recipe)
    feed, clusters = clustered_feed(run, files)
    return run.stage(select_claims, run, feed, clusters, decisions), feed.recorded
