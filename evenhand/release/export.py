"""`export`: a release in a layout that detectors already read, or as figures alone."""

import csv
import os
from collections.abc import Iterator
from itertools import chain
from typing import TextIO

import orjson
from pydantic import BaseModel

from evenhand.release.beside import folder_beside
from evenhand.release.cells import disarmed, safe_cell
from evenhand.release.integrity import open_intact
from evenhand.release.layouts import LAYOUTS
from evenhand.release.layouts.layout import Layout, Row
from evenhand.release.pooling import choose_pairs, poolable, pooled, with_attacks
from evenhand.release.read import Release
from evenhand.schemas.errors import InputError
from evenhand.schemas.tables import SPLITS

STATS = "stats"


class Exported(BaseModel):
    path: str
    format: str
    subsets: list[str]
    left_out: list[str]  # of a pool: the subsets whose labels mean something else
    thinned: int  # passages left out of a pool, so that its generators have the same lengths
    files: dict[str, int | None]  # with their rows
    restricted: bool  # it holds the texts of a restricted release


def _figures(release: Release) -> bytes:
    """Named parts of the record and no others, so that nothing added to it later leaks a text."""
    figures = release.record.model_dump(
        mode="json",
        include={
            **dict.fromkeys(("version", "created", "digest", "counts", "lengths"), True),
            "sources": {"__all__": {"sha256", "bytes", "license"}},
            "generators": {
                "__all__": {"provider", "task", "served_models", "input_tokens", "output_tokens", "usd"}
            },
            "topics": {"__all__": {"id", "size", "selected", "publishers"}},
            "audit": {"verdict", "subsets"},
        },
    )
    return orjson.dumps({"name": release.manifest.name, **figures}, option=orjson.OPT_INDENT_2) + b"\n"


def _write(file: TextIO, layout: Layout, rows: Iterator[Row]) -> int:
    sheet, written = csv.writer(file, lineterminator="\n"), 0
    guard = safe_cell if layout.for_spreadsheets else disarmed
    for written, row in enumerate(rows, 1):
        if layout.suffix == "jsonl":
            file.write(orjson.dumps(row).decode() + "\n")
            continue
        if written == 1:
            sheet.writerow(row)
        sheet.writerow(guard(cell) if isinstance(cell, str) else cell for cell in row.values())
    return written


def export(
    release: str | os.PathLike[str],
    format: str,
    out: str | os.PathLike[str] | None = None,
    *,
    subset: str | None = None,
) -> Exported:
    """Write a file per split: of one subset, or else of all generators pooled, with each human passage once."""
    format = format.lower()
    if format != STATS and format not in LAYOUTS:
        raise InputError(f'there is no format "{format}"; choose from {", ".join([*LAYOUTS, STATS])}')
    opened = open_intact(release)
    opened.data_files(subset)
    folder = folder_beside(opened, "exports", "-".join(filter(None, [format, subset])), out)
    files: dict[str, int | None] = {}
    chosen, thinned = None, 0
    if format == STATS:
        folder.write({"stats.json": _figures(opened)})
        files["stats.json"], subsets, included = None, opened.subsets, set(opened.subsets)
    else:
        layout, asked = LAYOUTS[format], [subset] if subset else poolable(opened)
        parts = with_attacks(opened, asked) if layout.attacks else {name: [] for name in asked}
        subsets, included = list(parts), set(chain(parts, *parts.values()))
        if len(parts) > 1:
            chosen, thinned = choose_pairs(opened, subsets, level=not layout.partners)
            if thinned > 9 * len(chosen):
                raise InputError(
                    f"{', '.join(subsets)} have few lengths in common, which would give each away in one {format} "
                    "file; export each with --subset"
                )
        convert = layout.converter(opened)
        for split in SPLITS:
            shards = pooled(opened, parts, split, chosen)
            rows = filter(None, (convert(row) for shard in shards for row in shard.to_pylist()))
            name = f"{split}.{layout.suffix}"
            if first := next(rows, None):
                with folder.text_file(name) as file:
                    files[name] = _write(file, layout, chain([first], rows))
        if not files:
            raise InputError(f"no row of {', '.join(asked)} has a place in the {format} layout; try jsonl")
    return Exported(
        path=folder.location,
        format=format,
        subsets=subsets,
        left_out=[] if subset else [name for name in opened.subsets if name not in included],
        thinned=thinned,
        files=files,
        restricted=opened.manifest.restricted and format != STATS,
    )
