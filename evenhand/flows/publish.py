"""The last two stages: the gate, and the release if it passes."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

import fsspec
import numpy as np

from evenhand.curation.pool import find
from evenhand.flows.attribution import attribution_shortfall
from evenhand.flows.gate import Gated, gate, with_sources
from evenhand.flows.pairs import Paired
from evenhand.flows.passages import Passages
from evenhand.flows.recipe_file import essence, output_of, published, state_of
from evenhand.flows.record import generator_entry, lengths, libraries
from evenhand.flows.report import REPORT_FILE, release_report
from evenhand.flows.rows import Dataset
from evenhand.flows.run import Run
from evenhand.release.card import dataset_card
from evenhand.release.counts import count
from evenhand.release.croissant import croissant
from evenhand.release.read import PASSAGES_FILE, REJECTED_FILE, RESPONSES_FILE, Release, open_release
from evenhand.release.write import (
    describe_file,
    listing,
    make_public,
    write_data,
    write_manifest,
    write_table,
)
from evenhand.schemas.errors import CheckFailed
from evenhand.schemas.manifest import Parent, Record, SourceEntry
from evenhand.schemas.tables import PASSAGES, REJECTED, RESPONSES

UNPUBLISHED = "unpublished"
# Files that are derived from the rest of a release.
COMPANIONS = {"README.md": dataset_card, "croissant.json": croissant, REPORT_FILE: release_report}


def audit_rows(run: Run, passages: Passages, dataset: Dataset) -> Gated:
    positions = np.append(passages.pool["position"], -1)
    shards = with_sources(
        run.recipe, dataset.rows, passages.spool, lambda ids: positions[find(passages.pool["id"], ids)]
    )
    return gate(run.recipe, shards, run.engine.workers)


def _staged(folder: Path) -> Release:
    return Release(fsspec.filesystem("file"), folder.resolve().as_posix())


def _write_tables(folder: Path, run: Run, passages: Passages, dataset: Dataset) -> None:
    write_data(folder, dataset.subsets, dataset.rows)
    write_table(
        folder / PASSAGES_FILE, PASSAGES, map(passages.table, passages.shards(np.arange(len(passages.pool))))
    )
    write_table(folder / RESPONSES_FILE, RESPONSES, (shard for spool in dataset.responses for shard in spool))
    write_table(folder / REJECTED_FILE, REJECTED, run.rejected)
    for name, table in run.extra_files.items():
        write_table(folder / name, table.schema, [table])


def _record(folder: Path, run: Run, paired: Paired, dataset: Dataset, gated: Gated) -> Record:
    recipe, earlier = run.recipe, run.parent.record if run.parent else None
    paraphraser = recipe.robustness and recipe.robustness.paraphraser
    attack_responses = dataset.responses[len(paired.subsets) :]
    counts = count(_staged(folder), dataset.subsets)
    return Record(
        version=earlier.version + 1 if earlier else 1,
        parent=Parent(version=earlier.version, digest=earlier.digest) if earlier else None,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        digest=gated.digest,
        split_by=paired.subsets[0].passages.split_by,
        sources=[
            SourceEntry(name=file.name, sha256=file.sha256, bytes=file.size, license=source.license)
            for source, file in run.files
        ],
        generators={
            each.generator.name: generator_entry(
                recipe,
                each.generator,
                [each.exchanges] + attack_responses * (each.generator.name == paraphraser),
            )
            for each in paired.subsets
        },
        counts=counts,
        lengths={
            each.generator.name: lengths(each, paired.choices[each.generator.name]) for each in paired.subsets
        },
        shortfalls=paired.shortfalls | attribution_shortfall(recipe, counts),
        topics=run.topics,
        withdrawals=run.inherited.withdrawals,
        audit=gated.audit,
        libraries=libraries(),
    )


def publish_release(run: Run, paired: Paired, dataset: Dataset, gated: Gated) -> Release:
    """The next version, or the previous one if this would only repeat it."""
    recipe, parent, folder = run.recipe, run.parent, run.work / "release"
    failed = state_of(recipe) / UNPUBLISHED
    shutil.rmtree(failed, ignore_errors=True)
    if parent and parent.record.digest == gated.digest and essence(parent.manifest) == essence(recipe):
        return parent
    _write_tables(folder, run, paired.subsets[0].passages, dataset)
    record = _record(folder, run, paired, dataset, gated)
    record.files = {name: describe_file(_staged(folder), name) for name in listing(_staged(folder))}
    write_manifest(folder, published(recipe), record)
    draft = _staged(folder)
    for name, make in COMPANIONS.items():
        (folder / name).write_text(make(draft), encoding="utf-8", newline="\n")
        record.files[name] = describe_file(draft, name)
    write_manifest(folder, published(recipe), record)

    empty = [name for name, choice in paired.choices.items() if not len(choice.delivered)]
    faults = [f"{name}: {paired.shortfalls[name]}" for name in empty]
    faults += [finding.message for finding in gated.audit.blocking]
    if faults:
        folder.rename(failed)
        more = f" (and {len(faults) - 1} more)" if len(faults) > 1 else ""
        raise CheckFailed(
            f"not published: {faults[0].rstrip('.')}{more}; the data and the report are in {failed}"
        )
    destination = f"{output_of(recipe)}/v{record.version}"
    make_public(draft, destination)
    return open_release(destination)
