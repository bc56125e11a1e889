"""The project that the manual's examples assume. All its text is made up, and its models are the stand-in."""

import re
import shutil
import socket
from pathlib import Path
from typing import NamedTuple

import pandas
import pytest
import yaml

import evenhand
from tests.docs.pages import ROOT
from tests.project import rows_of
from tests.standin import Server, made_up_passages, rewrite, standin

RECIPE = {
    "name": "christie",
    "sources": [{"path": "books/*.txt", "domain": "fiction"}],
    "generators": [
        {"name": "luna", "provider": "openai", "model": "gpt-6-luna"},
        {"name": "smol", "provider": "local", "model": "HuggingFaceTB/SmolLM2-360M-Instruct"},
    ],
}
PAIRS = 20


def reply(call):
    shown = len(call.passage.split()) > 40 and not call.prompt.startswith(("Continue", "Summarise"))
    seed = f"{call.model} {call.seed} {call.prompt}"
    return rewrite(call.passage, seed) if shown else made_up_passages(1, seed)[0]


class Project(NamedTuple):
    folder: Path
    server: Server
    values: dict  # of the placeholders

    def offline(self, recipe):
        """The same recipe, but small, with the stand-in for each model and the books for each download."""

        def source(given):
            remote = given.keys() & {"url", "gutenberg", "huggingface"} or "://" in given.get("path", "")
            return {"path": "books", "domain": given.get("domain", "general")} if remote else given

        def generator(given):
            if given["provider"] == "recorded":
                return given
            kept = {key: given[key] for key in given.keys() - {"base_url", "api_key_env", "batch"}}
            if given["provider"] == "local":
                kept |= {"provider": "openai", "price": {"input": 0, "output": 0}}
            return self.server.generator(**kept)

        sources, generators = map(source, recipe["sources"]), map(generator, recipe["generators"])
        return recipe | {
            "output": "datasets",
            "pairs": PAIRS,
            "sources": [*sources],
            "generators": [*generators],
        }

    def write(self, name, recipe):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_text(yaml.safe_dump(recipe), encoding="utf-8")
        return self.folder / name

    def fill(self, text):
        """With real values for the placeholders. Any dataset that the text names is made to exist."""
        for place in set(re.findall(r"(?<![\w/])(?:examples/)?datasets/[\w-]+", text)):
            if not (self.folder / place).exists():
                shutil.copytree(self.folder / "datasets/christie", self.folder / place)
        return re.sub(rf"\b({'|'.join(self.values)})\b", lambda found: self.values[found[0]], text)


def _write_inputs(folder):
    (folder / "books").mkdir()
    for seed, name in enumerate(("styles", "links")):
        (folder / f"books/{name}.txt").write_text("\n\n".join(made_up_passages(50, seed)))
    essays = pandas.DataFrame(
        {"body": made_up_passages(40, 2), "author": ["human", "ai"] * 20, "origin": "school"}
    )
    essays = essays.assign(ai=essays.body.map(rewrite), question=[f"What is {n}?" for n in essays.index])
    essays.to_csv(folder / "essays.csv", index=False)
    essays.to_excel(folder / "essays.xlsx", index=False)
    essays.to_json(folder / "essays.jsonl", orient="records", lines=True)


def _write_results(folder, release):
    """What a detector and some readers would send back."""
    evenhand.export(release, "csv", folder)
    test = evenhand.load(release, split="test").to_pandas()
    test.assign(score=test.text.str.len() / 1000)[["id", "score"]].to_csv(folder / "mine.csv")
    (folder / "returned").mkdir()
    for sheet in Path(evenhand.readers(release).path).glob("sheets/*.csv"):
        pandas.read_csv(sheet).assign(**{"human or AI": "AI"}).to_csv(folder / "returned" / sheet.name)


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    with standin(reply) as server:
        project = Project(tmp_path_factory.mktemp("manual"), server, {})
        _write_inputs(project.folder)
        for pairs in (60, 70):
            built = evenhand.build(
                project.write("data_manifest.yaml", project.offline(RECIPE) | {"pairs": pairs})
            )
        _write_results(project.folder, built)
        for example in ROOT.glob("examples/*.yaml"):
            if "sources" in (recipe := yaml.safe_load(example.read_bytes())):
                project.write(example.relative_to(ROOT), project.offline(recipe))
        yield project._replace(values={"ID": rows_of(built)[1]["id"], "DIGEST": built.digest})


@pytest.fixture
def project(prepared, tmp_path, monkeypatch):
    """A copy to work in, from which nothing can be reached but the stand-in."""
    connect = socket.socket.connect

    def only_standin(self, address):
        assert prepared.server.url == f"http://{address[0]}:{address[1]}", f"an example connects to {address}"
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", only_standin)
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"an example looks up {host}")
    )
    monkeypatch.setenv("HF_DATASETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(folder := shutil.copytree(prepared.folder, tmp_path / "project"))
    return prepared._replace(folder=folder)
