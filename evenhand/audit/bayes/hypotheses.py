"""A local model under both hypotheses: how likely it finds a text, and what it writes itself."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast, get_args

from jinja2 import TemplateError

from evenhand.audit.bayes.factor import Values
from evenhand.generators.local.generate import generate, load
from evenhand.generators.local.prompt import prompt_tokens
from evenhand.schemas.bayes import Hypothesis, Wording
from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import number
from evenhand.schemas.records import Request

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
MAX_TOKENS = 512
HYPOTHESES: tuple[Hypothesis, ...] = get_args(Hypothesis)
_SAMPLE_TOKENS = 80
# The distribution that is scored, with nothing cut off or penalised.
_AS_SCORED = {"temperature": 1, "top_k": 0, "top_p": 1, "repetition_penalty": 1}
_LONGEST_TOKEN = 64


class Text(NamedTuple):
    tokens: list[int]
    pieces: list[str]
    """Each token's own characters."""
    whole: bool


class Hypotheses:
    def __init__(
        self,
        wordings: Sequence[Wording],
        model: str | os.PathLike[str] = MODEL,
        device: str = "auto",
        max_tokens: int = MAX_TOKENS,
    ) -> None:
        if not (name := os.fspath(model).strip()):
            raise InputError(f"the Bayes factor needs a model: give a folder, or a name such as {MODEL}")
        name = str(Path(name).absolute()) if Path(name).is_dir() else name
        # The factor is a small difference of large sums, which int8 moves about as much as a rewording does.
        self._generator = Generator(
            name="bayes", provider="local", model=name, engine="transformers", device=device
        )
        try:
            self.checkpoint, self.engine = load(self._generator)
        except InputError as error:
            raise InputError(str(error).removeprefix("generator bayes: ")) from None
        self.wordings = wordings
        try:
            self.prompts = [
                prompt_tokens(self.checkpoint.tokenizer, _messages(wording, hypothesis))
                for hypothesis in HYPOTHESES
                for wording in wordings
            ]
        except TemplateError as error:
            raise InputError(f"the chat template of {self.checkpoint.name} fails: {error}") from None
        longest, context = max(map(len, self.prompts)), self.checkpoint.context
        self._room = min(max_tokens, context - longest) if context else max_tokens
        if self._room < 1:
            raise InputError(
                f"a prompt has {longest:,} tokens, and {self.checkpoint.name} reads {context:,}: "
                "shorten the task or the persona"
            )

    def read(self, text: str) -> Text:
        """As much as every prompt leaves room for. A control token that it spells out is plain text."""
        tokenizer, start = self.checkpoint.tokenizer, text[: _LONGEST_TOKEN * (self._room + 1)]
        found = tokenizer(
            start,
            add_special_tokens=False,
            split_special_tokens=True,
            return_offsets_mapping=tokenizer.is_fast,
            verbose=False,
        )
        tokens = found["input_ids"][: self._room]
        if tokenizer.is_fast:
            ends = [end for _, end in found["offset_mapping"][: self._room]]
            pieces = [text[begin:end] for begin, end in zip([0, *ends], ends, strict=False)]
        else:
            pieces = [tokenizer.decode([token]) for token in tokens]
        return Text(tokens, pieces, start == text and tokens == found["input_ids"])

    def logs(self, texts: Sequence[Text]) -> list[Values]:
        """For each text, its log-probabilities by hypothesis, wording and token."""
        from evenhand.generators.local.score import log_probabilities

        model = cast("Any", self.engine).model
        found = log_probabilities(model, self.prompts, [text.tokens for text in texts])
        return [each.reshape(len(HYPOTHESES), len(self.wordings), each.shape[1]) for each in found]

    def sample(self, count: int, seed: int) -> list[tuple[Hypothesis, int, str]]:
        """`count` texts from each hypothesis, with the index of the wording. The wordings take turns."""
        draws = [(hypothesis, turn) for hypothesis in HYPOTHESES for turn in range(count)]
        limit, size = min(_SAMPLE_TOKENS, self._room), len(self.wordings)
        requests = []
        for hypothesis, turn in draws:
            body = {
                "messages": _messages(self.wordings[turn % size], hypothesis),
                "max_tokens": limit,
                "seed": number(seed, hypothesis, turn),
            }
            requests.append(Request(f"{hypothesis} {turn}", body | _AS_SCORED, 0, limit))
        texts = {each.request_id: each.text for each in generate(self._generator, requests)}
        return [(hypothesis, turn % size, texts[f"{hypothesis} {turn}"]) for hypothesis, turn in draws]


def _messages(wording: Wording, hypothesis: Hypothesis) -> list[dict[str, str]]:
    return [{"role": "user", "content": getattr(wording, hypothesis)}]
