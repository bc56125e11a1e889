"""Schedules that really fire, on real Prefect servers."""

import json
import signal
import subprocess
import sys

import httpx
import psutil
import pytest

import evenhand
from tests.prefect_server import Api, eventually
from tests.project import made_up_pairs, write_recipe, write_rows
from tests.standin import Reply, default_reply, made_up_passages, standin

EVERY_SECOND = {"cron": "* * * * * *"}
RARELY = {"cron": "0 3 29 2 *", "timezone": "Asia/Tokyo"}
ROWS = [{"text": text} for text in made_up_passages(16)]


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "has no schedule"),
        ({"schedule": "nightly"}, 'schedule.cron: "nightly" is not minute, hour'),
        ({"schedule": {"cron": "61 3 * * *"}}, "schedule.cron"),
        ({"schedule": {"cron": "0 3 30 2 *"}}, "no time that is still to come"),
        ({"schedule": {"cron": "0 3 * * *", "timezone": "Mars/Olympus"}}, "schedule.timezone"),
        ({"schedule": {"cron": "0 3 * * *", "timezone": "Europe"}}, "schedule.timezone"),
        ({"schedule": RARELY, "sources": [{"path": "missing.jsonl"}]}, "missing.jsonl"),
        ({"schedule": RARELY, "generators": [{"name": "g", "provider": "openai", "model": "m"}]}, "no key"),
    ],
)
def test_a_fault_is_named_before_any_server_starts(tmp_path, monkeypatch, keys, cause):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(evenhand.InputError, match=cause):
        evenhand.serve(write_recipe(tmp_path, made_up_pairs(3), **keys))
    assert not (tmp_path / "datasets").exists()


def runs_of(api, deployment, *types):
    flow_runs = {"state": {"type": {"any_": types}}}
    return api.read("flow_runs", deployments={"name": {"any_": [deployment]}}, flow_runs=flow_runs)


def test_a_schedule_fires_survives_a_kill_and_follows_the_recipe(tmp_path, prefect_api):
    events = []

    def killer(call):
        [run] = [
            each
            for each in psutil.Process().children()
            if "evenhand.flows.orchestration.run_process" in each.cmdline()
        ]
        run.kill()
        server.reply = default_reply
        return default_reply(call)

    def on_event(event):
        events.append(event)
        ended = sum(each.event == "ended" for each in events) if event.event == "ended" else 0
        if ended == 3:
            write_rows(tmp_path / "texts.jsonl", ROWS)
            server.reply = lambda call: Reply(default_reply(call), model="newer")
        elif ended == 4:
            write_recipe(tmp_path, **keys | {"generators": [generator | {"also_accept": ["newer"]}]})

    with standin(killer) as server:
        generator = server.generator(concurrency=1)
        keys = {"name": "served", "schedule": EVERY_SECOND, "generators": [generator]}
        runs = evenhand.serve(write_recipe(tmp_path, ROWS[:10], **keys), runs=5, on_event=on_event)

    killed, first, idle, changed, second = runs
    assert (killed.status, "signal 9" in killed.message) == (3, True)
    assert (first.built["version"], first.built["requests"]) == (1, 10)
    assert (idle.built["status"], idle.built["requests"]) == ("unchanged", 0)
    assert (changed.status, "is now served by newer" in changed.message) == (3, True)
    assert (second.built["version"], second.built["counts"]["passages"]) == (2, 16)
    assert len(server.calls) == len(ROWS) + 1

    ran = prefect_api.runs("served")
    assert [run["state_name"] for run in ran] == ["Crashed", "Published", "Unchanged", "Stopped", "Published"]
    assert ran[3]["state"]["message"] == changed.message
    # Each run took the latest time that was due, and the times that it passed over were not run.
    skipped = runs_of(prefect_api, events[0].deployment, "CANCELLED")
    assert len(skipped) == sum(each.skipped for each in events[1::2]) > 0
    times = [run["expected_start_time"] for run in ran]
    assert max(run["expected_start_time"] for run in skipped) < times[-1]
    assert prefect_api.read("deployments", deployments={"name": {"any_": [events[0].deployment]}})[0][
        "paused"
    ]


class Served:
    """`evenhand serve --json`, on the dataset's own server."""

    def __init__(self, recipe):
        line = [sys.executable, "-m", "evenhand", "serve", "--json", recipe]
        self.process = subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def event(self):
        return json.loads(self.process.stdout.readline())

    def end(self, number):
        """The exit status and standard error, once all that it started has gone too."""
        started = psutil.Process(self.process.pid).children(recursive=True)
        assert started
        self.process.send_signal(number)
        errors = self.process.communicate(timeout=90)[1]
        eventually(lambda: not any(map(alive, started)))
        return self.process.returncode, errors


def alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.fixture
def served():
    started = []
    yield lambda recipe: started.append(Served(recipe)) or started[-1]
    for each in started:
        each.process.kill()


def test_its_own_server_goes_with_it_and_downtime_costs_one_run(tmp_path, served):
    with standin(latency=1) as server:
        keys = {"generators": [server.generator(concurrency=1)]}
        recipe = write_recipe(tmp_path, ROWS, schedule=EVERY_SECOND, **keys)
        first = served(recipe)
        serving = first.event()
        assert serving["ui"].startswith("http://127.0.0.1:")
        # The UI sends analytics if this says so.
        settings = httpx.get(f"{serving['api']}/admin/settings", timeout=60).json()["server"]
        assert (settings["analytics_enabled"], settings["api"]["cors_allowed_origins"]) == (
            False,
            serving["ui"],
        )
        eventually(lambda: server.calls)
        with pytest.raises(evenhand.Stopped, match="being served already"):
            evenhand.serve(recipe)
        with pytest.raises(evenhand.Stopped, match="under way"):
            evenhand.build(recipe)
        assert "Traceback" not in first.end(signal.SIGKILL)[1]

        server.latency = 0
        second = served(write_recipe(tmp_path, schedule=RARELY, **keys))
        api = Api(second.event()["api"], None)
        assert second.event()["skipped"] > 0
        assert second.event()["built"]["version"] == 1
        assert len(server.calls) == len(ROWS)
        assert runs_of(api, serving["deployment"], "RUNNING", "PENDING", "SCHEDULED") == []

        write_recipe(tmp_path, schedule="0 4 29 2 *", **keys)
        assert "02-29T04:00:00" in second.event()["next_run"]
        assert second.end(signal.SIGTERM) == (0, "")
    assert (tmp_path / "datasets/set/.prefect/prefect.db").exists()
