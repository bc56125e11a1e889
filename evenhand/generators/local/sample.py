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
    if reply.tokens and (settings.presence_penalty or settings.frequency_penalty):
        written, times = np.unique(reply.tokens, return_counts=True)
        logits[written] -= settings.presence_penalty + settings.frequency_penalty * times
    if not settings.temperature:
        return int(logits.argmax())
    count = settings.top_k if 0 < settings.top_k < len(logits) else len(logits)
    tokens = np.flatnonzero(logits >= np.partition(logits, -count)[-count])
    tokens = tokens[np.argsort(-logits[tokens], kind="stable")[:count]]
    odds = np.exp((logits[tokens].astype(float) - logits[tokens[0]]) / settings.temperature)
    totals = odds[odds >= settings.min_p].cumsum()
    nucleus = totals[totals.searchsorted(settings.top_p * totals[-1])]
    return int(tokens[totals.searchsorted(draw(settings.seed, len(reply.tokens)) * nucleus)])
