"""The review page whose rows are the cells of a table of patients or notes."""

from collections import defaultdict
from collections.abc import Iterable
from typing import IO, Any

from ..batch.batches import Note
from ..batch.journal import digest_of
from ..batch.labeller import LabelSettings
from ..batch.tables.statuses import BY_NOTE, Cell, Evidence, StatusTable
from ..lang import DEFAULT_LANGUAGE
from ..types import Row
from .content import KEY_LENGTH, note_json, note_key
from .origin import origin_json
from .page import write_unit_page

HAS_OR_HAD, HAS_NOW = "has_or_had", "has_now"
#: What a reviewer is asked of a cell, and the statuses with which the table answers yes.
QUESTIONS = {HAS_OR_HAD: ("present", "historical"), HAS_NOW: ("present",)}

_SCRIPTS = ("cells", "cell_row", "cell_files", "cell_unit")
_ROLES = ("deciding", "conflicting", "other")
# A relative's illness, or a risk, contradicts nothing that is said of the patient.
_NEVER_IN_CONFLICT = {"hypothetical", "family"}


def write_cells(
    notes: Iterable[Note], file: IO[bytes], table: StatusTable, labelling: LabelSettings
) -> None:
    """Write the page of cells.

    Args:
        notes: Every labelled note, with or without mentions.
        file: Where the page goes.
        table: What groups the notes, and gives each cell its status.
        labelling: The settings that labelled the notes, for the page's downloads to record.
    """
    notes = list(notes)
    table = table.with_dates(map(table.date, notes))
    question = HAS_NOW if table.latest else HAS_OR_HAD
    groups: dict[Any, list[Note]] = defaultdict(list)
    for number, note in enumerate(notes):
        # As in the table, two notes with one id stay apart.
        groups[number if table.by == BY_NOTE else table.key(note)].append(note)
    language = labelling.language or DEFAULT_LANGUAGE
    found = (_group_json(group, table, question, language) for group in groups.values())
    settings = {
        "attributes": [question],
        "by": "note_id" if table.by == BY_NOTE else table.by,
        "latest": table.latest,
    }
    data = {
        "settings": settings,
        "origin": origin_json(labelling),
        "groups": [group for group in found if group["cells"]],
    }
    write_unit_page(file, _SCRIPTS, data)


def _group_json(notes: list[Note], table: StatusTable, question: str, language: str) -> Row:
    """One patient's notes and cells. Evidence names a mention by its place among all of theirs."""
    all_rows = [row for note in notes for row in note]
    rows = [row for row in all_rows if row["spans"]]
    spans = (span for row in rows for span in row["spans"])
    places = {id(span): place for place, span in enumerate(spans)}
    group_id = table.key(notes[0])
    # A decision holds for as long as the patient's notes do, whatever the terms and the model.
    identity = [table.by, group_id, sorted(map(note_key, all_rows)), question]
    cells = [
        {
            "key": digest_of([*identity, label])[:KEY_LENGTH],
            "label": label,
            "status": cell.status,
            "holds": cell.status in QUESTIONS[question],
            "evidence": _evidence_json(cell, question, places),
        }
        for label, cell in table.cells(notes).items()
    ]
    return {"id": group_id, "notes": [note_json(row, language) for row in rows], "cells": cells}


def _evidence_json(cell: Cell, question: str, places: dict[int, int]) -> list[Row]:
    """By role. Where the table goes by dates, the latest of each role is first."""
    latest_first = sorted(cell.evidence, key=lambda one: one.date or "", reverse=True)
    evidence = [
        {
            "mention": places[id(one.span)],
            "status": one.status,
            "role": _role(one, cell, question),
            "date": one.date or str(one.row.get("date") or ""),
        }
        for one in latest_first
    ]
    return sorted(evidence, key=lambda one: _ROLES.index(one["role"]))


def _role(evidence: Evidence, cell: Cell, question: str) -> str:
    if evidence.decides:
        return "deciding"
    statuses = {evidence.status, cell.status}
    if len(statuses) == 1 or statuses & _NEVER_IN_CONFLICT:
        return "other"
    has_ended = question == HAS_NOW and statuses == {"present", "historical"}
    return "conflicting" if "absent" in statuses or has_ended else "other"
