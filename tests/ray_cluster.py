"""A real Ray cluster of two nodes on loopback, whose workers say what they run and can be made to die."""

import json
import os
import pickle
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from evenhand.flows.cluster import workers
from evenhand.flows.cluster.connection import private_node

STORE_BYTES = 200 * 2**20
_SOON_MISSED = {"health_check_initial_delay_ms": 0, "health_check_period_ms": 500}


@contextmanager
def ray_settings():
    """For any process that starts or joins a node: small, on loopback, and apart from the user's own Ray."""
    with TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:  # a socket's path is short
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_AUTH_TOKEN", "made-up")
        patch.setenv("RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES", str(STORE_BYTES))
        patch.setenv("RAY_enable_worker_prestart", "0")
        patch.setenv("RAY_prestart_worker_first_driver", "0")
        with private_node():
            yield patch


def wait_for(found, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return value


class Notes:
    """What the test and the workers tell each other, through a folder."""

    def __init__(self, folder):
        self._plan, self._log = Path(folder, "plan"), Path(folder, "log")

    def begin(self, **plan):
        """`hidden`: a folder that workers cannot open. `both`: stages that wait until each node has a shard.

        `kill`: a stage whose first shard ends its worker. `hold`: one whose shard never returns from `node`.
        """
        self._plan.write_text(json.dumps(plan))
        self._log.write_text("")

    @property
    def plan(self):
        return json.loads(self._plan.read_text())

    def add(self, **note):
        with self._log.open("a") as log:
            log.write(json.dumps(note) + "\n")

    def of(self, stage):
        notes = map(json.loads, self._log.read_text().split("\n")[:-1])
        return [note for note in notes if note["stage"] == stage]

    def nodes(self, stage):
        return {note["node"] for note in self.of(stage)}


def watch():
    """Runs in each worker as it starts."""
    import ray

    notes, work, hidden = Notes(os.environ["NOTES"]), workers._work, []

    def hide(event, arguments):
        if event in ("open", "os.scandir", "sqlite3.connect") and str(arguments[0]).startswith(tuple(hidden)):
            raise PermissionError(f"{arguments[0]} is on the driver's disk")

    def watched(versions, packed, folder):
        plan, (function, _) = notes.plan, pickle.loads(packed)
        hidden[:] = filter(None, [plan.get("hidden")])
        stage, node = getattr(function, "func", function).__name__, ray.get_runtime_context().get_node_id()
        notes.add(stage=stage, node=node, pid=os.getpid(), gpus=len(ray.get_gpu_ids()))
        if stage in plan.get("both", ()):
            wait_for(lambda: len(notes.nodes(stage)) == 2)
        result = work(versions, packed, folder)
        if stage == plan.get("kill") and notes.of(stage)[0]["pid"] == os.getpid():
            os.kill(os.getpid(), signal.SIGKILL)
        if stage == plan.get("hold") and node == plan["node"]:
            time.sleep(600)
        return result

    sys.addaudithook(hide)
    workers._work = watched


class TwoNodes:
    def __init__(self, cluster, notes):
        self.cluster, self.notes, self.address = cluster, notes, cluster.address
        self.start_second()

    def start_second(self):
        """Ray takes the GPU on trust. Nothing here needs a real one."""
        self.second = self.cluster.add_node(num_gpus=1, object_store_memory=STORE_BYTES)


@contextmanager
def two_nodes(folder):
    """This process stays joined to them, so that its builds share workers that have done their imports."""
    with ray_settings() as patch:
        import ray
        from ray.cluster_utils import Cluster

        patch.setenv("EVENHAND_CACHE", str(folder / "cache"))
        patch.setenv("NOTES", str(folder))
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
        patch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
        cluster = Cluster()
        try:
            cluster.add_node(
                object_store_memory=STORE_BYTES, include_dashboard=False, _system_config=_SOON_MISSED
            )
            nodes = TwoNodes(cluster, Notes(folder))
            hook = {"worker_process_setup_hook": "tests.ray_cluster.watch"}
            ray.init(cluster.address, runtime_env=hook, log_to_driver=False)
            yield nodes
        finally:
            ray.shutdown()
            cluster.shutdown()
