"""The normaliser's first step: one spelling for each mark, and nothing invisible."""

import re
import unicodedata

# Bodies of character classes. Chinese and Japanese put no space between words or after punctuation.
HAN = "\u3005-\u3007\u3041-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U000323af"
WIDE_MARKS = "。，、！？：；（）《》〈〉【】"

_TAIL = "\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ"
_MOJIBAKE = re.compile(f"[Â-ð][{_TAIL}](?:(?<=[Â-Å].)|(?<=[à-ð].)[{_TAIL}]|(?<=â€)|[Â-ð][{_TAIL}])")
_LATIN_RUN = re.compile(f"[!-~\x80-\xff{_TAIL}]+")

_INVISIBLE = [
    *range(0x09), *range(0x0E, 0x1C), *range(0x7F, 0xA0), 0xAD, 0x34F, 0x61C, 0x180E, 0x200B, 0x200E, 0x200F,
    *range(0x202A, 0x202F), *range(0x2060, 0x2070), 0xFEFF, *range(0xFFF9, 0xFFFD), 0xFFFE, 0xFFFF,
]  # fmt: skip
_FOLDED = {
    **dict.fromkeys(map(chr, _INVISIBLE), ""),
    # These controls are Windows-1252 punctuation that was read as Latin-1.
    **{chr(code): bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)},
    **dict.fromkeys("“”„‟«»″＂「」｢｣〝〞〟﹁﹂", '"'),
    **dict.fromkeys("‘’‚‛‹›′´＇『』﹃﹄", "'"),
    **dict.fromkeys("‐‑", "-"),
    **dict.fromkeys("―⸺⸻", "—"),
    **dict.fromkeys("\u2800\u3164", " "),
    **{ligature: unicodedata.normalize("NFKC", ligature) for ligature in "ﬀﬁﬂﬃﬄﬅﬆ…‼⁇⁈⁉"},
    "‒": "–",
    **dict(zip("｡､︰﹐﹑﹔﹕﹖﹗", "。、：，、；：？！", strict=True)),
}
_FOLDABLE = re.compile(f"[{''.join(_FOLDED)}]")

# Only a mark that stands free says which way it faces: German opens with » and closes with “.
_PADDED_OPENING = re.compile(r"([«“‹‘„])(?<![^\s(\[—'’].)\s+")
_PADDED_CLOSING = re.compile(r" ([»”›])(?=[.,;:!?)]?(?:\s|$))")

_JOINING = "\u0590-\u1cff\u2190-\u2bff\ua800-\uabff\ufb1d-\ufefc\U00010000-\U0001ffff"
_STRAY_JOINER = re.compile(f"[\u200c\u200d](?<![{_JOINING}].)(?![{_JOINING}])")
# Tag characters spell a flag after the black flag emoji; anywhere else they are hidden text.
_TAGS = re.compile("(\U0001f3f4[\U000e0020-\U000e007e]{2,7}\U000e007f)|[\U000e0000-\U000e007f]")
_WRAPPED_AT_HYPHEN = re.compile(r"-(?<=[^\W\d]-) ?\r?\n *(?=\w)(?!(?:and|or|und|oder) )")


def fold_characters(text: str) -> str:
    plain = text.isascii()
    if not plain and _MOJIBAKE.search(text):
        text = _LATIN_RUN.sub(_decode_again, text)
    if not text.isprintable():
        text = _fold_unprintable(text)
    if not plain:
        if _FOLDABLE.search(text):
            text = _fold_marks(_PADDED_CLOSING.sub(r"\1", _PADDED_OPENING.sub(r"\1", text)))
        text = unicodedata.normalize("NFC", text)
    return " ".join(text.split()) if "  " in text else text.strip()


def _fold_marks(text: str) -> str:
    return _FOLDABLE.sub(lambda mark: _FOLDED[mark[0]], text)


def _fold_unprintable(text: str) -> str:
    text = _WRAPPED_AT_HYPHEN.sub("-", text).replace("\n--", "—").replace("\xad\n", "").replace("\n", " ")
    if text.isprintable():
        return text
    text = text.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    text = " ".join(text.replace("\x85", "…").split())
    text = _TAGS.sub(r"\1", _STRAY_JOINER.sub("", text))
    return _fold_marks(text) if text.isascii() else text


def _decode_again(word: re.Match[str]) -> str:
    """Mojibake is judged a word at a time, so that a text and any part of it get the same verdict."""
    if not _MOJIBAKE.search(word[0]):
        return word[0]
    from ftfy import fix_encoding

    # The last byte of a closing quotation mark is unprintable, and is often lost.
    return fix_encoding(re.sub(f"â€(?![{_TAIL}])", "â€\x9d", word[0]))
