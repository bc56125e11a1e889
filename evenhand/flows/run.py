"""What the stages of one run share."""

import errno
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, ParamSpec, TypeVar

import pyarrow as pa
from filelock import FileLock, Timeout

from evenhand.flows.inheritance import Inheritance
from evenhand.flows.workers import local_workers
from evenhand.release.read import Release
from evenhand.release.spool import Spool
from evenhand.schemas.errors import InputError, Stopped
from evenhand.schemas.manifest import TopicEntry
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Progress, Rejection, Workers
from evenhand.schemas.source import Source
from evenhand.schemas.tables import REJECTED, to_table
from evenhand.sources.locate import SourceFile

SourceFiles = Sequence[tuple[Source, SourceFile]]
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _call(stage: Callable[..., Result], *arguments: Any) -> Result:
    return stage(*arguments)


def _ignore(_: object) -> None:
    pass


@dataclass(frozen=True)
class Engine:
    """Where stages run and who hears of them. By default: in this process, and no one."""

    workers: Workers = local_workers
    call: Callable[..., Any] = _call  # runs one stage; Prefect makes it a task
    on_stage: Callable[[str], None] = _ignore
    on_progress: Callable[[Progress], None] = _ignore
    model_workers: Workers | None = None  # for local models, which use all of one machine's cores unaided


@dataclass
class Run:
    recipe: Recipe
    work: Path  # scratch space, removed when the run ends
    parent: Release | None = None
    engine: Engine = Engine()
    files: SourceFiles = ()  # every input, for the record
    topics: list[TopicEntry] = field(default_factory=list)
    extra_files: dict[str, pa.Table] = field(default_factory=dict)  # further parquet files for the release

    def stage(
        self, stage: Callable[Arguments, Result], /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        self.engine.on_stage(stage.__name__.replace("_", " "))
        result: Result = self.engine.call(stage, *args, **kwargs)
        return result

    def spool(self, schema: pa.Schema) -> Spool:
        return Spool(self.work, schema)

    @cached_property
    def inherited(self) -> Inheritance:
        return Inheritance(self.recipe, self.parent, self.work)

    @cached_property
    def rejected(self) -> Spool:
        return self.spool(REJECTED)

    def reject(self, rejections: Sequence[Rejection]) -> None:
        self.rejected.append(to_table(rejections, REJECTED))


def writable(folder: Path) -> Path:
    """A folder for a dataset's state, made if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"{folder}: cannot write there ({error.strerror}); set another output") from None
    return folder


def busy(state: Path) -> Stopped:
    return Stopped(f'another run of "{state.name}" is under way; this one changed nothing')


@contextmanager
def exclusive(state: Path) -> Iterator[Path]:
    """Lock a dataset and yield its scratch folder. The system frees the lock of a process that is killed."""
    work, lock = state / ".work", FileLock(writable(state) / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise busy(state) from None
    except OSError as error:
        raise InputError(f"{state}: cannot be locked ({error.strerror}); set another output") from None
    try:
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        yield work
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise Stopped(f"the disk that holds {state} is full; make room and run again to resume") from None
    finally:
        shutil.rmtree(work, ignore_errors=True)
        lock.release()
