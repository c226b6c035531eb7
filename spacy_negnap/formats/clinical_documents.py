"""What HL7 v2, FHIR and C-CDA have in common: documents, which are read as a table's records."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError, NegnapWarning
from .columns import Columns
from .rows import BadRow, ReadOptions, RowStream, is_placeholder_id
from .tables import row_for_each_text, shared_fields

# The columns that a user can name with --by, --keep and --id-column. `_cells` has the same order.
_COLUMN_NAMES = ("note_id", "patient_id", "date", "encounter_id", "title", "status", "text")
# HL7's form of a time, which may stop after any part: "20240305" or "20240305083000.5+0100".
_TIMESTAMP = re.compile(
    r"(?P<year>\d{4})(?P<month>\d\d)?(?P<day>\d\d)?"
    r"(?:(?P<hour>\d\d)(?P<minute>\d\d)?(?P<second>\d\d)?(?:\.\d+)?)?"
    r"(?:(?P<zone_hours>[+-]\d\d)(?P<zone_minutes>\d\d))?"
)


class NoNotesError(InputError):
    """A valid file that holds things other than notes. In a folder, such a file is passed over."""


class IssuedId(NamedTuple):
    """An id, which is unique only among the ids of one issuer.

    value: The id, or "" if there is none.
    issuer: The hospital or system that gave it out, or "" if that is not stated.
    """

    value: str
    issuer: str = ""


@dataclass
class Document:
    """A note and what its file says about it. A field that the file does not give is "".

    place: Where the document is in its file, such as "line 7".
    note_id: The id of the document, report or order.
    patient_id: The patient's id, such as a medical record number.
    issuer: The hospital or system that gave the patient that id.
    date: The date of the care or of the note, in ISO 8601.
    encounter_id: The id of the visit.
    title: The document's title or type, such as "Discharge summary".
    status: The document's status in its own format's words, such as "F" or "final".
    text: The note.
    """

    place: str | None
    note_id: str = ""
    patient_id: str = ""
    issuer: str = ""
    date: str = ""
    encounter_id: str = ""
    title: str = ""
    status: str = ""
    text: str = ""


class LeftOut(NamedTuple):
    """A document that is not to be labelled.

    reason: Why not, worded to follow a count, as in "2 withdrawn".
    """

    reason: str


Documents = Iterator[Document | LeftOut | BadRow]


class _PatientId(str):
    """A patient's id that carries its issuer through a row's `kept` to `with_patients_apart`."""

    issuer = ""


def read_documents(
    documents: Documents, options: ReadOptions, source: str, wanted: str
) -> RowStream:
    """Make a row of each document, and warn of how many were left out.

    documents: What a reader has found. If it has found nothing at all, `NoNotesError` is raised.
    options: The user's reading options, which may name a document's fields as columns.
    source: The input's name, for messages.
    wanted: What the reader looked for, worded to follow "it holds no".
    """
    columns = Columns.find(_COLUMN_NAMES, options, source)
    left_out: Counter[str] = Counter()
    is_empty = True
    for document in documents:
        is_empty = False
        if isinstance(document, LeftOut):
            left_out[document.reason] += 1
        elif isinstance(document, BadRow):
            yield document
        else:
            cells = _cells(document)
            fields = shared_fields(columns, cells)
            fields["converted"] = True
            yield from row_for_each_text(columns, fields, (document.place, cells), source)
    if is_empty:
        raise NoNotesError(source, None, f"it holds no {wanted}", "Give the file with the notes.")
    if left_out:
        counts = ", ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        warnings.warn(f"{source}: notes are left out ({counts}).", NegnapWarning, stacklevel=1)


def _cells(document: Document) -> list[str]:
    patient_id = _PatientId(document.patient_id)
    patient_id.issuer = document.issuer
    return [
        document.note_id,
        patient_id,
        document.date,
        document.encounter_id,
        document.title,
        document.status,
        document.text,
    ]


def with_patients_apart(records: RowStream) -> RowStream:
    """Keep apart two patients who got the same number from different hospitals.

    The patient who comes later gets `number@issuer` in each row's `kept`.

    records: All the rows and bad rows of a run. Those of other formats pass through unchanged.
    """
    first_issuers: dict[str, str] = {}
    for record in records:
        kept = record.get("kept") if isinstance(record, dict) else None
        if isinstance(kept, dict):
            for name, cell in kept.items():
                if isinstance(cell, _PatientId):
                    kept[name] = _unambiguous_id(str(cell), cell.issuer, first_issuers)
        yield record


def _unambiguous_id(number: str, issuer: str, first_issuers: dict[str, str]) -> str:
    if is_placeholder_id(number) or not issuer:
        return number
    first_issuer = first_issuers.setdefault(number, issuer)
    return number if issuer == first_issuer else f"{number}@{issuer}"


def iso_date(timestamp: str) -> str:
    """Rewrite an HL7 time in ISO 8601: 202403050830 becomes 2024-03-05T08:30:00.

    timestamp: A date or time from HL7 v2 or C-CDA. Any other text comes back the same.
    """
    found = _TIMESTAMP.fullmatch(timestamp.strip())
    if not found:
        return timestamp
    date = "-".join(part for part in found.group("year", "month", "day") if part)
    if found["hour"] is None:
        return date
    time = f"{found['hour']}:{found['minute'] or '00'}:{found['second'] or '00'}"
    zone = f"{found['zone_hours']}:{found['zone_minutes']}" if found["zone_hours"] else ""
    return f"{date}T{time}{zone}"
