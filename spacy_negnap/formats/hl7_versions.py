"""Keeping the latest version of each HL7 report.

A feed sends a report again when it is finished, corrected or withdrawn.
"""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import NamedTuple

from .clinical_documents import Document, Documents, LeftOut
from .rows import BadRow, is_placeholder_id

# Two reports in the same message have the same place, and are not versions of each other.
_EARLIER_VERSIONS = "FROM report WHERE key = ? AND place != ?"


class ReportChange(Enum):
    """What a report does to an earlier report with the same id."""

    #: The report does not say. It replaces an unfinished report, and stands beside a final one.
    NONE = auto()
    #: Its observations are added after the earlier ones.
    ADDENDUM = auto()
    #: It replaces the observations that it names, and leaves the others.
    CORRECTION = auto()
    #: It replaces the whole report.
    REPLACEMENT = auto()
    #: It removes the report.
    WITHDRAWAL = auto()


class Observation(NamedTuple):
    """One part of a report, such as its findings or its impression.

    code: The whole of OBX-3, by which a correction names the observation.
    name: The readable part of OBX-3, which may become a heading.
    text: The plain text, which is empty if the observation was deleted.
    """

    code: str
    name: str
    text: str


@dataclass
class Hl7Report:
    """One report as one message gives it.

    document: Its ids, date, title and status. The text is left empty.
    observations: Its text, part by part.
    change: What it does to an earlier report with the same id.
    service: The code of what was ordered, which tells apart orders that share a number.
    is_unfinished: Whether its status says that a final version is still to come.
    replaced_id: The id of a different document that it replaces, or "".
    """

    document: Document
    observations: list[Observation]
    change: ReportChange
    service: str
    is_unfinished: bool
    replaced_id: str


def latest_versions(reports: Iterable[Hl7Report | BadRow]) -> Documents:
    """Apply each report to the earlier ones, which wait in a temporary database that has no name.

    reports: A whole feed's reports, in the order in which they were sent.
    YIELDS: Bad rows and left-out reports as they are met, and then the documents that remain.
    """
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE report (key, place, is_unfinished, document, observations)")
        store.execute("CREATE INDEX by_key ON report (key)")
        for report in reports:
            if isinstance(report, BadRow):
                yield report
            else:
                yield from _apply(report, store)
        remaining = store.execute("SELECT document, observations FROM report ORDER BY rowid")
        for stored_document, stored_observations in remaining:
            document = Document(**json.loads(stored_document))
            document.text = _report_text(_load_observations(stored_observations))
            yield document if document.text else LeftOut("withdrawn")


def _apply(report: Hl7Report, store: sqlite3.Connection) -> Documents:
    """Update the store with one report, and yield a `LeftOut` for each report that is dropped."""
    key = _version_key(report, report.document.note_id)
    if report.change is ReportChange.WITHDRAWAL:
        store.execute("DELETE FROM report WHERE key = ?", (key,))
        yield LeftOut("withdrawn")
        return
    if not report.observations:
        return
    replaced_key = _version_key(report, report.replaced_id)
    if store.execute("DELETE FROM report WHERE key = ?", (replaced_key,)).rowcount:
        yield LeftOut("superseded")

    place = report.document.place
    query = f"SELECT is_unfinished, observations {_EARLIER_VERSIONS}"
    earlier_versions = store.execute(query, (key, place)).fetchall()
    observations = report.observations
    if earlier_versions:
        latest_was_unfinished, _ = earlier_versions[-1]
        if latest_was_unfinished or report.change is not ReportChange.NONE:
            store.execute(f"DELETE {_EARLIER_VERSIONS}", (key, place))
            if report.change in (ReportChange.ADDENDUM, ReportChange.CORRECTION):
                stored = [stored_observations for _, stored_observations in earlier_versions]
                observations = _surviving_observations(stored, report) + observations
            else:
                yield LeftOut("superseded")
        elif report.is_unfinished:
            yield LeftOut("superseded")  # this draft has arrived after the final report
            return
    document = json.dumps(asdict(report.document))
    values = (key, place, report.is_unfinished, document, json.dumps(observations))
    store.execute("INSERT INTO report VALUES (?, ?, ?, ?, ?)", values)


def _version_key(report: Hl7Report, note_id: str) -> str | None:
    """What all versions of one of this patient's reports share.

    A placeholder for an id gives None, which SQL finds equal to no other key.
    """
    if is_placeholder_id(note_id):
        return None
    return json.dumps([report.document.patient_id, report.document.issuer, report.service, note_id])


def _surviving_observations(stored_versions: list[str], report: Hl7Report) -> list[Observation]:
    """The earlier versions' observations that an addendum or a correction leaves standing."""
    earlier = []
    for stored in stored_versions:
        earlier += _load_observations(stored)
    if report.change is ReportChange.ADDENDUM:
        return earlier
    corrected_codes = {observation.code for observation in report.observations}
    return [observation for observation in earlier if observation.code not in corrected_codes]


def _load_observations(stored: str) -> list[Observation]:
    return [Observation(code, name, text) for code, name, text in json.loads(stored)]


def _report_text(observations: list[Observation]) -> str:
    """Where a report has observations with different names, the names become its headings."""
    with_text = [observation for observation in observations if observation.text.strip()]
    if len({observation.name for observation in with_text}) < 2:
        return "\n".join(observation.text for observation in with_text)
    return "\n\n".join(map(_with_heading, with_text))


def _with_heading(observation: Observation) -> str:
    heading = observation.name.rstrip(": ")
    has_heading = observation.text.lstrip().lower().startswith(f"{heading.lower()}:")
    if has_heading or not heading:
        return observation.text
    return f"{heading}:\n{observation.text}"
