"""The Bayes factor as a detector for `evaluate`."""

import numpy as np

from evenhand.audit.bayes.factor import weigh
from evenhand.audit.bayes.hypotheses import MODEL, Hypotheses
from evenhand.audit.bayes.wordings import OwnWordings, Phrases, prompts
from evenhand.audit.detectors.problem import Detector, Problem, Scored

_TEXTS = 1024  # whose log-probabilities are held at once


def bayes_factor(
    model: str, task: Phrases | None, persona: Phrases | None, wordings: OwnWordings | None
) -> Detector:
    """Every row gets the same prompts. The one that made an AI row would quote its human partner."""
    filled = prompts(task, persona, wordings)

    def score(problem: Problem) -> Scored:
        hypotheses, scores = Hypotheses(filled, model or MODEL), []
        for start in range(0, len(problem.texts), _TEXTS):
            texts = [hypotheses.read(text) for text in problem.texts[start : start + _TEXTS]]
            scores += [weigh(logs).log_factor for logs in hypotheses.logs(texts)]
        return Scored(np.array(scores))

    return Detector(score, 0.0)
