"""Fact-checkers' house style, removed from human and AI claims alike so that it gives neither away."""

import regex

from evenhand.curation.edges import is_closed
from evenhand.curation.sentences import to_prose
from evenhand.schemas.records import Prose

_LAYERS = 24  # Claim: Says "'...'" has four. The bound keeps the time linear on any input.
_LABELS = (
    r"(?:the |viral |false )?claims?|quote|rumou?r|fact[ -]?check|statement"
    r"|afirmaci[oó]n|afirma[cç][aã]o|alega[cç][aã]o|affirmation|behauptung|klaim|iddia|दावा|الادعاء"
)
_LEAD = regex.compile(
    r"(?:Says\.?|SAYS|says|Say(?! (?i:no|yes|hello|goodbye|it|what|this to)\b)"
    r"|Said(?! \p{Lu}\w+(?:,| (?:is|was|has|had|said)\b))"
    r"|Claimed|Claims(?= (?:that |he |she |\p{Lu}\p{Ll})))(?: that)?[:,]? +"
    rf"|(?i:{_LABELS})(?: ?:| -|—) *"
    r"|Says(?=[\p{Lu}\d(\"])|\.\.\. ?"
)
_LOWER_START = regex.compile(r"^([(\[¿¡]?)(\p{Ll})(?!\p{Lu})")
_QUOTED_END = regex.compile(r'"[.!?。]{0,3}$')
_FULL_STOPS = {"zh": "。", "ja": "。", "hi": "।", "bn": "।", "ur": "۔", "th": ""}


def neutral_style(claim: Prose, language: str) -> Prose:
    """No leading "Says" and no quotation mark at an edge; a capital first letter and a closing full stop."""
    for _ in range(_LAYERS):
        text = _peeled(claim.text)
        if text == claim.text:
            text = _LOWER_START.sub(lambda found: found[1] + found[2].title(), text)
            if not is_closed(text):
                text = text.rstrip(",;: ") + _FULL_STOPS.get(language, ".")
        restyled = claim if text == claim.text else to_prose(text, language)
        if restyled.text in ("", claim.text):
            break
        claim = restyled
    return claim


def _peeled(text: str) -> str:
    """Less one layer. In normal text the outermost quotation marks are double, and come in pairs."""
    if lead := _LEAD.match(text):
        return text[lead.end() :]
    if text.startswith('"'):
        inner, _, rest = text[1:].partition('"')
        return _joined(inner, rest)
    # Quoting just the end of a claim is as much a habit of fact-checkers as quoting all of it.
    if (end := _QUOTED_END.search(text)) and text.count('"') % 2 == 0:
        before, _, inner = text[: end.start()].rpartition('"')
        return before + _joined(inner, end[0][1:])
    return text


def _joined(inner: str, rest: str) -> str:
    return inner if is_closed(inner) and not rest.strip(".。") else inner + rest
