"""Precision and recall of the language filter: python -m benchmarks.language DATA_FOLDER"""

import json
import sys
import time
from collections import Counter
from pathlib import Path

from evenhand.curation.language import is_language


def read(path: Path) -> list[dict]:
    with path.open(encoding="utf-8", newline="\n") as lines:
        return [json.loads(line) for line in lines]


def main(folder: Path) -> None:
    claims = read(folder / "claims" / "checkthat2025_claims.jsonl")
    english = [claim for claim in claims if claim["lang"] == "en"]
    kept = [claim for claim in claims if is_language(claim["text"], "en")]
    right = sum(claim["lang"] == "en" for claim in kept)
    print(f"checkthat2025 en: precision {right}/{len(kept)} = {right / len(kept):.3f}", end=", ")
    print(f"recall {right}/{len(english)} = {right / len(english):.3f}")
    if "--errors" in sys.argv:
        for claim in claims:
            if (claim["lang"] == "en") != is_language(claim["text"], "en"):
                print(" ", claim["lang"], repr(claim["text"][:120]))
    totals = Counter(claim["lang"] for claim in claims)
    found = Counter(
        claim["lang"]
        for claim in claims
        if any(is_language(claim["text"], code) for code in claim["lang"].split("-"))
    )
    print(
        "recall by label:", ", ".join(f"{code} {found[code] / totals[code]:.3f}" for code in sorted(totals))
    )

    for name in ("liar", "snopes_clef2020"):
        texts = [claim["text"] for claim in read(folder / "claims" / f"{name}.jsonl")]
        start = time.process_time()
        recall = sum(is_language(text, "en") for text in texts) / len(texts)
        print(
            f"{name}: recall {recall:.4f}, {(time.process_time() - start) / len(texts) * 1e6:.0f} µs a claim"
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
