"""A recipe's `generators` and `budget`."""

from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    PositiveInt,
    PrivateAttr,
    StrictBool,
    field_validator,
    model_validator,
)

from evenhand.schemas.settings import Settings

LOOPBACK = ("localhost", "127.0.0.1", "::1")

# Names become folders and dataset configs.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9]([A-Za-z0-9._-]*[A-Za-z0-9])?$", max_length=80)]


@cache
def _place(base_url: str | None, port_matters: bool) -> str:
    url = urlsplit(base_url or "")
    return "localhost" if url.hostname in LOOPBACK and not port_matters else url.netloc + url.path.rstrip("/")


class Price(Settings):
    """US dollars per million tokens at the standard rate, which `batch` halves."""

    input: NonNegativeFloat
    """For a million tokens of prompt."""
    output: NonNegativeFloat
    """For a million tokens of response."""


class Budget(Settings):
    usd: NonNegativeFloat | None = None
    """The most that one run may spend."""
    total_usd: NonNegativeFloat | None = None
    """The most that all runs of this dataset may spend together."""


class Generator(Settings):
    name: Name
    """Names the subset."""
    provider: Literal["openai", "gemini", "local", "recorded"]
    """Who writes: an API, a model in this process (`local`), or text that you have (`recorded`)."""
    model: str | None = None
    """The model's name; for `local`, a Hugging Face name or a folder."""
    task: Literal["rewrite", "polish", "continue", "mirror", "prompt", "list", "boundary", "mixed"] = (
        "rewrite"
    )
    """How the AI text comes from a passage."""
    prompt: str | list[str] | None = None
    """A template that replaces the task's own, or several wordings, of which each passage draws one."""
    persona: str | list[str] | None = None
    """A system message, or several, of which each passage draws one."""
    decoding: dict[str, float | int | list[float | int]] = {}
    """temperature, top_p and the like. Lists form a grid, from which each passage draws one point."""
    max_tokens: PositiveInt | None = None
    """The longest response. By default it follows the length of each passage."""
    context: PositiveInt = 4096
    """For the `list` task: the tokens that one conversation may fill."""
    tries: PositiveInt | None = None
    """The most responses asked for one passage when topping up."""
    parameters: dict[str, JsonValue] = {}
    """Further fields for the request body, sent as they are. A null takes a field out."""
    copy_threshold: float | None = Field(None, gt=0, le=1)
    """The similarity to its source at which a response is a near-copy. The default suits the task."""

    base_url: str | None = None
    """A server that speaks the provider's protocol."""
    api_key_env: str | None = None
    """The environment variable that holds the key. Without it a `base_url` gets no key."""
    concurrency: PositiveInt | None = None
    """A ceiling on requests in flight."""
    batch: bool = False
    """Use the provider's half-price batch service."""
    price: Price | None = None
    """In place of the listed price, or for a model that has none."""
    also_accept: list[str] = []
    """Served models whose responses may be mixed with those of the model that answered first."""

    engine: Literal["auto", "onnx", "transformers"] = "auto"
    """For `local`."""
    device: str = "auto"
    """For `local`: cpu, cuda or mps."""

    column: str | None = None
    """For `recorded`: the column of AI text beside the human one."""
    path: str | list[str] | None = None
    """For `recorded`: a file of AI texts that have no human partner."""
    text: str = "text"
    """For `recorded` with `path`: its text column."""
    where: dict[str, StrictBool | str | list[StrictBool | str]] = {}
    """For `recorded`: take only the rows whose columns have these values."""

    _port_matters: bool = PrivateAttr(False)
    _model_folder: Path | None = PrivateAttr(None)

    @property
    def model_folder(self) -> Path | None:
        """For `local`: where the model is, if `model` names a folder."""
        return self._model_folder

    @property
    def endpoint(self) -> str:
        """Who answers. A local server that comes back on another port is still the same server."""
        return f"{self.provider} {_place(self.base_url, self._port_matters)}"

    @field_validator("base_url")
    @classmethod
    def _is_an_address(cls, value: str | None) -> str | None:
        if value is None:
            return None
        url = urlsplit(value.strip())
        if url.scheme not in ("http", "https") or not url.hostname or url.port == 0:
            raise ValueError("give an address such as http://localhost:8000/v1")
        # The recipe is copied into every release.
        if "@" in url.netloc or url.query or url.fragment:
            raise ValueError("leave out the password or query, and name a key with api_key_env")
        return value.strip().removesuffix("/chat/completions")

    @field_validator("api_key_env")
    @classmethod
    def _is_a_variable(cls, value: str | None) -> str | None:
        if value is not None and not value.isidentifier():
            raise ValueError("give the name of an environment variable, not the key itself")
        return value

    @model_validator(mode="after")
    def _fits_provider(self) -> Self:
        if self.provider == "recorded":
            if bool(self.column) == bool(self.path):
                raise ValueError("a recorded generator needs either column or path")
        elif not self.model:
            raise ValueError(f"a {self.provider} generator needs a model")
        elif self.column or self.path or self.where:
            raise ValueError("column, path and where belong to provider: recorded")
        if (self.model or self.name).lower() == "human":
            raise ValueError('"human" in the model column means a person wrote the row: set another model')
        if self.provider in ("local", "recorded") and (self.base_url or self.api_key_env or self.batch):
            raise ValueError("base_url, api_key_env and batch belong to the openai and gemini providers")
        return self
