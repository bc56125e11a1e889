"""Perturbations of words. A text in a language that a list does not cover is left as it is."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from random import Random

from evenhand.curation.language import base_language
from evenhand.curation.perturb.edits import Edit, cased_as, one, some

_ARTICLES = {
    "en": "the|an|a",
    "de": "der|die|das|den|dem|des|ein|eine|einen|einem|einer|eines",
    "fr": "le|la|les|un|une",
    "es": "el|la|los|las|un|una",
    "it": "il|lo|la|i|gli|le|un|uno|una",
    "pt": "o|a|os|as|um|uma",
    "nl": "de|het|een",
}
_WORD = re.compile(r"(?<![\w'-])(?:([Aa]n?) )?([A-Za-z]+)(?![\w-]|'(?!s\b)\w)")
_DIGITS = re.compile(r"\d+")
_COUNTING = (
    "two three four five six seven eight nine ten eleven twelve",
    "thirteen fourteen fifteen sixteen seventeen eighteen nineteen",
    "twenty thirty forty fifty sixty seventy eighty ninety",
    "hundred thousand million billion",
    "hundreds thousands millions billions",
    "third fourth fifth sixth seventh eighth ninth tenth",
)
_VOWEL_SOUND = re.compile(r"(?!uni|us[eu]|ut[io]|eu|one)[aeiou]|hono|hones|hour")

Choices = Mapping[str, Sequence[str]]


def _lines(name: str) -> list[str]:
    lines = files(__package__).joinpath(name).read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


def _choices(groups: Sequence[Sequence[str]]) -> Choices:
    """Each word's fellows. One marked + is only ever put in, since it has other senses."""
    return {
        word: [other.lstrip("+") for other in group if other != word]
        for group in groups
        for word in group
        if not word.startswith("+")
    }


@cache
def synonyms() -> Choices:
    return _choices([group.split() for line in _lines("synonyms.txt") for group in line.split(",")])


@cache
def spellings() -> Choices:
    groups = []
    for line in _lines("spellings.txt"):
        rule, _, stems = line.partition(":")
        for stem in stems.split():
            for american, british in (endings.split("/") for endings in rule.split()):
                groups.append([ending.replace("*", stem) for ending in (american, british)])
        if not stems:
            groups += [pair.split("/") for pair in rule.split()]
    return _choices(groups)


def _replaced(text: str, language: str, random: Random, choices: Choices, share: float) -> list[Edit]:
    def is_name(found: re.Match[str]) -> bool:
        before = text[max(0, found.start(2) - 4) : found.start(2)].rstrip("\"' (")
        return found[2].istitle() and bool(before) and before[-1] not in ".!?"

    if base_language(language) != "en":
        return []
    sites = [each for each in _WORD.finditer(text) if each[2].lower() in choices and not is_name(each)]
    edits = []
    for found in some(sites, share, random):
        word = one(choices[found[2].lower()], random)
        article = cased_as(found[1], "an " if _VOWEL_SOUND.match(word) else "a ") if found[1] else ""
        edits.append(Edit(*found.span(), article + cased_as(found[2], word)))
    return edits


def synonym(text: str, language: str, random: Random) -> list[Edit]:
    return _replaced(text, language, random, synonyms(), 0.5)


def alternative_spelling(text: str, language: str, random: Random) -> list[Edit]:
    return _replaced(text, language, random, spellings(), 1.0)


_NUMBER_WORDS = _choices([group.split() for group in _COUNTING])


def number(text: str, language: str, random: Random) -> list[Edit]:
    def other(digits: str) -> str:
        """One digit changes, within its script, and no number comes to start with a zero."""
        at = one(range(len(digits)), random)
        value = unicodedata.decimal(digits[at])
        new = one([each for each in range(at == 0, 10) if each != value], random)
        return digits[:at] + chr(ord(digits[at]) - value + new) + digits[at + 1 :]

    figures = [Edit(*found.span(), other(found[0])) for found in _DIGITS.finditer(text)]
    return some(sorted(figures + _replaced(text, language, random, _NUMBER_WORDS, 1.0)), 0.5, random)


def article_deletion(text: str, language: str, random: Random) -> list[Edit]:
    articles = _ARTICLES.get(base_language(language))
    if not articles:
        return []
    # With a capital it is an article only at the start of a sentence: not in "vitamin A" or "The Hague".
    opening = rf"""(?:^|(?<=[.!?] )|(?<=[.!?]" )|(?<="))(?:{articles.title()})"""
    found = re.finditer(rf"(?<![\w-])(?<!\w')(?:{articles}|{opening}) (\w)", text)
    return [Edit(*each.span(), cased_as(each[0][0], each[1])) for each in some(list(found), 0.5, random)]
