"""`verify`: check a release from its own files. It reads nothing outside them and calls no one."""

import os

import numpy as np
import pyarrow.compute as pc
from pydantic import BaseModel

from evenhand.curation.sentences import length
from evenhand.flows.gate import gate, release_shards
from evenhand.flows.workers import local_workers
from evenhand.release.counts import statistics
from evenhand.release.integrity import count_problems, differences, file_problems
from evenhand.release.read import NewerFormat, Release, open_release
from evenhand.release.storage import NoAccess
from evenhand.schemas.errors import InputError
from evenhand.schemas.findings import Verdict
from evenhand.schemas.manifest import ClassLengths
from evenhand.schemas.tables import AI, HUMAN

_SHORTEST_PIN = 12


class Verification(BaseModel):
    ok: bool
    path: str
    digest: str | None = None
    verdict: Verdict | None = None
    rebuilt: bool = False
    problems: list[str]

    def __bool__(self) -> bool:
        return self.ok


def _length_problems(release: Release) -> list[str]:
    problems, unit = [], release.manifest.balance.unit
    for subset, recorded in release.record.lengths.items():
        found: dict[int, list[np.ndarray]] = {HUMAN: [np.empty(0)], AI: [np.empty(0)]}
        for name in release.data_files(subset):
            for shard in release.shards(name, ["label", "text"]):
                for label, parts in found.items():
                    texts = shard.filter(pc.field("label") == label)["text"].to_pylist()
                    parts.append(np.array([length(text, unit) for text in texts]))
        after = ClassLengths(
            human=statistics(np.concatenate(found[HUMAN])), ai=statistics(np.concatenate(found[AI]))
        )
        problems += differences(recorded.after.model_dump(), after.model_dump(), f"lengths.{subset}.after")
    return problems


def _check(
    release: Release, rebuild: bool, expect: str | None, parent: str | os.PathLike[str] | None
) -> Verification:
    if problems := file_problems(release) or count_problems(release) + _length_problems(release):
        return Verification(ok=False, path=release.location, problems=problems)
    record = release.record
    with release_shards(release) as shards:
        audit, digest = gate(release.manifest, shards, local_workers)
    problems += differences(record.digest, digest, "the content digest")
    problems += [finding.message for finding in audit.blocking]
    problems += differences(record.audit.verdict, audit.verdict, "the audit's verdict")
    if expect and not digest.startswith(expect):
        problems.append(f"the content digest is {digest}, not the expected {expect}")
    rebuild = rebuild and not problems
    if rebuild:
        from evenhand.flows.rebuild import rebuild_problems

        problems += rebuild_problems(release, parent)
    return Verification(
        ok=not problems,
        path=release.location,
        digest=digest,
        verdict=audit.verdict,
        rebuilt=rebuild,
        problems=problems,
    )


def verify(
    release: str | os.PathLike[str],
    *,
    rebuild: bool = False,
    expect: str | None = None,
    parent: str | os.PathLike[str] | None = None,
) -> Verification:
    """Check hashes, counts, balance and leakage. The result is false, and lists the problems, if any fails.

    `rebuild` replays curation from the release's passages and responses, and from its parent, which is looked
    for beside it unless `parent` says where. `expect` pins the content digest.
    """
    if expect is not None:
        expect = expect.strip().lower().removeprefix("sha256:")
        if len(expect) < _SHORTEST_PIN:
            raise InputError(
                f"--expect needs the content digest, or at least its first {_SHORTEST_PIN} characters"
            )
    opened = open_release(release)
    try:
        opened.manifest  # noqa: B018
    except (NewerFormat, NoAccess):
        raise
    except InputError as error:
        return Verification(ok=False, path=opened.location, problems=[str(error)])
    return _check(opened, rebuild, expect, parent)
