"""A release's README.md: a Hugging Face dataset card, whose header tells `datasets` where the subsets are."""

from evenhand.release.read import Release, data_file
from evenhand.schemas.yaml_text import dump_yaml


def dataset_card(release: Release) -> str:
    configs = [
        {
            "config_name": name,
            "data_files": [{"split": s, "path": data_file(name, s)} for s, n in c.rows.items() if n],
        }
        for name, c in release.record.counts.subsets.items()
    ]
    return f"---\n{dump_yaml({'configs': configs})}---\n\n# {release.manifest.name}\n"
