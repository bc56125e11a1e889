"""What an export layout is."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from evenhand.release.read import Release

Row = dict[str, Any]


class Layout(NamedTuple):
    suffix: Literal["csv", "jsonl"]
    # Given the release, a function from its row to the layout's, or to None for a row that has no place there.
    converter: Callable[[Release], Callable[[Row], Row | None]]
    attacks: bool = False  # it has a column for them
    partners: bool = True  # it says which human row is an AI row's partner
    for_spreadsheets: bool = False
