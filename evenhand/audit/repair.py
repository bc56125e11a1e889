"""The recipe that rebuilds someone's table as a balanced release, with no model and no cost."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from evenhand.audit.layouts import Kind, Layout
from evenhand.schemas.yaml_text import dump_yaml


def repair_recipe(layouts: Sequence[Layout], paths: Sequence[str] = ()) -> str | None:
    """None where files differ in their columns, since a generator has one set of column names.

    `paths` stand for the files' absolute ones.
    """
    parts = ("text", "ai", *Kind._fields)
    if len({tuple(map(layout.columns.get, parts)) for layout in layouts}) > 1:
        return None
    columns = layouts[0].columns
    kinds = {kind: meaning for layout in layouts for kind, meaning in layout.kinds.items()}
    paths = paths or [str(layout.path.resolve()) for layout in layouts]

    def where(chosen: Collection[Kind]) -> dict[str, Any]:
        """Conditions that pick the chosen kinds, without those that add nothing."""
        values = {part: sorted({getattr(kind, part) for kind in chosen}) for part in Kind._fields}
        for part in ("attack", "generator", "label"):
            fewer = {other: allowed for other, allowed in values.items() if other != part}
            picked = [k for k in kinds if all(getattr(k, other) in fewer[other] for other in fewer)]
            if part not in columns or len(picked) == len(chosen):
                values = fewer
        return {"where": {columns[part]: _one(allowed) for part, allowed in values.items()}} if values else {}

    humans = [kind for kind, meaning in kinds.items() if "ai" in columns or (meaning and meaning.human)]
    place = {"column": columns["ai"]} if "ai" in columns else {"path": _one(paths), "text": columns["text"]}
    subsets = sorted({meaning.subset for meaning in kinds.values() if meaning and not meaning.human})
    generators = [
        {"name": name, "provider": "recorded", "model": subset, **place}
        | where([kind for kind, meaning in kinds.items() if meaning == (False, subset)])
        for subset, name in zip(subsets, _names(subsets), strict=True)
    ]
    return dump_yaml(
        {
            "name": _names([layouts[0].path.name.partition(".")[0] + "-repaired"])[0],
            "sources": [{"path": path, "text": columns["text"]} | where(humans) for path in paths],
            "chunk": "none",
            "generators": generators,
        }
    )


def _one(values: Sequence[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else list(values)


def _names(titles: Sequence[str]) -> list[str]:
    """Titles as folder names that differ in more than case."""
    names: list[str] = []
    for number, title in enumerate(titles, 1):
        name = re.sub(r"[^A-Za-z0-9._]+", "-", title)[-70:].strip("._-") or "ai"
        while name.lower() in map(str.lower, names):
            name += f"-{number}"
        names.append(name)
    return names
