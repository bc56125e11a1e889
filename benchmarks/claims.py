"""The claims flow on real claims with a local model: coverage, the shift in length, and house style.

    python -m benchmarks.claims DATA WORK rewrite|list [--tries N] [--pairs N]

DATA holds claims/liar.jsonl, claims/snopes_clef2020.jsonl and claims/ukraine_282.csv. The dataset is built
under WORK, so a run that is stopped resumes.
"""

import argparse
import json
import re
from pathlib import Path

import yaml

import evenhand
from evenhand.release.read import PASSAGES_FILE, open_release

FILES = ("liar.jsonl", "snopes_clef2020.jsonl", "ukraine_282.csv")
HABITS = {
    'opens with "Says" or "Claim:"': r"^(Says|Said|Claimed|Claim:)",
    "opens with a quotation mark": r"^[\"“'‘]",
    "ends with a quotation mark": r"[\"”'’][.!?]?$",
    "has no closing punctuation": r"[^.!?\"”'’)]$",
    "has a quotation mark inside": r".[\"“”]..",
    'opens with "Video", "Photo" or "Image"': r"^(An? )?(?i:video|photo|picture|image)",
    'opens with "The"': r"^The ",
}


def write_recipe(options):
    model = {"provider": "local", "model": "HuggingFaceTB/SmolLM2-360M-Instruct", "context": 1024}
    recipe = {
        "name": "ukraine",
        "kind": "claims",
        "sources": [{"path": str(options.data.absolute() / "claims" / name)} for name in FILES],
        "topics": {"select": ["war in Ukraine"]},
        "pairs": options.pairs,
        "generators": [{"name": options.task, "task": options.task, "tries": options.tries, **model}],
    }
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "data_manifest.yaml").write_text(yaml.safe_dump(recipe), encoding="utf-8")


def report(built, task):
    release, counts = open_release(built), built.counts.subsets[task]
    claims = release.table(PASSAGES_FILE).to_pylist()
    print(f"{len(claims)} claims selected, in {len(release.record.topics)} topics; {built.counts.rejected}")
    print(f"{sum(FILES[2] in claim['source'] for claim in claims)} of them are from {FILES[2]}")
    print(f"{counts.responses} responses, {counts.pairs} pairs ({counts.pairs / len(claims):.1%})")
    print(built.lengths[task], built.shortfalls, release.record.audit, sep="\n")
    print("verify --rebuild:", evenhand.verify(built, rebuild=True).problems or "passed")
    rows = evenhand.load(built).to_pylist()
    texts = {
        "as written": [json.loads(claim["fields"])["reviews"][0]["text"].strip() for claim in claims],
        "human": [row["text"] for row in rows if row["label"] == 0],
        "AI": [row["text"] for row in rows if row["label"] == 1],
    }
    for habit, pattern in HABITS.items():
        shares = {key: sum(bool(re.search(pattern, t)) for t in own) / len(own) for key, own in texts.items()}
        print(f"{habit}:", ", ".join(f"{key} {share:.1%}" for key, share in shares.items()))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("task", choices=["rewrite", "list"])
    parser.add_argument("--tries", type=int)
    parser.add_argument("--pairs", type=int)
    options = parser.parse_args()
    write_recipe(options)
    report(evenhand.build(options.work), options.task)


if __name__ == "__main__":
    main()
