"""Builds as Prefect flows, against a real server. Prefect is imported only by the tests that need it."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import evenhand
from evenhand.flows import corpus
from evenhand.flows.orchestration.server import configured_server
from tests.prefect_server import eventually
from tests.project import made_up_pairs, write_recipe
from tests.standin import Reply, default_reply, error, made_up_passages, standin

KEY = "sk-made-up-0123456789abcdef"
TEXTS = made_up_passages(12)
ROWS = [{"text": text} for text in TEXTS]
STAGES = [
    "read passages", "gather responses", "generate pairs", "assemble rows", "audit rows", "publish release",
]  # fmt: skip
EXAMPLE = Path(__file__).parents[2] / "examples" / "prefect.yaml"


def finished_tasks(api, run, count):
    def found():
        tasks = [each for each in api.within(run, "task_runs") if each["end_time"]]
        return len(tasks) == count and sorted(tasks, key=lambda each: each["start_time"])

    return {each["name"]: each["state_name"] for each in eventually(found)}


def assert_never_sent(api, *secrets):
    stored = b"".join(file.read_bytes() for file in api.folder.rglob("*") if file.is_file())
    assert b"generate pairs" in stored
    assert [secret for secret in secrets if secret.encode() in stored] == []


def test_a_configured_server_gets_stages_progress_and_a_summary_but_no_text_or_key(
    tmp_path, prefect_api, monkeypatch
):
    monkeypatch.setenv("MY_KEY", KEY)
    with standin() as server:
        keys = {"name": "Shown_1", "generators": [server.generator(api_key_env="MY_KEY")]}
        plain = evenhand.build(write_recipe(tmp_path / "plain", ROWS, **keys), prefect=False)
        recipe = write_recipe(tmp_path / "flow", ROWS, **keys)
        built, again = evenhand.build(recipe), evenhand.build(recipe)
    assert (built.digest, again.status, len(server.calls)) == (plain.digest, "unchanged", 2 * len(ROWS))

    first, second = prefect_api.runs("Shown_1")
    assert (first["state_name"], second["state_name"]) == ("Published", "Unchanged")
    assert first["parameters"] == {"dataset": "Shown_1"}
    assert list(finished_tasks(prefect_api, first, len(STAGES)).items()) == [(s, "Completed") for s in STAGES]
    artifacts = {each["type"]: each for each in prefect_api.within(first, "artifacts")}
    assert artifacts["progress"]["data"] == 100
    assert "12/12 done" in artifacts["progress"]["description"]
    assert built.digest in artifacts["markdown"]["data"]
    assert_never_sent(prefect_api, KEY, *(text[:40] for text in TEXTS))
    assert not (Path(os.environ["PREFECT_HOME"]) / "storage").exists()


@pytest.mark.parametrize(
    ("state", "reply", "stage"),
    [
        ("Blocked", lambda call: call.passage, "publish release"),
        ("BadInput", lambda call: error(call, 401, f"Incorrect API key provided: {KEY}"), "generate pairs"),
        ("Stopped", lambda call: error(call, 429, code="insufficient_quota"), "generate pairs"),
    ],
)
def test_a_flow_fails_as_a_plain_build_does(tmp_path, prefect_api, monkeypatch, state, reply, stage):
    monkeypatch.setenv("MY_KEY", KEY)
    faults = []
    with standin(reply) as server:
        recipe = write_recipe(tmp_path, ROWS, name=state, generators=[server.generator(api_key_env="MY_KEY")])
        for prefect in (False, True):
            with pytest.raises(evenhand.EvenhandError) as raised:
                evenhand.build(recipe, prefect=prefect)
            faults.append((type(raised.value), str(raised.value)))
    assert faults[0] == faults[1]
    [run] = prefect_api.runs(state)
    assert (run["state_type"], run["state_name"], run["state"]["message"]) == ("FAILED", state, faults[0][1])
    assert finished_tasks(prefect_api, run, STAGES.index(stage) + 1)[stage] == state
    assert_never_sent(prefect_api, KEY)


def test_an_unforeseen_error_reaches_the_caller_and_its_message_stays_here(
    tmp_path, prefect_api, monkeypatch
):
    def assemble_rows(*_):
        raise KeyError(TEXTS[0])

    monkeypatch.setattr(corpus, "assemble_rows", assemble_rows)
    with pytest.raises(KeyError, match=TEXTS[0][:40]):
        evenhand.build(write_recipe(tmp_path, made_up_pairs(5), name="bug"))
    [run] = prefect_api.runs("bug")
    assert finished_tasks(prefect_api, run, 4)["assemble rows"] == "Failed"
    assert any("in assemble_rows" in each["message"] for each in prefect_api.read("logs"))
    assert_never_sent(prefect_api, TEXTS[0][:40])


def test_ctrl_c_stops_a_flow_with_one_line_and_keeps_its_responses(tmp_path, prefect_api):
    def reply(call):
        if len(server.calls) == 3:
            process.send_signal(signal.SIGINT)
        return Reply(default_reply(call), delay=0.2)

    with standin(reply) as server:
        recipe = write_recipe(tmp_path, ROWS, name="stopped", generators=[server.generator(concurrency=1)])
        line = [sys.executable, "-m", "evenhand", "build", "--prefect", recipe]
        process = subprocess.Popen(line, stderr=subprocess.PIPE, text=True)
        *progress, last = process.communicate(timeout=120)[1].splitlines()
        assert (process.returncode, last.startswith("evenhand: interrupted")) == (3, True), [*progress, last]
        assert all(each.startswith("openai: ") for each in progress)
        server.reply = default_reply
        assert evenhand.build(recipe).status == "published"
    assert len(server.calls) == len(ROWS)
    assert [run["state_name"] for run in prefect_api.runs("stopped")] == ["Stopped", "Published"]


def test_a_server_that_is_down_or_is_not_prefect_is_named(tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path, made_up_pairs(5))
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{unheard.getsockname()[1]}/api"
        monkeypatch.setenv("PREFECT_API_URL", f"http://me:password@{place}")
        with pytest.raises(evenhand.Stopped, match=f"at http://{place} does not answer.*--no-prefect"):
            evenhand.build(recipe)
        assert evenhand.build(recipe, prefect=False).version == 1
    with standin() as other:
        monkeypatch.setenv("PREFECT_API_URL", other.url)
        with pytest.raises(evenhand.InputError, match="not a Prefect 3 API"):
            evenhand.build(recipe)


URL = "http://127.0.0.1:4200/api"  # never called


@pytest.mark.parametrize(
    ("file", "content", "expected"),
    [
        (".env", f"PREFECT_API_URL={URL}", URL),
        (".env", "PREFECT_LOGGING_LEVEL=INFO", None),
        ("prefect.toml", f'api.url = "{URL}"', URL),
        ("pyproject.toml", f'[tool.prefect.api]\nurl = "{URL}"', URL),
        ("profiles.toml", f'active = "mine"\n[profiles.mine]\nPREFECT_API_URL = "{URL}"', URL),
    ],
)
def test_a_server_is_found_wherever_prefect_looks(tmp_path, monkeypatch, file, content, expected):
    import prefect.settings  # noqa: F401 - or it would take these settings for the whole session

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path))
    assert configured_server() is None
    (tmp_path / file).write_text(content)
    assert configured_server() == expected


def test_prefect_stays_unloaded_without_a_server_or_without_work(tmp_path):
    (tmp_path / "profiles.toml").write_text(
        f'active = "a"\n[profiles.a]\n[profiles.b]\nPREFECT_API_URL = "{URL}"'
    )
    recipe = write_recipe(tmp_path, made_up_pairs(5))
    script = (
        "import sys, evenhand\n"
        "print(evenhand.build().status, evenhand.build(prefect=True).status, 'prefect' in sys.modules)"
    )
    environment = os.environ | {"PREFECT_HOME": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=recipe.parent, env=environment)
    assert printed.split() == [b"published", b"unchanged", b"False"]


def test_the_example_deploys_to_a_process_pool_and_runs(tmp_path, prefect_api):
    write_recipe(tmp_path, made_up_pairs(5))
    (tmp_path / "prefect.yaml").write_text(EXAMPLE.read_text().replace("/srv/my-dataset", str(tmp_path)))

    def prefect(*arguments):
        line = [sys.executable, "-m", "prefect", *arguments]
        result = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, timeout=180, check=False)
        assert result.returncode == 0, result.stdout + result.stderr

    from prefect.workers.process import ProcessWorker

    template = ProcessWorker.get_default_base_job_template()
    prefect_api.post("work_pools/", name="evenhand", type="process", base_job_template=template)
    prefect("deploy", "--all")
    [deployment] = prefect_api.read("deployments", deployments={"name": {"any_": ["my-dataset"]}})
    run = prefect_api.post(f"deployments/{deployment['id']}/create_flow_run", name="pooled")
    prefect("worker", "start", "--pool", "evenhand", "--run-once")
    assert [each["state_name"] for each in prefect_api.runs("pooled")] == ["Published"]
    assert list(finished_tasks(prefect_api, run, len(STAGES))) == STAGES
    assert evenhand.verify(tmp_path / "datasets/set").problems == []
