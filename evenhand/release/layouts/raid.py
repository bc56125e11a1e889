"""RAID: one row per text, tied to its human source and, under an attack, to its clean form."""

from collections.abc import Callable
from typing import Any

import orjson

from evenhand.generators.requests import messages_of
from evenhand.release.layouts.layout import Layout, Row
from evenhand.release.read import PASSAGES_FILE, RESPONSES_FILE, Release
from evenhand.schemas.tables import HUMAN

_ATTACKS = {None: "none", "misspelling": "perplexity_misspelling"}
# With the value that leaves repetition alone.
_PENALTIES = {
    **dict.fromkeys(("repetition_penalty", "repeat_penalty"), 1),
    **dict.fromkeys(("frequency_penalty", "presence_penalty", "frequencyPenalty", "presencePenalty"), 0),
}


def _settings(sent: dict[str, Any]) -> tuple[str, str]:
    greedy = sent.get("temperature") == 0 or 1 in (sent.get("top_k"), sent.get("topK"))
    penalised = any(sent.get(name, neutral) != neutral for name, neutral in _PENALTIES.items())
    return "greedy" if greedy else "sampling", "yes" if penalised else "no"


def _requests(release: Release) -> dict[str, tuple[str, str, str]]:
    """By request: its decoding, whether repetition was penalised, and its prompt."""
    found = {}
    for shard in release.shards(RESPONSES_FILE, ["request_id", "subset", "request", "raw"]):
        for each in shard.filter(shard["request"].is_valid()).to_pylist():
            generator, body = release.manifest.author(each["subset"]), orjson.loads(each["request"])
            # A local model's reply lists the settings that it used, defaults included.
            local = generator.provider == "local" and each["raw"]
            sent = orjson.loads(local) if local else body.get("generationConfig", body)
            found[each["request_id"]] = (*_settings(sent), messages_of(generator, body)[-1].content)
    return found


def _converter(release: Release) -> Callable[[Row], Row]:
    requests = _requests(release)
    titles = {
        each["id"]: title
        for shard in release.shards(PASSAGES_FILE, ["id", "fields"])
        for each in shard.to_pylist()
        if (title := orjson.loads(each["fields"]).get("title"))
    }
    human_id, clean = "", dict[str, tuple[str, str, str | None]]()

    def convert(row: Row) -> Row:
        nonlocal human_id
        if not row["attack"]:
            human_id = row["id"] if row["label"] == HUMAN else human_id  # a pair's human row comes first
            if row["split"] == "test":
                clean[row["id"]] = human_id, row["model"], row["request_id"]
        # A perturbed row keeps the writer of its clean row, unless a model has reworded a person's text.
        source_id, model, request_id = clean.get(row["clean_id"], (human_id, "", None))
        if not request_id:
            model, request_id = row["model"], row["request_id"]
        # RAID's evaluator skips AI rows that leave these two empty.
        unknown = (None, None, None) if row["label"] == HUMAN else ("unknown", "unknown", None)
        decoding, penalty, prompt = requests.get(request_id or "", unknown)
        return {
            "id": row["id"],
            "adv_source_id": row["clean_id"] or row["id"],
            "source_id": source_id,
            "model": model,
            "decoding": decoding,
            "repetition_penalty": penalty,
            "attack": _ATTACKS.get(row["attack"], row["attack"]),
            "domain": row["domain"],
            "title": titles.get(row["passage_id"], row["document"]),
            "prompt": prompt,
            "generation": row["text"],
        }

    return convert


RAID = Layout("csv", _converter, attacks=True)
