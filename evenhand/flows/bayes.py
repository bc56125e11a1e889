"""`bayes`: the zero-shot Bayes factor of one text."""

import os
from typing import Any

from evenhand.audit.bayes.factor import OPENING, weigh
from evenhand.audit.bayes.hypotheses import MAX_TOKENS, MODEL, Hypotheses
from evenhand.audit.bayes.wordings import OwnWordings, Phrases, prompts, read_text, tidy
from evenhand.schemas.bayes import BayesFactor, Sample, Token, Weighed
from evenhand.schemas.errors import InputError


def bayes(
    text: str | os.PathLike[str] | None = None,
    task: Phrases | None = None,
    persona: Phrases | None = None,
    *,
    model: str | os.PathLike[str] | None = None,
    wordings: OwnWordings | None = None,
    opening: int | None = None,
    max_tokens: int | None = None,
    samples: int = 0,
    seed: int = 0,
    device: str = "auto",
) -> BayesFactor:
    """Weigh a model that is given `task` alone against one that is also told to write as `persona`.

    `text` is a string, or the `Path` of a file. Without it, only `samples` are drawn from each hypothesis.
    `task` and `persona` may each be a list of ways to say the same thing.
    """
    opening = OPENING if opening is None else opening
    max_tokens = MAX_TOKENS if max_tokens is None else max_tokens
    if opening < 0 or samples < 0 or max_tokens < 1:
        raise InputError("--opening and --samples must be 0 or more, and --max-tokens 1 or more")
    if text is None and not samples:
        raise InputError("give a text to weigh, or --samples to see what each hypothesis writes")
    if text is not None:
        what = "the text" if isinstance(text, str) else os.fspath(text)
        if not (text := tidy(text if isinstance(text, str) else read_text(text), what)):
            raise InputError(f"{what} is empty: give some text to weigh")
    hypotheses = Hypotheses(
        prompts(task, persona, wordings), MODEL if model is None else model, device, max_tokens
    )
    found: dict[str, Any] = {"wordings": [Weighed(**dict(each)) for each in hypotheses.wordings], "notes": []}
    if text is not None:
        found = _weighed(hypotheses, text, opening)
    if not hypotheses.checkpoint.tokenizer.chat_template:
        found["notes"].append("The model has no chat template, so it may not take a persona as an order.")
    if not hypotheses.engine.name.endswith("float32"):
        found["notes"].append("Rounding to 16 bits adds to the spread: --device cpu uses float32.")
    drawn = _samples(hypotheses, samples, seed, opening) if samples else []
    return BayesFactor(
        model=hypotheses.checkpoint.name, engine=hypotheses.engine.name, samples=drawn, **found
    )


def _weighed(hypotheses: Hypotheses, text: str, opening: int) -> dict[str, Any]:
    read = hypotheses.read(text)
    (logs,) = hypotheses.logs([read])
    factor = weigh(logs, opening)
    notes = []
    if not read.whole:
        notes.append(
            f"Only the first {len(read.tokens):,} tokens were weighed, "
            "which is the limit of --max-tokens or of the model's context."
        )
    if len(read.tokens) <= opening:
        notes.append("The text ends within the discounted opening, so there is little to weigh.")
    if factor.spread is None:
        notes.append("With one wording, nothing shows whether the sign is stable.")
    return {
        "log_factor": factor.log_factor,
        "spread": factor.spread,
        "interval": factor.interval,
        "verdict": factor.verdict,
        "wordings": [
            Weighed(**dict(wording), log_factor=own)
            for wording, own in zip(hypotheses.wordings, factor.by_wording, strict=True)
        ],
        "tokens": [
            Token(text=piece, plain=a, persona=b, weight=weight, contribution=weight * (a - b))
            for piece, a, b, weight in zip(read.pieces, *logs.mean(1), factor.weights, strict=True)
        ],
        "notes": notes,
    }


def _samples(hypotheses: Hypotheses, count: int, seed: int, opening: int) -> list[Sample]:
    drawn = [(name, wording, text.strip()) for name, wording, text in hypotheses.sample(count, seed)]
    logs = hypotheses.logs([hypotheses.read(text) for _, _, text in drawn])
    return [
        Sample(hypothesis=name, wording=wording, text=text, log_factor=weigh(each, opening).log_factor)
        for (name, wording, text), each in zip(drawn, logs, strict=True)
    ]
