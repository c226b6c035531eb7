"""Telling which notes a table lacks, which have changed, and which it holds as they are.

A note is known by its id. But an id that is a patient's number or a position in a file may belong
to another note in the next export. A note with such an id is known by its content key instead.
"""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from ... import __version__
from ...digests import digest_of
from ...formats.rows import PositionId, ProblemAndFix, SharedId
from ..notes import Note
from ..tables.base import Table
from ..tables.statuses import StatusTable
from .ledger import Ledger, LedgerLine

#: How many characters are added to an id that another note has taken.
ID_SUFFIX_LENGTH = 13
_NAME_UNIQUE_IDS = "Name unique ids with --id-column."
_REPEATED_ID = ProblemAndFix("an earlier note has its id", _NAME_UNIQUE_IDS)
_AMBIGUOUS_ID = ProblemAndFix(
    "its id may not be its own, and the table has rows under that id which may be another note's",
    f"{_NAME_UNIQUE_IDS} Or start again with --overwrite.",
)


@dataclass
class IncomingNote:
    """A note of the input, and how it compares with the ledger.

    note: The note, which is not labelled yet.
    output_id: The note's id in the output, which other notes may share.
    ledger_id: The note's id in the ledger, where each id is unique.
    digest: A digest of the note's texts, kept cells and spans.
    content_key: What the note is known by, or None if it has an id of its own.
    is_known: Whether the ledger has a line for the note.
    is_current: Whether the note's results in the database are up to date.
    fault: Why the note cannot be written, or None if it can.
    """

    note: Note
    output_id: str
    ledger_id: str
    digest: str
    content_key: str | None
    is_known: bool = False
    is_current: bool = False
    fault: ProblemAndFix | None = None


class ChangeDetector:
    """Compares one run's notes with a ledger. Close it afterwards.

    ledger: The ledger that the run's notes go into.
    table: The table that the labelled notes give.
    """

    def __init__(self, ledger: Ledger, table: Table) -> None:
        self._ledger = ledger
        self._table = table
        #: How many new notes had an id that an earlier run had given to another note.
        self.added_under_old_ids = 0
        # A database with no name spills to a private temporary file, which bounds the memory.
        self._counts = sqlite3.connect("")
        self._counts.execute("CREATE TABLE met (key TEXT PRIMARY KEY, times INTEGER) WITHOUT ROWID")

    def close(self) -> None:
        """Forget the ids that the run has met, and free their temporary file."""
        self._counts.close()

    def compare(self, connection: sa.Connection, notes: Sequence[Note]) -> list[IncomingNote]:
        """Find out which notes are new, which have changed, and which are up to date.

        The line of an unchanged note is amended if its digest or key is missing, or of an old kind.

        connection: A connection within a transaction.
        notes: The run's next notes. Each note must be given once, in the order of the input.
        RETURNS: One item for each note, in order.
        """
        incoming_notes = [self._identify(note) for note in notes]
        ids = [incoming.output_id for incoming in incoming_notes]
        keys = [incoming.content_key for incoming in incoming_notes if incoming.content_key]
        lines_by_id = self._ledger.lines_by_id(connection, ids)
        lines_by_key = self._ledger.lines_by_key(connection, keys)

        amendments = {}
        for incoming in incoming_notes:
            line_of_id = lines_by_id.get(incoming.output_id)
            if not incoming.content_key:
                line = self._match_by_id(incoming, line_of_id)
            elif incoming.content_key in lines_by_key:
                line = lines_by_key[incoming.content_key]
            else:
                line = self._match_new_key(incoming, line_of_id)
            if line is None:
                continue
            self._compare_with_line(incoming, line)
            if incoming.is_current and _needs_amending(line, incoming):
                cells = {"digest": incoming.digest, "content_key": incoming.content_key}
                amendments[line.note_id] = cells

        if amendments:
            self._ledger.lock(connection)
            self._ledger.amend(connection, amendments)
        return incoming_notes

    def _identify(self, note: Note) -> IncomingNote:
        given_id = note[0].get("id")
        output_id = str(self._table.note_id(note))
        digest = digest_of([[row["text"], row.get("kept"), row.get("spans")] for row in note])
        content_key = None
        if isinstance(given_id, PositionId):
            # The position is left out, so a note keeps its key when it moves within its file.
            input_name, _, _ = given_id.rpartition("-")
            content_key = self._content_key(input_name, digest)
        elif isinstance(given_id, SharedId):
            content_key = self._content_key(output_id, digest)
        return IncomingNote(
            note, output_id=output_id, ledger_id=output_id, digest=digest, content_key=content_key
        )

    def _content_key(self, group: str, digest: str) -> str:
        """The key of a note within its file or shared id. Exact copies are told apart by number."""
        copy_number = self._count("content", group, digest)
        return digest_of([group, digest, copy_number])

    def _match_by_id(
        self, incoming: IncomingNote, line_of_id: LedgerLine | None
    ) -> LedgerLine | None:
        """The line of a note that has an id of its own. None is for a new note, or for a fault."""
        if self._count("id", incoming.output_id) > 1:
            incoming.fault = _REPEATED_ID
            return None
        # A line with a content key was written for a note that had no id of its own.
        if line_of_id and line_of_id.content_key and not _has_same_content(incoming, line_of_id):
            incoming.fault = _AMBIGUOUS_ID
            return None
        return line_of_id

    def _match_new_key(
        self, incoming: IncomingNote, line_of_id: LedgerLine | None
    ) -> LedgerLine | None:
        """The line of a note whose content key the ledger lacks. None is for a new note or a fault.

        The note may still have a line under its id, from before the ledger had keys.
        """
        if line_of_id and line_of_id.content_key is None:
            if line_of_id.digest and _has_same_content(incoming, line_of_id):
                is_first_copy = self._count("line", line_of_id.note_id) == 1
                if is_first_copy:
                    return line_of_id
            elif _has_position_id(incoming.note) or line_of_id.digest is None:
                # With no key, a new note cannot be told from an old one that has moved.
                incoming.fault = _AMBIGUOUS_ID
                return None

        if line_of_id and line_of_id.run != self._ledger.run:
            self.added_under_old_ids += 1
        is_id_taken = line_of_id is not None or self._count("id", incoming.output_id) > 1
        if is_id_taken:
            suffix = f"~{incoming.content_key}"[:ID_SUFFIX_LENGTH]
            _set_ledger_id(incoming, incoming.ledger_id + suffix)
        return None

    def _compare_with_line(self, incoming: IncomingNote, line: LedgerLine) -> None:
        _set_ledger_id(incoming, line.note_id)
        incoming.is_known = True
        # A cell of statuses is made from many notes, so one release must have labelled them all.
        is_outdated = isinstance(self._table, StatusTable) and line.version != __version__
        is_unchanged = line.digest is None or _has_same_content(incoming, line)
        incoming.is_current = is_unchanged and not is_outdated

    def _count(self, *parts: str) -> int:
        """Count one more occurrence of these parts, and return how many this run has met."""
        key = digest_of(parts)[:32]
        self._counts.execute(
            "INSERT INTO met VALUES (?, 1) ON CONFLICT (key) DO UPDATE SET times = times + 1", [key]
        )
        (times,) = self._counts.execute("SELECT times FROM met WHERE key = ?", [key]).fetchone()
        return times


def _has_position_id(note: Note) -> bool:
    return isinstance(note[0].get("id"), PositionId)


def _set_ledger_id(incoming: IncomingNote, ledger_id: str) -> None:
    incoming.ledger_id = ledger_id
    # A position means nothing outside its file, so the output gets the unique id too.
    if _has_position_id(incoming.note):
        incoming.output_id = ledger_id
        incoming.note = [{**row, "id": ledger_id} for row in incoming.note]


def _has_same_content(incoming: IncomingNote, line: LedgerLine) -> bool:
    if line.digest == incoming.digest:
        return True
    # Format 1 of the ledger took a digest of the texts alone.
    return line.digest == digest_of([row["text"] for row in incoming.note])


def _needs_amending(line: LedgerLine, incoming: IncomingNote) -> bool:
    return line.digest != incoming.digest or line.content_key != incoming.content_key
