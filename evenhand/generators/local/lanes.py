"""Several batches side by side, each stepping in a thread of its own.

Threads that share one matrix product wait for each other hundreds of times a step, and all stall whenever
another program takes a core from one of them. Lanes never wait for each other.
"""

from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait

from evenhand.generators.local.reply import Batch, Logits, Reply


class Lanes:
    """A lane is only read or changed between its steps, so nothing needs a lock."""

    def __init__(self, batches: list[Batch], threads: Executor) -> None:
        self._threads = threads
        self._replies: dict[Batch, set[Reply]] = {batch: set() for batch in batches}
        self._stepping: dict[Batch, Future[list[tuple[Reply, Logits]]]] = {}

    def has_room(self, reply: Reply) -> bool:
        return bool(self._open_to(reply))

    def add(self, reply: Reply) -> None:
        lane = min(self._open_to(reply), key=lambda each: len(self._replies[each]))
        lane.add(reply)
        self._replies[lane].add(reply)

    def remove(self, reply: Reply) -> None:
        lane = next(each for each, replies in self._replies.items() if reply in replies)
        lane.remove(reply)
        self._replies[lane].remove(reply)

    def step(self) -> list[tuple[Reply, Logits]]:
        for lane, replies in self._replies.items():
            if replies and lane not in self._stepping:
                self._stepping[lane] = self._threads.submit(lane.step)
        wait(self._stepping.values(), return_when=FIRST_COMPLETED)
        done = next(lane for lane, step in self._stepping.items() if step.done())
        return self._stepping.pop(done).result()

    def _open_to(self, reply: Reply) -> list[Batch]:
        return [lane for lane in self._replies if lane not in self._stepping and lane.has_room(reply)]
