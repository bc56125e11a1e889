"""Mechanical rewrites of a chosen length, for measuring the balancer. They are nobody's prose."""

import re
from collections.abc import Callable, Sequence
from random import Random

_FILLERS = ("quite", "rather", "indeed", "simply", "perhaps", "somehow", "then", "so", "just", "evidently")
_PLAIN = re.compile(r"[a-z]+")
_STOP = re.compile(r"(?<=[a-z])\.$")


def simulate(sentences: Sequence[str], way: str, ratio: float, random: Random) -> str:
    """A text about `ratio` times as long, with 30% of its plain words reversed so that it is no copy."""
    reworded = [_reword(sentence, random) for sentence in sentences]
    return " ".join(WAYS[way](reworded, ratio, random))


def _reword(sentence: str, random: Random) -> str:
    return " ".join(
        word[::-1] if _PLAIN.fullmatch(word) and random.random() < 0.3 else word for word in sentence.split()
    )


def _by_words(sentences: list[str], ratio: float, random: Random) -> list[str]:
    """Every sentence shrinks or grows by nearly the same share."""
    changed = []
    for sentence in sentences:
        words = sentence.split()
        excess = len(sentence) * (ratio - 1)
        while excess > 3 and len(words) > 1:
            filler = random.choice(_FILLERS)
            words.insert(random.randrange(1, len(words)), filler)
            excess -= len(filler) + 1
        while excess < -2 and (plain := [i for i in range(1, len(words) - 1) if words[i].isalpha()]):
            excess += len(words.pop(random.choice(plain))) + 1
        changed.append(" ".join(words))
    return changed


def _by_sentences(sentences: list[str], ratio: float, random: Random) -> list[str]:
    """Whole sentences are dropped, or new ones added."""
    changed = list(sentences)
    target = ratio * sum(map(len, sentences))
    while ratio < 1 and len(changed) > 1:
        whole = [i for i, sentence in enumerate(changed) if sentence.count('"') % 2 == 0]
        if not whole or sum(map(len, changed)) - len(changed[at := random.choice(whole)]) / 2 < target:
            break
        del changed[at]
    while ratio > 1 and sum(map(len, changed)) + 35 < target:
        added = " ".join(random.choices(_FILLERS, k=random.randint(5, 16))).capitalize() + "."
        changed.insert(random.randint(0, len(changed)), added)
    return changed


def _by_merging(sentences: list[str], ratio: float, random: Random) -> list[str]:
    """As by words, but the length varies from text to text and half of the plain full stops become commas."""
    *changed, last = _by_words(sentences, ratio * random.gauss(1, 0.1), random)
    return [
        *(_STOP.sub(", and", sentence) if random.random() < 0.5 else sentence for sentence in changed),
        last,
    ]


WAYS: dict[str, Callable[[list[str], float, Random], list[str]]] = {
    "words": _by_words,
    "sentences": _by_sentences,
    "merging": _by_merging,
}
