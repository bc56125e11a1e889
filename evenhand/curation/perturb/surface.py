"""Perturbations of characters and layout. They need no word list, and so work in any language."""

import re
from random import Random
from unicodedata import normalize

import regex

from evenhand.curation.boundaries import sentence_ends
from evenhand.curation.characters import HAN
from evenhand.curation.language import base_language
from evenhand.curation.perturb.edits import Edit, one, some

_LATIN, _CYRILLIC = "aceijopsxyABCEHIJKMOPSTX", "асеіјорѕхуАВСЕНІЈКМОРЅТХ"
_TWINS = dict(
    zip(_LATIN + _CYRILLIC + "NYZοινΑΒΕΗΙΚΜΝΟΡΤΧ", _CYRILLIC + _LATIN + "ΝΥΖoivABEHIKMNOPTX", strict=True)
)
# The Kangxi radicals look like the Chinese characters that Unicode folds them to.
_TWINS |= {normalize("NFKC", radical): radical for radical in map(chr, range(0x2F00, 0x2FD6))}
_GRAPHEME = regex.compile(r"\X")
_GAP = re.compile(f" |(?<=[{HAN}])(?=[{HAN}])")
_INITIAL = regex.compile(r"(?<![\w'])[\p{Ll}\p{Lu}]")
_LONG_WORD = regex.compile(r"\b[\p{Ll}\p{Lu}]\p{Ll}{4,}\b|\p{Lo}{5}")
# The slips that people make most. A word that invites none has two letters swapped.
_SLIPS = [
    (re.compile(pattern), wrong)
    for pattern, wrong in (
        (r"(?<=.)ie(?=.)", "ei"),
        (r"(?<=.)ei(?=.)", "ie"),
        (r"(?<=.)([^\W\daeiou])\1", r"\1"),
        (r"(?<=...)en(ce|cy|t)$", r"an\1"),
        (r"(?<=...)an(ce|cy|t)$", r"en\1"),
        (r"(?<=...)able$", "ible"),
        (r"(?<=...)ible$", "able"),
        (r"(?<=...)ely$", "ly"),
        (r"(?<=...)ful$", "full"),
        (r"(?<=...)ary$", "ery"),
        (r"(?<=..)ara(?=.)", "era"),
    )
]


def homoglyph(text: str, language: str, random: Random) -> list[Edit]:
    return [Edit(at, at + 1, _TWINS[letter]) for at, letter in enumerate(text) if letter in _TWINS]


def zero_width_space(text: str, language: str, random: Random) -> list[Edit]:
    ends = range(1, len(text) + 1) if text.isascii() else (each.end() for each in _GRAPHEME.finditer(text))
    return [Edit(end, end, "\u200b") for end in ends if end < len(text)]


def whitespace(text: str, language: str, random: Random) -> list[Edit]:
    return [Edit(*gap.span(), gap[0] + " ") for gap in some(list(_GAP.finditer(text)), 0.2, random)]


def upper_lower(text: str, language: str, random: Random) -> list[Edit]:
    return [
        Edit(*each.span(), each[0].swapcase()) for each in some(list(_INITIAL.finditer(text)), 0.05, random)
    ]


def insert_paragraphs(text: str, language: str, random: Random) -> list[Edit]:
    ends = list(sentence_ends(text, base_language(language)))[:-1]
    return [Edit(end, end + (text[end] == " "), "\n\n") for end in some(ends, 0.5, random)]


def misspelling(text: str, language: str, random: Random) -> list[Edit]:
    def misspelt(word: str) -> str:
        slips = [slip.sub(wrong, word, 1) for slip, wrong in _SLIPS if slip.search(word)]
        swaps = [at for at in range(1, len(word) - 1) if word[at] != word[at + 1]]
        at = one(swaps or [0], random)
        return one(slips or [word[:at] + word[at + 1] + word[at] + word[at + 2 :]], random)

    return [
        Edit(*word.span(), misspelt(word[0])) for word in some(list(_LONG_WORD.finditer(text)), 0.2, random)
    ]
