"""The CPU engine for the Llama family: ONNX Runtime, int8, with continuous batching."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch

from evenhand.generators.local.lanes import Lanes
from evenhand.generators.local.reply import Logits, Reply

_LANES = 2
# For each lane.
_ROWS = 32
_CACHE_BYTES = 1536 << 20
# A long prompt goes in by pieces, since attention takes memory in the square of what it is given at once.
_PIECE = 512


class FastEngine:
    name = "onnxruntime int8"

    def __init__(self, graph: Path) -> None:
        # ORT_DISABLE_TELEMETRY, which importing evenhand sets, does not reach Windows' event tracing.
        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 4
        # PyTorch counts the physical cores that this process may use, and obeys OMP_NUM_THREADS.
        cores = torch.get_num_threads()
        self._lanes = min(_LANES, cores)
        self._threads = ThreadPoolExecutor(self._lanes)
        # The count includes one calling thread. Any further cores serve all lanes.
        options.intra_op_num_threads = cores - self._lanes + 1
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def batch(self) -> Lanes:
        return Lanes([RollingBatch(self._session) for _ in range(self._lanes)], self._threads)


class RollingBatch:
    """A reply joins as soon as another leaves, so the processor always multiplies a full batch."""

    def __init__(self, session: Any) -> None:
        self._session = session
        pasts = [each.shape for each in session.get_inputs() if each.name.startswith("past")]
        _, heads, _, size = pasts[0]
        self._token_bytes = 4 * len(pasts) * heads * size
        # Keys or values of a layer, row, head, position, channel. The rows in use come first.
        self._cache = np.zeros((len(pasts), 0, heads, 0, size), np.float32)
        self._rows: list[Reply] = []
        self._waiting: list[Reply] = []

    def has_room(self, reply: Reply) -> bool:
        replies = self._rows + self._waiting
        return len(replies) < self._rows_of(max(map(_capacity, [*replies, reply])))

    def add(self, reply: Reply) -> None:
        self._waiting.append(reply)

    def remove(self, reply: Reply) -> None:
        row, last = self._rows.index(reply), self._rows.pop()
        if last is not reply:
            self._copy(len(self._rows), row, len(last.prompt) + len(last.tokens))
            self._rows[row] = last

    def step(self) -> list[tuple[Reply, Logits]]:
        if self._waiting:
            return [self._start(self._waiting.pop(0))]
        tokens = [reply.tokens[-1:] for reply in self._rows]
        lengths = [len(reply.prompt) + len(reply.tokens) for reply in self._rows]
        return list(zip(self._rows, self._run(0, tokens, lengths), strict=True))

    def _start(self, reply: Reply) -> tuple[Reply, Logits]:
        row = len(self._rows)
        if row == self._cache.shape[1] or _capacity(reply) > self._cache.shape[3]:
            self._resize(max(map(_capacity, [*self._rows, reply, *self._waiting])))
        # The system message and instruction are usually in the cache already. No piece is a lone token,
        # which would take another kernel and round differently.
        shared = [_shared(other.prompt, reply.prompt[:-2]) for other in self._rows]
        if known := max(shared, default=0):
            self._copy(shared.index(known), row, known)
        self._rows.append(reply)
        rest = reply.prompt[known:]
        for piece in np.array_split(rest, -(-len(rest) // _PIECE)):
            known += len(piece)
            logits = self._run(row, [piece.tolist()], [known])
        return reply, logits[0]

    def _run(self, first: int, tokens: list[list[int]], lengths: list[int]) -> Any:
        binding = self._session.io_binding()
        inputs: dict[str, Any] = {
            "tokens": np.array(tokens, np.int64),
            "last_positions": np.array(lengths, np.int32) - 1,
            "longest": np.array(max(lengths), np.int32),
        }
        for name, values in inputs.items():
            binding.bind_input(name, "cpu", 0, values.dtype, values.shape, values.ctypes.data)
        binding.bind_output("logits")
        for number, cache in enumerate(self._cache[:, first : first + len(tokens)]):
            place = ("cpu", 0, np.float32, cache.shape, cache.ctypes.data)
            binding.bind_input(f"past{number}", *place)
            binding.bind_output(f"present{number}", *place)
        self._session.run_with_iobinding(binding)
        return binding.get_outputs()[0].numpy()[:, 0]

    def _rows_of(self, capacity: int) -> int:
        return max(1, min(_ROWS, int(_CACHE_BYTES // (capacity * self._token_bytes))))

    def _resize(self, capacity: int) -> None:
        old = self._cache
        shape = (len(old), self._rows_of(capacity), old.shape[2], capacity, old.shape[4])
        self._cache = np.zeros(shape, np.float32)
        for row, reply in enumerate(self._rows):
            length = len(reply.prompt) + len(reply.tokens)
            self._cache[:, row, :, :length] = old[:, row, :, :length]

    def _copy(self, source: int, target: int, length: int) -> None:
        for cache in self._cache:
            cache[target, :, :length] = cache[source, :, :length]


def _capacity(reply: Reply) -> int:
    """Rounded up, so that the cache is seldom resized."""
    return -(-(len(reply.prompt) + reply.limit) // 64) * 64


def _shared(one: list[int], other: list[int]) -> int:
    differences = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differences, min(len(one), len(other)))
