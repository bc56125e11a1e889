"""The engine for any causal model that transformers can load, on CPU, CUDA or MPS."""

from inspect import signature
from typing import Any

import torch

from evenhand.generators.local.checkpoint import Checkpoint, load_weights, quiet, reading
from evenhand.generators.local.reply import Logits, Reply
from evenhand.schemas.errors import InputError

_ROWS = 32
# Rows times the longest row, which is what the attention cache grows with.
_TOKENS = 16_384


class PortableEngine:
    def __init__(self, checkpoint: Checkpoint, device: str) -> None:
        precision = _precision(device)
        self.name = f"transformers {precision}"
        self.model = load_weights(checkpoint, getattr(torch, precision))
        if "cache" not in signature(self.model.forward).parameters:
            raise InputError(
                f"{checkpoint.name} is a {checkpoint.config.model_type} model, which keeps no cache: "
                "serve it yourself and use base_url"
            )
        with reading(checkpoint.name):
            self.model.to(device)

    def batch(self) -> "PaddedBatch":
        return PaddedBatch(self.model)


def _precision(device: str) -> str:
    if device == "cpu":
        return "float32"
    if device == "mps":
        return "bfloat16" if torch.backends.mps.is_macos_or_newer(14, 0) else "float16"
    return "bfloat16" if torch.cuda.get_device_capability(device)[0] >= 8 else "float16"


class PaddedBatch:
    """Replies start together. Each leaves when it ends, so the longest does not keep the rest running."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._accepted = signature(model.forward).parameters
        self._replies: list[Reply] = []
        self._rows: list[Reply] = []
        self._cache: Any = None

    def has_room(self, reply: Reply) -> bool:
        replies = [*self._replies, reply]
        width = max(len(each.prompt) for each in replies) + max(each.limit for each in replies)
        fits = len(replies) <= _ROWS and len(replies) * width <= _TOKENS
        return not self._replies or (fits and not self._rows)

    def add(self, reply: Reply) -> None:
        self._replies.append(reply)

    def remove(self, reply: Reply) -> None:
        self._replies.remove(reply)
        if not self._replies:
            self._rows, self._cache = [], None

    def step(self) -> list[tuple[Reply, Logits]]:
        first = not self._rows
        with torch.inference_mode(), quiet():
            if first:
                self._start()
            else:
                self._advance()
            optional = {"position_ids": (self._mask.cumsum(1) - 1).clamp(min=0), "logits_to_keep": 1}
            inputs = self._model.prepare_inputs_for_generation(
                self._tokens,
                next_sequence_length=None if first else 1,
                is_first_iteration=first,
                attention_mask=self._mask,
                cache=self._cache,
                use_cache=True,
                **{key: value for key, value in optional.items() if key in self._accepted},
            )
            try:
                output = self._model(**inputs)
            except torch.OutOfMemoryError:
                raise InputError(
                    f"the model ran out of memory on {self._model.device}: choose a smaller one"
                ) from None
        self._cache = output.cache
        return list(zip(self._rows, output.logits[:, -1].float().cpu().numpy(), strict=True))

    def _start(self) -> None:
        self._rows = list(self._replies)
        width = max(len(reply.prompt) for reply in self._rows)
        pads = [[0] * (width - len(reply.prompt)) for reply in self._rows]
        self._mask = self._tensor([pad + [1] * (width - len(pad)) for pad in pads])
        self._tokens = self._tensor([pad + reply.prompt for pad, reply in zip(pads, self._rows, strict=True)])

    def _advance(self) -> None:
        if len(self._replies) < len(self._rows):
            kept = self._tensor([row for row, reply in enumerate(self._rows) if reply in self._replies])
            self._cache.reorder_cache(kept)
            self._mask, self._tokens, self._rows = self._mask[kept], self._tokens[kept], list(self._replies)
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        self._tokens = torch.cat([self._tokens, self._tensor([reply.tokens[-1:] for reply in self._rows])], 1)

    def _tensor(self, values: list[Any]) -> Any:
        return torch.tensor(values, device=self._model.device)
