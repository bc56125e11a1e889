"""`evenhand build` through every fault, killed at seeded random moments, against a run with none."""

import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter

import pytest

import evenhand
from tests.faults import ENDING_THE_RUN, FAILING_THE_ROW, PASSING
from tests.standin import Reply, default_reply, made_up_passages, standin

KEY = "sk-made-up-0123456789abcdef"
TEXTS = made_up_passages(90)
CONCURRENCY = 8
KILLS = (signal.SIGKILL, signal.SIGKILL, signal.SIGTERM)

# The command itself, less the seconds between retries.
BUILD = """
from evenhand.cli.main import main
from evenhand.generators import health
health.BACKOFF_SECONDS = 0.005
main()
"""


def settled(call):
    """What the provider says in the end, which for some passages is never a usable text."""
    unusable = [Reply("It was", "length"), Reply("No.", "refusal"), Reply(None), Reply(None, "filter")]
    unusable += FAILING_THE_ROW[call.provider]
    number = TEXTS.index(call.passage)
    return unusable[number] if number < len(unusable) else default_reply(call)


def prepare(folder, server):
    generators = [
        server.generator(provider, api_key_env="MY_KEY", concurrency=CONCURRENCY) for provider in PASSING
    ]
    generators.append(
        server.generator(name="batched", model="gpt-5.6-luna", api_key_env="MY_KEY", batch=True)
    )
    recipe = {"name": "d", "sources": [{"path": "rows.jsonl"}], "chunk": "none", "generators": generators}
    folder.mkdir()
    (folder / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in TEXTS))
    (folder / "data_manifest.yaml").write_text(json.dumps(recipe | {"budget": {"total_usd": 5}}))
    return folder / "data_manifest.yaml"


def rows_of(folder):
    subsets = ("openai", "gemini", "batched")
    return [evenhand.load(folder / "datasets" / "d", subset=subset).to_pylist() for subset in subsets]


@pytest.mark.parametrize("seed", [0])
def test_faults_and_kills_change_nothing_in_the_dataset(tmp_path, monkeypatch, seed):
    monkeypatch.setenv("MY_KEY", KEY)
    with standin(settled) as server:
        evenhand.build(prepare(tmp_path / "clean", server))

    draw = random.Random(seed)
    faults = {provider: draw.sample(PASSING[provider], len(PASSING[provider])) for provider in PASSING}
    stops = [draw.choice([case for case in ENDING_THE_RUN if case[0] == provider]) for provider in PASSING]
    events = [*KILLS, *stops]
    draw.shuffle(events)
    countdown = 0

    def unreliable(call):
        nonlocal countdown
        if call.batch:
            return settled(call)
        countdown -= bool(event) and (event in KILLS or event[0] == call.provider)
        if countdown == 0 and event in KILLS:
            os.kill(process.pid, event)
        elif countdown == 0 and event and event[0] == call.provider:
            return event[1]
        if faults[call.provider] and call.attempt <= 2 and draw.random() < 0.4:
            return faults[call.provider].pop()
        return settled(call)

    with standin(unreliable, latency=0.02) as server, (tmp_path / "log").open("w") as log:
        recipe = prepare(tmp_path / "rough", server)
        server.batches.endings, server.batches.drop_creations = ["expired"], 1
        for event in [*events, None]:
            countdown = draw.randint(3, 12)
            process = subprocess.Popen([sys.executable, "-c", BUILD, "build", recipe], stdout=log, stderr=log)
            expected = (
                {signal.SIGKILL: -9, signal.SIGTERM: 3}[event]
                if event in KILLS
                else event and event[2].status
            )
            assert process.wait(120) == (expected or 0), (tmp_path / "log").read_text()

    assert not any(faults.values())
    assert rows_of(tmp_path / "rough") == rows_of(tmp_path / "clean")
    assert all(len(rows) > len(TEXTS) for rows in rows_of(tmp_path / "clean"))
    paid = Counter((call.batch, call.provider, call.passage) for call, *_ in server.billed)
    assert sum(paid.values()) - len(paid) <= KILLS.count(signal.SIGKILL) * 2 * CONCURRENCY
    assert [job.size for job in server.batches.jobs] == [len(TEXTS), len(TEXTS) // 2]
    assert "Traceback" not in (tmp_path / "log").read_text()
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
