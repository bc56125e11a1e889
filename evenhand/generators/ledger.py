"""The ledger: every response as it arrived, what was spent, and the batch jobs that are still out."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple, Self

from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.records import Response

FORMAT = 1

_COLUMNS = """id TEXT NOT NULL, status TEXT NOT NULL, text TEXT NOT NULL, model TEXT NOT NULL,
    input_tokens INTEGER NOT NULL, output_tokens INTEGER NOT NULL, usd REAL, engine TEXT, raw TEXT"""
_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE responses ({_COLUMNS}, UNIQUE (id));
-- Paid for, but written by another model than the one that wrote the rest.
CREATE TABLE set_aside ({_COLUMNS}, origin TEXT NOT NULL, UNIQUE (id, model));
CREATE TABLE served (origin TEXT PRIMARY KEY, model TEXT NOT NULL);
-- Requests that kept failing while others succeeded. They are asked again, but prove no outage.
CREATE TABLE abandoned (id TEXT PRIMARY KEY);
CREATE TABLE jobs (label TEXT PRIMARY KEY, origin TEXT NOT NULL, file TEXT NOT NULL, name TEXT, holds TEXT);
-- `unanswered` is the most that requests in flight, and those whose answers were lost, can have cost.
CREATE TABLE spending (answered REAL NOT NULL, unanswered REAL NOT NULL);
INSERT INTO spending VALUES (0, 0);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Job(NamedTuple):
    """A batch job. It is written down before it is created, so its name may be unknown."""

    label: str
    origin: str
    file: str
    name: str | None
    holds: Mapping[str, float]  # for each request, the most that it can cost


class Ledger:
    """Threads may share one. With `read_only`, nothing is created and an absent file reads as empty."""

    def __init__(self, path: Path, *, read_only: bool = False) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guarded():
            self._db = _connect(path, read_only)
            try:
                self._prepare(read_only)
            except BaseException:
                self._db.close()
                raise

    def _prepare(self, read_only: bool) -> None:
        (found,) = self._db.execute("PRAGMA user_version").fetchone()
        if found > FORMAT:
            raise InputError(
                f"{self.path}: the ledger has format {found}, and this evenhand reads up to format {FORMAT}; "
                "upgrade evenhand"
            )
        if not found and self._db.execute("SELECT 1 FROM sqlite_master").fetchone():
            raise InputError(f"{self.path}: this database is not a ledger; move it away")
        if not read_only:
            # A commit then survives a killed process without waiting for the disk.
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        elif not found:
            self._db.close()
            self._db = sqlite3.connect(":memory:", check_same_thread=False, isolation_level=None)
        if not found:
            self._db.executescript(_SCHEMA)
        self._db.execute(f"PRAGMA query_only = {read_only}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._db.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (sqlite3.OperationalError, OSError) as error:
            full = getattr(error, "sqlite_errorname", "").startswith(("SQLITE_FULL", "SQLITE_IOERR"))
            if full or getattr(error, "errno", None) == 28:
                raise Stopped(
                    f"{self.path}: cannot write the ledger ({error}); "
                    "free some disk space and run again to resume"
                ) from None
            raise InputError(
                f"{self.path}: cannot use the ledger ({error}); "
                "check its permissions, and that no other run has it"
            ) from None
        except sqlite3.DatabaseError as error:
            if type(error) is not sqlite3.DatabaseError:
                raise
            raise InputError(
                f"{self.path}: the ledger is damaged ({error}); "
                "restore a copy, or move it away to start afresh"
            ) from None

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All the writes inside happen, or none does. Transactions nest."""
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def _select(self, query: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(query, values).fetchall()

    def _among(self, query: str, ids: Iterable[str]) -> Iterator[Any]:
        rest = iter(ids)
        while block := list(islice(rest, 500)):
            yield from self._select(f"{query} WHERE id IN ({','.join('?' * len(block))})", *block)

    def _write(self, statement: str, *values: object) -> int:
        with self.transaction():
            return self._db.execute(statement, values).rowcount

    def get(self, ids: Iterable[str]) -> dict[str, Response]:
        return {row[0]: Response(*row) for row in self._among("SELECT * FROM responses", ids)}

    def has(self, ids: Iterable[str]) -> set[str]:
        return {row[0] for row in self._among("SELECT id FROM responses", ids)}

    def add(self, responses: Iterable[Response], *, unanswered_usd: float = 0.0) -> None:
        """Store responses and count their cost. The first response to a request is the one that stays."""
        responses = list(responses)
        with self.transaction():
            self._db.executemany("INSERT OR IGNORE INTO responses VALUES (?,?,?,?,?,?,?,?,?)", responses)
            self._spend(sum(response.usd or 0.0 for response in responses), unanswered_usd)

    def _spend(self, answered: float, unanswered: float) -> None:
        if answered or unanswered:
            self._db.execute(
                "UPDATE spending SET answered = answered + ?, unanswered = unanswered + ?",
                (answered, unanswered),
            )

    def spent(self) -> float:
        """US dollars over all runs. An attempt whose answer never arrived counts at the most it can cost."""
        return abs(round(float(self._select("SELECT answered + unanswered FROM spending")[0][0]), 12))

    def served(self, origin: str) -> str | None:
        """The model that first answered for `origin`, which is an endpoint and the name of a model."""
        rows = self._select("SELECT model FROM served WHERE origin = ?", origin)
        return rows[0][0] if rows else None

    def note_served(self, origin: str, model: str) -> None:
        self._write("INSERT OR IGNORE INTO served VALUES (?, ?)", origin, model)

    def set_aside(self, origin: str, response: Response) -> None:
        with self.transaction():
            self._write("INSERT OR IGNORE INTO set_aside VALUES (?,?,?,?,?,?,?,?,?,?)", *response, origin)
            self._spend(response.usd or 0.0, 0.0)

    def models_set_aside(self, origin: str) -> list[str]:
        return [
            row[0] for row in self._select("SELECT DISTINCT model FROM set_aside WHERE origin = ?", origin)
        ]

    def accept(self, origin: str, model: str) -> None:
        """Move a model's responses from where they were set aside to the others."""
        columns = ", ".join(("id", *Response._fields[1:]))
        chosen = "FROM set_aside WHERE origin = ? AND model = ?"
        with self.transaction():
            self._write(f"INSERT OR IGNORE INTO responses SELECT {columns} {chosen}", origin, model)
            self._write(f"DELETE {chosen}", origin, model)

    def abandon(self, request_id: str) -> None:
        self._write("INSERT OR IGNORE INTO abandoned VALUES (?)", request_id)

    def was_abandoned(self, request_id: str) -> bool:
        return bool(self._select("SELECT 1 FROM abandoned WHERE id = ?", request_id))

    def jobs(self, origin: str) -> list[Job]:
        rows = self._select("SELECT * FROM jobs WHERE origin = ? ORDER BY rowid", origin)
        return [Job(label, origin, file, name, json.loads(holds)) for label, _, file, name, holds in rows]

    def has_job(self, label: str) -> bool:
        return bool(self._select("SELECT 1 FROM jobs WHERE label = ?", label))

    def save_job(self, job: Job) -> None:
        self._write("INSERT OR REPLACE INTO jobs VALUES (?,?,?,?,?)", *job[:-1], json.dumps(job.holds))

    def drop_job(self, job: Job) -> None:
        self._write("DELETE FROM jobs WHERE label = ?", job.label)


def _connect(path: Path, read_only: bool) -> sqlite3.Connection:
    target = path.resolve().as_uri()
    if not read_only:
        path.parent.mkdir(parents=True, exist_ok=True)
    elif not path.exists():
        target = ":memory:"
    else:
        # Even a reader creates the log's files, unless it is told that there is no log.
        target += "?mode=ro" if Path(f"{path}-wal").exists() else "?immutable=1"
    return sqlite3.connect(target, uri=True, check_same_thread=False, isolation_level=None)
