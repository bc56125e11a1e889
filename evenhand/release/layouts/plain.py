"""The release's own columns, as JSON Lines or CSV."""

from collections.abc import Callable

from evenhand.release.layouts.layout import Layout, Row
from evenhand.release.read import Release


def _converter(release: Release) -> Callable[[Row], Row]:
    columns = release.columns
    return lambda row: {name: row[name] for name in columns}


JSONL = Layout("jsonl", _converter)
CSV = Layout("csv", _converter, for_spreadsheets=True)
