"""Which candidates become pairs: a pure function of the pool and the candidates, on ids and signatures alone."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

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
        return self.order[((self.verdict == 0) & among)[self.order]]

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
    choice.reject(np.isin(index["ai_hash"], human_hashes) & ~choice.inherited, Reason.DUPLICATE)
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
            strata = np.append(pool["stratum"][humans] * index["stratum"].any(), index["stratum"][rest])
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


def delivered_signatures(choices: Collection[Choice], pool: Index) -> NDArray[np.uint8]:
    """Of every human row, subset by subset, and then of every AI row."""
    human = [choice.human(pool, choice.delivered, "signature") for choice in choices]
    return np.concatenate(human + [choice.index["ai_signature"][choice.delivered] for choice in choices])


def _keep_relatives_together(choices: list[Choice], pool: Index, limit: int | None) -> None:
    """Reject the newcomers that would bridge two splits, keep `limit` pairs per subset, and name the groups."""
    each = [(choice, choice.delivered) for choice in choices]
    partner = np.concatenate([choice.partner[rows] for choice, rows in each])
    source = np.concatenate([choice.source[rows] for choice, rows in each])
    earlier = np.concatenate([choice.group[rows] for choice, rows in each])
    # Human rows first, then AI rows, so that row i and row count + i are a pair.
    count, pair = len(partner), np.tile(np.arange(len(partner)), 2)
    family = relatives(delivered_signatures(choices, pool))
    split, old = pool["split"][partner][pair], (earlier != b"")[pair]
    anchor = leaders(
        family, np.lexsort((pool["rank"][partner][pair], ~old, ~pool["held_out"][partner][pair]))
    )
    moved = pool["held_out"][partner][pair][anchor]
    strays = (split != split[anchor]) & (~old | moved) | (~old & ~moved & straddling(family, split, old))
    strays = strays[:count] | strays[count:]

    starts = np.cumsum([0, *(len(rows) for _, rows in each)])
    for (choice, rows), start in zip(each, starts, strict=False):
        choice.reject(rows[strays[start : start + len(rows)]], Reason.BRIDGES_SPLITS)
        choice.reject(choice.delivered[limit or len(rows) :], Reason.NOT_NEEDED)
    kept = np.concatenate([choice.verdict[rows] == 0 for choice, rows in each])

    # Groups are components of passages: joined as families, as the two sides of a pair, or through their texts.
    rows = np.flatnonzero(kept[pair])
    usable = np.flatnonzero(pool["usable"])
    sourced = kept & (source >= 0)
    links = [
        (usable, usable[_firsts(pool["family"][usable], pool["split"][usable])]),
        (partner[sourced], source[sourced]),
        (partner[pair[rows]], partner[pair[rows[_firsts(family[rows], split[rows])]]]),
    ]
    component = linked_components(len(pool), *map(np.concatenate, zip(*links, strict=True)))[partner]
    names = np.where(kept & (earlier != b""), earlier, pool["id"][component])
    names = names[leaders(component, np.lexsort((names, ~(kept & (earlier != b"")))))]
    for (choice, rows), start in zip(each, starts, strict=False):
        choice.group[rows] = names[start : start + len(rows)]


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
    _keep_relatives_together(list(choices.values()), pool, recipe.pairs)
    return choices
