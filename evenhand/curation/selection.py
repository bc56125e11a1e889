"""Which candidates become pairs: a pure function of the pool and the candidates, on ids and signatures alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evenhand.curation.components import linked_components
from evenhand.curation.match import level, match
from evenhand.curation.pool import Index, find, leaders
from evenhand.curation.similarity import duplicates, relatives
from evenhand.curation.split import TEST, straddling
from evenhand.generators.tasks import TASKS
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.tables import SPLITS, Indices, Mask

REASONS = (None, *Reason)


@dataclass
class Choice:
    """The fate of one generator's candidates. Each array has an entry per candidate."""

    index: Index
    order: Indices  # best claim first: the previous release's pairs, then cut ones, then by seeded rank
    source: Indices  # into the pool, or -1
    partner: Indices  # into the pool, or -1
    verdict: Indices  # into REASONS; 0 while it stands
    group: NDArray[np.bytes_]
    matched: Mask  # its partner is a whole passage that was found by length
    tolerance: float | None = None

    @property
    def inherited(self) -> Mask:
        return np.asarray(self.index["group_id"] != b"")

    @property
    def delivered(self) -> Indices:
        return self.standing(self.partner >= 0)

    def standing(self, among: Mask) -> Indices:
        return np.asarray(self.order[((self.verdict == 0) & among)[self.order]])

    def reject(self, which: Indices | Mask, reason: Reason) -> None:
        self.verdict[which] = np.where(self.verdict[which], self.verdict[which], REASONS.index(reason))

    def reject_repeats(self, rows: Indices, keys: NDArray[np.generic], reason: Reason) -> None:
        later = leaders(keys, np.arange(len(rows))) != np.arange(len(rows))
        self.reject(rows[later & ~self.inherited[rows]], reason)

    def human(self, pool: Index, rows: Indices, column: str) -> NDArray[np.generic]:
        """A property of these pairs' human rows: of the cut text, or of the whole passage if matched."""
        values = self.index[f"human_{column}"][rows]
        matched = self.matched[rows]
        values[matched] = pool[column][self.partner[rows[matched]]]
        return values


def on_offer(recipe: Recipe, pool: Index, subset: str) -> Mask:
    """The passages that a subset may use."""
    return np.asarray(pool["usable"] & ((pool["split"] == TEST) | (subset not in recipe.hold_out.generators)))


def _screen(index: Index, pool: Index, offered: Mask, human_hashes: NDArray[np.uint64]) -> Choice:
    source, partner = find(pool["id"], index["passage_id"]), find(pool["id"], index["partner_id"])
    keys = (
        index["ai_hash"],
        index["rank"],
        index["step"],
        index["sample"],
        partner < 0,
        index["group_id"] == b"",
    )
    verdict = np.zeros(len(index), np.int64)
    choice = Choice(index, np.lexsort(keys), source, partner, verdict, index["group_id"].copy(), partner < 0)
    for passage in (source, partner):
        choice.reject((passage >= 0) & ~pool["usable"][passage], Reason.BRIDGES_SPLITS)
        choice.reject((passage >= 0) & ~offered[passage], Reason.HELD_OUT)
    both = (source >= 0) & (partner >= 0)
    choice.reject(both & (pool["split"][source] != pool["split"][partner]), Reason.BRIDGES_SPLITS)
    is_human = np.isin(np.stack([index["ai_hash"], index["whole_hash"]]), human_hashes).any(axis=0)
    choice.reject(is_human & ~choice.inherited, Reason.DUPLICATE)
    rows = choice.standing(np.ones(len(index), bool))
    choice.reject_repeats(rows, duplicates(index["ai_signature"][rows]), Reason.DUPLICATE)
    choice.reject_repeats(choice.delivered, partner[choice.delivered], Reason.NOT_NEEDED)
    choice.reject_repeats(choice.delivered, index["human_hash"][choice.delivered], Reason.DUPLICATE)
    return choice


def _level(choice: Choice, matchable: bool) -> None:
    """Undo the cuts whose small gaps all lean one way, where together they would fail the length check."""
    index, rows = choice.index, choice.delivered
    old, new = rows[choice.inherited[rows]], rows[~choice.inherited[rows]]
    earlier = index["human_length"][old], index["ai_length"][old]
    undone = new[~level(index["human_length"][new], index["ai_length"][new], paired=earlier)]
    choice.partner[undone], choice.matched[undone] = -1, True
    if not matchable:
        choice.reject(undone, Reason.UNMATCHED)


def _languages(index: Index, pool: Index) -> NDArray[np.bytes_]:
    """A doubtful guess at a language that no passage has is taken for the commonest one."""
    known, counts = np.unique(pool["language"], return_counts=True)
    believed = index["language_is_sure"] | np.isin(index["language"], known)
    return np.where(believed, index["language"], known[counts.argmax()])


def _match_the_rest(choice: Choice, pool: Index, offered: Mask, recipe: Recipe) -> None:
    index, paired = choice.index, choice.delivered
    free = offered & ~np.isin(pool["hash"], index["human_hash"][paired])
    free[choice.partner[paired]] = False
    humans = np.flatnonzero(free)[np.argsort(pool["rank"][free])]
    rest = choice.standing(choice.partner < 0)
    if not (len(rest) and len(humans)):
        pass
    elif recipe.balance.method == "none":
        unpaired = rest[choice.source[rest] < 0][: len(humans)]
        choice.partner[unpaired] = humans[: len(unpaired)]
    else:
        source = choice.source[rest]
        # A text stays in the split of the passage that it came from; one without a passage goes anywhere.
        if (source >= 0).all():
            kinds = np.unique(pool["stratum"], return_inverse=True)[1] * len(SPLITS) + pool["split"]
            human_kinds, ai_kinds = kinds[humans], kinds[source]
        else:
            strata = (
                np.append(pool["stratum"][humans], index["stratum"][rest])
                if index["stratum"].any()
                else np.append(pool["language"][humans], _languages(index, pool)[rest])
            )
            human_kinds, ai_kinds = np.split(np.unique(strata, return_inverse=True)[1], [len(humans)])
        place = np.full(len(pool) + 1, -1)
        place[humans] = np.arange(len(humans))
        found = match(
            pool["length"][humans],
            human_kinds * 256 + pool["edge"][humans],
            index["ai_length"][rest],
            ai_kinds * 256 + index["edge"][rest],
            recipe.balance.tolerance,
            own=place[source],
            paired=(index["human_length"][paired], index["ai_length"][paired]),
        )
        choice.partner[rest[found.ai]] = humans[found.human]
        choice.tolerance = found.tolerance if len(found.ai) else None
    choice.reject(choice.partner < 0, Reason.UNMATCHED)


def delivered_signatures(
    choices: Collection[Choice], pool: Index, limit: int | None = None
) -> NDArray[np.uint8]:
    """Of every human row, subset by subset, and then of every AI row."""
    each = [(choice, choice.delivered[:limit]) for choice in choices]
    human = [choice.human(pool, rows, "signature") for choice, rows in each]
    return np.concatenate(human + [choice.index["ai_signature"][rows] for choice, rows in each])


def _parts(each: list[tuple[Choice, Indices]], values: NDArray[Any]) -> list[NDArray[Any]]:
    return np.split(values, np.cumsum([len(rows) for _, rows in each])[:-1])


def _reject_strays(choices: list[Choice], pool: Index, limit: int | None) -> Indices:
    """Reject the newcomers that would bridge two splits. Returns the families of the rows that stay.

    Among very many similar rows the search is not exhaustive, and finds other links once some rows are gone.
    So it is repeated until it is clean on just the rows that the gate will see.
    """
    while True:
        each = [(choice, choice.delivered[:limit]) for choice in choices]
        # Human rows first, then AI rows, so that each pair has a row in both halves.
        partner = np.concatenate([choice.partner[rows] for choice, rows in each] * 2)
        old = np.concatenate([choice.inherited[rows] for choice, rows in each] * 2)
        family = relatives(delivered_signatures(choices, pool, limit))
        split, held = pool["split"][partner], pool["held_out"][partner]
        anchor = leaders(family, np.lexsort((pool["rank"][partner], ~old, ~held)))
        moved = held[anchor]
        strays = (split != split[anchor]) & (~old | moved) | (~old & ~moved & straddling(family, split, old))
        if not strays.any():
            return family
        for (choice, rows), own in zip(each, _parts(each, strays.reshape(2, -1).any(axis=0)), strict=True):
            choice.reject(rows[own], Reason.BRIDGES_SPLITS)


def _name_groups(choices: list[Choice], pool: Index, family: Indices) -> None:
    """Groups are components of passages: joined as families, as the two sides of a pair, or through their texts."""
    each = [(choice, choice.delivered) for choice in choices]
    partner = np.concatenate([choice.partner[rows] for choice, rows in each])
    source = np.concatenate([choice.source[rows] for choice, rows in each])
    earlier = np.concatenate([choice.group[rows] for choice, rows in each])
    usable, both = np.flatnonzero(pool["usable"]), np.tile(partner, 2)
    links = [
        (usable, usable[_firsts(pool["family"][usable], pool["split"][usable])]),
        (partner[source >= 0], source[source >= 0]),
        (both, both[_firsts(family, pool["split"][both])]),
    ]
    component = linked_components(len(pool), *map(np.concatenate, zip(*links, strict=True)))[partner]
    names = np.where(earlier != b"", earlier, pool["id"][component])
    names = names[leaders(component, np.lexsort((names, earlier == b"")))]
    for (choice, rows), own in zip(each, _parts(each, names), strict=True):
        choice.group[rows] = own


def _firsts(family: Indices, split: Indices) -> Indices:
    return leaders(family * len(SPLITS) + split, np.arange(len(family)))


def select(recipe: Recipe, pool: Index, candidates: Mapping[str, Index]) -> dict[str, Choice]:
    human_hashes = np.concatenate([pool["hash"], *(index["human_hash"] for index in candidates.values())])
    choices = {}
    for subset, index in candidates.items():
        offered = on_offer(recipe, pool, subset)
        choices[subset] = _screen(index, pool, offered, human_hashes)
        if recipe.balance.method != "none":
            _level(choices[subset], TASKS[recipe.generator(subset).task].matchable)
        _match_the_rest(choices[subset], pool, offered, recipe)
    family = _reject_strays(list(choices.values()), pool, recipe.pairs)
    for choice in choices.values() if recipe.pairs else ():
        choice.reject(choice.delivered[recipe.pairs :], Reason.NOT_NEEDED)
    _name_groups(list(choices.values()), pool, family)
    return choices
