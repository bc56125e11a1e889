"""What a model says to its user around the text: preambles, sign-offs and refusals."""

import re

PREAMBLE = re.compile(r"(?i)\s*(?:\w+[,.!] )?here(?:['’]s| is) [^:\n]{0,60}(?:version|text)[^:\n]{0,60}:\s*")
SIGN_OFF = re.compile(r"(?i)\s(?:let me know if you|I hope this helps)[^\n]{0,200}\s*$")
_REFUSAL = re.compile(r"(?i)\s*I(?:['’]m sorry| apologi[sz]e), but I can(?:not|['’]t) (?:assist|fulfil)")


def has_preamble(text: str) -> bool:
    return bool(PREAMBLE.match(text))


def has_sign_off(text: str) -> bool:
    return bool(SIGN_OFF.search(text[-300:]))


def is_refusal(text: str) -> bool:
    return bool(_REFUSAL.match(text))
