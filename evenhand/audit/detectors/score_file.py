"""The user's own detector, as a table of row ids with scores or graded labels."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path

from evenhand.audit.detectors.labels import class_of, plain
from evenhand.audit.detectors.numbers import read_numbers
from evenhand.schemas.errors import InputError
from evenhand.schemas.tables import ROWS
from evenhand.sources.documents import cell_text
from evenhand.sources.grid import fold
from evenhand.sources.tables import read_table, table_columns

# In order of preference.
_SCORE_COLUMNS = (
    "score",
    "ai score",
    "ai probability",
    "probability",
    "prob",
    "prediction",
    "pred",
    "verdict",
)
_TRUTH_VALUES = {"true": 1.0, "false": 0.0}


def named(values: Iterable[str], most: int = 5) -> str:
    values = list(dict.fromkeys(values))
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(f'"{value[:40]}"' for value in values[:most]) + more


def _score_column(path: Path) -> str:
    columns = [column for column in table_columns(path, expected=["id"]) if fold(column) != "id"]
    folded = {fold(column): column for column in columns}
    if usual := [folded[name] for name in _SCORE_COLUMNS if name in folded]:
        return usual[0]
    # Beside the release's other columns, `label` is the truth and not a prediction.
    ours = {*map(fold, ROWS.names), "column 1", "unnamed: 0"}
    others = [column for name, column in folded.items() if name not in ours]
    if len(only := others or columns) == 1 and (others or "label" in folded):
        return only[0]
    raise InputError(
        f'{path.name}: cannot tell which column holds the scores; call it "score", or name it with '
        f"--score-column (there are {named(columns, 12) or 'no others'})"
    )


def _key(label: str) -> str | float:
    numbers = read_numbers([label])[0]
    return numbers[0] if numbers else plain(label) or label.strip()


def _meaning(value: str) -> float | None:
    numbers, meant = read_numbers([value])[0], class_of(value)
    return numbers[0] if len(numbers) == 1 else _TRUTH_VALUES.get(plain(value), meant)


def _mapped(cells: Sequence[str], mapping: Mapping[str, object], name: str) -> list[float]:
    values: dict[str | float, float] = {}
    for label, value in mapping.items():
        meaning = _meaning(cell_text(value))
        if meaning is None or values.setdefault(_key(cell_text(label)), meaning) != meaning:
            raise InputError(f'--map "{label}={value}": give each label once, with ai, human or a number')
    keys = {cell: _key(cell) for cell in dict.fromkeys(cells)}
    if unknown := [cell for cell, key in keys.items() if key not in values]:
        raise InputError(
            f"{name}: the mapping lacks {named(unknown, 8)}; "
            f'add --map "{unknown[0][:40]}=ai", or =human or a number'
        )
    return [values[keys[cell]] for cell in cells]


def _unmapped(cells: Sequence[str], ids: Sequence[str], name: str) -> list[float]:
    numbers = read_numbers(cells)
    if not any(numbers):
        meanings = {cell: _meaning(cell) for cell in dict.fromkeys(cells)}
        if None in meanings.values():
            raise InputError(
                f"{name}: has labels, not scores ({named(meanings, 8)}); say what each means with "
                f'--map "{cells[0][:40]}=ai", or =human or a number'
            )
        return [float(meanings[cell] or 0) for cell in cells]
    percents = any("%" in cell for cell in cells)
    for key, cell, values in zip(ids, cells, numbers, strict=True):
        where = f'{name}: the score of {key} is "{cell[:40]}"'
        if not values:
            raise InputError(f"{where}, which is not a number; correct it, or give labels a --map")
        if len(values) > 1:
            raise InputError(f"{where}, which may be {values[0]:g} or {values[1]:g}; write it as one of them")
        if percents and "%" not in cell and values[0] > 1:
            raise InputError(f"{where} among percentages; give every score a % sign, or none")
    return [values[0] for values in numbers]


def _entries(path: Path, known: Collection[str], column: str | None) -> Iterable[tuple[object, object]]:
    """A JSON object from ids to scores reads as one row, whose columns are the ids."""
    columns = table_columns(path, expected=["id"])
    if path.suffix.lower() == ".json" and any(each in known for each in columns):
        return (entry for row in read_table(path, columns) for entry in row.items())
    column = column or _score_column(path)
    return ((row["id"], row[column]) for row in read_table(path, ["id", column]))


def read_scores(
    path: Path,
    known: Collection[str],
    tests: Mapping[str, Sequence[str]],
    column: str | None = None,
    mapping: Mapping[str, object] | None = None,
) -> dict[str, float]:
    """Scores by id. `tests` has each subset's test ids: the file must have all of them or none."""
    name = path.name
    rows = [
        (cell_text(key).strip().lstrip("'").lower(), cell_text(cell).strip())
        for key, cell in _entries(path, known, column)
    ]
    rows = [row for row in rows if any(row)]
    if nameless := [cell for key, cell in rows if not key]:
        raise InputError(
            f"{name}: the row with the score {named(nameless)} has no id; restore it, or delete the row"
        )
    if unknown := [key for key, _ in rows if key not in known]:
        raise InputError(
            f"{name}: the release has no row with the id {named(unknown)}; "
            "score this version's rows, and keep their ids as text"
        )
    if repeated := [key for key, count in Counter(key for key, _ in rows).items() if count > 1]:
        raise InputError(f"{name}: repeats the id {named(repeated)}; give each row one score")
    scored = {key: cell for key, cell in rows if cell}
    begun = {subset: ids for subset, ids in tests.items() if any(key in scored for key in ids)}
    if not begun:
        raise InputError(f"{name}: scores no row of the test split; score those rows")
    for subset, ids in begun.items():
        if missing := [key for key in ids if key not in scored]:
            raise InputError(
                f"{name}: has no score for {len(missing):,} of the {len(ids):,} test rows of {subset} "
                f"({named(missing)}); score them all, since leaving some out would bias the figures"
            )
    cells = list(scored.values())
    values = _mapped(cells, mapping, name) if mapping else _unmapped(cells, list(scored), name)
    return dict(zip(scored, values, strict=True))
