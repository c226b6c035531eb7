"""Telling which notes a table lacks, which have changed, and which it holds as they are.

A note is known by its id. Where that is a patient's number or a position in a file, the next
export can give it to another note, so such a note is known by its content.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from ... import __version__
from ...digests import digest_of
from ...formats.rows import PositionId, SharedId
from ..notes import Note
from ..tables.base import Table
from ..tables.statuses import StatusTable
from .ledger import Ledger
from .output import Fault

_UNIQUE_IDS = "Name unique ids with --id-column."
_REPEATED = ("an earlier note has its id", _UNIQUE_IDS)
_UNKNOWN = (
    "its id may not be its own, and the table has rows under that id which may be another note's",
    f"{_UNIQUE_IDS} Or start again with --overwrite.",
)
#: How much is added to an id that another note has taken.
SUFFIX_LENGTH = 13


@dataclass
class Arrival:
    """A note of the input, and its place in the ledger."""

    note: Note
    #: Its id in the output, and in the ledger, where each must be unique.
    shown_id: str
    ledger_id: str
    digest: str
    content_key: str | None
    #: Whether the ledger has a line for it, and whether that line still holds.
    is_known: bool = False
    is_current: bool = False
    fault: Fault | None = None

    def show_ledger_id(self) -> None:
        """A position means nothing outside its file, so the output gets the unique id too."""
        self.shown_id = self.ledger_id
        self.note = [{**row, "id": self.ledger_id} for row in self.note]

    def line(self) -> dict[str, Any]:
        return {
            "note_id": self.ledger_id,
            "digest": self.digest,
            "shared_id": None if self.shown_id == self.ledger_id else self.shown_id,
            "content_key": self.content_key,
        }


class Changes:
    """Compares one run's notes with a ledger."""

    def __init__(self, ledger: Ledger, table: Table) -> None:
        self._ledger, self._table = ledger, table
        #: The new notes whose id an earlier run had given to another.
        self.added_under_old_ids = 0
        # A database with no name spills to a private temporary file, which bounds the memory.
        self._met = sqlite3.connect("")
        self._met.execute("CREATE TABLE met (key TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def close(self) -> None:
        self._met.close()

    def compare(self, connection: sa.Connection, notes: Sequence[Note]) -> list[Arrival]:
        """An arrival for each note. Lines that lack a digest or a key of today's kind get one."""
        arrivals = list(map(self._arrival, notes))
        by_id = self._ledger.look_up(connection, "note_id", [a.shown_id for a in arrivals])
        keys = [arrival.content_key for arrival in arrivals if arrival.content_key]
        by_key = self._ledger.look_up(connection, "content_key", keys)
        amended = {}
        for arrival in arrivals:
            line = by_id.get(arrival.shown_id)
            if arrival.content_key:
                line = by_key.get(arrival.content_key) or self._without_own_id(arrival, line)
            elif self._times_met("id", arrival.shown_id) > 1:
                arrival.fault = _REPEATED
            elif line and line.content_key and not _has_same_content(arrival, line):
                arrival.fault = _UNKNOWN
            if line and not arrival.fault:
                self._recognise(arrival, line)
                known = {"digest": arrival.digest, "content_key": arrival.content_key}
                if arrival.is_current and (line.digest, line.content_key) != (*known.values(),):
                    amended[line.note_id] = known
        if amended:
            self._ledger.hold(connection)
            self._ledger.amend(connection, amended)
        return arrivals

    def _arrival(self, note: Note) -> Arrival:
        given, shown_id = note[0].get("id"), str(self._table.note_id(note))
        digest = digest_of([[row["text"], row.get("kept"), row.get("spans")] for row in note])
        content_key = None
        if isinstance(given, SharedId | PositionId):
            # A note keeps its key when it moves within its file. Copies are told apart by number.
            group = given.rpartition("-")[0] if isinstance(given, PositionId) else shown_id
            content_key = digest_of([group, digest, self._times_met("content", group, digest)])
        return Arrival(note, shown_id, shown_id, digest, content_key)

    def _without_own_id(self, arrival: Arrival, line: Any) -> Any:
        """Place a note whose key is new. Gives `line`, of the same id, if it is this note's."""
        is_numbered = isinstance(arrival.note[0]["id"], PositionId)
        if line and line.content_key is None:
            if line.digest and _has_same_content(arrival, line):
                if self._times_met("line", line.note_id) == 1:
                    return line
            elif is_numbered or line.digest is None:
                # With no key, there is no telling a new note from an old one that has moved.
                arrival.fault = _UNKNOWN
                return None
        if line or self._times_met("id", arrival.shown_id) > 1:
            self.added_under_old_ids += bool(line and line.run != self._ledger.run)
            arrival.ledger_id += f"~{arrival.content_key}"[:SUFFIX_LENGTH]
            if is_numbered:
                arrival.show_ledger_id()
        return None

    def _recognise(self, arrival: Arrival, line: Any) -> None:
        arrival.ledger_id, arrival.is_known = line.note_id, True
        if isinstance(arrival.note[0].get("id"), PositionId):
            arrival.show_ledger_id()
        # A cell is made from many notes, so their statuses must all mean the same.
        is_outdated = isinstance(self._table, StatusTable) and line.version != __version__
        is_same = line.digest is None or _has_same_content(arrival, line)
        arrival.is_current = is_same and not is_outdated

    def _times_met(self, *parts: str) -> int:
        """Count one more meeting in this run."""
        key = digest_of(parts)[:32]
        self._met.execute(
            "INSERT INTO met VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET times = times + 1", [key]
        )
        return self._met.execute("SELECT times FROM met WHERE key = ?", [key]).fetchone()[0]


def _has_same_content(arrival: Arrival, line: Any) -> bool:
    """Format 1 of the ledger took a digest of the texts alone."""
    if line.digest == arrival.digest:
        return True
    return line.digest == digest_of([row["text"] for row in arrival.note])
