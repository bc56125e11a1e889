"""Robustness subsets: each generator's test split again, under each attack that the recipe names."""

from array import array
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evenhand.curation.perturb.rows import Clean, attack_rows
from evenhand.curation.pool import find, leaders
from evenhand.curation.selection import on_offer
from evenhand.curation.split import TEST
from evenhand.flows.pairs import Asks
from evenhand.flows.rows import Dataset
from evenhand.flows.run import Run
from evenhand.flows.subset import Subset
from evenhand.flows.top_up import Round
from evenhand.generators.paraphrase import paraphrase_question, paraphraser
from evenhand.generators.questions import Asker, Question
from evenhand.generators.requests import estimate_tokens
from evenhand.generators.tasks import TASKS
from evenhand.release.read import RESPONSES_FILE, Release
from evenhand.release.spool import SHARD_ROWS, Spool
from evenhand.schemas.ids import number
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import PARAPHRASE, attack_subset
from evenhand.schemas.records import Exchange, Rejection
from evenhand.schemas.tables import RESPONSES, ROWS, to_records, to_table


class _Keyed:
    """Rows on disk, to be looked up by an id column."""

    def __init__(self, spool: Spool, shards: Iterable[pa.Table], column: str) -> None:
        self.spool, keys = spool, [np.empty(0, "S20")]
        for shard in shards:
            spool.append(shard)
            keys.append(np.array(shard[column].to_pylist(), "S20"))
        self._keys, firsts = np.unique(np.concatenate(keys), return_index=True)
        self._positions = np.append(firsts, -1)

    def take(self, ids: list[str]) -> pa.Table:
        """Those that there are, in the order given."""
        positions = self._positions[find(self._keys, ids)]
        return self.spool.take(positions[positions >= 0])


def _test_rows(run: Run, dataset: Dataset) -> _Keyed:
    names = [generator.name for generator in run.recipe.generators]
    wanted = (pc.field("split") == "test") & pc.field("subset").isin(names)
    return _Keyed(run.spool(ROWS), (shard.filter(wanted) for shard in dataset.rows), "id")


def replay_paraphrases(run: Run, release: Release | None) -> Spool:
    exchanges = run.spool(RESPONSES)
    for shard in release.shards(RESPONSES_FILE) if release and release.manifest.paraphrases else ():
        exchanges.append(shard.filter(pc.field("clean_id").is_valid()))
    return exchanges


def ask_paraphrases(run: Run, dataset: Dataset, desk: Asks) -> Spool:
    """A response for each test row. The previous release's count even if the ledger is lost."""
    exchanges = run.spool(RESPONSES)
    if not run.recipe.paraphrases:
        return exchanges
    generator, clean = paraphraser(run.recipe), _test_rows(run, dataset).spool
    asker, earlier = Asker(run.recipe, generator), replay_paraphrases(run, run.parent)
    answered = (shard.filter(pc.field("status") != "unanswered") for shard in earlier)
    known, paid = _Keyed(run.spool(RESPONSES), answered, "request_id"), set[str]()

    def keep(shard: Iterable[Exchange]) -> None:
        """A response that serves two rows carries its cost once."""
        rows = []
        for each in shard:
            free = each._replace(input_tokens=0, output_tokens=0, usd=each.usd and 0.0)
            rows.append(free if each.request_id in paid else each)
            paid.add(each.request_id)
        exchanges.append(to_table(rows, RESPONSES))

    def questions(rows: pa.Table) -> tuple[list[Question], dict[str, Exchange]]:
        columns = rows.select(["id", "subset", "text"]).to_pydict().values()
        asked = [paraphrase_question(asker, *row) for row in zip(*columns, strict=True)]
        found = to_records(known.take([each.request.id for each in asked]), Exchange._make)
        return asked, {each.request_id: each for each in found}

    def missing(rows: pa.Table) -> list[Question]:
        asked, found = questions(rows)
        return [each for each in asked if each.request.id not in found]

    for asked, found in map(questions, clean) if len(known.spool) else ():
        purposes = (each.purpose for each in asked if each.request.id in found)
        keep(found[each.request_id]._replace(subset=each.subset, clean_id=each.clean_id) for each in purposes)
    if size := len(clean) - len(exchanges):
        (shards,) = desk.ask(run, [(generator, Round(map(missing, clean), size))])
        for shard in shards:
            keep(shard)
    return exchanges


def expected_test_rows(subset: Subset, requests: int) -> tuple[int, int]:
    """How many test rows that many more requests should bring, and the tokens in each."""
    pool, name = subset.passages.pool, subset.generator.name
    offered = np.flatnonzero(on_offer(subset.run.recipe, pool, name))
    if not len(offered):
        return 0, 0
    pairs = requests / len(TASKS[subset.generator.task].steps) * np.mean(pool["split"][offered] == TEST)
    sample = subset.passages.table(offered[:SHARD_ROWS])["text"].to_pylist()
    return 2 * round(float(pairs)), sum(map(estimate_tokens, sample)) // len(sample)


def any_unanswered(exchanges: Spool) -> bool:
    return any("unanswered" in shard["status"].unique().to_pylist() for shard in exchanges)


def _add(run: Run, dataset: Dataset, shards: Iterator[Clean]) -> None:
    """One attack's rows, less any pair with a text that the attack left under both labels of a subset."""
    drafts, texts, labels, pairs = run.spool(ROWS), array("Q"), array("Q"), array("Q")
    for rows, rejections in run.engine.workers(attack_rows, shards):
        drafts.append(rows)
        run.reject(rejections)
        texts.extend(map(number, rows["subset"].to_pylist(), rows["text"].to_pylist()))
        labels.extend(rows["label"].to_pylist())
        pairs.extend(map(number, rows["pair_id"].to_pylist()))
    text, label, pair = (np.array(values, np.uint64) for values in (texts, labels, pairs))
    confused = np.isin(text, text[label != label[leaders(text, np.arange(len(text)))]])
    lost, detail = np.isin(pair, pair[confused]), "the attack left one text under both labels"
    for rows in drafts:
        own, lost = np.split(lost, [rows.num_rows])
        dataset.rows.append(rows.filter(~own))
        dropped = rows.filter(own).to_pylist()
        run.reject(
            [
                Rejection(row["id"], row["subset"], "clean", Reason.DUPLICATE, row["text"], detail)
                for row in dropped
            ]
        )


def add_robustness(run: Run, dataset: Dataset, paraphrases: Spool) -> Dataset:
    recipe = run.recipe
    if not recipe.robustness:
        return dataset
    clean = _test_rows(run, dataset)

    def shards(attack: str) -> Iterator[Clean]:
        if attack != PARAPHRASE:
            yield from (Clean(recipe, attack, rows) for rows in clean.spool)
            return
        for whole in paraphrases:
            for start in range(0, whole.num_rows, SHARD_ROWS):
                responses = whole.slice(start, SHARD_ROWS)
                ids = responses["clean_id"]
                rows = clean.take(ids.to_pylist())
                yield Clean(
                    recipe, attack, rows, responses.filter(pc.is_in(ids, rows["id"].combine_chunks()))
                )

    for attack in recipe.robustness.attacks:
        _add(run, dataset, shards(attack))
    names = [
        attack_subset(each.name, attack) for each in recipe.generators for attack in recipe.robustness.attacks
    ]
    return dataset._replace(subsets=[*dataset.subsets, *names], responses=[*dataset.responses, paraphrases])
