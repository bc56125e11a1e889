"""Choose a reply's next token. Every engine uses this, so a seed means the same on each."""

import numpy as np

from evenhand.generators.local.reply import Logits, Reply
from evenhand.schemas.ids import draw


def sample(reply: Reply, logits: Logits) -> int:
    """Changes `logits`. The draw depends on the reply alone, never on what else is in the batch."""
    settings = reply.sampling
    seen = np.array(reply.prompt + reply.tokens)
    scores, penalty = logits[seen], settings.repetition_penalty
    logits[seen] = np.where(scores > 0, scores / penalty, scores * penalty)
    if not settings.temperature:
        return int(logits.argmax())
    count = min(settings.top_k or len(logits), len(logits))
    tokens = np.flatnonzero(logits >= np.partition(logits, -count)[-count])
    tokens = tokens[np.argsort(-logits[tokens], kind="stable")[:count]]
    totals = np.exp((logits[tokens].astype(float) - logits[tokens[0]]) / settings.temperature).cumsum()
    nucleus = totals[totals.searchsorted(settings.top_p * totals[-1])]
    return int(tokens[totals.searchsorted(draw(settings.seed, len(reply.tokens)) * nucleus)])
