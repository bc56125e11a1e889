"""The recipe: everything that decides what a dataset holds."""

from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, PositiveInt, PrivateAttr, model_validator

from evenhand.schemas.balance import Balance, Chunk
from evenhand.schemas.claims import CLAIMS_KEYS, LANGUAGE_THRESHOLD, Filter, Language
from evenhand.schemas.generator import Budget, Generator, Name
from evenhand.schemas.schedule import Schedule
from evenhand.schemas.settings import Settings
from evenhand.schemas.source import Source
from evenhand.schemas.topics import Topics

RECIPE_FILE = "data_manifest.yaml"
ATTRIBUTION = "attribution"
PARAPHRASE = "paraphrase"

Attack = Literal[
    "homoglyph",
    "zero_width_space",
    "whitespace",
    "upper_lower",
    "insert_paragraphs",
    "misspelling",
    "article_deletion",
    "number",
    "alternative_spelling",
    "synonym",
    "paraphrase",
]


def attack_subset(subset: str, attack: str) -> str:
    return f"{subset}-{attack}"


class Split(Settings):
    """The share of each split. Naming one share sets the unnamed ones to 0."""

    train: float = Field(0.7, ge=0, le=1)
    """The share for training."""
    validation: float = Field(0.1, ge=0, le=1)
    """The share for validation."""
    test: float = Field(0.2, ge=0, le=1)
    """The share for testing."""
    by: Literal["auto", "group", "document"] = "auto"
    """What stays together. `auto` means documents, once there are enough of them."""

    @model_validator(mode="before")
    @classmethod
    def _unnamed_get_nothing(cls, values: Any) -> Any:
        shares = {"train": 0, "validation": 0, "test": 0}
        return shares | values if isinstance(values, dict) and shares.keys() & values.keys() else values

    @model_validator(mode="after")
    def _whole(self) -> Self:
        total = self.train + self.validation + self.test
        if abs(total - 1) > 0.011:
            raise ValueError(f"train, validation and test add up to {total:g}, not 1")
        return self


class HoldOut(Settings):
    """What appears in the test split alone."""

    generators: list[str] = []
    """Names of generators. Each is asked about test passages only."""
    domains: list[str] = []
    """Values of the sources' `domain`."""
    documents: list[str] = []
    """Documents, as in the `document` column, or source files."""


class Withdrawal(Settings):
    row: str | None = None
    """A row's id. A human row takes with it all that was generated from its passage."""
    document: str | None = None
    """A document's name, as in the `document` column, or a source file's."""
    reason: str = Field(min_length=1)
    """Why. It is published in the manifest."""

    @model_validator(mode="after")
    def _one_target(self) -> Self:
        if bool(self.row) == bool(self.document):
            raise ValueError("give either row or document")
        return self


class Robustness(Settings):
    attacks: list[Attack] = Field(min_length=1)
    """Perturbations of the test split, each published as a further subset."""
    paraphraser: str | None = None
    """The generator that does the `paraphrase` attack."""

    @model_validator(mode="after")
    def _has_paraphraser(self) -> Self:
        if PARAPHRASE in self.attacks and not self.paraphraser:
            raise ValueError('the paraphrase attack needs "paraphraser": the name of one of the generators')
        return self


class Recipe(Settings):
    """What a dataset is built from, and how."""

    name: Name
    """Names the dataset's folder."""
    kind: Literal["corpus", "claims"] = "corpus"
    """`claims` reads fact-checked claims and groups them by topic."""
    output: str = "datasets"
    """A folder relative to the recipe, or an fsspec URL."""
    seed: int = 0
    """Decides splits, sampling and each request's seed. Changing it makes new requests."""
    sources: list[Source] = Field(min_length=1)
    """The human texts."""
    chunk: Chunk | Literal["none"] = Chunk()
    """`none` keeps each row whole, and is the default for claims and for recorded pairs."""
    language: Language = "en"
    """For claims: the language to keep, as a code, or `any`."""
    language_threshold: float = Field(LANGUAGE_THRESHOLD, ge=0, le=1)
    """For claims: the least confidence that a claim is in that language."""
    filter: Filter = Filter()
    """For claims: by publisher, rating and date."""
    topics: Topics = Topics()
    """For claims: how they are clustered, and which are selected."""
    pairs: PositiveInt | None = None
    """Pairs to deliver per generator, topped up as needed. By default each passage gets one try."""
    generators: list[Generator] = []
    """The writers of the AI texts. Each makes one subset."""
    balance: Balance = Balance()
    """How the two texts of a pair are brought to one length."""
    budget: Budget | None = None
    """Ceilings on spending, in US dollars."""
    split: Split = Split()
    """The shares of train, validation and test, and what stays together."""
    hold_out: HoldOut = HoldOut()
    """Generators, domains or documents that appear in the test split alone."""
    attribution: bool = False
    """Add a subset with one human text and one per generator for each passage."""
    robustness: Robustness | None = None
    """Perturbed copies of the test split."""
    withdraw: list[Withdrawal] = []
    """Rows or documents whose text the next version must not hold."""
    restricted: bool = False
    """Mark the release as not for open publication. The default for claims."""
    schedule: Schedule | None = None
    """When `evenhand serve` builds this recipe."""

    _path: Path = PrivateAttr(Path(RECIPE_FILE))

    @property
    def folder(self) -> Path:
        return self._path.parent

    @property
    def file_name(self) -> str:
        return self._path.name

    @property
    def chunking(self) -> Chunk | None:
        return None if self.chunk == "none" else self.chunk

    @property
    def review_file(self) -> Path | None:
        return self.folder / Path(self.topics.review).expanduser() if self.topics.review else None

    @property
    def attributed(self) -> list[Generator]:
        """The classes of the attribution subset. One that is held out could never be learnt."""
        return [each for each in self.generators if each.name not in self.hold_out.generators]

    @property
    def paraphrases(self) -> bool:
        return bool(self.robustness and PARAPHRASE in self.robustness.attacks)

    def generator(self, name: str) -> Generator:
        return next(generator for generator in self.generators if generator.name == name)

    @model_validator(mode="before")
    @classmethod
    def _defaults_that_depend(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        blank = {key for key, value in values.items() if value is None} & cls.model_fields.keys() - {"chunk"}
        values = {key: value for key, value in values.items() if key not in blank}
        if values.get("chunk", "") in (None, False, "None"):
            values["chunk"] = "none"
        generators = values.get("generators")
        if isinstance(generators, list) and any(
            isinstance(each, dict) and each.get("column") for each in generators
        ):
            values.setdefault("chunk", "none")
        return {"chunk": "none", "restricted": True} | values if values.get("kind") == "claims" else values

    @model_validator(mode="after")
    def _keys_fit_kind(self) -> Self:
        if self.kind == "claims" and self.chunking:
            raise ValueError('claims are kept whole: remove "chunk"')
        if self.review_file and self.review_file.suffix.lower() != ".csv":
            raise ValueError(f"topics.review: {self.topics.review} is written as CSV; end its name with .csv")
        for key in CLAIMS_KEYS if self.kind != "claims" else ():
            if getattr(self, key) != Recipe.model_fields[key].default:
                raise ValueError(f'"{key}" needs "kind: claims"')
        return self

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        names = [generator.name for generator in self.generators]
        subsets = names + [ATTRIBUTION] * self.attribution
        if self.robustness:
            subsets += [attack_subset(name, attack) for name in names for attack in self.robustness.attacks]
        folded = [subset.lower() for subset in subsets]  # some file systems ignore case
        if repeated := [subset for subset in subsets if folded.count(subset.lower()) > 1]:
            raise ValueError(f'two subsets would be named "{repeated[0]}": give each generator its own name')
        paraphraser = self.robustness.paraphraser if self.robustness else None
        for name in filter(None, [*self.hold_out.generators, paraphraser]):
            if name not in names:
                raise ValueError(f'no generator is named "{name}"; there are {", ".join(names)}')
        if paraphraser and self.generator(paraphraser).provider == "recorded":
            raise ValueError(
                f'robustness: "{paraphraser}" is recorded text, and cannot be asked to paraphrase'
            )
        for index, generator in enumerate(self.generators):
            if generator.column and self.chunking:
                raise ValueError(
                    f'generators[{index}]: a recorded column pairs whole rows: set "chunk: none"'
                )
            if generator.task == "list" and self.kind != "claims":
                raise ValueError(f'generators[{index}]: "task: list" needs "kind: claims"')
            generator._port_matters = any(
                (other.model, other.endpoint) == (generator.model, generator.endpoint)
                and other.base_url != generator.base_url
                for other in self.generators[:index]
            )
        return self

    @model_validator(mode="after")
    def _can_attribute(self) -> Self:
        if self.attribution and len(self.attributed) < 2:
            raise ValueError("attribution needs two or more generators that are not held out")
        for each in self.attributed if self.attribution else ():
            if each.name == "human":
                raise ValueError('attribution has a class "human" already: give that generator another name')
            if each.path or each.task in ("list", "boundary", "mixed"):
                cause = "reads a file of unpaired text" if each.path else f'has "task: {each.task}"'
                raise ValueError(
                    f'attribution needs a wholly AI text for each passage, and "{each.name}" {cause}: '
                    "build it from a recipe of its own"
                )
        return self

    @model_validator(mode="after")
    def _tests_have_rows(self) -> Self:
        held, domains = self.hold_out, sorted({source.domain for source in self.sources})
        for name in held.domains:
            if name not in domains:
                raise ValueError(
                    f'hold_out: no source has the domain "{name}"; there are {", ".join(domains)}'
                )
        if (held.generators or self.robustness) and not (self.split.test or held.domains or held.documents):
            key = "hold_out" if held.generators else "robustness"
            raise ValueError(f'{key} needs a test split: give "test" a share under split')
        for index, each in enumerate(self.generators):
            if each.path and each.task in ("continue", "boundary", "mixed"):
                raise ValueError(
                    f'generators[{index}]: "task: {each.task}" needs each text beside its human one: '
                    "use column in place of path"
                )
        return self
