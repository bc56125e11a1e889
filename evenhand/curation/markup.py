"""The normaliser's second step: entities, known tags and paired markup go, and their content stays."""

import html
import re
from html.entities import html5

from evenhand.curation.characters import HAN, WIDE_MARKS

# An attribute needs its "=", so "a<b and c>d" is no tag.
_ATTRIBUTES = r"""(?: ?/| (?:[\w:-]{1,40} ?= ?(?:"[^"<>]*+"|'[^'<>]*+'|[^ "'<>]++) ?)*+/?)?"""
BREAK_TAG = rf"</?(?:br|p|div|blockquote|hr|center|section|article|body|html){_ATTRIBUTES}>"
_SPACED_TAG = re.compile(
    rf"{BREAK_TAG}|</?(?:h[1-6]|ul|ol|li|table|tbody|thead|tr|td|th|pre|img){_ATTRIBUTES}>", re.IGNORECASE
)
_INLINE_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|span|font|small|big|su[bp]|code|tt|cite|mark|abbr|del|ins|strike|wbr)"
    rf"{_ATTRIBUTES}>|<!--[^<>]*-->",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&(?:amp;)*(#[0-9]{1,7};|#[xX][0-9a-fA-F]{1,6};|[a-zA-Z][a-zA-Z0-9]{1,31};)")
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\((?:https?:|mailto:|www\.|[/#.])(?:[^ ()]|\([^ ()]*+\))*+\)")
_ESCAPE = re.compile(r"\\(?<!\\\\)\\*+(?=[*_$%&#])")
_CODE = re.compile(r"`(?<![\w`]`)([^` ](?:[^`]*[^` ])?)`(?![\w`])")
# A horizontal rule between sentences, in a text that has already lost its line breaks.
_RULE = re.compile(r""" (?<=[.!?")] )(?:\*{3,}+(?: \*++)*+|\*(?: \*){2,}+|_{8,}+|={5,}+)(?= [A-Z"]|$)""")
_STRUCK = re.compile(r"~~([^~ ][^~]*+)(?<! )~~")


def _emphasis(mark: str, other: str) -> re.Pattern[str]:
    """A pair opens only where a word could start, which leaves 2*3*4, f*** and snake_case alone."""
    opens = rf"""(?<![^ "'(\[—–.,;:!?¿¡{other}{HAN}{WIDE_MARKS}-]{mark})"""
    closes = rf"(?![^\W_{HAN}])"
    return re.compile(rf"({mark}{opens}{mark}*+)([^ {mark}][^{mark}]*+)(?<! )({mark}++){closes}")


_STARRED = _emphasis(r"\*", "_")
_UNDERSCORED = _emphasis("_", "*")
_PADDED_BOLD = re.compile(r"\*\*(?<![^ ]..)( ?[^* ][^*]*+)\*\*(?![^ .,;:!?])")


def strip_markup(text: str) -> str:
    if "&" in text:
        text = _ENTITY.sub(_unescape, text)
    if "<" in text:
        text = _INLINE_TAG.sub("", _SPACED_TAG.sub(" ", text))
    if "\\" in text:
        text = _ESCAPE.sub("", text)
    if "]" in text:
        text = _LINK.sub(r"\1", text)
    if "*" in text or "_" in text or "=" in text:
        text = _RULE.sub("", text)
    if "*" in text:
        text = _PADDED_BOLD.sub(r"\1", _STARRED.sub(_unwrap, text))
    if "_" in text:
        text = _UNDERSCORED.sub(_unwrap, text)
    if "~" in text:
        text = _STRUCK.sub(r"\1", text)
    if "`" in text:
        text = _CODE.sub(r"\1", text).replace("```", "").replace("``", "“").replace("`", "'")
    return text


def _unescape(entity: re.Match[str]) -> str:
    name = entity[1]
    if name[0] == "#" or name in html5:
        return html.unescape("&" + name)
    return "&" + name


def _unwrap(pair: re.Match[str]) -> str:
    """Marks left over on one side belong to an outer pair, as in **very *much***."""
    opening, content, closing = pair.groups()
    return opening[len(closing) :] + content + closing[len(opening) :]
