"""The review file, in which a person keeps or drops single claims."""

import csv
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from evenhand.curation.claims.fold import Claim
from evenhand.curation.claims.screen import PREFIX
from evenhand.release.cells import safe_cell
from evenhand.schemas.errors import InputError
from evenhand.schemas.topics import UNASSIGNED
from evenhand.sources.documents import cell_text
from evenhand.sources.grid import fold
from evenhand.sources.tables import read_table, table_columns

_COLUMNS = ("id", "decision", "topic", "text", "publishers")
_DECISIONS = {"keep": True, "drop": False}


def _claim_id(cell: object) -> str:
    return cell_text(cell).strip().lower().removeprefix(PREFIX)


def read_decisions(path: Path) -> dict[str, bool]:
    """Whether to keep, for each claim that has a decision."""
    decisions: dict[str, bool] = {}
    for number, row in enumerate(read_table(path, _COLUMNS[:2]), 1):
        claim, decision = _claim_id(row["id"]), fold(cell_text(row["decision"])).removesuffix(".")
        if not decision:
            continue
        if decision not in _DECISIONS:
            raise InputError(
                f'{path.name}: row {number}: the decision is "{decision[:40]}"; write keep or drop'
            )
        if len(claim) != 20 or claim.strip("0123456789abcdef"):
            raise InputError(
                f'{path.name}: row {number}: "{claim[:40]}" is no id; copy it from "evenhand topics"'
            )
        if decisions.setdefault(claim, _DECISIONS[decision]) != _DECISIONS[decision]:
            raise InputError(
                f"{path.name}: row {number}: {PREFIX}{claim} is both kept and dropped; delete one row"
            )
    return decisions


def decide(claim: Claim, decisions: Mapping[str, bool], selected: bool) -> bool:
    """A decision on any of a claim's wordings holds for the claim, and one to drop it comes first."""
    made = [decisions[name] for name in (claim.id, *claim.variants) if name in decisions]
    return all(made) if made else selected


def update_review(path: Path, selected: Iterable[tuple[Claim, int]], withdrawn: Collection[str]) -> None:
    """Add the selected claims that the file lacks, and take out withdrawn ones. All else in it stays."""
    header = table_columns(path, path.name, _COLUMNS[:2]) if path.exists() else list(_COLUMNS)
    column = {key: next((each for each in header if fold(each) == key), key) for key in _COLUMNS}
    before = [
        {key: cell_text(cell) for key, cell in row.items()}
        for row in (read_table(path) if path.exists() else ())
    ]
    rows = {_claim_id(row.get(column["id"])) for row in before}
    after = [dict(row) for row in before if _claim_id(row.get(column["id"])) not in withdrawn]
    topics = {}
    for claim, topic in selected:
        topics[claim.id] = "none" if topic == UNASSIGNED else str(topic)
        if claim.id not in rows:
            # The prefix keeps a spreadsheet from reading an id such as 12e345... as a number.
            cells = (PREFIX + claim.id, "", topics[claim.id], claim.text, " | ".join(claim.publishers))
            after.append(dict(zip(column.values(), cells, strict=True)))
    for row in after:
        if column["topic"] in row:
            row[column["topic"]] = topics.get(_claim_id(row[column["id"]]), row[column["topic"]])
    if after == before and path.exists():
        return
    draft = path.with_name(f".{path.name}.new")
    # Excel reads UTF-8 only after a byte order mark. Quotes keep a ";" inside its cell in every locale.
    with draft.open("w", encoding="utf-8-sig", newline="") as file:
        names = dict.fromkeys([*header, *(key for row in after for key in row)])
        writer = csv.DictWriter(file, names, quoting=csv.QUOTE_ALL)
        writer.writeheader()
        writer.writerows({key: safe_cell(cell) for key, cell in row.items()} for row in after)
    draft.replace(path)
