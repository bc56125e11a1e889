"""`topics`: cluster a recipe's claims, and write what a person needs to choose among them."""

import os
from collections.abc import Callable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from evenhand.curation.claims.fold import publisher_shares
from evenhand.curation.claims.review_file import update_review
from evenhand.curation.claims.topic_map import topic_map
from evenhand.flows.claims import Clusters, clustered_feed, decisions_of, selection
from evenhand.flows.feed import Feed, rejection_counts
from evenhand.flows.passages import locate_sources
from evenhand.flows.recipe_file import RecipeLike, load_recipe, output_of, state_of
from evenhand.flows.run import Engine, Run, SourceFiles, exclusive
from evenhand.release.read import latest_release
from evenhand.schemas.claims import ListedTopic, TopicList
from evenhand.schemas.errors import InputError
from evenhand.schemas.recipe import RECIPE_FILE, Recipe
from evenhand.schemas.tables import Mask
from evenhand.schemas.topics import UNASSIGNED

Place = str | os.PathLike[str]


def _destinations(recipe: Recipe, files: SourceFiles, out: Place | None, page: Place | None) -> list[Path]:
    """The table and the map. Neither may replace an input or land in a release."""
    table = Path(out).expanduser() if out else state_of(recipe) / "topics.parquet"
    if table.suffix.lower() != ".parquet":
        raise InputError(f"{table}: --out is a parquet file, so end its name with .parquet")
    paths = [table, Path(page).expanduser() if page else table.with_suffix(".html")]
    taken = [recipe.folder / recipe.file_name, *(file.path for _, file in files)]
    for path in [*filter(None, [recipe.review_file]), *paths]:
        if path.is_dir() or path.resolve() in {each.resolve() for each in taken}:
            raise InputError(
                f"{path} is a folder, an input or another result, so it is not written; name another"
            )
        if any(
            (folder / RECIPE_FILE).exists() and (folder / "responses.parquet").exists()
            for folder in path.resolve().parents
        ):
            raise InputError(f"{path} is inside a release, which must not change; name another place")
        taken.append(path)
    return paths


def _table(feed: Feed, clusters: Clusters, selected: Mask) -> pa.Table:
    table = pa.table(
        {
            "id": [claim.id for claim in feed.claims],
            "text": [claim.written for claim in feed.claims],
            "language": [claim.language for claim in feed.claims],
            "topic": pa.array(clusters.topics, pa.int32()),
            "confidence": clusters.confidence,
            "selected": selected,
            "publishers": pa.array([claim.publishers for claim in feed.claims], pa.list_(pa.string())),
        }
    )
    return table.sort_by([("topic", "ascending"), ("confidence", "descending"), ("id", "ascending")])


def _listed(feed: Feed, clusters: Clusters, selected: Mask) -> list[ListedTopic]:
    written = {claim.text: claim.written for claim in feed.claims}
    return [
        ListedTopic(
            id=topic.id,
            size=topic.size,
            selected=int(selected[clusters.rows[topic.id]].sum()),
            keywords=list(topic.keywords),
            examples=[written[text] for text in topic.examples],
            publishers=publisher_shares([feed.claims[row] for row in clusters.rows[topic.id]]),
        )
        for topic in clusters.described
    ]


def topics(
    recipe: RecipeLike = RECIPE_FILE,
    out: Place | None = None,
    *,
    map: Place | None = None,
    on_stage: Callable[[str], None] = Engine.on_stage,
) -> TopicList:
    """Write every claim with its topic to `out`, an HTML `map`, and the recipe's review file. Costs nothing.

    By default the table is topics.parquet in the dataset's folder, and the map is beside the table.
    """
    loaded = load_recipe(recipe)
    if loaded.kind != "claims":
        raise InputError(f'{loaded.file_name}: only claims have topics; add "kind: claims"')
    files = locate_sources(loaded)
    table_path, map_path = _destinations(loaded, files, out, map)
    with exclusive(state_of(loaded)) as work:
        run = Run(loaded, work, latest_release(output_of(loaded)), Engine(on_stage=on_stage), files)
        decisions_of(loaded)  # a slip in the review file is reported before the slow part
        feed, clusters = clustered_feed(run, files)
        selected = selection(loaded, feed, clusters, decisions_of(loaded))
        rejected = rejection_counts(run)
    table, listed = _table(feed, clusters, selected), _listed(feed, clusters, selected)
    chosen = {claim.id: claim for claim, picked in zip(feed.claims, selected, strict=True) if picked}
    try:
        for path in filter(None, (table_path, map_path, loaded.review_file)):
            path.parent.mkdir(parents=True, exist_ok=True)
        with table_path.open("wb") as file:
            pq.write_table(table, file, compression="zstd")
        map_path.write_text(topic_map(loaded.name, table, listed, clusters.described), encoding="utf-8")
        if loaded.review_file:
            rows = table.filter(table["selected"]).select(["id", "topic"]).to_pylist()
            update_review(
                loaded.review_file, [(chosen[row["id"]], row["topic"]) for row in rows], feed.withdrawn
            )
    except OSError as error:
        raise InputError(
            f"{error.filename}: cannot be written ({error.strerror}); close it or name another"
        ) from None
    return TopicList(
        claims=len(feed.claims),
        unassigned=len(clusters.rows.get(UNASSIGNED, ())),
        selected=len(chosen),
        rejected=rejected,
        publishers=publisher_shares(chosen.values()),
        topics=listed,
        out=str(table_path),
        map=str(map_path),
        review=loaded.review_file and str(loaded.review_file),
    )
