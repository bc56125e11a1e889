"""Formatting that can give a class away. A new flag is one line in PATTERNS or PROBES."""

from collections.abc import Callable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.curation.chatter import has_preamble, has_sign_off, is_refusal
from evenhand.curation.edges import is_closed, starts_lower
from evenhand.curation.quotations import is_balanced

_MARKUP = (
    r"(?i:</?(?:br|p|b|i|u|em|strong|div|span|ul|ol|li|h[1-6]|blockquote)\s*/?>)",
    r"<(?:a|img|div|span|p) [a-z]+=",
    r"&(?:amp|lt|gt|quot|apos|nbsp|#[0-9]+|#x[0-9a-fA-F]+);",
    r"(?:^|[\s(\"])\*{1,3}[A-Za-z][^*\n]*[A-Za-z.:!?]\*{1,3}(?:$|[\s.,:;!?)\"])",
    r"(?:^|[\s(\"])_{1,2}[A-Za-z][^_\n]*[A-Za-z.:!?]_(?:$|[\s.,:;!?)\"])",
    r"(?:^|\n)#{1,6} ",
    r"\n *(?:[-*•]|[0-9]{1,2}\.) ",
    r"```",
    r"\]\(https?://",
)
# Arrow's regular expressions (RE2) take linear time on any text.
PATTERNS = {
    "line_breaks": r"\S\s*[\n\r\x{85}\x{2028}\x{2029}]\s*\S",
    "quote_style": r"[“”‘’„]|``",
    "markup": "|".join(_MARKUP),
    "double_spaces": r"\S[ \t]{2,}\S",
    "space_before_punctuation": r"[^\s.] [,.;:!?](?:$|\s)",
    "outer_whitespace": r"^\s|\s$",
    "invisible_characters": r"[\x{A0}\x{AD}\x{200B}\x{2060}\x{FEFF}]",
}
PROBES: dict[str, Callable[[str], bool]] = {
    "no_closing_punctuation": lambda text: not is_closed(text),
    "unbalanced_quotes": lambda text: not is_balanced(_straighten(text)),
    "lower_case_start": starts_lower,
    "preamble": has_preamble,
    "sign_off": has_sign_off,
    "refusal": is_refusal,
}
FLAGS = (*PATTERNS, *PROBES)
_ANY = "|".join(f"(?:{pattern})" for pattern in PATTERNS.values())


def _straighten(text: str) -> str:
    return text.replace("“", '"').replace("”", '"').replace("„", '"').replace("‘", "'").replace("’", "'")


def raise_flags(texts: Sequence[str]) -> dict[str, pa.Array]:
    """A column per flag."""
    column = pa.array(texts, pa.large_string())
    # Hardly any normalised text matches any pattern, so one pass usually settles them all.
    suspects = np.flatnonzero(pc.match_substring_regex(column, _ANY).to_numpy(zero_copy_only=False))
    column = column.take(suspects)
    flags = {}
    for name, pattern in PATTERNS.items():
        raised = np.zeros(len(texts), bool)
        raised[suspects] = pc.match_substring_regex(column, pattern).to_numpy(zero_copy_only=False)
        flags[name] = pa.array(raised)
    return flags | {name: pa.array(map(probe, texts), pa.bool_()) for name, probe in PROBES.items()}
