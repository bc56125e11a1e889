"""`recorded`: AI text that the user already has, in a column beside the human text or in a file of its own."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from evenhand.schemas.errors import InputError
from evenhand.schemas.generator import Generator
from evenhand.schemas.ids import content_id
from evenhand.schemas.reasons import Reason
from evenhand.schemas.recipe import Recipe
from evenhand.schemas.records import Document, Exchange, Rejection
from evenhand.schemas.source import Source
from evenhand.sources.documents import failed_condition, is_table, read_documents
from evenhand.sources.grid import has_columns
from evenhand.sources.locate import SourceFile, locate
from evenhand.sources.tables import table_columns


def _exchange(generator: Generator, text: str, passage_id: str | None) -> Exchange:
    model = generator.model or generator.name
    return Exchange(
        content_id("recorded", model, passage_id, text), generator.name, "ok", text, model, passage_id
    )


def recorded_columns(recipe: Recipe, files: Sequence[tuple[Source, SourceFile]]) -> list[list[str]]:
    """Per file, the columns to read for recorded generators. Each needs at least one table that has its own."""
    generators = [each for each in recipe.generators if each.column]
    columns: list[list[str]] = [[] for _ in files]
    for generator in generators:
        wanted = [str(generator.column), *generator.where]
        tables = [(index, file) for index, (source, file) in enumerate(files) if is_table(file, source)]
        if not tables:
            raise InputError(
                f'{recipe.file_name}: generator "{generator.name}" reads a column, but no source is a table'
            )
        having = [
            index
            for index, file in tables
            if has_columns(table_columns(file.path, file.name, wanted), wanted[:1])
        ]
        # Where no table has it, asking the first for it gives the error that lists what is there.
        for index in having or [tables[0][0]]:
            columns[index] += wanted
    return columns


def recorded_beside(recipe: Recipe, row: Document, passage_id: str) -> list[Exchange]:
    return [
        _exchange(generator, row.fields[generator.column], passage_id)
        for generator in recipe.generators
        if generator.column and generator.column in row.fields and not failed_condition(generator, row.fields)
    ]


def recorded_files(generator: Generator, folder: Path) -> list[tuple[Source, SourceFile]]:
    paths = [generator.path] if isinstance(generator.path, str) else generator.path or []
    sources = [Source(path=path, text=generator.text, where=generator.where) for path in paths]
    return [(source, file) for source in sources for file in locate(source, folder)]


def recorded_alone(generator: Generator, folder: Path) -> Iterator[Exchange | Rejection]:
    for source, file in recorded_files(generator, folder):
        for entry in read_documents(file, source):
            if isinstance(entry, Document):
                yield _exchange(generator, "\n\n".join(section.text for section in entry.sections), None)
            elif entry.reason != Reason.FILTERED:  # such a row belongs to another class
                yield entry._replace(subset=generator.name)
