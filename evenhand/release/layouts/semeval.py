"""SemEval-2024 Task 8. The label is subtask A's 0 or 1, B's class number, or C's index of the first AI word."""

from collections.abc import Callable
from itertools import count

from evenhand.release.layouts.layout import Layout, Row
from evenhand.release.read import Release


def _converter(release: Release) -> Callable[[Row], Row | None]:
    classes, ids = ["human", *(each.name for each in release.manifest.attributed)], count()

    def convert(row: Row) -> Row | None:
        label = classes.index(row["generator"]) if row["generator"] else row["label"]
        if row["task"] == "boundary":
            if row["boundary"] is None:  # subtask C has no wholly human texts
                return None
            label = row["text"].count(" ", 0, row["boundary"])
        return {
            "id": next(ids),
            "text": row["text"],
            "label": label,
            "model": row["model"],
            "source": row["domain"],
        }

    return convert


SEMEVAL = Layout("jsonl", _converter, partners=False)
