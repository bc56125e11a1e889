"""What a model packs its text in: reasoning blocks, chat tokens, fences, tags and quotation marks."""

import json
import re

_THOUGHT = r"(?:think(?:ing)?|thoughts?|reasoning|reflection|scratchpad|analysis)"
_REASONING_END = re.compile(
    rf"(?i)</{_THOUGHT}>|\[/think\]|◁/think▷|<\|end_of_thought\|>|<\|channel\|>final<\|message\|>"
)
_REASONING_START = re.compile(
    rf"(?i)<{_THOUGHT}>|\[think\]|◁think▷|<\|begin_of_thought\|>|<\|channel\|>analysis"
)
_TURN_START = re.compile(
    r"(?:<\|im_start\|>assistant|<start_of_turn>model|<\|begin_of_\w+\|>|<s>(?!.*</s>.))\s*"
)
_TURN_END = re.compile(r"<[|｜][\w▁]{1,30}[|｜]>|<end_of_turn>|<eos>|</s>\s*$")
_FENCE = re.compile(
    r'(?s)(```|~~~|""")(?:(?:text|txt|plaintext|markdown|md|json)?[ \t]*\n|(?=[^\n]+$))(.*?)\1?'
)
_TAG = re.compile(r"(?s)<([A-Za-z][\w-]{3,30})>(.*?)(?:</\1>)?")
_RULE = re.compile(r"(?m)^[ \t]*[-*_=]{3,}[ \t]*$")
_BLOCKQUOTE = re.compile(r"(?m)^[ \t]*> ?")
_LONE_ITEM = re.compile(r"(?:1[.)]|[-*•]|#{1,6}) +|(\*\*?)(?=[^*]+\1$)")
_TITLE = re.compile(r"(?i)[*#]* ?(?:title|titre|titel|título|标题)\** ?[:：][^\n]{0,150}\n")
_QUOTES = {'"': '"', "“": "”", "„": "“", "«": "»", "»": "«", "「": "」", "'": "'", "‘": "’"}
_SINGLE_CLOSES = re.compile(r"[.,!?]['’](?!\w)")


def without_reasoning(response: str) -> str | None:
    """The answer alone, or None if the response stops while the model is still reasoning."""
    if "<" not in response and "[" not in response and "◁" not in response:
        return response
    *_, answer = parts = _REASONING_END.split(response)
    if not answer.strip():  # the reasoning came last
        answer = parts[0] if _REASONING_START.search(parts[0]) else ""
    if found := _REASONING_START.search(answer):
        answer = answer[: found.start()]
        if len(parts) == 1 and not answer.strip():
            return None
    answer = answer.lstrip()
    if found := _TURN_START.match(answer):
        answer = answer[found.end() :]
    return _TURN_END.split(answer, maxsplit=1)[0]


def _quotation_end(text: str) -> int | None:
    """The offset after the mark that closes the quotation which opens `text`. None if it never closes."""
    opener, closer = text[0], _QUOTES[text[0]]
    if opener in "'‘":
        found = _SINGLE_CLOSES.search(text)
        return found.end() if found else None
    depth, opened = 1, 0
    for found in re.compile(f"[{opener}{closer}]").finditer(text, 1):
        at = found.start()
        opens = found[0] != closer
        if opener == closer:
            follows_space = text[at - 1] in " \t\n([:" or at - 1 == opened
            after = text[at + 1 : at + 2]
            opens = (follows_space and bool(after.strip())) or (text[at - 1] in "—–-" and after.isalnum())
        depth += 1 if opens else -1
        opened = at if opens else opened
        if depth == 0:
            return at + 1
    return None


def _is_quotation(text: str) -> bool:
    return text[:1] in _QUOTES and _quotation_end(text) == len(text)


def _unquoted(text: str, source: str | None, announced: bool) -> str:
    if source and _is_quotation(source):
        return text
    end = _quotation_end(text)
    if end == len(text) or (end == len(text) - 1 and text[-1] == "."):
        return text[1 : end - 1] + text[end:]
    if source and source[0] in _QUOTES:
        return text
    if end is None:
        # Cut off before its closing mark. A single mark may be an apostrophe, as in 'Tis.
        return text if text[0] in "'‘" or text.endswith(_QUOTES[text[0]]) else text[1:]
    if announced and source and text[end:].lstrip(" ").startswith("\n") and '"' not in source:
        # The quotation holds the whole rewrite, so what follows it is comment.
        return text[1 : end - 1] if end > 0.6 * len(source) else text
    return text


def _json_text(text: str) -> str:
    try:
        values = list(json.loads(text).values())
    except (ValueError, RecursionError):
        return text
    return values[0] if len(values) == 1 and isinstance(values[0], str) else text


def unwrap(text: str, source: str | None, *, announced: bool = False) -> str:
    """Take one layer off stripped text. `announced` says that a preamble came before it."""
    if not text:
        return text
    if found := _TITLE.match(text):
        return text[found.end() :]
    if text[0].isalpha():
        return text
    if not _RULE.match(text) and _RULE.match(last := text.rpartition("\n")[2]):
        return text.removesuffix(last)
    if found := _FENCE.fullmatch(text) or _TAG.fullmatch(text):
        return found[2]
    if text[0] in _QUOTES:
        return _unquoted(text, source, announced)
    if text[0] == "{":
        return _json_text(text)
    if text[0] == ">" and not (source or "").startswith(">"):
        return _BLOCKQUOTE.sub("", text)
    if found := _RULE.match(text):
        parts = _RULE.split(text)
        boxed = announced and len(parts) == 3 and len(parts[2]) < len(parts[1]) / 2
        return parts[1] if boxed else text[found.end() :]
    # On its own, a line set as a heading or list item is the text, and must not be dropped as one.
    if "\n" not in text and (found := _LONE_ITEM.match(text)):
        return text[found.end() :].removesuffix(found[1] or "")
    return text
