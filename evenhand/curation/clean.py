"""A raw response becomes prose, or is rejected with a reason."""

import re

from evenhand.curation.chatter import PREAMBLE, SIGN_OFF, is_refusal
from evenhand.curation.sentences import to_prose
from evenhand.curation.similarity import COPY_THRESHOLD, is_copy
from evenhand.schemas.reasons import Reason
from evenhand.schemas.records import Prose


def clean(
    response: str,
    source: str | None,
    prompt: str | None,
    language: str,
    *,
    copy_threshold: float | None = COPY_THRESHOLD,
    recorded: bool = False,
) -> Prose | Reason:
    if is_refusal(response):
        return Reason.REFUSED
    if found := PREAMBLE.match(response):
        response = response[found.end() :]
    prose = to_prose(SIGN_OFF.sub("", response), language)
    if not prose.text:
        return Reason.EMPTY
    if source and copy_threshold is not None and is_copy(source, prose.text, copy_threshold):
        return Reason.NEAR_COPY
    return prose


def list_items(response: str) -> list[str]:
    return re.findall(r"(?m)^[ \t]*(?:\d+[.)]|[-*•]) +(\S.*)", response)
