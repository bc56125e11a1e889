"""The map of topics: one HTML file that holds its own data and loads nothing."""

from collections.abc import Sequence
from importlib.resources import files

import orjson
import pyarrow as pa

from evenhand.schemas.claims import ListedTopic
from evenhand.schemas.topics import Topic

_COLUMNS = ["id", "text", "topic", "selected", "publishers"]


def topic_map(name: str, claims: pa.Table, listed: Sequence[ListedTopic], placed: Sequence[Topic]) -> str:
    topics = [
        each.model_dump(exclude={"examples", "publishers"})
        | {"publishers": [*each.publishers.items()][:5], "x": place.x, "y": place.y}
        for each, place in zip(listed, placed, strict=True)
    ]
    data = orjson.dumps({"name": name, "topics": topics, "claims": claims.select(_COLUMNS).to_pydict()})
    # With no "<" in it, nothing that a claim says can end the element that holds the data.
    page = files(__package__).joinpath("topic_map.html").read_text(encoding="utf-8")
    return page.replace("__DATA__", data.decode().replace("<", "\\u003c"))
