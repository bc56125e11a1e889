"""A release opens unchanged in the tools that people use."""

from pathlib import Path

import pytest
import yaml

from tests.project import RECORDED, build, made_up_pairs, rows_of
from tests.standin import rewrite


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    rows = [row | {"other": rewrite(row["text"], 1)} for row in made_up_pairs(30)]
    return build(
        tmp_path_factory.mktemp("downstream"),
        rows,
        sources=[{"path": "*.jsonl", "license": "<script>x</script> | mine"}],
        generators=[RECORDED, RECORDED | {"name": "other-1.5", "column": "other"}],
        split={"train": 0.8, "test": 0.2},
        restricted=True,
    )


def texts(release, subset, split):
    return [row["text"] for row in rows_of(release, subset) if row["split"] == split]


def test_data_frames_read_the_files(release):
    import duckdb
    import pandas
    import polars

    path, expected = f"{release.path}/data/mine/train.parquet", texts(release, "mine", "train")
    assert list(pandas.read_parquet(path)["text"]) == list(polars.read_parquet(path)["text"]) == expected
    every = duckdb.read_parquet(f"{release.path}/data/*/*.parquet")
    assert len(every.fetchall()) == len(rows_of(release))


def test_datasets_loads_each_subset_by_its_card(release, tmp_path):
    import datasets

    loaded = datasets.load_dataset(release.path, "other-1.5", cache_dir=tmp_path)
    assert {split: list(rows["text"]) for split, rows in loaded.items()} == {
        split: texts(release, "other-1.5", split) for split in ("train", "test")
    }


def test_mlcroissant_validates_the_metadata_and_reads_the_rows(release):
    import mlcroissant

    dataset = mlcroissant.Dataset(Path(release, "croissant.json"))
    assert not dataset.metadata.issues.errors | dataset.metadata.issues.warnings
    read = [row["mine_test/text"].decode() for row in dataset.records("mine_test")]
    assert read == texts(release, "mine", "test")


def test_a_restricted_card_is_gated_and_keeps_users_text_as_text(release):
    _, header, body = Path(release, "README.md").read_text().split("---\n", 2)
    assert "not statements of fact" in yaml.safe_load(header)["extra_gated_prompt"]
    assert "&lt;script>x&lt;/script> \\| mine" in body
