"""Word categories: the open ones, and the files of users who own LIWC."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path

from evenhand.audit.categories import CATEGORIES
from evenhand.audit.detectors.numbers import read_numbers
from evenhand.schemas.errors import InputError
from evenhand.schemas.inspection import Labelled
from evenhand.sources.documents import cell_text
from evenhand.sources.files import decode, read_bytes, reading
from evenhand.sources.grid import fold, is_missing
from evenhand.sources.tables import read_table, table_columns

_WORD = re.compile(
    r"[\u3040-\u30ff\u4e00-\u9fff]|[\w\u0300-\u036f\u0900-\u0963]+(?:(?:'|(?<=\d)[.,](?=\d))\w+)*"
)
_MAX_STEM = 60


def split_words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("’", "'"))


class Dictionary:
    """As in LIWC, a phrase beats a word, a whole word beats a stem, and a longer stem beats a shorter."""

    def __init__(self, categories: Sequence[str], entries: Iterable[tuple[str, str]]) -> None:
        self.categories = categories
        self._entries: dict[str, set[str]] = {}
        self._longest: dict[str, int] = {}  # by its first word, the most words in a phrase
        self._known: dict[str, set[str]] = {}
        for entry, category in entries:
            if words := split_words(entry):
                self._entries.setdefault(" ".join(words) + "*" * entry.endswith("*"), set()).add(category)
                self._longest[words[0]] = max(len(words), self._longest.get(words[0], 1))

    def count(self, words: Sequence[str]) -> Counter[str]:
        hits: list[str] = []
        done = 0
        for start, word in enumerate(words):
            if start < done:
                continue
            for size in range(min(self._longest.get(word, 1), len(words) - start), 0, -1):
                if found := self._find(word if size == 1 else " ".join(words[start : start + size])):
                    hits += [*found] * size
                    done = start + size
                    break
        return Counter(hits)

    def _find(self, phrase: str) -> set[str]:
        if phrase not in self._known:
            stems = (
                f"{phrase[:end]}*" for end in range(min(len(phrase), _MAX_STEM), phrase.rfind(" ") + 1, -1)
            )
            self._known[phrase] = next(filter(None, map(self._entries.get, (phrase, *stems))), set())
        return self._known[phrase]


def open_dictionary() -> Dictionary:
    entries = [(word, category) for category, words in CATEGORIES.items() for word in words.split()]
    entries += [(word, "personal_pronouns") for word, category in entries if "_person" in category]
    return Dictionary([*CATEGORIES, "personal_pronouns"], entries)


def read_dictionary(path: Path) -> Dictionary:
    """A LIWC .dic file: numbered categories between two lines of %, then entries with their numbers."""
    with reading(path.name):
        parts = re.split(r"(?m)^[ \t]*%[ \t]*$", "\n".join(decode(read_bytes(path)).splitlines()), maxsplit=2)
        if len(parts) != 3:
            raise InputError("is not a LIWC dictionary: its categories should stand between two lines of %")
        names = {int(number): name for number, name in re.findall(r"(?m)^[ \t]*(\d+)[ \t]+(\S+)", parts[1])}
        entries = []
        for line in filter(str.strip, parts[2].splitlines()):
            entry, _, rest = line.strip().partition("\t") if "\t" in line.strip() else _at_numbers(line)
            # Rules about a neighbouring word, "(02 134)125/464" or "(i) like", give way to the default.
            cells = [cell.rpartition("/")[2] for cell in re.sub(r"\([^()]*\)", "", rest).split()]
            for number in (int(cell) for cell in cells if cell.isdecimal() and "(" not in entry):
                if number not in names:
                    raise InputError(f'"{entry}" is in category {number}, which the header does not list')
                entries.append((entry.strip(), names[number]))
        if not entries:
            raise InputError("has no entries; each line should hold a word and its category numbers")
    return Dictionary(list(dict.fromkeys(names.values())), entries)


def _at_numbers(line: str) -> tuple[str, str, str]:
    first, *others = line.split()
    phrase = [first, *takewhile(lambda word: not word.isdecimal(), others)]
    return " ".join(phrase), " ", " ".join(others[len(phrase) - 1 :])


def read_scores(path: Path, rows: Sequence[Labelled]) -> dict[str, list[float]]:
    """LIWC's output for these rows. Its measures start at WC, and a column before that has the text or id."""
    columns = table_columns(path, expected=["WC"])
    first = next((place for place, column in enumerate(columns) if fold(column) == "wc"), None)
    if first is None:
        raise InputError(f"{path.name}: has no WC column; give LIWC's own output, or a .dic file")
    keys, measures = columns[:first], columns[first:]
    cells = [({key: cell_text(row[key]) for key in keys}, row) for row in read_table(path)]

    def matches(key: str, names: Iterable[str]) -> list[Mapping[str, object] | None]:
        scored = {_spaced(own[key]).removesuffix(".txt"): row for own, row in cells}
        return [scored.get(_spaced(name).removesuffix(".txt")) for name in names]

    # Texts come first, because a column of labels or segments can look like one of numeric ids.
    tries = [matches(key, [getattr(row, part) for row in rows]) for part in ("text", "id") for key in keys]
    best = min(tries, key=lambda found: found.count(None), default=[None] * len(rows))
    if None in best:
        raise InputError(
            f"{path.name}: has no scores for {best.count(None):,} rows, such as {rows[best.index(None)].id}; "
            "run LIWC on the same texts and keep their text or id column before WC"
        )
    return _numbers({name: [cell_text(row[name]).strip() for row in best if row] for name in measures}, path)


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _numbers(columns: Mapping[str, Sequence[str]], path: Path) -> dict[str, list[float]]:
    """One decimal mark holds for the whole file. A column with no number in it is someone's remarks."""
    distinct = list({cell for cells in columns.values() for cell in cells})
    meanings = dict(zip(distinct, read_numbers(distinct), strict=True))
    measured = {name: cells for name, cells in columns.items() if any(map(meanings.get, cells))}
    for name, cells in measured.items():
        # LIWC leaves a cell blank where a measure is undefined.
        if bad := [cell for cell in cells if len(meanings[cell]) != 1 and not is_missing(cell)]:
            raise InputError(f'{path.name}: {name} is "{bad[0][:40]}" in one row; write it as a plain number')
    return {name: [(meanings[cell] or [math.nan])[0] for cell in cells] for name, cells in measured.items()}
