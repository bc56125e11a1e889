"""Which columns of someone's table hold what, and which labels mean human."""

import os
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from evenhand.schemas.errors import InputError
from evenhand.schemas.ids import content_id
from evenhand.schemas.inspection import Labelled
from evenhand.sources.documents import cell_text
from evenhand.sources.grid import fold, is_missing
from evenhand.sources.tables import read_table, table_columns

MAX_GENERATORS = 300
_MAX_KINDS = 20_000

# Column names as `fold` spells them, likeliest first.
_USUAL = {
    "text": "text, generation, content, body, essay, article, claim, sentence, passage, answer, response",
    "label": "label, labels, generated, is ai, ai generated, is generated, is human, class, target",
    "generator": "model, generator, llm type, llm, model name",
    "split": "split, partition",
    "id": "id",
    "pair": "pair id",
    "passage": "passage id",
    "group": "group id",
    "attack": "attack",
    "publisher": "publisher",
}
_PAIRS = (("human", "ai"), ("human text", "ai text"), ("human text", "machine text"), ("human", "machine"))
# The columns that identify a layout, and those of them whose part differs from the usual.
_KNOWN: dict[str, tuple[set[str], dict[str, str]]] = {
    "evenhand": ({"text", "label", "subset", "pair id", "group id"}, {"generator": "subset"}),
    "RAID": ({"generation", "model", "attack"}, {"text": "generation", "passage": "source id"}),
    "MAGE": ({"text", "label", "src"}, {"generator": "src"}),
    "DetectRL": ({"text", "label", "llm type"}, {"generator": "llm type"}),
    "SemEval-2024 Task 8": ({"text", "label", "model", "source"}, {}),
}
_HUMAN = re.compile(
    r"(?:humans?|real|person|original|authentic|genuine|h)(?: ?(?:written|generated|text))?|hwt"
)
_AI = re.compile(
    r"(?:ai|machine|llm|fake|synthetic|generated|bot|model|m)(?: ?(?:written|generated|text))?|mgt"
)
_YES, _NO = {"1", "1.0", "true", "yes", "y"}, {"0", "0.0", "false", "no", "n"}
_MAGE = re.compile(r".*?_(?:machine_(?:continuation_|topical_|specified_)?(.+)|(human(?:_.+)?|gpt.+))")
_SPLIT = re.compile(r"(?<![a-z])(?:(train)(?:ing)?|(test)|val|valid|validation|dev)(?![a-z])")


class NoLayout(InputError):
    """A table that has no text and label at all."""


class Columns(NamedTuple):
    """What the user says of a table. The rest is inferred."""

    text: str | None = None
    label: str | None = None
    generator: str | None = None
    split: str | None = None
    human_label: str | None = None
    pair: tuple[str, str] | None = None


class Kind(NamedTuple):
    """A row's label, generator and attack, as the table spells them."""

    label: str
    generator: str
    attack: str


class Meaning(NamedTuple):
    human: bool
    subset: str


class Layout(NamedTuple):
    name: str
    path: Path
    file: str  # what messages call it
    columns: Mapping[str, str]  # by part; a table of pairs has `ai` beside `text`, and no `label`
    kinds: Mapping[Kind, Meaning | None]  # None for rows that are left out

    @property
    def summary(self) -> str:
        parts = ", ".join(f'{part} from "{column}"' for part, column in self.columns.items())
        human = {kind.label for kind, meaning in self.kinds.items() if meaning and meaning.human}
        return f"{self.file}: {parts}" + f"; human is label {_some(sorted(human))}" * bool(human)


def recognise(path: Path, file: str, given: Columns) -> Layout:
    named = [name for name in (*(given.pair or ()), given.text, given.label) if name]
    present = {fold(column): column for column in table_columns(path, file, named)}
    if "src" in present and not _is_mage(path, file):
        del present["src"]
    name, columns = _columns(present, given)
    if "text" not in columns or not columns.keys() & {"label", "ai"}:
        raise NoLayout(
            f"{file}: cannot tell which columns hold the text and the label; name them with --text and "
            f"--label, or a human and an AI column with --pair. Its columns are {_some(present.values(), 30)}"
        )

    kinds: set[Kind] = set()
    for row in _cells(path, file, columns):
        kinds.add(_kind(row))
        if len(kinds) > _MAX_KINDS:
            break
    generators = {kind.generator: _generator(kind.generator, name) for kind in kinds}
    if len(kinds) > _MAX_KINDS or len(set(generators.values())) > MAX_GENERATORS:
        raise InputError(
            f"{file}: has over {MAX_GENERATORS} different labels or generators; name the right columns with "
            "--label and --generator"
        )
    if "ai" in columns:
        return Layout(name, path, file, columns, {k: Meaning(False, k.generator or "ai") for k in kinds})

    human = _human_labels(kinds, generators, columns["label"], given.human_label, file)
    # A table of nothing but perturbed rows is audited as it stands.
    any_clean = any(map(_is_clean, kinds))
    meanings = {
        kind: _meaning(_said(kind.label) in human, generators[kind.generator], kind.label)
        if _said(kind.label) and (_is_clean(kind) or not any_clean)
        else None
        for kind in kinds
    }
    return Layout(name, path, file, columns, meanings)


def short_names(layouts: Sequence[Layout]) -> list[str]:
    """Each file's path from the folder that holds them all, which tells nothing of the machine."""
    paths = [layout.path.absolute() for layout in layouts]
    folder = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(folder).as_posix() for path in paths]


def read_labelled(layout: Layout, prefix: str = "") -> Iterator[Labelled | str]:
    """Each text, or the reason why it is left out. `prefix` keeps the ids of several files apart."""
    seen: set[str] = set()
    named = _split(layout.path.name) or _split(layout.path.parent.name, whole=True)
    for number, row in enumerate(_cells(layout.path, layout.file, layout.columns), 1):
        kind, key = _kind(row), row.get("id", "")
        if not key or key in seen:
            key = f"row {number}"
        seen.add(key)
        meaning = layout.kinds.get(kind)
        if meaning is None:
            yield "perturbed by an attack" if _said(kind.label) else "without a label"
            continue
        split = _said(row.get("split", ""))
        others = (row.get(part, "") for part in ("pair", "passage", "group", "publisher"))
        first = Labelled(
            prefix + key, row["text"], *meaning, _split(split, whole=True) or split or named, *others
        )
        texts = [first]
        if "ai" in row:
            first = first._replace(pair=f"{prefix}{number}", passage=first.passage or content_id(first.text))
            texts = [
                first._replace(id=f"{first.id}:human", human=True),
                first._replace(id=f"{first.id}:ai", text=row["ai"]),
            ]
        whole = all(each.text.strip() for each in texts)
        yield from (each if whole else "empty, or paired with an empty text" for each in texts)


def _columns(present: Mapping[str, str], given: Columns) -> tuple[str, dict[str, str]]:
    name = next((name for name, (needed, _) in _KNOWN.items() if needed <= present.keys()), "table")
    own = _KNOWN[name][1] if name in _KNOWN else {}
    columns = {}
    for part, usual in _USUAL.items():
        if found := [present[each] for each in own.get(part, usual).split(", ") if each in present]:
            columns[part] = found[0]
    columns |= {part: value for part in _USUAL if isinstance(value := getattr(given, part, None), str)}

    pair = given.pair
    if not pair and not given.label and not given.text and "text" not in present:
        pair = next(((present[a], present[b]) for a, b in _PAIRS if {a, b} <= present.keys()), None)
    if pair:
        columns.pop("label", None)
        return "pairs", columns | {"text": pair[0], "ai": pair[1]}
    if "label" not in columns and "generator" in columns:
        columns["label"] = columns["generator"]
    return name, columns


def _cells(path: Path, file: str, columns: Mapping[str, str]) -> Iterator[dict[str, str]]:
    for row in read_table(path, list(dict.fromkeys(columns.values())), name=file):
        yield {part: cell_text(row[column]) for part, column in columns.items()}


def _kind(row: Mapping[str, str]) -> Kind:
    return Kind(row.get("label", "").strip(), row.get("generator", "").strip(), row.get("attack", "").strip())


@lru_cache(_MAX_KINDS)
def _said(cell: str) -> str:
    """A label, however it was typed. Empty where it stands for no value. -1 stays apart from 1."""
    text = unicodedata.normalize("NFKC", cell).strip().removesuffix(".").replace("−", "-")
    return "" if is_missing(text) else "-" * bool(re.match(r"-\d", text)) + fold(text)


def _is_clean(kind: Kind) -> bool:
    return _said(kind.attack) in {"", "none", "clean", *_NO}


def _is_mage(path: Path, file: str) -> bool:
    """Other tables have a `src` too, and their labels must not be turned round."""
    rows = islice(read_table(path, ["src"], name=file), 1000)
    return any(_MAGE.fullmatch(cell_text(row["src"])[:200]) for row in rows)


def _generator(cell: str, layout: str) -> str:
    if layout != "MAGE":
        return cell
    found = _MAGE.fullmatch(cell[:200])
    return (found[1] or found[2]) if found else cell.partition("_")[2] or cell


def _human_labels(
    kinds: Collection[Kind], generators: Mapping[str, str], column: str, given: str | None, file: str
) -> set[str]:
    """The folded labels that mean human."""
    labels = {_said(kind.label) for kind in kinds} - {""}
    if given is not None:
        if _said(given) not in labels:
            raise InputError(f'{file}: "{column}" has no label "{given}"; it has {_some(sorted(labels))}')
        return {_said(given)}
    spelt = set(filter(_HUMAN.fullmatch, labels))
    if spelt or all(map(_AI.fullmatch, labels)):
        return spelt | (labels & _NO)

    # Numbers go both ways, so the generator column decides where it calls some rows human.
    named = (kind for kind in kinds if _said(kind.label) and _said(kind.generator))
    votes = {(_said(kind.label), _is_human(generators[kind.generator])) for kind in named}
    human, other = ({label for label, vote in votes if vote == side} for side in (True, False))
    if len(human) == 1 and not human & other:
        return human
    if labels <= _YES | _NO:
        flipped = _HUMAN.fullmatch(fold(column).removeprefix("is "))
        by_name = any("_machine_" in kind.generator and _said(kind.label) in _NO for kind in kinds)
        return labels & (_YES if flipped or by_name else _NO)
    raise InputError(
        f'{file}: cannot tell which label in "{column}" means human: {_some(sorted(labels))}; '
        "name it with --human-label"
    )


def _is_human(name: str) -> bool:
    return bool(_HUMAN.fullmatch(_said(name)))


def _meaning(human: bool, generator: str, label: str) -> Meaning:
    if _said(generator) and not _is_human(generator):
        return Meaning(human, generator)
    if human:
        return Meaning(True, "")
    generic = _AI.fullmatch(_said(label)) or _said(label) in _YES | _NO
    return Meaning(False, "ai" if generic else label)


def _split(name: str, whole: bool = False) -> str:
    found = (_SPLIT.fullmatch if whole else _SPLIT.search)(name.lower())
    return (found[1] or found[2] or "validation") if found else ""


def _some(values: Iterable[str], most: int = 8) -> str:
    shown = [value[:40] for value in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))
