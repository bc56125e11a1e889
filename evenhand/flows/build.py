"""`build`: make the next version of a dataset, or find that nothing changed."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Literal

from pydantic import BaseModel

from evenhand import __version__
from evenhand.flows.cluster.workers import ray_engine
from evenhand.flows.corpus import pipeline
from evenhand.flows.orchestration.server import configured_server, own_server
from evenhand.flows.pairs import Desk
from evenhand.flows.passages import locate_sources
from evenhand.flows.recipe_file import RecipeLike, essence, load_recipe, output_of, state_of
from evenhand.flows.run import Engine, Run, SourceFiles, exclusive
from evenhand.generators.dispatch import Dispatcher, check
from evenhand.generators.ledger import Ledger
from evenhand.generators.recorded import recorded_files
from evenhand.release.integrity import file_problems
from evenhand.release.read import Release, latest_release
from evenhand.release.upload import finish_uploads
from evenhand.schemas.errors import InputError
from evenhand.schemas.findings import Verdict
from evenhand.schemas.ids import content_id
from evenhand.schemas.manifest import Counts, Lengths
from evenhand.schemas.recipe import RECIPE_FILE, Recipe
from evenhand.schemas.records import Progress
from evenhand.schemas.source import Source
from evenhand.sources.locate import locate

LEDGER_FILE = "ledger.sqlite"
SETTLED_FILE = ".settled"

Inputs = tuple[SourceFiles, SourceFiles]


class Built(BaseModel):
    """It also stands for the release's path, as in `evenhand.load(evenhand.build())`."""

    status: Literal["published", "unchanged"]
    path: str
    version: int
    digest: str
    verdict: Verdict
    counts: Counts
    lengths: dict[str, Lengths]
    shortfalls: dict[str, str]
    requests: int  # sent in this run
    usd: float  # spent in this run

    def __fspath__(self) -> str:
        return self.path


def _built(release: Release, parent: Release | None, requests: int = 0, usd: float = 0.0) -> Built:
    record = release.record
    return Built(
        status="unchanged" if release is parent else "published",
        path=release.location,
        verdict=record.audit.verdict,
        requests=requests,
        usd=round(usd, 6),
        **{key: getattr(record, key) for key in ("version", "digest", "counts", "lengths", "shortfalls")},
    )


def input_files(recipe: Recipe) -> Inputs:
    """The human sources, and the other inputs: the files of recorded generators and the review file."""
    if not recipe.generators:
        raise InputError(f'{recipe.file_name}: add a model under "generators"; "evenhand init" shows how')
    others = [file for each in recipe.generators for file in recorded_files(each, recipe.folder)]
    if recipe.review_file:
        if not recipe.review_file.is_file():
            raise InputError(f'{recipe.topics.review}: no such review file; "evenhand topics" writes it')
        review = Source(path=recipe.topics.review)
        others += [(review, file) for file in locate(review, recipe.folder)]
    return locate_sources(recipe), others


def _fingerprint(recipe: Recipe, files: SourceFiles, release: Release) -> str:
    hashes = [(file.name, file.sha256) for _, file in files]
    return content_id(__version__, essence(recipe), hashes, release.manifest.checksum)


def _settled(recipe: Recipe, files: SourceFiles, parent: Release | None) -> bool:
    """Whether the last run finished, on these very inputs."""
    note = state_of(recipe) / SETTLED_FILE
    return bool(parent and note.exists() and note.read_text() == _fingerprint(recipe, files, parent))


def build_in(engine: Engine, recipe: Recipe, inputs: Inputs | None = None) -> Built:
    sources, recorded = inputs or input_files(recipe)
    files, state = [*sources, *recorded], state_of(recipe)
    with exclusive(state) as work:
        resumed = finish_uploads(output_of(recipe))
        parent = latest_release(output_of(recipe))
        if parent and _settled(recipe, files, parent):
            return _built(parent, parent)
        if parent and (problems := file_problems(parent)):
            raise InputError(f"{parent.location} is damaged, so nothing can build on it: {problems[0]}")
        for generator in recipe.generators:
            check(generator, recipe.budget)
        with Ledger(state / LEDGER_FILE) as ledger:
            dispatcher = Dispatcher(ledger, recipe.budget, engine.on_progress, engine.model_workers)
            run = Run(recipe, work, parent, engine, files)
            release, paired = pipeline(run, sources, Desk(dispatcher.answer, ledger))
        (state / SETTLED_FILE).write_text("" if paired.unfinished else _fingerprint(recipe, files, release))
        return _built(release, None if resumed else parent, dispatcher.asked, dispatcher.spent)


def build_with_prefect(engine: Engine, recipe: Recipe, address: str | None) -> Built:
    """As a flow on the server at `address`, or else on the dataset's own."""
    inputs = None
    with ExitStack() as stack:
        if not address:
            # A server takes seconds to start, which neither bad input nor an idle run should wait for.
            inputs = input_files(recipe)
            if _settled(recipe, [*inputs[0], *inputs[1]], latest_release(output_of(recipe))):
                return build_in(engine, recipe, inputs)
            for generator in recipe.generators:
                check(generator, recipe.budget)
            address = stack.enter_context(own_server(state_of(recipe), share=True))
        from evenhand.flows.orchestration.flow import build_as_flow, connected

        stack.enter_context(connected(address))
        return build_as_flow(partial(build_in, recipe=recipe, inputs=inputs), engine, recipe.name)


def build(
    recipe: RecipeLike = RECIPE_FILE,
    *,
    prefect: bool | None = None,
    ray: bool | str = False,
    on_stage: Callable[[str], None] = Engine.on_stage,
    on_progress: Callable[[Progress], None] = Engine.on_progress,
) -> Built:
    """Build the recipe's next version. Raises InputError, CheckFailed or Stopped.

    `prefect` runs the stages as a Prefect flow. By default they are one if a Prefect server is configured.
    `ray` runs their shards on the Ray cluster at that address, or with True on one that it starts.
    """
    loaded, engine = load_recipe(recipe), Engine(on_stage=on_stage, on_progress=on_progress)
    address = None if prefect is False else configured_server()
    with ray_engine(engine, ray) as engine:
        if prefect or address:
            return build_with_prefect(engine, loaded, address)
        return build_in(engine, loaded)
