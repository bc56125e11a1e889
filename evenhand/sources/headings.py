"""Tells a heading from a line of the story by its wording and shape."""

import re

_CLOSED = re.compile(r"""[.!?…:。！？：︰؟।—-][ \u00a0\u202f"'”’“‘»«›‹」』)）\]_*]{0,5}$""")
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_HAN = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_MINOR = re.compile(
    "an?|and|as|at|but|by|for|from|in|into|of|on|or|the|to|up|upon|with|without|"
    "à|aux?|de[smnr]?|du|en|et|la|les?|sur|am|das|die|eine?|im|und|vo[mn]|zu"
)
_QUOTES = "\"'“‘„«»‹「『—–-("

_UNITS = (
    "chapter|chap\\.|book|part|volume|vol\\.|section|act|scene|canto|stave|letter|adventure|story|appendix|"
    "chapitre|livre|partie|tome|acte|scène|chant|lettre|kapitel|capitel|buch|teil|theil|band|abschnitt|akt|"
    "aufzug|szene|auftritt|gesang|capítulo|capitolo|parte|libro|hoofdstuk|глава|часть"
)
_NUMBER_WORD = (
    "(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)(?:[- ]?(?:one|two|three|four|five|six|seven|"
    "eight|nine|first|second|third|\\w{3,5}th))?|one|two|three|four|five|six|seven|eight|"
    "nine|ten|eleven|twelve|"
    "\\w{3,5}teen|first|second|third|last|(?:four|fif|six|seven|eigh|nin|ten|eleven|twelf|"
    "\\w{3,5}teen|\\w{4,6}ie)th|"
    "premi(?:er|ère|ere)|seconde|derni(?:er|ère)|[\\w-]{3,20}ième|un|deux|trois|quatre|"
    "cinq|sept|huit|neuf|dix|"
    "\\w{2,20}te[srn]?(?= (?:kapitel|capitel|buch|teil|theil|band|abschnitt|akt|aufzug|"
    "szene|auftritt|gesang))|"
    "eins|zwei|drei|vier|fünf|sechs|sieben|acht|neun|zehn|primer[oa]|prim[oa]"
)
_ROMAN = "(?=[MDCLXVI])M{0,2}(?:C[MD]|D?C{0,3})(?:X[CL]|L?X{0,3})(?:I[XV]|V?I{0,4})"
_NUMBER = f"(?:\\d{{1,3}}|{_ROMAN}|{_NUMBER_WORD})"
_DIVISION = re.compile(
    f"(?:(?:{_UNITS})\\.? +(?:the +)?{_NUMBER}|(?:the )?(?:{_NUMBER_WORD}|"
    f"\\d{{1,3}}\\.) (?:{_UNITS}))(?![\\w'’])",
    re.IGNORECASE,
)
_HAN_NUMBER = "[〇○零一二三四五六七八九十百千廿卅\\d]{1,6}"
_HAN_DIVISION = re.compile(
    f"(?:第\\s?{_HAN_NUMBER}\\s?[章回節节卷部篇幕]|卷之?第?{_HAN_NUMBER})"
    "(?:[\\s：:︰][^。！？]*|"
    f"[^。！？，]{{0,20}})"
    f"|[（(]?{_HAN_NUMBER}[)）]?|自?序言?|楔子|引子|前言|[後后][記记]|尾[聲声]"
)
_NUMERAL = re.compile(
    f"[-—§(\\[ ]{{0,3}}(?:\\d{{1,3}}|{_ROMAN})"
    f'(?:[-—.:)\\] ]{{0,3}}$|(?:[.:—]|--| -|\\n| {{2}}| (?=[A-Z“"]))\\s*)'
)
_NAMED = re.compile(
    "(?:(?:the|author['’]s) )?(?:prologue|epilogue|preface|foreword|afterword|"
    "introduction|conclusion|appendix|"
    "postscript|préface|épilogue|avant-propos|prolog|epilog|vorwort|vorrede|nachwort|einleitung)[.:]?",
    re.IGNORECASE,
)
_END = re.compile(
    r"(?:the end|finis|fin|ende|end)\.?|(?:end of|fin d[eu]|ende de[sr]) [^.]{1,80}\.?|"
    r"[（(]?(?:全[書书文])?完[)）]?",
    re.IGNORECASE,
)
_RULE = re.compile(r"[*_=~#•·⁂＊※─━\s-]+")
MAX_HEADING = 200


def width(text: str) -> int:
    """In columns, roughly: a Chinese character takes two, and says as much as two letters at least."""
    return (
        len(text)
        if text.isascii()
        else (len(text) + len(text.encode())) // 2
        if _HAN.search(text) or "\u3000" in text
        else len(text)
    )


def is_closed(text: str) -> bool:
    return bool(_CLOSED.search(text[-8:]))


def is_capitals(text: str) -> bool:
    """`str.isupper` alone is true of a Chinese or Arabic sentence with one Latin capital in it."""
    return text.isupper() and sum(map(str.isupper, text)) * 2 > sum(map(str.isalpha, text))


def is_titled(text: str) -> bool:
    """In capitals or title case, or in a script with no case and no sentence punctuation."""
    if not text.isascii() and len(_HAN.findall(text)) * 3 > len(text):
        return not re.search("[。！？，；：︰…!?,.]", text)
    words = _WORD.findall(text)
    lower = [word for word in words if word.islower()]
    if sum(word[0].isupper() or word[0].islower() for word in words) * 2 <= len(words):
        return bool(words) and not is_closed(text)  # a script with no case
    if not any(word[0].isupper() for word in words):
        return False
    return not words[-1].islower() and len(lower) * 3 <= len(words) * 2 and all(map(_MINOR.fullmatch, lower))


def is_sentence(text: str) -> bool:
    """Whether it reads as part of a story, however short."""
    text = text[-2000:]
    if text[0] in _QUOTES and is_closed(text) and not is_capitals(text):
        return True
    return is_closed(text) and not is_titled(text) and bool(_WORD.search(text))


def is_division(text: str) -> bool:
    """ "Chapter 3", "IV. The Inquest", "Erstes Kapitel", "第一章"; but not "Chapter 3 was the hardest." """
    if len(text) > MAX_HEADING:
        return False
    text = text.strip("_*=# ")
    if _NAMED.fullmatch(text) or _HAN_DIVISION.fullmatch(text):
        return True
    if found := _DIVISION.match(text):
        rest = text[found.end() :]
        title = rest.lstrip(" .:—–-\n")
        if not title or found.group().isupper() or is_titled(title):
            return True
        return (
            not title[0].islower()
            and rest[0] != ","
            and text[0].isupper()
            and (rest[0] != " " or not is_closed(title))
        )
    if found := _NUMERAL.match(text):
        title = text[found.end() :]
        if not title:
            return True
        # "I KNOW!" and "M. Poirot." begin as numerals do.
        if found.group()[0] in "MDCL" and len(found.group().strip(" .")) == 1:
            return False
        if found.group().strip().isalnum() and is_closed(title) and "\n" not in found.group():
            return False
        return is_titled(title) or (
            not is_closed(title) and "." in found.group() and "\n" not in title and title[-1].isalpha()
        )
    return False


def is_break(text: str) -> bool:
    """A row of stars or dashes, or the words that end a book."""
    if len(text) > MAX_HEADING:
        return False
    ending = _END.fullmatch(text.strip("_* ")) and (is_titled(text) or not is_closed(text))
    return bool(_RULE.fullmatch(text) or ending)


def is_heading(text: str, set_apart: bool) -> bool:
    """`set_apart` is whether the layout hints at a heading, which a signature or a shout would lack."""
    if is_division(text):
        return True
    if len(text) > MAX_HEADING:
        return False
    *above, last = text.split("\n")
    if len(above) == 1 and len(last) > 2 and not last.strip("=-~"):
        return True
    text = text.strip("_*= ")
    if not set_apart or not text or len(above) > 2 or text[-1] in ",;:，：︰":
        return False
    if is_capitals(text):
        return not (is_closed(text) and text[0] in _QUOTES)  # a shout is story
    if is_closed(text):
        return text[0] not in _QUOTES and is_titled(text) and text[-1] == "." and len(text.split()) > 2
    return (
        width(text) < 70
        and not above
        and not text[0].islower()
        and not re.search("[。！？]|[a-z]{3} ?[.!?] ", text)
    )
