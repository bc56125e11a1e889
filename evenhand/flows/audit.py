"""`evenhand audit`: the shortcuts in a release, or in anyone's labelled table."""

import glob
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from evenhand.audit.gate import judge, split_classes
from evenhand.audit.labelled import judge_labelled, measure_labelled
from evenhand.audit.layouts import Columns, Layout, NoLayout, read_labelled, recognise, short_names
from evenhand.audit.lengths import RELEASE_LIMITS
from evenhand.audit.linguistics import describe, sample
from evenhand.audit.measures import measure
from evenhand.audit.repair import repair_recipe
from evenhand.audit.telltales import check_telltales, excerpt, measure_edges
from evenhand.flows.gate import release_shards
from evenhand.flows.report import release_page, report_writer, table_page
from evenhand.flows.workers import local_workers
from evenhand.release.integrity import file_problems
from evenhand.release.read import PASSAGES_FILE, Release, open_release
from evenhand.schemas.errors import InputError
from evenhand.schemas.findings import Finding
from evenhand.schemas.inspection import Inspection, Labelled
from evenhand.schemas.source import Source
from evenhand.schemas.tables import HUMAN
from evenhand.sources.files import format_of
from evenhand.sources.locate import locate
from evenhand.sources.tables import TABLES

Place = str | os.PathLike[str]
_SHARD = 2000


def audit(
    path: Place | Sequence[Place],
    text: str | None = None,
    label: str | None = None,
    *,
    generator: str | None = None,
    split: str | None = None,
    human_label: str | int | None = None,
    pair: tuple[str, str] | None = None,
    linguistics: bool = False,
    liwc: Place | None = None,
    between: tuple[str, str] | None = None,
    publisher: str | None = None,
    report: Place | None = None,
) -> Inspection:
    """Audit a release, or tables given as files, folders or globs. A failed audit is returned, not raised.

    `text`, `label`, `generator` and `split` name columns, and `pair` a human and an AI column side by side.
    Each of `liwc`, `between` and `publisher` turns `linguistics` on. `report` is an HTML file to write.
    """
    write_report = report_writer(report) if report else None
    places = [os.fspath(each) for each in ([path] if isinstance(path, str | os.PathLike) else path)]
    given = Columns(text, label, generator, split, None if human_label is None else str(human_label), pair)
    if release := _as_release(places):
        result, rows = _audit_release(release), release_texts(release)
    else:
        layouts, skipped = _find_tables(places, given)
        result, rows = _audit_tables(layouts, skipped), _table_texts(layouts, Counter())
    sampled = cache(lambda: sample(rows))
    if linguistics or liwc or between or publisher:
        found = describe(sampled(), None, Path(liwc) if liwc else None, between, publisher)
        result = result.model_copy(update={"linguistics": found})
    if write_report:
        write_report(release_page(release, result) if release else table_page(layouts, result, sampled()))
    return result


def _as_release(places: Sequence[str]) -> Release | None:
    if len(places) != 1 or format_of(places[0]) in TABLES or places[0].startswith(("http://", "https://")):
        return None
    try:
        return open_release(places[0])
    except InputError:
        return None


def _audit_release(release: Release) -> Inspection:
    """The gate's own verdict. Telltale phrases are no part of the gate, so here they only inform."""
    with release_shards(release) as rows:
        shards = list(local_workers(_measure_release, rows))
    if not shards:
        raise InputError(f"{release.location}: has no rows to audit")
    measures = pa.concat_tables(shards)
    gate = judge(measures, release.manifest.balance)
    changed = [
        Finding(check="hashes", subset="", message=problem, blocks=True) for problem in file_problems(release)
    ]
    findings = [*changed, *gate.findings]
    for name, subset in gate.subsets.items():
        if subset.length and len(subset.rows) == 2:
            classes, _ = split_classes(name, measures.filter(pc.equal(measures["subset"], name)))
            findings += check_telltales(classes, RELEASE_LIMITS.alpha / len(gate.subsets), enforced=False)
    return Inspection(
        verdict="failed" if changed else gate.verdict,
        findings=findings,
        subsets=gate.subsets,
        layout="release",
        excerpts=_excerpts(measures, findings),
    )


def _measure_release(rows: pa.Table) -> pa.Table:
    measures = measure(rows)
    for name, column in measure_edges(rows["text"].fill_null("").to_pylist()).items():
        measures = measures.append_column(name, column)
    return measures


def release_texts(release: Release) -> Iterator[Labelled]:
    """The rows of each generator's own subset, with their publishers."""
    publishers = {}
    for shard in release.shards(PASSAGES_FILE, ["id", "fields"]):
        for row in shard.filter(pc.match_substring(shard["fields"], '"publisher"')).to_pylist():
            publishers[row["id"]] = json.loads(row["fields"]).get("publisher", "")
    for shard in release.rows():
        own = shard.filter(pc.and_(shard["attack"].is_null(), shard["generator"].is_null()))
        for row in own.select(["id", "text", "label", "subset", "passage_id"]).to_pylist():
            passage, human = row["passage_id"] or "", row["label"] == HUMAN
            publisher = publishers.get(passage, "")
            yield Labelled(row["id"], row["text"], human, row["subset"], passage=passage, publisher=publisher)


def _find_tables(places: Sequence[str], given: Columns) -> tuple[list[Layout], list[str]]:
    """Every file that is named must be a labelled table. A folder may hold other things too."""
    layouts: dict[Path, Layout] = {}
    skipped = []
    for place in places:
        if not ("://" in place or glob.has_magic(place) or place[:1] == "~" or os.path.lexists(place)):
            raise InputError(f"{place}: no such file or folder")
        files = locate(Source(path=place), Path.cwd())
        tables = [file for file in files if len(files) == 1 or format_of(file.path) in TABLES]
        errors = []
        for file in tables:
            name = place if Path(place).name == file.path.name and "://" not in place else file.name
            try:
                layouts[file.path.resolve()] = recognise(file.path, name, given)
            except NoLayout as error:
                errors.append(error)
                skipped.append(f"{file.path.name} is left out: it has no text and label columns")
        if len(errors) == len(tables):
            raise errors[0] if errors else InputError(f"{place}: holds no release and no table")
    return sorted(layouts.values(), key=lambda layout: layout.file), skipped


def _table_texts(layouts: Sequence[Layout], left_out: Counter[str]) -> Iterator[Labelled]:
    for layout, name in zip(layouts, short_names(layouts), strict=True):
        prefix = f"{name}: " * (len(layouts) > 1)
        for row in read_labelled(layout, prefix):
            if isinstance(row, str):
                left_out[row] += 1
            else:
                yield row


def _audit_tables(layouts: Sequence[Layout], skipped: Sequence[str]) -> Inspection:
    left_out: Counter[str] = Counter()
    rows = _table_texts(layouts, left_out)
    shards = list(local_workers(measure_labelled, iter(lambda: list(islice(rows, _SHARD)), [])))
    found = {name for shard in shards for name in shard["class"].unique().to_pylist()}
    if missing := [title for title in ("human", "AI") if title.lower() not in found]:
        raise InputError(
            f"{layouts[0].file}: has no {' and no '.join(missing)} texts to compare; "
            "check --text, --label and --human-label, or name the file with the other class too"
        )
    measures = pa.concat_tables(shards)
    # An exported release is judged on telltale phrases as the release was.
    result, pooled = judge_labelled(measures, telltales_block=layouts[0].name != "evenhand")
    return Inspection(
        verdict=result.verdict,
        findings=result.findings,
        subsets=result.subsets,
        layout=", ".join(sorted({layout.name for layout in layouts})),
        notes=[
            *(layout.summary for layout in layouts),
            *skipped,
            *(f"{count:,} texts are left out: {reason}" for reason, count in sorted(left_out.items())),
        ],
        pooled=pooled,
        excerpts=_excerpts(measures, result.findings),
        repair=repair_recipe(layouts) if result.blocking else None,
    )


def _excerpts(measures: pa.Table, findings: Iterable[Finding]) -> dict[str, str]:
    ids = pa.array(sorted(set(chain.from_iterable(finding.examples for finding in findings))), pa.string())
    rows = measures.select(["id", "opening", "ending", "characters"]).filter(pc.is_in(measures["id"], ids))
    return {row.pop("id"): excerpt(**row) for row in rows.sort_by("id").to_pylist()}
