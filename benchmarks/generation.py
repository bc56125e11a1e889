"""`evenhand build` against a loopback server, beside a bare SDK script and Bespoke Curator. Linux only.

    python -m venv ENV && ENV/bin/pip install bespokelabs-curator==0.1.31
    python -m benchmarks.generation --curator ENV [--only throughput]

Rate and CPU are taken at the server, from the first request to the last. Compare figures within one run only.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import evenhand
from tests.standin import MODELS, Raw, Reply, error, made_up_passages, rewrite, standin

LATENCY = 0.2
PEERS = Path(__file__).with_name("generation_peers.py")
OFFLINE = {
    "CURATOR_DISABLE_RICH_DISPLAY": "1",
    "CURATOR_VIEWER": "0",
    "HF_HUB_OFFLINE": "1",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "TELEMETRY_ENABLED": "false",
}


class Trial:
    """One client in a folder of its own, and a server that answers it through `judge`."""

    def __init__(self, client, python, server, folder):
        self.client, self.python, self.server, self.folder = client, python, server, folder
        self.judge = lambda call, answer: answer
        self.declared = {}
        server.reply = self._reply

    def _reply(self, call):
        if not call.body["messages"]:  # Curator's way to read the limits
            self.server.calls.pop()
            return Raw(400, {}, self.declared)
        if len(self.server.calls) == 1 or len(self.answered) == len(self.answers) - 1:
            self.cpu.append(self.cpu_seconds())
        answer = self.judge(call, Reply(self.answers[call.passage]))
        if isinstance(answer, Reply):
            self.answered.append(call)
        return answer

    def cpu_seconds(self):
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def run(self, texts, mode="unlimited", timeout=90):
        self.answers, self.answered, self.cpu = {text: rewrite(text) for text in texts}, [], []
        self.server.calls.clear()
        (self.folder / "rows.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        generator = self.server.generator()
        recipe = {
            "name": "trial",
            "sources": [{"path": "rows.jsonl"}],
            "chunk": "none",
            "generators": [generator],
        }
        (self.folder / "data_manifest.yaml").write_text(json.dumps(recipe))
        command = [self.python, PEERS, self.client, generator["base_url"], MODELS["openai"], mode]
        if self.client == "evenhand":
            command = [self.python, "-m", "evenhand", "build"]
        places = {"CURATOR_CACHE_DIR": str(self.folder / "cache"), "HF_HOME": str(self.folder / "hf")}
        places["PYTHONPATH"] = str(Path(evenhand.__file__).parents[1])
        with (self.folder / "log").open("w") as log:
            self.started = time.monotonic()
            self.process = subprocess.Popen(
                command, cwd=self.folder, env=os.environ | OFFLINE | places, stdout=log, stderr=log
            )
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(timeout)
        self.seconds = time.monotonic() - self.started
        self.process.kill()
        if self.process.wait() > 0:
            sys.exit(f"{self.client} failed:\n{(self.folder / 'log').read_text()[-2000:]}")
        return self.answered

    def kept(self):
        if self.client != "evenhand":
            return json.loads((self.folder / "kept.json").read_text())
        rows = evenhand.load(self.folder / "datasets" / "trial").to_pylist()
        return [row["text"] for row in rows if row["label"]]


def throughput(trial):
    calls = trial.run(made_up_passages(5000))
    return {
        "requests/s": len(calls) / (calls[-1].time - calls[0].time + LATENCY),
        "client CPU per request, ms": 1000 * (trial.cpu[-1] - trial.cpu[0]) / len(calls),
        "start-up to first request, 5,000 rows, s": calls[0].time - trial.started,
        "whole command, s": trial.seconds,
    }


def start_up(trial):
    return {
        "start-up to first request, 200 rows, s": trial.run(made_up_passages(200))[0].time - trial.started
    }


def limited(trial, declared):
    """3,000 requests a minute, from a bucket that holds a second's worth. Slow clients are cut off."""
    level, then, count = 50.0, time.monotonic(), 700

    def judge(call, answer):
        nonlocal level, then
        level, then = min(50, level + 50 * (call.time - then)), call.time
        taken = level >= 1
        level -= taken
        if declared:
            answer.headers = trial.declared | {"x-ratelimit-remaining-requests": str(int(level))}
        return answer if taken else error(call, 429, code="rate_limit_exceeded", headers=answer.headers)

    trial.judge = judge
    if declared:
        trial.declared = {"x-ratelimit-limit-requests": "3000", "x-ratelimit-limit-tokens": "1000000000"}
    calls = trial.run(made_up_passages(count), "defaults", timeout=45 if trial.client == "evenhand" else 20)
    label = f"limit {'with' if declared else 'without'} headers"
    seconds = (calls[-1].time - calls[0].time) * count / len(calls)
    return {
        f"{label}: time over ideal": seconds / ((count - 50) / 50),
        f"{label}: 429s, %": 100 * (1 - len(calls) / len(trial.server.calls)),
        f"{label}: rows not answered when it ended": count - len(calls),
    }


def resuming(trial):
    texts, figures = made_up_passages(1200), {}

    def judge(call, answer):
        if len(trial.answered) == len(texts) // 2:
            trial.process.kill()
            figures["kill -9 halfway: in flight at the server"] = trial.server.in_flight + 1
        return answer

    trial.judge = judge
    before = trial.run(texts)
    trial.judge = lambda call, answer: answer
    paid = Counter(call.passage for call in before + trial.run(texts))
    figures["kill -9 halfway: paid twice"] = sum(count > 1 for count in paid.values())
    figures["100 rows put in front: requests"] = len(trial.run(made_up_passages(100, seed=1) + texts))
    return figures


def bad_replies(trial):
    texts = made_up_passages(320)
    spoilers = [
        lambda text: Reply(text[: len(text) * 3 // 4].rpartition(". ")[0] + ".", "length"),
        lambda text: Reply(None),
        lambda text: Reply("I'm sorry, but I can't help with that.", "refusal"),
        lambda text: Reply("I'm sorry, but I can't assist with rewriting this text."),
    ]
    spoilt = {text: spoilers[number % 4] for number, text in enumerate(texts[:120])}
    trial.judge = lambda call, answer: spoilt.get(call.passage, Reply)(answer.text)
    trial.run(texts, "no retries")
    good = " ".join(trial.answers[text] for text in texts[120:])
    return {
        "truncated, null and refused replies kept, of 120": sum(
            (kept or "?") not in good for kept in trial.kept()
        )
    }


TRIALS = {
    "throughput": [throughput, start_up],
    "limits": [lambda trial: limited(trial, True), lambda trial: limited(trial, False)],
    "resuming": [resuming],
    "replies": [bad_replies],
}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--curator", type=Path, help="a virtual environment that has Bespoke Curator")
    parser.add_argument("--only", choices=TRIALS, action="append")
    arguments = parser.parse_args()
    clients = {"evenhand": sys.executable, "bare": sys.executable}
    if arguments.curator:
        clients["curator"] = arguments.curator.absolute() / "bin" / "python"
    print(f"{'':58}", *(f"{client:>9}" for client in clients), "  evenhand / each")
    for measure in (measure for name in arguments.only or TRIALS for measure in TRIALS[name]):
        results = {}
        for client, python in clients.items():
            if client != "bare" or measure in TRIALS["throughput"]:
                with standin(latency=LATENCY) as server, tempfile.TemporaryDirectory() as folder:
                    results[client] = measure(Trial(client, python, server, Path(folder)))
        for label, own in results["evenhand"].items():
            values = [results[client][label] if client in results else None for client in clients]
            cells = (f"{'' if value is None else format(value, '.4g'):>9}" for value in values)
            ratios = (f"{own / value:7.2f}" for value in values[1:] if measure in TRIALS["throughput"])
            print(f"{label:58}", *cells, *ratios, flush=True)


if __name__ == "__main__":
    main()
