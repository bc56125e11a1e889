"""Running a stage function over shards, on this machine's cores."""

import gc
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any

from evenhand.schemas.records import Item, Result

# Starting a worker costs about as much as this many shards of work.
FEW_SHARDS = 6


def in_order(submit: Callable[[Item], Any], shards: Iterable[Item], ahead: int) -> Iterator[Any]:
    """The results of `submit`'s futures, with only `ahead` shards in memory at a time."""
    pending: deque[Any] = deque()
    for shard in shards:
        pending.append(submit(shard))
        if len(pending) >= ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def local_workers(stage: Callable[[Item], Result], shards: Iterable[Item], /) -> Iterator[Result]:
    """Like `map`, over processes once the work is large enough. EVENHAND_WORKERS sets their number."""
    shards = iter(shards)
    first = list(islice(shards, FEW_SHARDS + 1))
    if len(first) <= FEW_SHARDS:
        return map(stage, first)
    # Unlike multiprocessing, loky needs no __main__ guard in the user's script and never forks threads.
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    count = int(os.environ.get("EVENHAND_WORKERS") or cpu_count())
    if count <= 1:
        return map(stage, chain(first, shards))
    executor = get_reusable_executor(count, timeout=60, initializer=_serve_parent, initargs=(os.getpid(),))
    return in_order(lambda shard: executor.submit(stage, shard), chain(first, shards), 2 * count + 1)


def _serve_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed outright."""
    import signal
    import threading
    import time

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    gc.set_threshold(100_000)  # a shard's records all live until it ends, so looking sooner finds nothing
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
