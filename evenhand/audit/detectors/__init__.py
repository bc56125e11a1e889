"""The detectors by name. A new one is a function from a `Problem` to its scores, and a line here."""

import os
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

from evenhand.audit.bayes.wordings import OwnWordings, Phrases
from evenhand.audit.detectors import bayes, classical, encoder, function
from evenhand.audit.detectors.problem import Detector
from evenhand.schemas.errors import InputError


class Options(NamedTuple):
    ai_label: str | None = None
    epochs: int = 3
    task: Phrases | None = None
    persona: Phrases | None = None
    wordings: OwnWordings | None = None


DETECTORS = {
    "forest": Detector(classical.forest, 0.5, trained=True),
    "svm": Detector(classical.svm, 0.0, trained=True),
    "mlp": Detector(classical.mlp, 0.0, trained=True),
    "naive-bayes": Detector(classical.naive_bayes, 0.0, trained=True),
    "length": Detector(classical.length_only, 0.5, trained=True, baseline=True),
    "random": Detector(classical.random, 0.5, baseline=True),
}
# Asked for as KIND:ARGUMENT.
KINDS: dict[str, Callable[[str, Options], Detector]] = {
    "classifier": lambda model, options: encoder.classifier(model, options.ai_label),
    "fine-tune": lambda model, options: encoder.fine_tuned(model, options.epochs),
    "bayes": lambda model, given: bayes.bayes_factor(model, given.task, given.persona, given.wordings),
}


def find_detector(
    asked: str | os.PathLike[str] | Callable[..., Any], options: Options
) -> tuple[str, Detector]:
    """A built-in's name, KIND:ARGUMENT, a function, FILE.py:FUNCTION, or a model's name or folder."""
    if callable(asked):
        name = getattr(asked, "__name__", type(asked).__name__).strip("<>")
        return name, function.from_function(asked, name)
    asked = os.fspath(asked)
    if asked in DETECTORS:
        return asked, DETECTORS[asked]
    if asked == "bayes":
        return asked, KINDS[asked]("", options)
    kind, _, argument = asked.partition(":")
    if kind in KINDS and argument:
        return f"{kind}:{Path(argument).name}", KINDS[kind](argument, options)
    if asked.endswith(".py"):
        raise InputError(f"--detector {asked}: name the function too, as in {asked}:score")
    place, colon, name = asked.rpartition(":")
    if colon and name.isidentifier():
        return name, function.from_function(function.load_function(place, name), name)
    if "/" in asked or Path(asked).is_dir():
        return Path(asked).absolute().name, KINDS["classifier"](asked, options)
    close = get_close_matches(asked, DETECTORS, 1)
    raise InputError(
        f'no detector is named "{asked}"'
        + (f' (did you mean "{close[0]}"?)' if close else "")
        + f": give {', '.join(DETECTORS)}, bayes, a Hugging Face OWNER/MODEL, or FILE.py:FUNCTION"
    )
