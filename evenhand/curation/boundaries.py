"""Where sentences end in a normalised paragraph, inside quotations as well as outside them."""

import re
from functools import lru_cache

from evenhand.curation.characters import HAN
from evenhand.curation.quotations import open_marks


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# No sentence ends on these.
_TITLES = _words("""
    Mr Mrs Ms Mx Messrs Mmes Dr Drs Prof Rev Revd Hon Gen Col Maj Capt Cpt Lt Lieut Sgt Cpl Pvt Adm Cmdr Brig
    Gov Sen Rep Pres Supt Insp Det Fr Mt Ft Ste Mme Mlle Mlles MM Mgr Pr Hr Hrn Frl Sra Srta Dra Sig Dott
    MR MRS DR mr mrs dr vs v cf viz e.g i.e eg ie z.B d.h bzw vgl sog ca approx
""")
# These end a sentence only before a word that usually starts one.
_ABBREVIATIONS = _words("""
    st jr sr esq co corp inc ltd bros etc al dept univ assn ave blvd rd jan feb apr jun jul aug sep sept oct
    nov dec calif fla conn tenn va ft lb lbs oz yd hr hrs sq govt ph.d ed eds cir ct supp app stat inst ult
    usw ggf evtl inkl nr str
""")
_BEFORE_NUMBERS = _words(
    "no nos n° p pp vol vols fig figs eq art sec sect ch chap par para op c mar ex est tel ext rs"
)
_STARTERS = _words("""
    A After All Also Although An And Are As At Because Before But Can Did Do Does For He Her Here His How
    However I If In Is It Its Let Many My No Not Now Oh On One Our Please She Since So Some Thank Thanks
    That The Their Then There These They This Those Thus To Was We Well What When Where Which While Who Why
    With Yes Yet You Your Il Ils Elle Elles Je Nous Vous Ce Cette Mais Et Puis Les Un Une Er Sie Es Ich Wir
    Der Die Das Ein Eine Aber Und Dann Doch Im
""")
_ORDINAL_STOP = _words("de da no nb nn fi et lv cs sk pl hu sl hr sr tr is")

_STOP = re.compile(r"""([.!?।॥؟۔։።။។—](?<![.!?].)[.!?]*+)(["')\]]*+)(?= ["'(\[—¿¡]*+([^\W_]*+))""")
_WIDE_STOP = re.compile("[。！？][。！？）\"']*")
_SPEECH_TAG = re.compile(
    r" (?:I|(?:(?:Mrs?|Dr|M)\. )?[A-Z][\w-]+(?: [A-Z][\w-]+)?) (?:\w+ly )?"
    r"(?:said|says|asked|asks|cried|exclaimed|replied|answered|whispered|shouted|murmured|muttered"
    r"|demanded|[ie]nquired|queried|added|called|yelled|gasped|repeated|echoed|suggested|remarked"
    r"|interrupted|protested|ejaculated|screamed|snapped)\b"
)
_ASIDE = re.compile(r"\([^()]{1,200}\)")
# In Japanese, と after a quotation carries the sentence on.
_WIDE_START = re.compile(r"""(?!(?<=["'])[とっ]|"")["'（《〈【]*[^\W_]""")
_HAN = re.compile(f"[{HAN}]")
# Thai and Lao part sentences with a space and no mark.
_PAUSE = re.compile(" (?<=[\u0e01-\u0eff]{30} )(?=[\u0e01-\u0eff])")


def sentence_ends(text: str, language: str) -> list[int]:
    """The offset at which each sentence ends. The last is the end of the text."""
    ends: list[int] = []
    for stop in _STOP.finditer(text):
        if _ends_sentence(stop, ends[-1] if ends else 0, language):
            ends.append(stop.end())
    if not text.isascii() and (wide := [stop.span() for stop in _WIDE_STOP.finditer(text)]):
        ends = sorted({*ends, *_wide_ends(text, wide)})
    if language in ("th", "lo"):
        ends = sorted({*ends, *(pause.start() for pause in _PAUSE.finditer(text))})
    if "(" in text:
        asides = {at for aside in _ASIDE.finditer(text) for at in range(aside.start() + 1, aside.end())}
        ends = [end for end in ends if end not in asides]
    return [*ends, len(text)] if text else []


def _ends_sentence(stop: re.Match[str], start: int, language: str) -> bool:
    text = stop.string
    marks, closers, following = stop.groups()
    lower = following[:1].islower() and following != "i"
    at = stop.start()
    if closers and text[at - 1 : at] == "[":
        return False
    if marks != ".":
        if not following or (lower and (closers or marks[0] in ".—" or not _is_uncased(stop))):
            return False
        if closers:
            return not _SPEECH_TAG.match(text, stop.end())
        return marks != "—" and not (marks == "..." and following == "I")
    if not following and text[stop.end() + 1] in ".,;:!?":
        return False
    if closers:
        return not lower and not (closers == ")" and at - start < 4)
    word = text[max(start, at - 24) : at].rpartition(" ")[2].rpartition("—")[2].lstrip("\"'([")
    if word.isdigit():
        if at - start <= len(word) + 1 and len(word) < 3:  # an item's number
            return False
        if language in _ORDINAL_STOP and len(word) < 3:
            return following in _STARTERS
        return not lower
    kind = _kind(word, language)
    if kind == "word":
        return not lower or len(word) > 3
    if kind == "numbering":
        return not lower and not following[:1].isdigit()
    if kind == "title":
        return False
    # In "J. A. Smith" the A is an initial too.
    return following in _STARTERS and not text.startswith(".", stop.end(3))


def _is_uncased(stop: re.Match[str]) -> bool:
    """Lower case after "Ah!" continues the sentence, except for a writer who uses no capitals."""
    return stop.string[max(0, stop.start() - 200) : stop.end() + 200].islower()


@lru_cache(maxsize=1 << 16)
def _kind(word: str, language: str) -> str:
    """What a full stop after this word is likely to mean."""
    lowered = word.lower()
    if word in _TITLES or word == "M":
        return "title"
    if lowered in _BEFORE_NUMBERS and len(word) > 1:
        return "numbering"
    parts = re.split("[.-]+", word)
    initials = all(len(part) <= 2 and part.isalpha() for part in parts) and min(map(len, parts)) == 1
    if lowered in _ABBREVIATIONS or (initials and not _HAN.match(word)):
        return "abbreviation"
    if language != "en" and word.isalpha() and len(word) < 7:
        from sentencex import segment

        if len(segment(language, f"Aaa aaa {word}. Aaa aaa.")) == 1:
            return "abbreviation"
    return "word"


def _wide_ends(text: str, stops: list[tuple[int, int]]) -> list[int]:
    """With no space to go by, a quotation mark after the stop belongs to it only if it closes something."""
    ends = []
    offsets = [at for start, end in stops for at in range(start + 1, end + 1)]
    depths = dict(zip(offsets, map(len, open_marks(text, offsets)), strict=True))
    for start, end in stops:
        at = start + 1
        while at < end and (text[at] not in "\"'" or depths[at + 1] < depths[at]):
            at += 1
        if _WIDE_START.match(text, at):
            ends.append(at)
    return ends
