"""The review page whose rows are the cells of a table of patients or notes."""

from collections.abc import Iterable
from typing import IO, NamedTuple

from ..digests import digest_of
from ..lang import DEFAULT_LANGUAGE
from ..types import Row
from .content import KEY_LENGTH, note_json, note_key
from .origin import Origin
from .page import write_unit_page

_HAS_OR_HAD = "has_or_had"
_HAS_NOW = "has_now"
# For each question that a reviewer may be asked of a cell, the statuses that answer yes.
_STATUSES_FOR_YES = {_HAS_OR_HAD: ("present", "historical"), _HAS_NOW: ("present",)}

_SCRIPTS = ("cells", "cell_row", "cell_files", "cell_unit")
_ROLES = ("deciding", "conflicting", "other")
# A relative's illness, or a risk, contradicts nothing that is said of the patient.
_NEVER_IN_CONFLICT = {"hypothetical", "family"}


class Evidence(NamedTuple):
    """A mention that counts in a cell.

    row: The labelled row that has the mention.
    span: The mention. It is the very object that is in the row's `spans`.
    status: What the mention counts as, such as "present".
    decides: Whether the cell has its status from this mention.
    date: The note's date in ISO form, or None if the table does not go by dates.
    """

    row: Row
    span: Row
    status: str
    decides: bool
    date: str | None


class Cell(NamedTuple):
    """One label's cell in one row of the table.

    status: What the table has in the cell.
    evidence: Every mention of the label that counts, whatever its status.
    """

    status: str
    evidence: list[Evidence]


class NoteGroup(NamedTuple):
    """What lies behind one row of the table.

    id: The row's key: a patient's or an encounter's number, or a note's id.
    rows: The labelled rows of all the notes with that key, with or without mentions.
    cells: The cells that are not empty, by label.
    """

    id: str
    rows: list[Row]
    cells: dict[str, Cell]


def write_cells(
    groups: Iterable[NoteGroup],
    file: IO[bytes],
    *,
    by: str,
    key_column: str,
    latest: str | None,
    origin: Origin,
) -> None:
    """Write the page that has a row for each cell.

    groups: The notes and cells of each of the table's rows. Those with no cell are left out.
    file: Where the page goes.
    by: The value of `--by`, which is part of the key that a decision is stored under.
    key_column: The name of the table's column of keys.
    latest: The column of dates, if the cells hold the latest status. The page then asks whether
        the patient has the condition now, and not whether they have or had it.
    origin: The run that labelled the notes, for the page's downloads to record.
    """
    question = _HAS_NOW if latest else _HAS_OR_HAD
    language = origin.language or DEFAULT_LANGUAGE
    data = {
        "settings": {"attributes": [question], "by": key_column, "latest": latest},
        "origin": origin.to_json(),
        "groups": [_group_json(group, by, question, language) for group in groups if group.cells],
    }
    write_unit_page(file, _SCRIPTS, data)


def _group_json(group: NoteGroup, by: str, question: str, language: str) -> Row:
    shown_rows = [row for row in group.rows if row["spans"]]
    # The page names a mention by its position among all the group's mentions.
    spans = (span for row in shown_rows for span in row["spans"])
    positions = {id(span): position for position, span in enumerate(spans)}
    # A decision holds for as long as the patient's notes do, whatever the terms and the model.
    identity = [by, group.id, sorted(map(note_key, group.rows)), question]
    cells = [
        {
            "key": digest_of([*identity, label])[:KEY_LENGTH],
            "label": label,
            "status": cell.status,
            "holds": cell.status in _STATUSES_FOR_YES[question],
            "evidence": _evidence_json(cell, question, positions),
        }
        for label, cell in group.cells.items()
    ]
    notes = [note_json(row, language) for row in shown_rows]
    return {"id": group.id, "notes": notes, "cells": cells}


def _evidence_json(cell: Cell, question: str, positions: dict[int, int]) -> list[Row]:
    """A cell's mentions, by role. Where the table goes by dates, a role has its latest first."""
    latest_first = sorted(cell.evidence, key=lambda evidence: evidence.date or "", reverse=True)
    mentions = [
        {
            "mention": positions[id(evidence.span)],
            "status": evidence.status,
            "role": _role(evidence, cell, question),
            "date": evidence.date or str(evidence.row.get("date") or ""),
        }
        for evidence in latest_first
    ]
    return sorted(mentions, key=lambda mention: _ROLES.index(mention["role"]))


def _role(evidence: Evidence, cell: Cell, question: str) -> str:
    if evidence.decides:
        return "deciding"
    statuses = {evidence.status, cell.status}
    if evidence.status == cell.status or statuses & _NEVER_IN_CONFLICT:
        return "other"
    if "absent" in statuses:
        return "conflicting"
    if question == _HAS_NOW and statuses == {"present", "historical"}:
        return "conflicting"
    return "other"
