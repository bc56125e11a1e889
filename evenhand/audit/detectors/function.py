"""The user's own detector, as a Python function."""

import importlib
import importlib.util
import sys
from collections.abc import Callable, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, cast

import numpy as np

from evenhand.audit.detectors.problem import Detector, Problem, Scored, Scores
from evenhand.schemas.errors import InputError

_BATCH = 256


def _said(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:200]}"


def load_function(place: str, name: str) -> Callable[..., Any]:
    """From a .py file or a module. As under `python FILE`, it can import what lies beside it."""
    is_file = place.endswith(".py")
    if is_file and not Path(place).is_file():
        raise InputError(f"--detector {place}:{name}: there is no file {place}")
    sys.path.append(str(Path(place).resolve().parent if is_file else Path.cwd()))
    try:
        with redirect_stdout(sys.stderr):
            if is_file:
                spec = importlib.util.spec_from_file_location(f"_detector_{Path(place).stem}", place)
                assert spec and spec.loader
                module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
                spec.loader.exec_module(module)
            else:
                module = importlib.import_module(place)
    except Exception as error:
        raise InputError(f"--detector {place}:{name}: importing it raised {_said(error)}") from error
    if not callable(found := getattr(module, name, None)):
        raise InputError(f'--detector {place}:{name}: {place} has no function "{name}"')
    return cast("Callable[..., Any]", found)


def _numbers(values: Any, texts: Sequence[str], name: str) -> Scores:
    try:
        scores = np.asarray(values, np.float64)
    except (TypeError, ValueError):
        scores = np.empty(0)
    if scores.shape != (len(texts),):
        raise InputError(f"detector {name} must give one number per text, and gave {repr(values)[:80]}")
    for index in np.flatnonzero(~np.isfinite(scores))[:1]:
        raise InputError(f'detector {name} gave {values[index]} for "{texts[index][:60]}": give a number')
    return scores


def _scores(function: Callable[..., Any], name: str, texts: Sequence[str]) -> Scores:
    """People write both kinds of function, of a list and of one text, so the first call tells which."""
    parts, of_list, first_error = [], True, None
    for start in range(0, len(texts), _BATCH):
        batch, values = list(texts[start : start + _BATCH]), None
        if of_list:
            try:
                values = function(list(batch))
                values = list(values) if hasattr(values, "__next__") else values
                of_list = start > 0 or np.ndim(values) > 0
            except Exception as error:
                if start:
                    raise InputError(f"detector {name} raised {_said(error)}") from error
                of_list, first_error = False, error
        if not of_list:
            try:
                values = [function(text) for text in batch]
            except Exception as error:
                also = f"; given a list, {_said(first_error)}" if first_error else ""
                raise InputError(f"detector {name} raised {_said(error)}{also}") from error
            if first_error and np.ndim(values[0]):
                raise InputError(f"detector {name} raised {_said(first_error)}") from first_error
        parts.append(_numbers(values, batch, name))
    return np.concatenate(parts)


def from_function(function: Callable[..., Any], name: str) -> Detector:
    def score(problem: Problem) -> Scored:
        with redirect_stdout(sys.stderr):  # standard output is for the result
            return Scored(_scores(function, name, problem.texts))

    return Detector(score)
