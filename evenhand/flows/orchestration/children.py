"""Child processes that cannot outlive their parent: its end, however it comes, closes their standard input."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

# Longer than a build waits for the replies that it has paid for.
GRACE_SECONDS = 15.0


@contextmanager
def child(module: str, *arguments: str, **options: Any) -> Iterator["subprocess.Popen[bytes]"]:
    """Run `module`, which calls `end_with_parent`. Leaving the block ends it, and Ctrl-C then kills it."""
    line = [sys.executable, "-P", "-m", module, *arguments]
    # In a session of its own it misses the terminal's Ctrl-C, so the parent decides what stops first.
    with subprocess.Popen(line, stdin=subprocess.PIPE, start_new_session=True, **options) as process:
        try:
            yield process
        finally:
            try:
                assert process.stdin
                process.stdin.close()
                with suppress(subprocess.TimeoutExpired):
                    process.wait(GRACE_SECONDS)
            finally:
                process.kill()


def end_with_parent() -> None:
    def watch() -> None:
        os.read(0, 1)
        os.kill(os.getpid(), signal.SIGTERM)
        time.sleep(GRACE_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
