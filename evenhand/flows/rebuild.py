"""`verify --rebuild`: run curation again, offline, on the passages and responses that a release holds."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc

from evenhand.flows.attribution import add_attribution
from evenhand.flows.pairs import choose
from evenhand.flows.passages import offer_tables
from evenhand.flows.record import lengths, libraries
from evenhand.flows.robustness import add_robustness, replay_paraphrases
from evenhand.flows.rows import assemble_rows
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.release.digest import content_digest, row_hashes
from evenhand.release.integrity import differences, file_problems
from evenhand.release.read import PASSAGES_FILE, RESPONSES_FILE, Release, open_release
from evenhand.schemas.errors import InputError


def _parent(release: Release, place: str | os.PathLike[str] | None) -> Release | None:
    named = release.record.parent
    if not named:
        return None
    try:
        parent = open_release(place) if place else release.version(named.version)
    except InputError:
        raise InputError(
            f"rebuilding needs the parent, v{named.version}: put it beside the release or give --parent"
        ) from None
    if parent.record.digest != named.digest or file_problems(parent):
        raise InputError(f"{parent.location} is not the parent that the manifest names, or is damaged")
    return parent


def rebuild_problems(release: Release, parent: str | os.PathLike[str] | None) -> list[str]:
    def responses(subset: str) -> Iterator[pa.Table]:
        return (shard.filter(pc.field("subset") == subset) for shard in release.shards(RESPONSES_FILE))

    # What was withdrawn is no longer in the release, so there is nothing to withdraw again.
    recipe, record = release.manifest.model_copy(update={"withdraw": []}), release.record
    with TemporaryDirectory(prefix="evenhand-") as work:
        run = Run(recipe, Path(work), _parent(release, parent))
        passages = offer_tables(run, release.shards(PASSAGES_FILE))
        subsets = [Subset(run, generator, passages) for generator in recipe.generators]
        for subset in subsets:
            subset.absorb(responses(subset.generator.name))
        choices = choose(run, subsets)
        dataset = add_attribution(run, subsets, choices, assemble_rows(run, subsets, choices))
        dataset = add_robustness(run, dataset, replay_paraphrases(run, release))
        digest = content_digest(run.engine.workers(row_hashes, dataset.rows))
    if digest != record.digest:
        now = libraries()
        changed = [f"{name} {then}" for name, then in record.libraries.items() if now.get(name, then) != then]
        hint = f"; it was built with {', '.join(changed)}" if changed else ""
        return [f"rebuilding gives the content digest {digest}, not {record.digest}{hint}"]
    recorded = {name: each.model_dump() for name, each in record.lengths.items()}
    found = {
        each.generator.name: lengths(each, choices[each.generator.name]).model_dump() for each in subsets
    }
    return differences(recorded, found, "lengths")
