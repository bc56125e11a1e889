"""`readers`: blind sheets for a reader study, and its results once they are filled."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from evenhand.audit.readers import choose_texts, deal, judge_votes
from evenhand.audit.sheets import LONGEST_TEXT, SHEETS, read_answers, sheet_files
from evenhand.audit.subsets import Row, has_both_classes, kind_of, read_rows
from evenhand.release.beside import Folder, folder_beside
from evenhand.release.integrity import open_intact
from evenhand.release.read import Release
from evenhand.schemas.errors import InputError
from evenhand.schemas.study import Key, Study
from evenhand.schemas.tables import AI, SPLITS

KEY_FILE = "study-key.json"
RESULTS_FILE = "results.json"
DEFAULT_SHARE = 0.6
_MOST_READERS = 10_000
Place = str | os.PathLike[str]


def _rows(release: Release, wanted: Sequence[str], split: str) -> list[Row]:
    """By default, of the subsets whose texts have one writer each and no attack."""
    found = []
    for name in dict.fromkeys(wanted or release.subsets):
        rows = [
            row for part in (SPLITS if split == "all" else [split]) for row in read_rows(release, name, part)
        ]
        if wanted or kind_of(rows) == "detection":
            found += rows
    overlong = {row.group_id for row in found if len(row.text) > LONGEST_TEXT}
    found = [row for row in found if row.group_id not in overlong]
    if not has_both_classes(found):
        raise InputError(
            f"{release.location} has no human and AI texts of up to {LONGEST_TEXT:,} characters "
            f"in the {split} split: choose others with --split or --subset"
        )
    return found


def _cap(cap: float | str | None, texts: int) -> int:
    """A number of texts, or a share of them all."""
    try:
        value = float(str(cap or DEFAULT_SHARE).removesuffix("%")) / (100 if str(cap).endswith("%") else 1)
    except ValueError:
        value = 0
    if not 0 < value < math.inf or cap == 0:
        raise InputError(f"--cap {cap}: give a number of texts, such as 40, or a share, such as 60%")
    is_share = value < 1 or str(cap).endswith("%")
    return max(1, int(value * texts + 1e-9)) if is_share else int(value)


def _read_key(folder: Folder) -> Key | None:
    path = f"{folder.root}/{KEY_FILE}"
    try:
        return Key.model_validate_json(folder.files.cat_file(path)) if folder.files.exists(path) else None
    except (ValidationError, OSError):
        raise InputError(
            f"{folder.location}/{KEY_FILE} is damaged: delete it, and export again as before"
        ) from None


def _summary(folder: Folder, key: Key) -> Study:
    texts = {item.id: item for item in key.items}.values()
    return Study(
        path=folder.location,
        human_texts=sum(item.label != AI for item in texts),
        ai_texts=Counter(sorted(item.subset for item in texts if item.label == AI)),
        sheets=Counter(item.reader for item in key.items),
    )


def _export(folder: Folder, key: Key, rows: Sequence[Row]) -> None:
    """Never over a sheet that is there, which may have been filled."""
    if _read_key(folder) not in (None, key):
        raise InputError(
            f"{folder.location} holds another study, whose sheets need its key: give a new folder with --out"
        )
    texts, lines = {row.id: row.text for row in rows}, defaultdict(list)
    for item in key.items:
        lines[item.reader].append((item.code, texts[item.id]))
    contents = {KEY_FILE: key.model_dump_json(indent=1).encode()}
    for reader, own in lines.items():
        for suffix, make in SHEETS.items():
            name = f"sheets/{reader}.{suffix}"
            if not folder.files.exists(f"{folder.root}/{name}"):
                contents[name] = make(own)
    folder.write(contents)


def _score(release: Release, filled: Sequence[Path], out: Place | None) -> Study:
    nearby = (
        each
        for each in (filled[0].absolute(), *filled[0].absolute().parents[:2])
        if (each / KEY_FILE).is_file()
    )
    folder = folder_beside(release, "readers", "study", out or next(nearby, None))
    if not (key := _read_key(folder)):
        raise InputError(
            f"{folder.location} has no {KEY_FILE}: name the folder of the sheets' study with --out"
        )
    if key.digest != release.record.digest:
        raise InputError(
            f"{folder.location} is a study of another release: name the version that it was made from"
        )
    answers = read_answers(sheet_files(filled), {item.code for item in key.items})
    if not answers:
        raise InputError(f'{filled[0]}: no sheet has an answer; readers fill the column "human or AI"')
    groups: dict[str, str] = {}
    for name in release.data_files():
        groups.update(zip(*release.table(name, ["id", "group_id"]).to_pydict().values(), strict=True))
    judgement, notes = judge_votes(key.items, answers, groups), []
    if late := [
        f"{name} {each.given - each.answered}"
        for name, each in judgement.readers.items()
        if each.answered < each.given
    ]:
        notes.append(
            f"{len(key.items) - len(answers)} of {len(key.items)} answers are missing: {', '.join(late)}."
        )
    if judgement.ties:
        notes.append(f"Texts with tied votes, which F1 and accuracy leave out: {judgement.ties}.")
    study = _summary(folder, key).model_copy(update={"judgement": judgement, "notes": notes})
    folder.write({RESULTS_FILE: f"{study.model_dump_json(indent=2, exclude={'path'})}\n".encode()})
    return study


def readers(
    release: Place,
    filled: Place | Sequence[Place] = (),
    *,
    texts: int = 50,
    votes: int = 3,
    cap: float | str | None = None,
    readers: int | None = None,
    subset: str | Sequence[str] = (),
    split: str = "test",
    seed: int = 0,
    out: Place | None = None,
) -> Study:
    """Write a study's sheets, with `texts` per set. Given `filled` sheets or their folder, score them."""
    opened = open_intact(release)
    if filled:
        return _score(
            opened, list(map(Path, [filled] if isinstance(filled, str | os.PathLike) else filled)), out
        )
    if texts < 1 or not 1 <= votes <= (votes if readers is None else readers) <= _MOST_READERS:
        raise InputError(
            f"--texts and --votes must be 1 or more, and --readers from --votes to {_MOST_READERS:,}"
        )
    rows = _rows(opened, [subset] if isinstance(subset, str) else subset, split)
    salt = opened.record.digest, seed
    groups = choose_texts(rows, texts, readers // votes if readers else math.inf, salt)
    items = deal(groups, votes, _cap(cap, sum(map(len, groups))), readers, salt)
    folder, key = (
        folder_beside(opened, "readers", "study", out),
        Key(digest=opened.record.digest, items=items),
    )
    _export(folder, key, rows)
    study = _summary(folder, key)
    if min(study.human_texts, *study.ai_texts.values(), texts) < texts:
        note = (
            f"Some sets have under {texts} texts: draw on more with --split all"
            + ", or add --readers" * bool(readers)
        )
        return study.model_copy(update={"notes": [f"{note}."]})
    return study
