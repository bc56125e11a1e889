"""Reader studies: dealing texts out blind, and judging the votes that come back."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from evenhand.audit.metrics import rate, set_scores
from evenhand.audit.subsets import Row
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import draw, number
from evenhand.schemas.study import Item, Judgement, ReaderScore
from evenhand.schemas.tables import AI, HUMAN

# Without digits or vowels, a code is never a number, a date or a word that a spreadsheet would correct.
_LETTERS = "bcdfghjkmnpqrstv"


def choose_texts(rows: Iterable[Row], texts: int, relatives: float, seed: object) -> list[list[Row]]:
    """Up to `texts` from the human set and from each generator's, in lists of at most `relatives`.

    A group gives a second text only once every other has given one, and never two to one set.
    """
    sets: dict[tuple[int, str], dict[str, Row]] = defaultdict(dict)
    for row in sorted(rows, key=lambda row: draw(seed, row.id)):
        sets[row.label, row.subset if row.label == AI else ""].setdefault(row.group_id, row)
    groups: dict[str, list[Row]] = defaultdict(list)
    taken: Counter[tuple[int, str]] = Counter()
    for level in range(int(min(relatives, len(sets)))):
        queues = {name: iter(list(sets[name].values())) for name in sorted(sets)}
        while queues:
            for name, queue in list(queues.items()):
                free = (row for row in queue if len(groups[row.group_id]) <= level)
                if taken[name] < texts and (chosen := next(free, None)):
                    groups[chosen.group_id].append(sets[name].pop(chosen.group_id))
                    taken[name] += 1
                else:
                    del queues[name]
    return [group for group in groups.values() if group]


def deal(
    groups: Sequence[Sequence[Row]], votes: int, cap: int, readers: int | None, seed: object
) -> list[Item]:
    """Each text goes to `votes` readers, and nobody gets two of one group. In the order of the sheets."""
    texts = sum(map(len, groups))
    needed = max(math.ceil(texts * votes / cap), votes * max(map(len, groups)))
    if readers and readers < needed:
        raise InputError(
            f"{votes} votes on each of {texts} texts, at most {cap} a reader, need {needed} readers: "
            "raise --readers or --cap, or lower --texts or --votes"
        )
    count = readers or needed
    loads = dict.fromkeys((f"reader-{index + 1:0{len(str(count))}}" for index in range(count)), 0)
    items = []
    for group in sorted(groups, key=lambda group: draw(seed, "deal", group[0].group_id)):
        # Taking the least loaded keeps all loads within one of each other, and so under the cap.
        free = sorted(loads, key=lambda reader: (loads[reader], draw(seed, group[0].group_id, reader)))
        for row, reader in zip(
            sorted([*group] * votes, key=lambda row: draw(seed, row.id)), free, strict=False
        ):
            loads[reader] += 1
            bits = number(seed, "code", reader, row.id)
            code = "".join(_LETTERS[bits >> shift & 15] for shift in range(0, 48, 4))
            items.append(Item(code=code, reader=reader, id=row.id, subset=row.subset, label=row.label))
    return sorted(items, key=lambda item: (item.reader, draw(seed, "order", item.code)))


def fleiss_kappa(votes: Iterable[Sequence[int]]) -> float | None:
    """From each text's votes, 0 or 1. Where blanks leave their numbers unequal, each text weighs the same."""
    counts = [(sum(each), len(each)) for each in votes if len(each) > 1]
    share = math.fsum(ai / cast for ai, cast in counts) / max(1, len(counts))
    if share in (0, 1):
        return None
    disagreement = math.fsum(2 * ai * (cast - ai) / (cast * (cast - 1)) for ai, cast in counts) / len(counts)
    return 1 - disagreement / (2 * share * (1 - share))


def judge_votes(items: Sequence[Item], answers: Mapping[str, int], groups: Mapping[str, str]) -> Judgement:
    """`answers` are by code, and `groups` by row id."""
    texts = {item.id: item for item in items}
    votes, marks = defaultdict(list), defaultdict(list)
    for item in items:
        if item.code in answers:
            votes[item.id].append(answers[item.code])
            marks[item.reader].append(answers[item.code] == item.label)
    called = {key: 2 * sum(each) > len(each) for key, each in votes.items() if 2 * sum(each) != len(each)}
    human = [(key, call) for key, call in called.items() if texts[key].label == HUMAN]
    generators = sorted({item.subset for item in items if item.label == AI})

    def of(generator: str | None, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if (texts[key].subset if texts[key].label == AI else None) == generator]

    ai = {name: [called[key] for key in of(name, called)] for name in generators if of(name, called)}
    right = np.array([call == texts[key].label for key, call in called.items()])
    return Judgement(
        votes=len(answers),
        ties=len(votes) - len(called),
        majority=set_scores("majority", human, ai) if human and ai else None,
        accuracy=rate(right, [groups[key] for key in called]) if called else None,
        kappa=fleiss_kappa(votes.values()),
        human_kappa=fleiss_kappa(votes[key] for key in of(None, votes)),
        generator_kappas={name: fleiss_kappa(votes[key] for key in of(name, votes)) for name in generators},
        readers={
            reader: ReaderScore(
                given=given,
                answered=len(marks[reader]),
                accuracy=sum(marks[reader]) / len(marks[reader]) if marks[reader] else None,
            )
            for reader, given in Counter(item.reader for item in items).items()
        },
    )
