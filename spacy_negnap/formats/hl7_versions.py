"""A feed sends a report again when it is finished, corrected or withdrawn. The last one counts."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, dataclass
from enum import Enum, auto
from typing import NamedTuple

from .clinical_documents import Document, Documents, LeftOut
from .rows import BadRow, is_placeholder_id


class Change(Enum):
    """What a report does to an earlier one with the same id."""

    NONE = auto()
    ADDENDUM = auto()
    #: It replaces the observations that it names, and leaves the others.
    CORRECTION = auto()
    REPLACEMENT = auto()
    WITHDRAWAL = auto()


class Part(NamedTuple):
    """One observation, by its code and name. One that was deleted has no text."""

    code: str
    name: str
    text: str


@dataclass
class Report:
    """`service` tells apart the orders that share a number. `replaces` is another document's id."""

    document: Document
    parts: list[Part]
    change: Change
    service: str
    is_unfinished: bool
    replaces: str

    def key(self, note_id: str) -> str | None:
        """What the versions of one report share, or None if that cannot be told."""
        patient = self.document.patient_id, self.document.issuer
        return None if is_placeholder_id(note_id) else json.dumps([*patient, self.service, note_id])


def latest_versions(reports: Iterable[Report | BadRow]) -> Documents:
    """The documents as they stand at the end, which wait in a nameless temporary database."""
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE report (key, place, is_unfinished, document, parts)")
        store.execute("CREATE INDEX by_key ON report (key)")
        for report in reports:
            yield from [report] if isinstance(report, BadRow) else _apply(report, store)
        for fields, parts in store.execute("SELECT document, parts FROM report ORDER BY rowid"):
            text = _text([Part(*part) for part in json.loads(parts)])
            yield Document(**json.loads(fields) | {"text": text}) if text else LeftOut("withdrawn")


def _apply(report: Report, store: sqlite3.Connection) -> Documents:
    key, place, parts = report.key(report.document.note_id), report.document.place, report.parts
    if report.change is Change.WITHDRAWAL:
        store.execute("DELETE FROM report WHERE key = ?", (key,))
        yield LeftOut("withdrawn")
        return
    if not parts:
        return
    if store.execute("DELETE FROM report WHERE key = ?", (report.key(report.replaces),)).rowcount:
        yield LeftOut("superseded")
    earlier = "FROM report WHERE key = ? AND place != ?"
    versions = store.execute(f"SELECT is_unfinished, parts {earlier}", (key, place)).fetchall()
    was_unfinished = bool(versions) and versions[-1][0]
    if versions and not was_unfinished and report.is_unfinished and report.change is Change.NONE:
        yield LeftOut("superseded")  # it has come after the final report
        return
    if was_unfinished or (versions and report.change is not Change.NONE):
        store.execute(f"DELETE {earlier}", (key, place))
        old_parts = [Part(*part) for _, stored in versions for part in json.loads(stored)]
        if report.change is Change.ADDENDUM:
            parts = old_parts + parts
        elif report.change is Change.CORRECTION:
            named = {part.code for part in parts}
            parts = [part for part in old_parts if part.code not in named] + parts
        else:
            yield LeftOut("superseded")
    values = key, place, report.is_unfinished, json.dumps(asdict(report.document))
    store.execute("INSERT INTO report VALUES (?, ?, ?, ?, ?)", (*values, json.dumps(parts)))


def _text(parts: list[Part]) -> str:
    """Where a report has several observations, their names are its headings."""
    parts = [part for part in parts if part.text.strip()]
    if len({part.name for part in parts}) < 2:
        return "\n".join(part.text for part in parts)
    return "\n\n".join(map(_under_its_name, parts))


def _under_its_name(part: Part) -> str:
    name = part.name.rstrip(": ")
    has_heading = part.text.lstrip().lower().startswith(f"{name.lower()}:")
    return part.text if has_heading or not name else f"{name}:\n{part.text}"
