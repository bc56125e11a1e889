from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated

import typer

from evenhand.cli.output import Json, RecipePath, say, show, table

if TYPE_CHECKING:
    from evenhand.schemas.claims import TopicList

Out = Annotated[str | None, typer.Option(metavar="FILE.parquet", help="Where to write each claim's topic.")]
Map = Annotated[
    str | None,
    typer.Option("--map", metavar="FILE.html", help="Where to write the map; by default beside --out."),
]


def _brief(text: str, width: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= width else line[: width - 1] + "…"


def _shares(publishers: Mapping[str, float], count: int) -> str:
    return ", ".join(f"{_brief(name, 30)} {share:.0%}" for name, share in [*publishers.items()][:count])


def describe(found: "TopicList") -> None:
    rows = [
        [
            topic.id,
            f"{topic.size:,}",
            f"{topic.selected:,}",
            ", ".join(topic.keywords[:6]),
            "\n".join(f"- {_brief(text, 110)}" for text in topic.examples[:2]),
            _shares(topic.publishers, 3),
        ]
        for topic in found.topics
    ]
    if rows:
        table(["topic", "claims", "selected", "keywords", "examples", "publishers"], rows)
        say()
    say(f"Claims: {found.claims:,}, of which {found.unassigned:,} are in no topic (-1)")
    say(f"Topics: {len(found.topics):,}" + ("" if rows else "; a lower topics.min_size may find some"))
    say(f"Selected: {found.selected:,}" + (f" ({_shares(found.publishers, 5)})" if found.publishers else ""))
    if found.rejected:
        say("Left out: " + ", ".join(f"{count:,} {reason}" for reason, count in found.rejected.items()))
    say(f"Table: {found.out}\nMap: {found.map}")
    if found.review:
        say(f"Review: {found.review}")


def command(
    recipe: RecipePath = "data_manifest.yaml", out: Out = None, page: Map = None, as_json: Json = False
) -> None:
    """Cluster a recipe's claims, list the topics, and write a searchable map."""
    from evenhand.flows.topics import topics

    show(topics(recipe, out, map=page), as_json, describe)
