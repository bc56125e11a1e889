"""A reply in the making, and what an engine must do to make it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from evenhand.schemas.errors import InputError

Logits = NDArray[np.float32]


class Sampling(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = 0
    temperature: float = Field(0.6, ge=0)
    top_p: float = Field(0.95, ge=0, le=1)
    top_k: int = Field(40, ge=-1)
    """0 and -1 keep every token."""
    min_p: float = Field(0, ge=0, le=1)
    repetition_penalty: float = Field(1.05, gt=0)
    """Counts the prompt's tokens too, which keeps a small model from copying its passage."""
    presence_penalty: float = 0
    frequency_penalty: float = 0


def read_sampling(name: str, fields: Mapping[str, Any]) -> Sampling:
    """The sampling that a request body asks of the generator called `name`."""
    try:
        return Sampling(**{k: v for k, v in fields.items() if k not in ("model", "messages", "max_tokens")})
    except ValidationError as error:
        fault = error.errors()[0]
        advice = fault["msg"].lower()
        if fault["type"] == "extra_forbidden":
            advice = f"a local model takes only {', '.join(Sampling.model_fields)}"
        raise InputError(f"generator {name}: {fault['loc'][0]}: {advice}") from None


@dataclass(eq=False)
class Reply:
    request_id: str
    prompt: list[int]
    limit: int
    sampling: Sampling
    tokens: list[int] = field(default_factory=list)


class Batch(Protocol):
    """The replies that an engine is working on. The caller decides when each is over."""

    def has_room(self, reply: Reply) -> bool:
        """Whether `reply` can join now. An empty batch takes any."""

    def add(self, reply: Reply) -> None: ...

    def step(self) -> list[tuple[Reply, Logits]]:
        """One pass through the model. The caller adds a token to each reply that comes back."""

    def remove(self, reply: Reply) -> None: ...


class Engine(Protocol):
    name: str
    """The engine and its quantisation."""

    def batch(self) -> Batch: ...
