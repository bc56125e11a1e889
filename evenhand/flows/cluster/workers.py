"""Running a stage function over shards, on a Ray cluster. All that a worker needs travels with its shard."""

import os
import pickle
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from evenhand.flows.cluster.connection import LOCAL, address_of, connected
from evenhand.flows.cluster.folders import CarriedFolder
from evenhand.flows.record import libraries
from evenhand.flows.run import Engine
from evenhand.flows.workers import in_order
from evenhand.generators.local.checkpoint import local_folder
from evenhand.schemas.errors import EvenhandError, InputError, Stopped, require_extra
from evenhand.schemas.generator import LOOPBACK, Generator
from evenhand.schemas.records import Item, Result

RETRIES = 5  # of a shard whose worker dies
# A worker may import Prefect before evenhand has switched its analytics off.
_QUIET = {"DO_NOT_TRACK": "1"}
_versions = cache(libraries)
_held: dict[str, str] = {}


@contextmanager
def ray_engine(engine: Engine, ray: bool | str) -> Iterator[Engine]:
    """`engine`, with its shards on Ray. It connects at the first shard, so an unchanged build never does."""
    if not ray:
        yield engine
        return
    require_extra("ray", "Building on Ray", "ray", "prefect_ray")
    with ExitStack() as stack:
        workers = RayWorkers(address_of(ray), stack)
        yield replace(engine, workers=workers, model_workers=workers.for_models)


class RayWorkers:
    def __init__(self, address: str, stack: ExitStack) -> None:
        self._address, self._stack = address, stack
        self._folders: dict[Path, Path | CarriedFolder] = {}

    @cached_property
    def _runner(self) -> Any:
        return self._stack.enter_context(connected(self._address))

    def __call__(self, stage: Callable[[Item], Result], shards: Iterable[Item], /) -> Iterator[Result]:
        return self._map(stage, shards, models=False)

    def for_models(self, stage: Callable[[Item], Result], shards: Iterable[Item], /) -> Iterator[Result]:
        """`stage` is a partial whose first argument is its model: a generator, a folder or a name."""
        return self._map(stage, shards, models=True)

    def _map(self, stage: Any, shards: Iterable[Any], models: bool) -> Iterator[Any]:
        shards = iter(shards)
        if not (first := list(islice(shards, 1))):
            return
        runner = self._runner
        import ray

        nodes = [node for node in ray.nodes() if node["Alive"]]
        model = stage.args[0] if models else None
        options, slots = claim(model, [node["Resources"] for node in nodes])
        folder = local_folder(model) if isinstance(model, Generator) else model
        carried = self._carry(folder, nodes) if isinstance(folder, Path) else None
        name = getattr(stage, "func", stage).__name__.strip("_").replace("_", " ")
        submit = (_as_prefect_task if _server_reaches(nodes) else _as_ray_task)(runner, name, options)

        def send(shard: Any) -> Any:
            # As bytes: Ray would hand arrays over read-only, and Prefect would search every row for futures.
            return submit(partial(_work, _versions(), ray.cloudpickle.dumps((stage, shard)), carried))

        with _explained(name):
            yield from map(pickle.loads, in_order(send, chain(first, shards), 2 * slots + 1))

    def _carry(self, folder: Path, nodes: list[dict[str, Any]]) -> Path | CarriedFolder:
        if folder not in self._folders:
            private = self._address == LOCAL and _all_here(nodes)
            self._folders[folder] = folder if private else CarriedFolder(folder)
        return self._folders[folder]


def claim(model: object, nodes: list[dict[str, float]]) -> tuple[dict[str, Any], int]:
    """What one shard asks of Ray, and how many such fit on nodes with these resources.

    A language model takes one GPU, or else a whole machine, so that each holds one copy of its weights.
    """
    cores = [int(node["CPU"]) for node in nodes if node.get("CPU", 0) >= 1] or [1]
    gpus = sum(int(node.get("GPU", 0)) for node in nodes)
    asked: dict[str, Any] = {"num_cpus": 1}
    settings, slots = _QUIET, sum(cores)
    if isinstance(model, Generator):
        if gpus and model.engine != "onnx" and model.device.startswith(("auto", "cuda")):
            # By default Ray ends a GPU worker after each shard, and the next would load the model again.
            asked, slots = asked | {"num_gpus": 1, "max_calls": 0}, gpus
        else:
            asked, slots = {"num_cpus": min(cores)}, sum(each // min(cores) for each in cores)
        # Ray keeps workers apart by their environment, so the same few processes get all of a model's shards.
        settings = settings | {"OMP_NUM_THREADS": str(asked["num_cpus"])}
    return asked | {"max_retries": RETRIES, "runtime_env": {"env_vars": settings}}, slots


def _all_here(nodes: list[dict[str, Any]]) -> bool:
    return all(node["NodeManagerHostname"] == socket.gethostname() for node in nodes)


def _server_reaches(nodes: list[dict[str, Any]]) -> bool:
    """Whether this run reports to a Prefect server that the workers can report to as well."""
    from prefect.context import FlowRunContext
    from prefect.settings import get_current_settings

    url = get_current_settings().api.url
    return bool(url and FlowRunContext.get() and (_all_here(nodes) or urlsplit(url).hostname not in LOOPBACK))


def _do(job: Callable[[], bytes]) -> bytes:
    return job()


def _as_prefect_task(runner: Any, name: str, options: dict[str, Any]) -> Callable[[Any], Any]:
    from prefect import Task
    from prefect.cache_policies import NO_CACHE
    from prefect_ray.context import remote_options

    task = Task(_do, name=name, cache_policy=NO_CACHE, persist_result=False)

    def submit(job: Any) -> Any:
        with remote_options(**options):
            return runner.submit(task, {"job": job})

    return submit


def _as_ray_task(_: object, name: str, options: dict[str, Any]) -> Callable[[Any], Any]:
    """A Prefect task cannot run without a server: each worker would start one of its own."""
    import ray

    task = ray.remote(name=name, **options)(_do)
    return lambda job: task.remote(job).future()


@contextmanager
def _explained(name: str) -> Iterator[None]:
    from ray.exceptions import RayError, RayTaskError

    try:
        yield
    except RayTaskError as error:
        if isinstance(error.cause, EvenhandError):
            raise error.cause from None
        if "No module named" not in str(error):
            raise
        missing = str(error).rpartition("No module named")[2].split()[0]
        raise InputError(
            f"a Ray worker has no {missing}: install evenhand and its extras on every node"
        ) from None
    except RayError as error:
        raise Stopped(
            f'Ray could not finish a shard of "{name}" ({type(error).__name__}); '
            "check the workers' memory and logs, and run again to resume"
        ) from None


def _work(versions: dict[str, str], packed: bytes, folder: Path | CarriedFolder | None) -> bytes:
    """On a worker."""
    for name, version in _versions().items():
        if versions.get(name, version) != version:
            raise InputError(
                f"the Ray node {socket.gethostname()} has {name} {version} and this machine has "
                f"{versions[name]}, which could change the dataset: install the same on both"
            )
    # CUDA stays on the card that it first saw, so a worker that is moved to another makes way for a new one.
    cards = os.environ.get("CUDA_VISIBLE_DEVICES", "")
    if cards and _held.setdefault("cards", cards) != cards:
        os._exit(0)
    stage, shard = pickle.loads(packed)
    if isinstance(folder, CarriedFolder):
        model, *others = stage.args
        if isinstance(model, Generator):
            model._model_folder = folder.unpack()
        else:
            model = folder.unpack()
        stage = partial(stage.func, model, *others)
    return pickle.dumps(stage(shard), pickle.HIGHEST_PROTOCOL)
