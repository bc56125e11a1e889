"""A release that was written at format 1 stays usable. frozen/README.md describes it."""

import json
import shutil
from hashlib import sha256
from pathlib import Path

import pytest
import yaml

import evenhand
from evenhand.release.layouts import LAYOUTS
from evenhand.release.write import sealed
from tests.project import made_up_pairs, rows_of, write_rows
from tests.standin import standin

DIGEST = "8501986c4519e46628591ca8bd0820ac7867bd8a7c4286147e5abb6c7d599e54"


@pytest.fixture
def release(tmp_path):
    return shutil.copytree(Path(__file__).with_name("frozen"), tmp_path / "project") / "datasets/frozen/v1"


def next_version(release):
    """Its own manifest as the recipe, with four more rows in the sources. Gives the requests too."""
    project, recipe = release.parents[2], yaml.safe_load((release / "data_manifest.yaml").read_bytes())
    write_rows(project / "made-up-too.jsonl", made_up_pairs(4, seed=1))
    with standin() as server:
        recipe["generators"][1]["base_url"] = f"{server.url}/v1"
        (project / "data_manifest.yaml").write_text(yaml.safe_dump(recipe))
        return evenhand.build(project), server.calls


def test_it_verifies_and_every_reader_opens_it(release, tmp_path):
    assert evenhand.verify(release, expect=DIGEST).problems == []
    assert evenhand.audit(release).verdict == "underpowered"
    rows = rows_of(release, "asked")
    assert [row["label"] for row in rows] == [0, 1] * 8
    human, ai = evenhand.trace(release, rows[1]["id"]).sides
    assert ai.calls[0].prompt[0]["content"].endswith(human.origin.text)
    for layout in LAYOUTS:
        assert sum(evenhand.export(release, layout, tmp_path / layout).files.values()) == 16


def test_its_digest_is_made_as_the_manual_says(release):
    rows = ({key: value for key, value in row.items() if value is not None} for row in rows_of(release))
    lines = (json.dumps(row, sort_keys=True, separators=(",", ":"), ensure_ascii=False) for row in rows)
    assert sha256(b"".join(sorted(sha256(line.encode()).digest() for line in lines))).hexdigest() == DIGEST


def test_it_is_the_parent_of_a_next_version(release):
    built, calls = next_version(release)
    assert (built.version, len(calls)) == (2, 4)
    assert all(row in rows_of(built) for row in rows_of(release))
    assert dict(evenhand.diff(built).rows["asked"]) == {"kept": 16, "added": 8, "removed": 0}
    assert evenhand.verify(built, rebuild=True).problems == []
    shutil.rmtree(release)
    (release.parents[2] / "made-up-too.jsonl").unlink()
    assert evenhand.build(release.parents[2]).digest == DIGEST


@pytest.mark.parametrize(
    "use",
    [
        *(evenhand.load, evenhand.verify, evenhand.audit, evenhand.evaluate, evenhand.diff, next_version),
        lambda release: evenhand.trace(release, "0" * 20),
        lambda release: evenhand.export(release, "csv"),
    ],
)
def test_a_newer_format_is_refused_whatever_else_has_changed(release, use):
    manifest = release / "data_manifest.yaml"
    body = manifest.read_bytes().rpartition(b"checksum: ")[0]
    manifest.write_bytes(sealed(body.replace(b"  format: 1\n", b"  format: 2\n  unknown: true\n")))
    with pytest.raises(
        evenhand.InputError, match="has format 2, and this evenhand reads up to 1: upgrade evenhand"
    ):
        use(release)
