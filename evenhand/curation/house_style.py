"""Fact-checkers' house style, removed from human and AI claims alike so that it gives neither away."""

import regex

from evenhand.curation.edges import is_closed
from evenhand.curation.quotations import is_balanced
from evenhand.curation.sentences import to_prose
from evenhand.schemas.records import Prose

_LEAD = regex.compile(r"(?:(?:Says|Said)(?: that)?[:,]?|(?:Claim|CLAIM|Quote):) +(?=\S)")
_WRAPPED = regex.compile(r"""(["'])(.+)\1([.!?]?)""", regex.DOTALL)
_FULL_STOPS = {"zh": "。", "ja": "。", "hi": "।", "bn": "।", "ur": "۔", "th": ""}


def neutral_style(claim: Prose, language: str) -> Prose:
    """No leading "Says" and no wrapping quotes; a capital first letter and a closing full stop."""
    text = claim.text
    if lead := _LEAD.match(text):
        text = text[lead.end() :]
    wrapped = _WRAPPED.fullmatch(text)
    if wrapped and (wrapped[1] not in wrapped[2] or (wrapped[1] == "'" and is_balanced(wrapped[2]))):
        text = wrapped[2] + ("" if is_closed(wrapped[2]) else wrapped[3])
    text = regex.sub(r"""^(["']?)(\p{Ll})(?!\p{Lu})""", lambda found: found[1] + found[2].upper(), text)
    if not is_closed(text):
        text = text.rstrip(",;: ") + _FULL_STOPS.get(language, ".")
    restyled = claim if text == claim.text else to_prose(text, language)
    return restyled if restyled.text else claim
