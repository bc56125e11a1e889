"""Which Prefect server a run reports to: the configured one, or the dataset's own on loopback.

Importing this does not import Prefect.
"""

import os
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from evenhand.flows.orchestration.children import child
from evenhand.flows.run import busy, writable
from evenhand.schemas.errors import InputError, Stopped
from evenhand.sources.cache import cache_folder

OWN_FOLDER = ".prefect"
_LOOPBACK = "127.0.0.1"
# A server whose owner was killed takes a moment to go.
_HANDOVER_SECONDS = 10.0


def _toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.expanduser().read_text(encoding="utf-8"))
    except (OSError, ValueError):
        return {}


def _may_be_configured() -> bool:
    """A look into each place where Prefect keeps settings, at a thousandth of the cost of asking it."""
    home = Path(os.environ.get("PREFECT_HOME") or "~/.prefect")
    profiles = _toml(Path(os.environ.get("PREFECT_PROFILES_PATH") or home / "profiles.toml"))
    active = os.environ.get("PREFECT_PROFILE") or profiles.get("active")
    with suppress(OSError):
        if Path(".env").is_file() and b"PREFECT_" in Path(".env").read_bytes().upper():
            return True
    return bool(
        profiles.get("profiles", {}).get(active, {}).get("PREFECT_API_URL")
        or _toml(Path("prefect.toml"))
        or _toml(Path("pyproject.toml")).get("tool", {}).get("prefect")
    )


def configured_server() -> str | None:
    """The address of the API that Prefect would use here, if it has been given one."""
    if context := sys.modules.get("prefect.context"):  # the caller may be a flow, or have set one in code
        if flow := context.FlowRunContext.get():
            return str(flow.client.api_url).rstrip("/")
        current = context.SettingsContext.get()
        if current is not context.GLOBAL_SETTINGS_CONTEXT and current.settings.api.url:
            return str(current.settings.api.url)
    if "PREFECT_API_URL" in os.environ or not _may_be_configured():
        return os.environ.get("PREFECT_API_URL") or None
    try:
        from prefect.settings import Settings

        return Settings().api.url or None
    except ValueError as error:
        raise InputError(f"Prefect cannot read its settings: {error}") from None


def _environment(folder: Path) -> dict[str, str]:
    """None of the user's Prefect settings, which could name their own database."""
    inherited = {name: value for name, value in os.environ.items() if not name.upper().startswith("PREFECT_")}
    return inherited | {
        "PREFECT_HOME": str(folder),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "events,flow_runs",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": "1",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        # Prefect would otherwise copy the UI into its own package, which may be read-only.
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(cache_folder().absolute() / "prefect-ui"),
    }


@contextmanager
def _unproxied() -> Iterator[None]:
    before = os.environ.get("no_proxy")
    os.environ["no_proxy"] = ",".join(filter(None, [before or os.environ.get("NO_PROXY"), _LOOPBACK]))
    try:
        yield
    finally:
        os.environ.pop("no_proxy")
        os.environ.update({} if before is None else {"no_proxy": before})


@contextmanager
def _started(folder: Path) -> Iterator[str]:
    note, log = folder / "address", folder / "server.log"
    if not note.exists():  # no server has come up here, so a database would be half made
        for leftover in folder.glob("prefect.db*"):
            leftover.unlink()
    last_port = note.read_text().removesuffix("/api").rpartition(":")[2] if note.exists() else ""
    with (
        log.open("wb") as errors,
        child(
            "evenhand.flows.orchestration.server_process",
            _LOOPBACK,
            last_port if last_port.isdigit() else "0",
            cwd=folder,
            env=_environment(folder),
            stdout=subprocess.PIPE,
            stderr=errors,
        ) as process,
    ):
        assert process.stdout
        if not (address := process.stdout.readline().decode().strip()):
            raise Stopped(
                f"the Prefect server did not start: see {log}; deleting its folder loses only the history of runs"
            )
        note.write_text(address)
        yield address


@contextmanager
def own_server(state: Path, *, share: bool = False) -> Iterator[str]:
    """Yields the address of its API. With `share`, that may be the one that another command is running."""
    folder = writable(state.absolute() / OWN_FOLDER)
    lock, note = FileLock(folder / "lock"), folder / "address"
    try:
        lock.acquire(timeout=0 if share else _HANDOVER_SECONDS)
    except Timeout:
        if not (share and note.exists()):
            raise busy(state) from None
    try:
        with _unproxied():
            if lock.is_locked:
                with _started(folder) as address:
                    yield address
            else:
                yield note.read_text()
    finally:
        lock.release()
