import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

import psutil
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import evenhand
from evenhand.cli.main import app
from evenhand.curation.topics import embed as embedding
from evenhand.curation.topics.model import model_folder
from evenhand.flows.cluster import connection, workers
from evenhand.flows.cluster.workers import claim, ray_engine
from evenhand.flows.run import Engine
from evenhand.schemas import errors
from evenhand.schemas.errors import CheckFailed, InputError, Stopped
from tests.curation.topics.made_up import CLAIMS
from tests.prefect_server import eventually
from tests.project import build, command, made_up_pairs, write_recipe
from tests.ray_cluster import ray_settings, two_nodes, wait_for
from tests.tiny_models import local, save_model

ROWS = made_up_pairs(1100)  # two shards
STAGES = ["chunk_shard", "curate", "pair_rows"]


@pytest.fixture(scope="module")
def digest(tmp_path_factory):
    return build(tmp_path_factory.mktemp("one-machine"), ROWS).digest


class TestOnTwoNodes:
    @pytest.fixture(scope="class")
    @staticmethod
    def nodes(tmp_path_factory):
        with two_nodes(tmp_path_factory.mktemp("nodes")) as nodes:
            yield nodes

    def test_the_digest_is_that_of_one_machine_though_a_worker_is_killed(self, tmp_path, nodes, digest):
        nodes.notes.begin(hidden=str(tmp_path), both=STAGES, kill="curate")
        assert evenhand.build(write_recipe(tmp_path, ROWS), ray=nodes.address).digest == digest
        assert [len(nodes.notes.nodes(stage)) for stage in STAGES] == [2, 2, 2]
        killed, *others = nodes.notes.of("curate")
        assert len(others) == 2
        assert not psutil.pid_exists(killed["pid"])

    def test_with_a_prefect_server_each_shard_is_a_task_run(self, tmp_path, nodes, digest, prefect_api):
        nodes.notes.begin(hidden=str(tmp_path), both=STAGES, kill="curate")
        assert evenhand.build(write_recipe(tmp_path, ROWS, name="on-ray"), ray=nodes.address).digest == digest
        assert len(nodes.notes.of("curate")) == 3
        (run,) = prefect_api.runs("on-ray")

        def done(stage):
            runs = prefect_api.within(run, "task_runs")
            return sum(each["name"].startswith(stage) and each["state_type"] == "COMPLETED" for each in runs)

        eventually(lambda: done("chunk shard") == done("curate") == 2)

    def test_embedding(self, tmp_path, nodes, monkeypatch):
        model = str(shutil.copytree(model_folder(embedding.ENGLISH_MODEL), tmp_path / "encoder"))
        monkeypatch.setattr(embedding, "_SHARD", 10)
        nodes.notes.begin(hidden=str(tmp_path), both=["_embed_shard"])
        with ray_engine(Engine(), nodes.address) as engine:
            vectors = embedding.embed(CLAIMS, model, workers=engine.model_workers)
        assert (vectors == embedding.embed(CLAIMS, model)).all()
        assert len(nodes.notes.nodes("_embed_shard")) == 2

    def test_local_generation(self, tmp_path, nodes):
        def responses(name, device, **options):
            own = {"name": "own", "provider": "local", "model": "../tiny", "max_tokens": 6, "device": device}
            with pytest.raises(CheckFailed):  # random weights write nothing usable
                evenhand.build(write_recipe(tmp_path / name, rows, generators=[own]), **options)
            return pq.read_table(tmp_path / name / "datasets/set/unpublished/responses.parquet").to_pylist()

        rows = [{"text": row["text"][:150].rpartition(".")[0] + "."} for row in ROWS[:40]]
        save_model(tmp_path / "tiny")
        expected = responses("here", "cpu")
        assert len({each["text"] for each in expected}) > 30

        nodes.notes.begin(hidden=str(tmp_path), both=["_generate_all"])
        assert responses("cpu", "cpu", ray=nodes.address) == expected
        assert [note["gpus"] for note in nodes.notes.of("_generate_all")] == [0, 0]

        nodes.notes.begin(hidden=str(tmp_path))
        assert responses("cpu", "cpu", ray=nodes.address) == expected
        assert not nodes.notes.of("_generate_all")  # the driver's ledger has them all

        responses("gpu", "auto", ray=nodes.address)
        first, second = nodes.notes.of("_generate_all")
        assert first == second  # one process, which loaded the model once
        assert (first["gpus"], first["node"]) == (1, nodes.second.node_id)

    def test_faults_on_a_worker_are_one_line(self, nodes, monkeypatch):
        nodes.notes.begin()
        with ray_engine(Engine(), nodes.address) as engine:
            with pytest.raises(
                InputError, match=r"^topics\.model: \./absent has no model\.safetensors[^\n]*$"
            ):
                list(engine.workers(model_folder, ["./absent"]))
            with pytest.raises(InputError, match="a Ray worker has no 'absent_module'"):
                list(engine.workers(__import__, ["absent_module"]))
            monkeypatch.setattr(workers, "RETRIES", 0)
            with pytest.raises(Stopped, match=r"could not finish a shard .*WorkerCrashedError"):
                list(engine.workers(os._exit, [1]))
            monkeypatch.setattr(workers, "_versions", partial(dict, sentencex="0.1"))
            with pytest.raises(InputError, match=r"has sentencex \S+ and this machine has 0\.1"):
                list(engine.workers(abs, [1]))

    def test_the_command_line_joins_by_address(self, tmp_path, nodes):
        done = command("build", write_recipe(tmp_path / "ray", ROWS[:20]), "--ray", nodes.address, "--json")
        assert (done.returncode, done.stderr) == (0, "")
        assert json.loads(done.stdout)["digest"] == build(tmp_path / "here", ROWS[:20]).digest

    def test_a_killed_node_changes_nothing(self, request, tmp_path, nodes, digest):
        def kill_node():
            wait_for(lambda: node in nodes.notes.nodes("curate"))
            nodes.cluster.remove_node(nodes.second, allow_graceful=False)
            request.addfinalizer(nodes.start_second)

        node = nodes.second.node_id
        nodes.notes.begin(both=["curate"], hold="curate", node=node)
        with ThreadPoolExecutor(1) as pool:
            killed = pool.submit(kill_node)
            assert evenhand.build(write_recipe(tmp_path, ROWS), ray=nodes.address).digest == digest
            killed.result()
        assert len(nodes.notes.of("curate")) == 3
        assert node not in nodes.notes.nodes("pair_rows")


def test_without_an_address_ray_is_private_and_ends_with_the_run(tmp_path):
    seen, addresses, digest = {}, set(), build(tmp_path / "here", ROWS[:20]).digest
    with ray_settings() as patch:
        patch.delenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER")
        line = [
            sys.executable,
            "-m",
            "evenhand",
            "build",
            "--ray",
            write_recipe(tmp_path, ROWS[:20]),
            "--json",
        ]
        process = psutil.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        while True:
            with suppress(psutil.Error):
                for child in process.children(recursive=True):
                    seen[child] = " ".join(child.cmdline()) or seen.get(child, "")
                    addresses |= {
                        each.laddr.ip for each in child.net_connections() if each.status == "LISTEN"
                    }
            with suppress(subprocess.TimeoutExpired):
                out, err = process.communicate(timeout=0.5)
                break
    assert (json.loads(out)["digest"], err) == (digest, "")
    assert any(line.startswith("ray::") for line in seen.values())
    assert not any("dashboard.py" in line for line in seen.values())
    assert addresses
    assert addresses <= {"127.0.0.1", "::ffff:127.0.0.1", "::1"}
    wait_for(lambda: not any(each.is_running() and each.status() != "zombie" for each in seen))


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_an_address_that_does_not_answer(tmp_path, monkeypatch, scheme):
    monkeypatch.setattr(connection, "_ANSWER_SECONDS", 0.3)
    with ray_settings(), socket.create_server(("127.0.0.1", 0)) as silent:
        address, recipe = f"{scheme}127.0.0.1:{silent.getsockname()[1]}", write_recipe(tmp_path, ROWS[:20])
        with pytest.raises(Stopped, match=f"no Ray cluster answers at {address};"):
            evenhand.build(recipe, ray=address)
        evenhand.build(recipe)
        assert evenhand.build(recipe, ray=address).status == "unchanged"


def test_bad_input(tmp_path, monkeypatch):
    recipe = write_recipe(tmp_path, ROWS[:20])
    for address in ("head", "http://head:8265", "head:port"):
        with pytest.raises(InputError, match="is not a Ray address"):
            evenhand.build(recipe, ray=address)
    monkeypatch.setattr(errors, "find_spec", lambda _: None)
    with pytest.raises(InputError, match=r'pip install "\.\[ray\]"'):
        evenhand.build(recipe, ray=True)


@pytest.mark.parametrize(
    ("words", "recipe", "ray"),
    [
        ("", "data_manifest.yaml", False),
        ("--ray", "data_manifest.yaml", True),
        ("--ray --json", "data_manifest.yaml", True),
        ("--ray other.yaml", "other.yaml", True),
        ("--ray .", ".", True),
        ("--ray auto", "data_manifest.yaml", "auto"),
        ("--ray head:6379 other.yaml", "other.yaml", "head:6379"),
        ("other.yaml --ray=ray://head:10001", "other.yaml", "ray://head:10001"),
    ],
)
def test_the_address_is_optional(monkeypatch, words, recipe, ray):
    def heard(recipe, ray, **_):
        raise LookupError(recipe, ray)

    monkeypatch.setattr("evenhand.flows.build.build", heard)
    assert CliRunner().invoke(app, ["build", *words.split()]).exception.args == (recipe, ray)


def test_what_a_shard_asks_for():
    def asked(model, nodes):
        options, slots = claim(model, nodes)
        return options["num_cpus"], options.get("num_gpus"), slots

    plain, cards = [{}, {"CPU": 8}, {"CPU": 16}], [{"CPU": 8}, {"CPU": 16, "GPU": 4}]
    assert asked(None, cards) == asked("an/encoder", cards) == (1, None, 24)
    assert asked(local("m"), cards) == (1, 1, 4)
    for model, nodes in (
        (local("m"), plain),
        (local("m", device="cpu"), cards),
        (local("m", engine="onnx"), cards),
    ):
        assert asked(model, nodes) == (8, None, 3)


def test_a_worker_that_is_given_another_gpu_ends(monkeypatch):
    monkeypatch.setattr(os, "_exit", sys.exit)
    monkeypatch.setattr(workers, "_held", {})
    job = partial(workers._work, {}, pickle.dumps((abs, -1)), None)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert pickle.loads(job()) == pickle.loads(job()) == 1
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    with pytest.raises(SystemExit):
        job()
