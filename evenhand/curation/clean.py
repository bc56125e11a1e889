"""A raw response becomes prose, or is rejected with a reason."""

import json
import re

from evenhand.curation import faults, phrases
from evenhand.curation.chatter import fold, is_refusal, preamble_end, sign_off_start
from evenhand.curation.language import base_language
from evenhand.curation.sentences import to_prose
from evenhand.curation.similarity import COPY_THRESHOLD, is_copy
from evenhand.curation.wrapping import unwrap, without_reasoning
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Prose

_LAYERS = 8  # of chatter and wrapping, one inside the other
_LETTER = re.compile(r"[^\W\d_]")
_ORIGINAL = re.compile(r"(?i)[*# ]*original(?: \w+)?\**(?::|\n)")
_LINE_START = re.compile(r"\n\s*")
_OPTION = re.compile(r"(?m)^(?:\d[.)] +|[-*•] +|(?=\*\*|#))(?:#+ .*\n|\*\*[^*\n]{1,80}\*\*:?)?")
_ITEM = re.compile(
    r"([ \t]*)(?:\*\*)?(?:\(?\d{1,4}(?:[.):](?:\*\*)?\s+|[.)](?=[A-Z\u4e00-\u9fff])|、)|[-*•–+]\s+"
    r"|(?:\[\d{1,3}\]|\d{1,3} [-–—](?! \d+ [a-z])|(?i:#|(?:claim|statement|fact) #?)\d{1,3}[.:]?)(?:\*\*)?:?\s+)"
)
_RUN_IN = re.compile(r"(?:^|: )1[.)] .* 2[.)] .* 3[.)] ")
_RUN_IN_GAP = re.compile(r"(?<=[.!?:\"'”)]) (?=\d{1,3}[.)] )")
_LEAD_IN = re.compile(
    r"\*\*[^*]{1,80}(?:[:：]\*\*|\*\* ?(?:[:：]| [–—-] ))\s*|(?i:(?:claim|statement|fact) ?\d*: )"
)


def clean(
    response: str,
    source: str | None,
    prompt: str | None,
    language: str,
    *,
    copy_threshold: float | None = COPY_THRESHOLD,
    recorded: bool = False,
) -> Prose | Reason:
    """The text proper of a response, normalised, or why there is none.

    `source` is the normalised human passage and `prompt` what was sent, where these exist. `recorded`
    text has no finish reason, so a missing full stop is taken as a sign that it was cut off.
    """
    answer = without_reasoning(response.replace("\r\n", "\n"))
    if answer is None:
        return Reason.TRUNCATED
    answer = answer.strip().lstrip("\ufeff")
    if faults.opens_with_prompt(answer, source, prompt):
        return Reason.PROMPT_ECHOED
    text = _text_proper(answer, source)
    for _ in range(_LAYERS):
        if text is None:
            return Reason.REFUSED
        prose = to_prose(text, language)
        if prose.text == text:
            break
        # Dropping a heading or a list can bring more chatter to an edge.
        text = _text_proper(prose.text, source)
        if text == prose.text:
            break
    if not _LETTER.search(prose.text):
        return Reason.EMPTY
    if prompt and faults.repeats_directions(prose.text, source, prompt):
        return Reason.PROMPT_ECHOED
    language = base_language(language)
    if faults.is_looping(prose.text, source, language):
        return Reason.LOOPING
    whole = faults.whole_part(prose, source, recorded=recorded)
    if whole is None:
        return Reason.TRUNCATED
    if whole is not prose:
        # The fragment may have been the tail of a sign-off.
        return clean(whole.text, source, prompt, language, copy_threshold=copy_threshold)
    if source and copy_threshold is not None and is_copy(source, prose.text, copy_threshold):
        return Reason.NEAR_COPY
    if faults.is_wrong_language(prose.text, source, language):
        return Reason.WRONG_LANGUAGE
    return prose


def _text_proper(text: str, source: str | None) -> str | None:
    """Peel chatter and wrapping from both ends. None for a refusal."""
    announced = False
    for _ in range(_LAYERS):
        if is_refusal(text, source):
            return None
        before = text
        text = _after_original(text)
        if start := preamble_end(text, source):
            announced = True
            several = phrases.SEVERAL.search(fold(text[:start]))
            text = _first_option(text[start:]) if several else text[start:]
        else:
            text = text[: sign_off_start(text, source)].strip()
            text = unwrap(text, source, announced=announced)
        text = text.strip()
        if text == before:
            break
    return text


def _after_original(text: str) -> str:
    """Skip a quoted "Original:" that stands before the labelled rewrite."""
    if _ORIGINAL.match(text):
        for found in _LINE_START.finditer(text):
            if preamble_end(text[found.end() : found.end() + 100].partition("\n")[0] + "\n"):
                return text[found.end() :]
    return text


def _first_option(text: str) -> str:
    _, *options = _OPTION.split(text)
    return next((option for option in options if option.strip()), text) if len(options) > 1 else text


def list_items(response: str) -> list[str]:
    """The statements of a list, without introduction, numbering, lead-ins or closing remarks."""
    answer = (without_reasoning(response) or "").strip()
    if is_refusal(answer):
        return []
    lines = [line for line in answer.splitlines() if not line.startswith("```")]
    lines = [
        part
        for line in lines
        for part in (_RUN_IN_GAP.split(line) if _RUN_IN.search(line[:1000]) else [line])
    ]
    is_marked = any(map(_ITEM.match, lines))
    items = _marked_items(lines) if is_marked else _json_items(lines) or _unmarked_items(answer)
    statements = (_statement(item) for item in items)
    return [item for item in statements if _LETTER.search(item) and not item.endswith((":", "："))]


def _json_items(lines: list[str]) -> list[str]:
    try:
        found = json.loads("\n".join(lines))
    except (ValueError, RecursionError):
        return []
    return [item for item in found if isinstance(item, str)] if isinstance(found, list) else []


def _unmarked_items(answer: str) -> list[str]:
    """Where the statements stand in blocks of lines, a lone line before or after them is a remark."""
    paragraphs = [each.splitlines() for each in re.split(r"\n\s*\n", _text_proper(answer, None) or "")]
    if blocks := [place for place, lines in enumerate(paragraphs) if len(lines) > 2]:
        paragraphs = paragraphs[blocks[0] : blocks[-1] + 1]
    return [line for lines in paragraphs for line in lines if not line.startswith("#")]


def _marked_items(lines: list[str]) -> list[str]:
    items: list[str] = []
    is_open = False
    for line in lines:
        if found := _ITEM.match(line):
            bold = "**" if found[0].count("**") == 1 else ""
            items.append(bold + line[found.end() :].strip())
            is_open = True
        elif not line.strip():
            is_open = is_open and _is_heading(items[-1])
        elif is_open and _is_heading(items[-1]):
            items[-1] = line.strip()
        elif is_open and (line[0].isspace() or line[0].islower()):
            items[-1] += " " + line.strip()
        else:
            is_open = False
    # Where items are bold topics over plain statements, the topics are not statements.
    plain = [item for item in items if not _is_heading(item)]
    return plain or items


def _is_heading(item: str) -> bool:
    return item.startswith("**") and item.endswith(("**", "**:")) and not item.endswith((".**", "。**"))


def _statement(item: str) -> str:
    item = item.strip()
    if found := _LEAD_IN.match(item):
        item = item[found.end() :]
    return unwrap(item.replace("**", "").strip(), None).strip()
