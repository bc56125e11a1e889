"""A release's README.md: a Hugging Face dataset card, whose header tells `datasets` where the subsets are."""

import re
from collections.abc import Iterable, Sequence

from evenhand.release.read import PASSAGES_FILE, Release, data_file
from evenhand.schemas.yaml_text import dump_yaml

RESTRICTED = (
    "This release is restricted. Its AI rows are synthetic and are not statements of fact. "
    "Use it only to train and test detectors, and do not republish its texts."
)
_MOST_SOURCES = 50
# The Hub refuses a card whose licence is not on its list; any other is published as "other".
_HUB_LICENCES = re.compile(
    r"mit|apache-2\.0|cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-4\.0|cc-by(-sa)?-3\.0|odc-by|odbl|unknown"
)


def _plain(value: object) -> str:
    """Users' text, which must not become a link, a tag or a table's edge."""
    return (
        re.sub(r"[\\`*_\[\]|#!~]", r"\\\g<0>", " ".join(str(value).split()))
        .replace("&", "&amp;")
        .replace("<", "&lt;")
    )


def _table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *([_plain(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def languages(release: Release) -> list[str]:
    return sorted(set(release.table(PASSAGES_FILE, ["language"])["language"].unique().to_pylist()) - {"und"})


def licences(release: Release) -> list[str]:
    return sorted({source.license for source in release.record.sources})


def summary(release: Release) -> str:
    matched = (
        "not balanced" if release.manifest.balance.method == "none" else "matched in length and formatting"
    )
    about = f"Human and AI texts for training and testing detectors, {matched}."
    return f"{about} {RESTRICTED}" if release.manifest.restricted else about


def _header(release: Release) -> str:
    named = {"-".join(each.lower().split()) for each in licences(release)}
    configs = [
        {
            "config_name": name,
            **({} if place else {"default": True}),
            "data_files": [
                {"split": split, "path": data_file(name, split)}
                for split, rows in counts.rows.items()
                if rows
            ],
        }
        for place, (name, counts) in enumerate(release.record.counts.subsets.items())
        if counts.pairs
    ]
    gate = (
        {"gated": True, "extra_gated_prompt": RESTRICTED, "viewer": False}
        if release.manifest.restricted
        else {}
    )
    return dump_yaml(
        {
            "pretty_name": release.manifest.name,
            "language": languages(release),
            "license": sorted({each if _HUB_LICENCES.fullmatch(each) else "other" for each in named}),
            "task_categories": ["text-classification"],
            "tags": ["ai-text-detection", "synthetic", "evenhand"],
            **gate,
            "configs": configs,
        }
    )


def dataset_card(release: Release) -> str:
    recipe, record = release.manifest, release.record
    models = {name: ", ".join(each.served_models) for name, each in record.generators.items()}
    subsets = _table(
        ["Subset", "Model", "Pairs", "Train rows", "Validation rows", "Test rows"],
        (
            [name, models.get(name, ""), each.pairs, *each.rows.values()]
            for name, each in record.counts.subsets.items()
        ),
    )
    lengths = _table(
        ["Subset", "Balancing", "Class", "Rows", "Mean", "Median", "SD"],
        (
            [name, when, label, *dict(figures).values()]
            for name, each in record.lengths.items()
            for when, classes in (("before", each.before), ("after", each.after))
            for label, figures in (("human", classes.human), ("AI", classes.ai))
        ),
    )
    sources = _table(
        ["Source", "Licence"], ([each.name, each.license] for each in record.sources[:_MOST_SOURCES])
    )
    more = "\n\n`data_manifest.yaml` lists the rest." if len(record.sources) > _MOST_SOURCES else ""
    return f"""---
{_header(release)}---

# {recipe.name}, version {record.version}

{summary(release)}

`label` is 0 for human text and 1 for AI text. Rows that share a `group_id` are relatives: keep them in one fold.
Each subset has its own human rows, so pooling subsets repeats passages; `evenhand export` pools without repeats.

```python
import datasets

data = datasets.load_dataset("path/to/this/folder", "{release.subsets[0]}")
```

{subsets}

## Audit

Verdict: **{record.audit.verdict}**. `report.html` shows each check. To repeat them:

```sh
evenhand verify path/to/this/folder --expect {record.digest}
```

The checks cover length, formatting, copies and leakage between splits. Style is left as it is, and a detector
trained here has seen only these models, prompts and domains.

## Lengths, in {recipe.balance.unit}

{lengths}

## Sources

{sources}{more}
"""
