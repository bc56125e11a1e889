"""How far an engine's predictions stray from the original model's."""

from typing import Any

import torch

from evenhand.generators.local.reply import Engine, Reply, Sampling

PROBE = (
    "The ferry left the harbour at 6:40, an hour late, with two doctors and a crate of lemons on board. "
    "Nobody had told the captain why the island wanted them, and he did not like to ask."
)
"""Made up for this purpose."""


def divergence(engine: Engine, original: Any, tokens: list[int]) -> float:
    """The mean Kullback-Leibler divergence, in nats, over the predictions after the first quarter."""
    start = max(1, len(tokens) // 4)
    reply, batch = Reply("", tokens[:start], len(tokens), Sampling()), engine.batch()
    batch.add(reply)
    rows = []
    for token in tokens[start:]:
        rows.append(torch.tensor(batch.step()[0][1]))
        reply.tokens.append(token)
    with torch.inference_mode():
        expected = original(torch.tensor([tokens[:-1]])).logits[0, start - 1 :].float().log_softmax(1)
    return float((expected.exp() * (expected - torch.stack(rows).log_softmax(1))).sum(1).mean())
