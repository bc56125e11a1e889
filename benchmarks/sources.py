"""Speed and peak memory of the readers, on made-up files: python -m benchmarks.sources [MEGABYTES]"""

import csv
import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any

from evenhand.schemas.source import Source
from evenhand.sources.claims import read_claims
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate

SENTENCE = 'The clerk said, "The café on the quay is shut," and went home to tell his aunt. '


def feed_item(number: int) -> dict[str, Any]:
    url = f"https://example.org/checks/{number}"
    review = {
        "@type": "ClaimReview",
        "author": {"@type": "Organization", "name": f"Desk {number % 300}", "url": url},
        "claimReviewed": f"{number}: {SENTENCE}",
        "datePublished": f"20{10 + number % 15}-{1 + number % 12:02}-{1 + number % 28:02}",
        "itemReviewed": {
            "@type": "Claim",
            "author": {"@type": "Person", "name": "A post"},
            "appearance": [{"@type": "CreativeWork", "url": f"{url}/{'x' * 190}"}] * 4,
        },
        "reviewRating": {"@type": "Rating", "alternateName": "False"},
        "url": url,
    }
    return {"@type": "DataFeedItem", "item": [review], "url": url}


def write(folder: Path, megabytes: int) -> Iterator[Path]:
    rows = range(megabytes * 1500)
    with (path := folder / "rows.jsonl").open("w", encoding="utf-8") as stream:
        stream.writelines(json.dumps({"id": n, "text": f"{n} {SENTENCE * 7}"}) + "\n" for n in rows)
    yield path
    with (path := folder / "rows.csv").open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerow(["id", "text"])
        csv.writer(stream).writerows([n, f"{n} {SENTENCE * 8}"] for n in rows)
    yield path
    with (path := folder / "feed.json").open("w", encoding="utf-8") as stream:
        stream.write('{\n"@type": "DataFeed",\n"dataFeedElement": [\n')
        stream.writelines("," * bool(n) + json.dumps(feed_item(n), indent=4) for n in range(megabytes * 500))
        stream.write("]}")
    yield path
    (path := folder / "one-paragraph.txt").write_text(SENTENCE * (megabytes * 3200), encoding="utf-8")
    yield path


def measure(path: Path) -> str:
    source = Source(path=path.name)
    [file] = locate(source, path.parent)
    start = time.process_time()
    count = sum(1 for _ in (read_claims if path.name == "feed.json" else read_documents)(file, source))
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return (
        f"{path.name:18} {file.size / 1e6:5.0f} MB {count:9,} read {seconds:6.1f} CPU s {peak:5.0f} MB peak"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        for path in write(Path(folder), int(sys.argv[1]) if sys.argv[1:] else 200):
            # A process for each file, so that one's peak does not hide another's.
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                print(pool.submit(measure, path).result(), flush=True)
            path.unlink()


if __name__ == "__main__":
    main()
