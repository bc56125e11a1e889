"""The log-probability that a model gives each token of a text, as its reply to a prompt."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import DynamicCache

from evenhand.generators.local.checkpoint import quiet
from evenhand.schemas.errors import InputError

Tokens = Sequence[int]
# Rows times new tokens in one pass, each of which has a logit for the whole vocabulary.
_PASS = 256
# Rows times all their tokens, which is what the attention cache grows with.
_CACHED = 8192


class _OneDnnProducts(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
    """PyTorch gives float32 layers to MKL, which on AMD processors runs at under half of oneDNN's speed."""

    suits = torch.backends.mkl.is_available() and torch.backends.mkldnn.is_available()

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if function is torch.nn.functional.linear and self.suits and len(args) == 3:
            x, weight, bias = args
            if x.is_cpu and x.dtype == torch.float32 and x.numel():
                return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
        return function(*args, **(kwargs or {}))


def log_probabilities(
    model: Any, prompts: Sequence[Tokens], texts: Sequence[Tokens]
) -> list[NDArray[np.float64]]:
    """For each text, a row per prompt and a column per token.

    The opening that all prompts share is read once, and the rest of each prompt once for all texts.
    """
    found = [np.empty((len(prompts), len(text))) for text in texts]
    batches = list(_batches(texts, max(map(len, prompts))))
    # A prompt's last token goes in with the text, since it predicts the text's first.
    columns = zip(*(prompt[:-1] for prompt in prompts), strict=False)
    shared = len(list(takewhile(lambda column: len(set(column)) == 1, columns)))
    # A recurrent model, such as Mamba, goes on from its cache only a token at a time.
    resumes = not any(DynamicCache(config=model.config).is_linear)
    try:
        with torch.inference_mode(), quiet(), _OneDnnProducts():
            opening = _read(model, None, prompts[0][:shared]) if resumes else None
            for number, prompt in enumerate(prompts):
                cache = _read(model, deepcopy(opening), prompt[shared:-1]) if resumes else None
                lead = prompt[-1:] if resumes else prompt
                for batch in batches:
                    rows = _score(model, deepcopy(cache), lead, [texts[index] for index in batch])
                    for index, row in zip(batch, rows, strict=True):
                        found[index][number] = row[: len(texts[index])]
    except torch.OutOfMemoryError:
        raise InputError(f"the model ran out of memory on {model.device}: choose a smaller one") from None
    return found


def _batches(texts: Sequence[Tokens], prompt: int) -> Iterator[list[int]]:
    """Texts of like length, so that little is padding."""
    order = sorted((index for index, text in enumerate(texts) if text), key=lambda index: -len(texts[index]))
    while order:
        width = len(texts[order[0]])
        rows = max(1, min(_PASS // width, _CACHED // (prompt + width)))
        yield order[:rows]
        del order[:rows]


def _read(model: Any, cache: Any, tokens: Tokens) -> Any:
    for start in range(0, len(tokens), _PASS):
        piece = torch.tensor([tokens[start : start + _PASS]], device=model.device)
        cache = model(piece, cache=cache, use_cache=True, logits_to_keep=1).cache
    return cache


def _score(model: Any, cache: Any, lead: Tokens, texts: Sequence[Tokens]) -> Any:
    # Padding follows the text, where a causal model cannot see it, so it needs no mask.
    width = max(map(len, texts))
    rows = torch.tensor([[*lead, *text, *[0] * (width - len(text))] for text in texts], device=model.device)
    if cache is not None:
        cache.reorder_cache(torch.zeros(len(texts), dtype=torch.long, device=model.device))
    parts, step = [], rows.shape[1] if cache is None else _PASS
    for inputs, targets in zip(rows[:, :-1].split(step, 1), rows[:, 1:].split(step, 1), strict=True):
        output = model(inputs, cache=cache, use_cache=True)
        cache = output.cache
        # Row by row, the logits stay in the processor's cache.
        each = zip(output.logits, targets, strict=True)
        parts.append(
            torch.stack([torch.nn.functional.cross_entropy(a.float(), b, reduction="none") for a, b in each])
        )
    return -torch.cat(parts, 1)[:, -width:].cpu().numpy()
