import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

import evenhand
from evenhand.release.digest import content_digest, row_hashes
from evenhand.release.read import open_release
from evenhand.release.write import describe_file, sealed
from tests.project import build, made_up_pairs

TRAIN = "data/mine/train.parquet"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return build(tmp_path_factory.mktemp("verify"), [*made_up_pairs(30), {"text": "", "ai": ""}])


@pytest.fixture
def release(original, tmp_path):
    return shutil.copytree(original, tmp_path / "v1")


def problems(release, **options):
    result = evenhand.verify(release, **options)
    assert not result
    return " | ".join(result.problems)


def forge(release, change=lambda record: None):
    """What a careful forger would do: make the hashes, the digest and the checksum fit again."""
    opened = open_release(release)
    manifest = yaml.safe_load(opened.manifest_bytes)
    record = manifest["record"]
    record["files"] = {name: describe_file(opened, name).model_dump() for name in record["files"]}
    record["digest"] = content_digest(map(row_hashes, opened.rows()))
    change(record)
    del manifest["checksum"]
    (release / "data_manifest.yaml").write_bytes(sealed(yaml.safe_dump(manifest).encode()))


def edit(path, change):
    table = pq.read_table(path)
    rows = table.to_pylist()
    change(rows)
    pq.write_table(pa.Table.from_pylist(rows, table.schema), path)


def test_a_copy_verifies_and_can_be_pinned(release, original):
    forge(release)
    assert evenhand.verify(release, rebuild=True, expect=original.digest)
    assert "not the expected" in problems(release, expect="0" * 64)


def test_a_changed_byte_in_any_file_is_caught(release):
    for path in (each for each in release.rglob("*") if each.is_file()):
        data = path.read_bytes()
        for place in (0, len(data) // 2, len(data) - 1):
            path.write_bytes(data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :])
            assert problems(release), (path.name, place)
        path.write_bytes(data)


def test_missing_and_extra_files_are_caught(release):
    (release / TRAIN).rename(release / "data/.hidden")
    assert problems(release) == f"data/.hidden is not in the manifest | {TRAIN} is missing"


def test_what_a_file_manager_or_the_hub_adds_is_no_damage(release):
    for name in ("data/.DS_Store", ".gitattributes", ".cache/huggingface/download/README.md.lock"):
        (release / name).parent.mkdir(parents=True, exist_ok=True)
        (release / name).write_text("")
    assert evenhand.verify(release).problems == []


def test_an_edited_count_is_caught_even_under_a_fitting_checksum(release):
    forge(release, lambda record: record["counts"]["subsets"]["mine"].update(pairs=31))
    assert problems(release) == "counts.subsets.mine.pairs is 31 in the manifest, but 30 in the files"


def test_a_forged_leak_is_caught(release):
    group = pq.read_table(release / "data/mine/test.parquet")["group_id"][0].as_py()
    edit(release / TRAIN, lambda rows: rows[0].update(group_id=group))
    forge(release)
    assert "split" in problems(release)


def test_a_dropped_pair_is_caught(release):
    def shrink(record):
        counts = record["counts"]["subsets"]["mine"]
        counts["pairs"], counts["rows"]["train"] = counts["pairs"] - 1, counts["rows"]["train"] - 2

    edit(release / TRAIN, lambda rows: (rows.pop(), rows.pop()))
    forge(release, shrink)
    assert "1 responses of mine are neither used nor rejected" in problems(release)


def test_only_a_rebuild_catches_a_forged_word(release):
    edit(release / TRAIN, lambda rows: rows[1].update(text=rows[1]["text"].replace("e", "a", 1)))
    forge(release)
    assert evenhand.verify(release)
    assert "rebuilding gives the content digest" in problems(release, rebuild=True)


def test_nothing_outside_the_release_is_read(release, tmp_path):
    outside = (release / TRAIN).rename(tmp_path / "outside.parquet")
    (release / TRAIN).symlink_to(outside)
    assert "link" in problems(release)
    outside.replace(release / TRAIN)
    forge(release, lambda record: record["files"].update({"../outside.parquet": record["files"][TRAIN]}))
    shutil.copy(release / TRAIN, outside)
    assert problems(release) == "../outside.parquet is missing"


def test_a_newer_format_is_refused(release):
    forge(release, lambda record: record.update(format=99))
    with pytest.raises(evenhand.InputError, match=r"format 99.*upgrade evenhand"):
        evenhand.verify(release)
