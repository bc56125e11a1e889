"""RAID: one row per text, tied to its human source and, under an attack, to its clean form."""

from collections.abc import Callable
from typing import Any

import orjson

from evenhand.generators.requests import messages_of
from evenhand.release.layouts.layout import Layout, Row
from evenhand.release.read import PASSAGES_FILE, RESPONSES_FILE, Release
from evenhand.schemas.tables import HUMAN

_ATTACKS = {None: "none", "misspelling": "perplexity_misspelling"}


def _settings(body: dict[str, Any]) -> tuple[str, str]:
    sent = body.get("generationConfig", body)
    penalised = (
        sent.get("repetition_penalty", 1) != 1
        or sent.get("frequency_penalty")
        or sent.get("frequencyPenalty")
    )
    return "greedy" if sent.get("temperature") == 0 else "sampling", "yes" if penalised else "no"


def _converter(release: Release) -> Callable[[Row], Row]:
    generators = {each.name: each for each in release.manifest.generators}
    requests = {}
    for shard in release.shards(RESPONSES_FILE, ["request_id", "subset", "request"]):
        for each in shard.drop_null().to_pylist():
            if generator := generators.get(each["subset"]):
                body = orjson.loads(each["request"])
                requests[each["request_id"]] = (*_settings(body), messages_of(generator, body)[-1].content)
    titles = {
        each["id"]: title
        for shard in release.shards(PASSAGES_FILE, ["id", "fields"])
        for each in shard.to_pylist()
        if (title := orjson.loads(each["fields"]).get("title"))
    }
    human_id, clean = "", dict[str, tuple[str, str | None]]()

    def convert(row: Row) -> Row:
        nonlocal human_id
        if not row["attack"]:
            human_id = row["id"] if row["label"] == HUMAN else human_id  # a pair's human row comes first
            if row["split"] == "test":
                clean[row["id"]] = human_id, row["request_id"]
        source_id, request_id = clean.get(row["clean_id"], (human_id, row["request_id"]))
        # RAID's evaluator skips AI rows that leave these two empty.
        unknown = (None, None, None) if row["label"] == HUMAN else ("unknown", "unknown", None)
        decoding, penalty, prompt = requests.get(request_id or "", unknown)
        return {
            "id": row["id"],
            "adv_source_id": row["clean_id"] or row["id"],
            "source_id": source_id,
            "model": row["model"],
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
