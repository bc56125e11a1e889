"""Gathering what a report shows, from a release or from someone's table, and writing it where asked."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from evenhand.audit.labelled import POOLED, TABLE_AUC, TABLE_KS, counterparts
from evenhand.audit.layouts import Layout, short_names
from evenhand.audit.lengths import RELEASE_LIMITS, histograms
from evenhand.audit.linguistics import describe, sample
from evenhand.audit.repair import repair_recipe
from evenhand.audit.report.page import Page, render
from evenhand.audit.report.pairs import SHOWN, in_turn, release_pairs, table_pairs
from evenhand.audit.report.sample import Row, pairs_in, sample_pairs
from evenhand.audit.telltales import EDGE_CHARACTERS, excerpt
from evenhand.release.beside import folder_at
from evenhand.release.lookup import matching
from evenhand.release.read import PASSAGES_FILE, Release
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.inspection import Inspection, Labelled, Linguistics
from evenhand.schemas.recipe import ATTRIBUTION
from evenhand.schemas.tables import HUMAN

REPORT_FILE = "report.html"
# Pairs that the linguistics read, over all generators: a tenth, within these bounds.
_FEWEST, _MOST = 400, 3000
_FEWEST_EACH = 100


def report_writer(place: str | os.PathLike[str]) -> Callable[[Page], None]:
    """Checks the place at once, so that a fault shows before the work is done."""
    folder, slash, name = os.fspath(place).replace(os.sep, "/").rpartition("/")
    if not name.lower().endswith((".html", ".htm")):
        raise InputError(f"--report {place}: name a file that ends in .html")
    into = folder_at(folder or slash or ".", "--report")
    if into.files.isdir(f"{into.root}/{name}"):
        raise InputError(f"--report {place}: that is a folder; name a file")
    return lambda page: into.write({name: render(page).encode(errors="replace")})


def _quick_linguistics(release: Release, rows: Sequence[Row]) -> Linguistics | None:
    if not rows:
        return None
    claims = {row["passage_id"] for row in rows} if release.manifest.kind == "claims" else ()
    publishers = {
        passage["id"]: json.loads(passage["fields"]).get("publisher", "")
        for passage in matching(release, PASSAGES_FILE, "id", claims)
    }
    texts = [
        Labelled(row["id"], row["text"], row["label"] == HUMAN, row["subset"])._replace(
            passage=row["passage_id"] or "", publisher=publishers.get(row["passage_id"], "")
        )
        for row in rows
    ]
    return describe(texts, Counter(row["language"] for row in rows).most_common(1)[0][0], quick=True)


def _example_excerpts(release: Release) -> dict[str, str]:
    wanted: dict[str, set[str]] = {}
    for finding in release.record.audit.findings:
        wanted.setdefault(finding.subset, set()).update(finding.examples)
    return {
        row["id"]: excerpt(text[:EDGE_CHARACTERS], text[-EDGE_CHARACTERS:], len(text))
        for subset, ids in wanted.items()
        for name in release.data_files(subset)
        for row in matching(release, name, "id", ids)
        if (text := row["text"])
    }


def release_page(release: Release, inspection: Inspection | None = None) -> Page:
    """With the audit that the manifest records, or with a fresh one."""
    recipe, record = release.manifest, release.record
    own = list(record.generators)
    attributed = [ATTRIBUTION] * recipe.attribution
    attacks = [name for name in release.subsets if name not in own + attributed]
    budget = min(_MOST, max(_FEWEST, sum(pairs_in(release, name) for name in own) // 10))
    drawn = sample_pairs(release, own, max(_FEWEST_EACH, budget // max(1, len(own))))
    shown = in_turn([*drawn.values(), *sample_pairs(release, attributed, SHOWN // 2).values()], SHOWN)
    shown += in_turn([*sample_pairs(release, attacks[:SHOWN], 2).values()], SHOWN)
    full = inspection.linguistics if inspection else None
    return Page(
        title=f"{recipe.name}, version {record.version}",
        audit=inspection or record.audit,
        limits=RELEASE_LIMITS,
        histograms={name: each.histograms for name, each in record.lengths.items() if each.histograms},
        linguistics=full or _quick_linguistics(release, [*chain(*chain(*drawn.values()))]),
        quick=not full,
        pairs=release_pairs(release, shown),
        excerpts=inspection.excerpts if inspection else _example_excerpts(release),
        unit=recipe.balance.unit,
        manifest=recipe,
        rechecked=bool(inspection),
    )


def release_report(release: Release) -> str:
    return render(release_page(release))


def table_page(layouts: Sequence[Layout], inspection: Inspection, rows: Iterable[Labelled]) -> Page:
    """`rows` are a sample of the table's. The page may be passed on, so it names files by no absolute path."""
    names = short_names(layouts)
    notes = [layout._replace(file=name).summary for layout, name in zip(layouts, names, strict=True)]
    notes += inspection.notes[len(layouts) :]
    repair = inspection.repair and repair_recipe(layouts, names)
    ordered = sorted(rows, key=lambda row: content_id(row.passage or row.text))
    humans = [row for row in ordered if row.human]
    written = {
        name: [row for row in ordered if row.subset == name and not row.human] for name in inspection.subsets
    }
    lengths, pairs = {}, []
    for name, own in counterparts(written, {row.subset for row in humans}).items():
        theirs = [row for row in humans if row.subset in own]
        sizes = [[len(row.text) for row in side] for side in (theirs, written[name])]
        lengths[name] = histograms({"as given": (sizes[0], sizes[1])})
        pairs.append(table_pairs(name, theirs, written[name]))
    few = sample(ordered, max(_FEWEST_EACH, _MOST // len(written)))
    return Page(
        title=", ".join(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more files",
        audit=inspection.model_copy(update={"notes": notes, "repair": repair}),
        limits=RELEASE_LIMITS._replace(auc=TABLE_AUC, ks=TABLE_KS),
        histograms=lengths,
        linguistics=inspection.linguistics or describe(few, quick=True),
        quick=not inspection.linguistics,
        pairs=in_turn(pairs, SHOWN),
        excerpts=inspection.excerpts,
        rechecked=True,
        pooled={POOLED: inspection.pooled} if inspection.pooled else {},
    )
