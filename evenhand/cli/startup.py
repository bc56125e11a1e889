"""Savings at start-up that are safe only in a process of our own."""

import atexit
import gc
import sys

# The commands that never hand pandas objects to Arrow, and run no code of the user's that might.
_WITHOUT_PANDAS = ("plan", "build", "audit", "readers", "verify", "diff", "trace", "export")


class _NoPandas:
    def find_spec(self, name: str, *_: object, **__: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def prepare(command: str | None) -> None:
    # Imports make many objects and no garbage, and nothing needs collecting as the process ends.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Arrow imports pandas to look at its first list, which takes a third of a second, unless it cannot.
    if command in _WITHOUT_PANDAS and "--help" not in sys.argv:
        import pyarrow as pa

        sys.meta_path.insert(0, finder := _NoPandas())
        pa.array([])
        sys.meta_path.remove(finder)
