"""What Prefect's UI shows of a build: progress for each generator, and a summary. Figures, never texts."""

import re
from contextlib import suppress
from pathlib import PurePath
from time import monotonic
from typing import cast
from uuid import UUID

import httpx
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact

from evenhand.flows.build import Built
from evenhand.schemas.records import Progress

_UPDATE_SECONDS = 2.0


def _key(*parts: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", "-".join(parts).lower())


def _plain(text: str) -> str:
    """As Markdown that shows just this text."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", " ".join(text.split()))


class ProgressBars:
    """A server that fails costs the display, and never the build."""

    def __init__(self) -> None:
        self._artifacts: dict[str, UUID] = {}
        self._unsent: dict[str, Progress] = {}
        self._due = 0.0
        self._failed = False

    def update(self, progress: Progress) -> None:
        self._unsent[progress.generator] = progress
        if progress.generator not in self._artifacts or monotonic() >= self._due:
            self.flush()

    def flush(self) -> None:
        while self._unsent and not self._failed:
            try:
                self._send(self._unsent.popitem()[1])
            except httpx.HTTPError:
                self._failed = True
        self._due = monotonic() + _UPDATE_SECONDS

    def _send(self, progress: Progress) -> None:
        name, total, done, cached, rejected, usd = progress
        percent = min(100.0, 100 * (done + cached) / total) if total else 100.0
        figures = (
            f"{name}: {done:,}/{total - cached:,} done, {cached:,} cached, {rejected:,} rejected, ${usd:,.4f}"
        )
        if name in self._artifacts:
            update_progress_artifact(self._artifacts[name], percent, figures)
        else:
            created = create_progress_artifact(percent, _key(name, "progress"), figures)
            self._artifacts[name] = cast(UUID, created)


def headline(built: Built) -> str:
    spent = f"{built.requests:,} requests" + (f", ${built.usd:,.4f}" if built.usd else "")
    if built.status == "unchanged":
        return f"Nothing changed since v{built.version}; {spent}"
    pairs = sum(counts.pairs for counts in built.counts.subsets.values())
    return f"Published v{built.version}: {pairs:,} pairs, audit {built.verdict}; {spent}"


def post_summary(built: Built) -> None:
    dataset = PurePath(built.path).parent.name
    lines = [
        f"# {_plain(dataset)} v{built.version}",
        "",
        headline(built),
        "",
        f"Digest: `{built.digest}`",
        "",
    ]
    lines += ["| Subset | Responses | Pairs | Human / AI length | Rejected |", "|---|--:|--:|--:|---|"]
    for name, counts in built.counts.subsets.items():
        lengths = built.lengths.get(name)
        means = f"{lengths.after.human.mean:g} / {lengths.after.ai.mean:g}" if lengths else ""
        rejected = ", ".join(f"{count:,} `{reason}`" for reason, count in counts.rejected.items())
        lines.append(f"| `{name}` | {counts.responses:,} | {counts.pairs:,} | {means} | {rejected} |")
    lines += [f"\nShort: `{name}` has {_plain(cause)}" for name, cause in built.shortfalls.items()]
    with suppress(httpx.HTTPError):
        create_markdown_artifact("\n".join(lines), _key(dataset, "summary"), headline(built))
