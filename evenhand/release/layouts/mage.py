"""MAGE, whose labels are the other way round: 0 is machine."""

from evenhand.release.layouts.layout import Layout, Row
from evenhand.schemas.tables import HUMAN


def _convert(row: Row) -> Row:
    author = "human" if row["label"] == HUMAN else f"machine_{row['task']}_{row['model']}"
    return {"text": row["text"], "label": int(row["label"] == HUMAN), "src": f"{row['domain']}_{author}"}


MAGE = Layout("csv", lambda _: _convert, partners=False)
