"""The one normaliser that human and AI text both go through.

Normal text is one line with straight quotation marks, closed-up em dashes and three-dot ellipses. No rule
depends on where a text starts or ends, so any run of a normal text's sentences is normal too. Each pattern
starts with a literal and looks behind from there, which lets the regex engine skip the rest of the text.
"""

import re
from collections.abc import Callable

from evenhand.curation.characters import HAN, WIDE_MARKS, fold_characters
from evenhand.curation.markup import strip_markup

_LETTER = rf"[^\W\d_{HAN}]"
_LOWER = "[a-zß-öø-ÿа-яё]"
_UPPER = "[A-ZÀ-ÖØ-ÞА-ЯЁ]"
_ADDRESS = re.compile(r"[/@=_.][!-~]*$")
# Markup nested deeper than any writer's would take a pass for each level, so it loses its marks at once.
_MOST_PASSES = 30
_NESTING = re.compile(r"[<>\[\]*_~&]")

Replacement = str | Callable[[re.Match[str]], str]


def normalise(text: str) -> str:
    """Folds formatting and leaves wording, case, accents and script alone. Idempotent."""
    # One rule can uncover work for another, as in &lt;b&gt;.
    passes = 0
    while (folded := _fold(text)) != text:
        passes += 1
        text = _NESTING.sub("", folded) if passes == _MOST_PASSES else folded
    return text


def _fold(text: str) -> str:
    text = fold_characters(text)
    stripped = strip_markup(text)
    if stripped != text:
        return stripped
    for mark, rules in _RULES.items():
        if mark in text:
            for pattern, replacement in rules:
                if pattern.search(text):
                    text = pattern.sub(replacement, text)
    if '"' in text and _FREE_QUOTE.search(text):
        text = _attach_quotes(text)
    if not text.isascii() and _WIDE.search(text):
        text = _NARROW_MARK.sub(lambda mark: chr(ord(mark[0]) + 0xFEE0), _WIDE_SPACE.sub("", text))
    return text


def _space_sentences(stop: re.Match[str]) -> str:
    """Parts "It ended.Then" and leaves example.com/a.Html whole."""
    in_address = _ADDRESS.search(stop.string, max(0, stop.start() - 60), stop.start())
    return stop[0] if in_address else stop[0] + " "


def _space_dash(dash: re.Match[str]) -> str:
    """A dash that opens a line of dialogue keeps the space that parts it from the sentence before."""
    text, (start, end) = dash.string, dash.span()
    after_sentence = text[max(0, start - 2) : start].rstrip('"').endswith((".", "!", "?"))
    following = text[end : end + 1]
    opens = following.isupper() or following in ("¿", "¡")
    return " —" if dash[0][0] == " " and after_sentence and opens else "—"


_RUN_ON = rf"(?<={_LOWER}{_LOWER}.)(?={_UPPER}(?:{_LOWER}|')*+(?:[ ,]|[.!?]?$|[.!?] ))"
_COMPOUND = r"(?:and|or|to|und|oder|bis|bzw|sowie|als|wie|et|ou|en|of|och|og|eller|ja|tai)\b"
_CLITIC = r"(?:s|m|d|re|ve|ll)(?![\w'-])(?! (?:avonds|morgens|middags|nachts|ochtends))"

# Each group of rules runs only on text that holds its mark.
_PATTERNS: dict[str, list[tuple[str, Replacement]]] = {
    "–": [(r"–(?:(?<=\w–)(?=\w)|(?=\d)|(?<=\d –)(?= \d))", "-"), ("–", "—")],
    "-": [
        # Two hyphens are a dash, except in an --option.
        (r"--(?:-+|(?<=[^ ]--)|(?![a-z]))", "—"),
        # So is a free hyphen, except between numbers or one-letter names.
        (r"-(?![^ ])(?<![^ ]-)(?!(?<=\d -) [$£€]?\d)(?!(?<=\b[a-z] -) (?:[b-z]\b|\d))", "—"),
        (rf'-(?<={_LETTER}-)(?= (?!{_COMPOUND})|"(?!\w)|$)', "—"),
    ],
    "—": [(r"—(?:—|-(?!\d))+", "—"), (r" —+ ?|— ", _space_dash)],
    "'": [
        (r"''", '"'),
        (rf" '(?<={_LETTER} ')(?: ?(?={_CLITIC})| (?=t\b))", "'"),
        (r" n't\b(?<=\w n't)", "n't"),
    ],
    # Spreadsheets double the marks inside a cell.
    '"': [(r'""(?:(?<![^ (]"")(?=\w)|(?<=[^ (]"")"*+(?![^ ,.;:!?)]))', '"')],
    ".": [
        (r'\.(?:(?: ?\.){2,}|(?<=\w\.) ?\.(?![^ "]))', "..."),
        (rf"\.\.\.(?<=[\w?!,]...)(?={_LETTER})", "... "),
        (rf"\.{_RUN_ON}", _space_sentences),
    ],
    "?": [(rf"\?{_RUN_ON}", _space_sentences)],
    "!": [(rf"!{_RUN_ON}", _space_sentences)],
    ",": [(rf",(?<={_LETTER}{_LETTER},)(?={_LETTER})", ", ")],
    " ": [(r""" (?=[,.;:!?])(?=\.\.\.|,\D|[;:](?![^ "])|[,.!?]{1,9}(?![^ "')\]]))""", "")],
    **{mark: [(f" {mark}", mark)] for mark in "،؛؟۔।"},
    "(": [(r"\( (?<![:;]\( )", "(")],
    ")": [(r" \)", ")")],
    "[": [(r"\[ ", "[")],
    "]": [(r" \]", "]")],
    "%": [(r" %(?<=\d %)(?! ?\d)", "%")],
    "$": [(r"\$ (?<![^ (]\$ )(?=\d)", "$")],
}
_RULES = {mark: [(re.compile(p), new) for p, new in rules] for mark, rules in _PATTERNS.items()}

_FREE_QUOTE = re.compile(r'"(?<![^ ]")(?=[.,;:!?)]?(?: |$))')
_WIDE = re.compile(f"[{HAN}{WIDE_MARKS}]")
_WIDE_SPACE = re.compile(
    rf""" (?:(?<=[{WIDE_MARKS}] )|(?<=[{WIDE_MARKS}]["'] )|(?=[{WIDE_MARKS}])|(?<=[{HAN}] )(?=\d)"""
    rf"""|(?:(?<=[{HAN}\d] )|(?<=[{HAN}]["'] )|(?<=[{HAN}]\.\.\. ))(?=["']?[{HAN}]))"""
)
_NARROW_MARK = re.compile(f"[,;:!?](?<=[{HAN}].)(?:(?<=[!?])|(?! ?[A-Za-z]))")


def _attach_quotes(text: str) -> str:
    """A mark with space on both sides closes the quotation that is open, and otherwise opens one."""
    parts = text.split('"')
    inside = False
    for index in range(1, len(parts)):
        before, after = parts[index - 1], parts[index]
        first, last = index == 1 and not before, index == len(parts) - 1 and not after
        spaced = first or before.endswith(" ")
        if not spaced:
            inside = not inside and after[:1].isalnum()
        elif not (last or _FREE_QUOTE.match(f'"{after[:2]}' + '"' * (index < len(parts) - 1))):
            inside = True
        elif first or (not inside and after.startswith(" ")):
            parts[index], inside = after.lstrip(" "), True
        else:
            parts[index - 1], inside = before.rstrip(" "), False
    return '"'.join(parts)
