"""What HL7 v2, FHIR and C-CDA have in common: documents, which are read as a table's rows."""

import re
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError, NegnapWarning
from .columns import Columns
from .rows import BadRow, ReadOptions, Records, is_placeholder_id
from .tables import for_each_column, shared_fields

COLUMNS = ("note_id", "patient_id", "date", "encounter_id", "title", "status", "text")
_TIMESTAMP = re.compile(
    r"(\d{4})(\d\d)?(\d\d)?(?:(\d\d)(\d\d)?(\d\d)?(?:\.\d+)?)?(?:([+-]\d\d)(\d\d))?"
)


class NoNotesError(InputError):
    """A sound file that holds other things than notes. In a folder, it is passed over."""


@dataclass
class Document:
    """A note and what its file says of it. `issuer` is who gave the patient that id."""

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
    """A document that is not to be labelled. `reason` fits after a count, as in "2 withdrawn"."""

    reason: str


Documents = Iterator[Document | LeftOut | BadRow]


class _PatientId(str):
    issuer = ""


def read_documents(documents: Documents, options: ReadOptions, source: str, wanted: str) -> Records:
    """A row for each document. `wanted` says what was looked for, in case there is none."""
    columns = Columns.find(COLUMNS, options, source)
    left_out, count = Counter[str](), 0
    for document in documents:
        count += 1
        if isinstance(document, LeftOut):
            left_out[document.reason] += 1
        elif isinstance(document, BadRow):
            yield document
        else:
            patient = _PatientId(document.patient_id)
            patient.issuer = document.issuer
            cells = [patient if n == "patient_id" else getattr(document, n) for n in COLUMNS]
            fields = {**shared_fields(columns, cells), "converted": True}
            yield from for_each_column(columns, fields, (document.place, cells), source)
    if not count:
        raise NoNotesError(source, None, f"it holds no {wanted}", "Give the file with the notes.")
    if left_out:
        counts = ", ".join(f"{number:,} {reason}" for reason, number in left_out.items())
        warnings.warn(f"{source}: notes are left out ({counts}).", NegnapWarning, stacklevel=1)


def with_patients_apart(records: Records) -> Records:
    """Where two hospitals gave the same number to a patient, the later one is `number@issuer`."""
    first_issuers: dict[str, str] = {}
    for record in records:
        if isinstance(record, dict) and isinstance(kept := record.get("kept"), dict):
            for name, cell in kept.items():
                if isinstance(cell, _PatientId):
                    kept[name] = _told_apart(str(cell), cell.issuer, first_issuers)
        yield record


def _told_apart(number: str, issuer: str, first_issuers: dict[str, str]) -> str:
    if is_placeholder_id(number) or not issuer:
        return number
    return number if first_issuers.setdefault(number, issuer) == issuer else f"{number}@{issuer}"


def iso_date(timestamp: str) -> str:
    """HL7's 202403050830 as 2024-03-05T08:30:00. Anything else comes back the same."""
    if not (found := _TIMESTAMP.fullmatch(timestamp.strip())):
        return timestamp
    year, month, day, hour, minute, second, zone_hours, zone_minutes = found.groups()
    date = "-".join(filter(None, (year, month, day)))
    if hour is None:
        return date
    zone = f"{zone_hours}:{zone_minutes}" if zone_hours else ""
    return f"{date}T{hour}:{minute or '00'}:{second or '00'}{zone}"
