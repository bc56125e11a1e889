"""What cleaning strips, rejects and costs: python -m benchmarks.cleaning DATA_FOLDER"""

import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.language import read
from evenhand.curation.chatter import has_preamble, has_sign_off, is_refusal
from evenhand.curation.clean import clean
from evenhand.curation.sentences import to_prose
from evenhand.schemas.reasons import Reason

FILES = ("raw_responses", "raidar_llama_raw", "l2r", "imbd", "fastdetect_writing")
Pair = tuple[str, str | None]


def outcomes(pairs: list[Pair]) -> dict[str, int]:
    counts: Counter[str] = Counter()
    for response, source in pairs:
        result = clean(response, source, None, "en", recorded=source is not None)
        if isinstance(result, Reason):
            counts[result.value] += 1
            continue
        counts["kept"] += 1
        counts["kept, had chatter"] += has_preamble(response) or has_sign_off(response)
        counts["kept and flagged"] += any(
            flag(result.text) for flag in (has_preamble, has_sign_off, is_refusal)
        )
    return dict(counts.most_common())


def microseconds(work: Callable[[str, str | None], object], pairs: list[Pair]) -> float:
    start = time.process_time()
    for pair in pairs:
        work(*pair)
    return (time.process_time() - start) / len(pairs) * 1e6


def speed(pairs: list[Pair]) -> None:
    ordinary = [pair for pair in pairs if 500 <= len(pair[0]) <= 700]
    steps = (
        lambda text, _: to_prose(text, "en"),
        lambda text, source: clean(text, source, None, "en", copy_threshold=None),
        lambda text, source: clean(text, source, None, "en"),
    )
    # The steps take turns, so that a busy spell on the machine slows them alike.
    rounds = [[microseconds(step, ordinary) for step in steps] for _ in range(7)]
    prose, own, whole = map(min, zip(*rounds, strict=True))
    print(f"{len(ordinary)} responses of 500-700 characters, µs of CPU each:", end=" ")
    print(f"to_prose {prose:.0f}, copy check {whole - own:.0f}, the rest of cleaning {own - prose:.0f}")


def main(folder: Path) -> None:
    rows = {name: read(folder / "pairs" / f"{name}.jsonl") for name in FILES}
    humans = {row["human"]: to_prose(row["human"], "en").text for name in FILES for row in rows[name]}
    pairs: dict[str, list[Pair]] = {
        name: [(row["ai"], humans[row["human"]]) for row in rows[name]] for name in FILES
    }
    for name in FILES:
        print(f"{name} ({len(pairs[name])}):", outcomes(pairs[name]))
    # No human text holds a model's chatter, so whatever is found in one is found wrongly.
    print(f"human texts ({len(humans)}):", outcomes([(text, None) for text in humans]))
    speed(pairs["l2r"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
