"""Messages as the tokens that a model expects."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from jinja2 import TemplateError

# A noncharacter, which Unicode reserves for a program's internal use.
_MARK = "\ufdd0"


def prompt_tokens(tokenizer: Any, messages: Sequence[Mapping[str, str]]) -> list[int]:
    """A control token spelt out in a message, such as <|im_end|>, is read as plain text."""
    if not tokenizer.chat_template:
        text = "".join(f"{message['content']}\n\n" for message in messages)
        return list(tokenizer.encode(text, split_special_tokens=True, verbose=False))

    controls = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
    control = re.compile("|".join(map(re.escape, [*controls, _MARK])))
    spelt = [found for message in messages for found in control.findall(message["content"])]
    marked = [{"role": m["role"], "content": control.sub(_MARK, m["content"])} for m in messages]
    tokens: list[int] = []
    for piece in _render(tokenizer, marked).split(_MARK):
        tokens += tokenizer.encode(piece, add_special_tokens=False, verbose=False)
        if spelt:
            tokens += tokenizer.encode(spelt.pop(0), add_special_tokens=False, split_special_tokens=True)
    return tokens


def _render(tokenizer: Any, messages: list[dict[str, str]]) -> str:
    try:
        return str(
            tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )
    except TemplateError:
        if len(messages) < 2 or messages[0]["role"] != "system":
            raise
    # Some templates, such as Gemma 2's, have no system role.
    system, first, *rest = messages
    return _render(tokenizer, [{**first, "content": f"{system['content']}\n\n{first['content']}"}, *rest])
