"""One real Prefect server on loopback, started for the first test that asks for `prefect_api`."""

import time

import httpx
import pytest

from evenhand.flows.orchestration.server import own_server


class Api:
    def __init__(self, url, folder):
        self.url = url
        self.folder = folder  # holds its database and its log

    def post(self, path, **body):
        def answered():
            reply = httpx.post(f"{self.url}/{path}", json=body, timeout=60)
            return reply.status_code != 503 and reply  # its database was busy

        return eventually(answered).raise_for_status().json()

    def read(self, kind, **filters):
        """Such as read("task_runs", flow_runs={"id": {"any_": [run_id]}})."""
        return self.post(f"{kind}/filter", **filters)

    def runs(self, name):
        """The flow runs of the dataset with that name, oldest first."""
        return self.read("flow_runs", flow_runs={"name": {"any_": [name]}}, sort="START_TIME_ASC")

    def within(self, run, kind):
        return self.read(kind, flow_runs={"id": {"any_": [run["id"]]}})


def eventually(found, seconds=90):
    """The first true value of `found()`. The server records task runs a moment after they happen."""
    deadline = time.monotonic() + seconds
    while not (value := found()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.2)
    return value


@pytest.fixture(scope="session")
def prefect_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prefect")
    with own_server(folder) as url:
        yield Api(url, folder)


@pytest.fixture
def prefect_api(prefect_server, monkeypatch):
    """The server, configured for this test and for the processes that it starts."""
    monkeypatch.setenv("PREFECT_API_URL", prefect_server.url)
    return prefect_server
