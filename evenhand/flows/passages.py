"""From sources to the passages on offer: read, chunk, deduplicate, split."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
import pyarrow as pa
from numpy.typing import NDArray

from evenhand.curation.chunk import chunk_document
from evenhand.curation.deduplicate import Sieve, deduplicate
from evenhand.curation.editions import other_editions, sketch
from evenhand.curation.language import document_language
from evenhand.curation.pool import POOL, Index, find, index_passages
from evenhand.curation.split import split_pool
from evenhand.flows.recipe_file import output_of
from evenhand.flows.run import Run, SourceFiles
from evenhand.generators.questions import PASSAGE_SLOTS, columns_needed
from evenhand.generators.recorded import recorded_beside, recorded_columns
from evenhand.release.spool import SHARD_ROWS, Spool, by_shard
from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id, number
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Exchange, Passage, Rejection
from evenhand.schemas.tables import PASSAGES, REJECTED, RESPONSES, Indices, Mask, to_records, to_table
from evenhand.sources.documents import read_documents
from evenhand.sources.locate import locate

_SHARD_CHARACTERS = 1_000_000
_BOOK_PASSAGES = 4  # shorter documents are left to the search for duplicate passages


@dataclass(frozen=True)
class Passages:
    spool: Spool
    pool: Index  # sorted by id
    split_by: str

    def table(self, indices: Indices) -> pa.Table:
        return self.spool.take(self.pool["position"][indices])

    def records(self, indices: Indices) -> list[Passage]:
        return to_records(self.table(indices), Passage._make)

    def shards(self, indices: Indices) -> Iterator[Indices]:
        return by_shard(indices, self.pool["position"])

    def find(self, ids: pa.ChunkedArray) -> Indices:
        return find(self.pool["id"], ids.fill_null("").to_pylist())


class Chunked(NamedTuple):
    passages: pa.Table
    summary: Index
    withdrawn: Mask
    rejected: pa.Table
    recorded: pa.Table  # responses from columns beside the human text
    sketches: dict[str, NDArray[np.uint64]]


def locate_sources(recipe: Recipe) -> SourceFiles:
    own = [Path(output_of(recipe)).parent, recipe.folder / recipe.file_name, recipe.review_file]
    skip = [path for path in own if path and path != recipe.folder] + [Path(output_of(recipe))]
    found = [(source, file) for source in recipe.sources for file in locate(source, recipe.folder, skip)]
    # Files in two folders away from the recipe can share a name.
    contents = Counter(name for name, _ in {(file.name, file.sha256) for _, file in found})
    return [
        (source, file._replace(name=f"{file.sha256[:8]}/{file.name}") if contents[file.name] > 1 else file)
        for source, file in found
    ]


def prompt_columns(recipe: Recipe) -> list[str]:
    return sorted({column for each in recipe.generators for column in columns_needed(recipe, each)})


def chunk_shard(recipe: Recipe, withdrawn: set[str], entries: list[Document | Rejection]) -> Chunked:
    passages: list[Passage] = []
    rejections: list[Rejection] = []
    recorded: list[Exchange] = []
    sketches = {}
    wanted = {"title", *prompt_columns(recipe)}
    for entry in entries:
        if isinstance(entry, Rejection):
            rejections.append(entry)
            continue
        fields = {name: value for name, value in entry.fields.items() if name in wanted}
        found, dropped = chunk_document(
            entry._replace(fields=fields), recipe.chunking, entry.language or document_language(entry)
        )
        passages += found
        hidden = entry.name in withdrawn or entry.source in withdrawn
        rejections += [each._replace(text=None) for each in dropped] if hidden else dropped
        recorded += recorded_beside(recipe, entry, found[0].id if found else content_id(entry.name))
        if len(found) >= _BOOK_PASSAGES and (entry.row is None or entry.name.startswith("row-")):
            sketches[entry.name] = sketch(each.text for each in found)
    return Chunked(
        to_table(passages, PASSAGES),
        index_passages(recipe, passages),
        np.array([each.id in withdrawn or each.is_from(withdrawn) for each in passages], bool),
        to_table(rejections, REJECTED),
        to_table(recorded, RESPONSES),
        sketches,
    )


def source_entries(
    run: Run, files: SourceFiles, read: Callable[..., Iterator[Document | Rejection]] = read_documents
) -> Iterator[Document | Rejection]:
    withdrawn = run.inherited.withdrawn("document")
    for (source, file), recorded in zip(files, recorded_columns(run.recipe, files), strict=True):
        for entry in read(file, source, [*prompt_columns(run.recipe), *recorded]):
            # Rows that the recipe leaves out may be left out for being private.
            hidden = isinstance(entry, Rejection) and (
                entry.reason == Reason.FILTERED or file.name in withdrawn
            )
            yield entry._replace(text=None) if hidden and isinstance(entry, Rejection) else entry


def in_shards(entries: Iterable[Document | Rejection]) -> Iterator[list[Document | Rejection]]:
    shard: list[Document | Rejection] = []
    size = 0
    for entry in entries:
        shard.append(entry)
        size += sum(len(section.text) for section in entry.sections) if isinstance(entry, Document) else 0
        if size >= _SHARD_CHARACTERS or len(shard) >= SHARD_ROWS:
            yield shard
            shard, size = [], 0
    if shard:
        yield shard


def read_passages(run: Run, files: SourceFiles) -> tuple[Passages, Spool]:
    """The passages, and the recorded responses that came with them."""
    withdrawn = run.inherited.withdrawn("document") | run.inherited.withdrawn("passage_id")
    spool, recorded = run.spool(PASSAGES), run.spool(RESPONSES)
    indexes, masks = [], []
    sketches: dict[str, NDArray[np.uint64]] = {}
    chunk = partial(chunk_shard, run.recipe, withdrawn)
    for shard in run.engine.workers(chunk, in_shards(source_entries(run, files))):
        shard.summary["position"] = spool.append(shard.passages)
        run.rejected.append(shard.rejected)
        recorded.append(shard.recorded)
        indexes.append(shard.summary)
        masks.append(shard.withdrawn)
        sketches |= shard.sketches
    index = np.concatenate(indexes)
    del indexes
    check_names(run, files, index)
    published = (
        find(run.inherited.pins.documents, np.array([number(name) for name in sketches], np.uint64)) >= 0
    )
    preferred = {name for name, known in zip(sketches, published, strict=True) if known}
    editions = other_editions(sketches, preferred | withdrawn)
    run.reject(
        [
            Rejection(
                content_id(name), None, "deduplicate", Reason.OTHER_EDITION, None, f"{name} repeats {kept}"
            )
            for name, kept in sorted(editions.items())
        ]
    )
    sieve = deduplicate(index, editions, np.concatenate(masks), run.inherited.pins)
    for rows in by_shard(np.flatnonzero(~sieve.kept & ~sieve.other_edition), index["position"]):
        dropped = zip(rows, to_records(spool.take(index["position"][rows]), Passage._make), strict=True)
        run.reject(
            [
                dropped_passage(each, sieve.withdrawn[row], index["id"][sieve.original[row]])
                for row, each in dropped
            ]
        )
    return offer(run, spool, index[sieve.kept]), _beside_originals(run, recorded, index, sieve)


def _beside_originals(run: Run, recorded: Spool, index: Index, sieve: Sieve) -> Spool:
    """Text that was recorded beside a near-duplicate goes to the passage that was kept in its place."""
    originals = index["id"][sieve.original]
    moved = sieve.kept[sieve.original] & (originals != index["id"])
    if not (len(recorded) and moved.any()):
        return recorded
    dropped, firsts = np.unique(index["id"][moved], return_index=True)
    originals, result = originals[moved][firsts], run.spool(RESPONSES)
    for shard in recorded:
        ids = np.array(shard["passage_id"].to_pylist(), dropped.dtype)
        places = find(dropped, ids)
        column = pa.array(np.where(places >= 0, originals[places], ids), pa.string())
        result.append(shard.set_column(RESPONSES.get_field_index("passage_id"), "passage_id", column))
    return result


def dropped_passage(passage: Passage, withdrawn: bool, original: bytes) -> Rejection:
    place = f"{passage.source}: {passage.place}"
    if withdrawn:
        return Rejection(passage.id, None, "deduplicate", Reason.WITHDRAWN, None, place)
    detail = f"{place} repeats passage {original.decode()}"
    return Rejection(passage.id, None, "deduplicate", Reason.DUPLICATE, passage.text, detail)


def check_names(run: Run, files: SourceFiles, index: Index) -> None:
    """A misspelt name would silently leave text in the release, or in the training split."""
    recipe = run.recipe
    recorded = {each.document for each in run.parent.record.withdrawals} if run.parent else set()
    withdrawn = sorted(run.inherited.withdrawn("document") - recorded)
    for key, names in (("withdraw", withdrawn), ("hold_out", recipe.hold_out.documents)):
        for name in names:
            if not (
                any(file.name == name for _, file in files) or np.uint64(number(name)) in index["document"]
            ):
                raise InputError(f'{recipe.file_name}: {key}: no document or source file is named "{name}"')


def _check_slots(recipe: Recipe, spool: Spool) -> None:
    """A book has no columns to miss, so a misspelt slot would only leave a gap in every prompt."""
    blank = set(prompt_columns(recipe))
    for fields in (each for shard in spool if blank for each in shard["fields"].unique().to_pylist()):
        blank -= {name for name, value in orjson.loads(fields).items() if str(value).strip()}
    if blank:
        raise InputError(
            f"{recipe.file_name}: a prompt uses {{{min(blank)}}}, but no source has a column of that name "
            f"with anything in it; the slots that need none are {', '.join(sorted(PASSAGE_SLOTS))}"
        )


def offer(run: Run, spool: Spool, index: Index) -> Passages:
    """Give each passage that was kept its split."""
    if not len(index):
        reasons = sorted(
            {reason for shard in run.rejected for reason in shard["reason"].unique().to_pylist()}
        )
        raise InputError(f"{run.recipe.file_name}: the sources hold no usable passage ({', '.join(reasons)})")
    _check_slots(run.recipe, spool)
    pool = index[np.argsort(index["id"])]
    return Passages(spool, pool, split_pool(pool, run.recipe, run.inherited.pins))


def _index_shard(recipe: Recipe, shard: pa.Table) -> Index:
    return index_passages(recipe, to_records(shard, Passage._make))


def offer_tables(run: Run, shards: Iterable[pa.Table]) -> Passages:
    """Passages that are already chunked and deduplicated: a release's own, or selected claims."""
    spool = run.spool(PASSAGES)
    for shard in shards:
        spool.append(shard)
    index = np.concatenate([np.empty(0, POOL), *run.engine.workers(partial(_index_shard, run.recipe), spool)])
    index["position"] = np.arange(len(index))
    return offer(run, spool, index)
