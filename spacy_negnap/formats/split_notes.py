"""Gathering the pieces of notes that a database has split over numbered rows."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

from ..errors import InputError
from .columns import Columns
from .piece_joiner import PieceJoiner
from .rows import BadRow, TableRecord, is_placeholder_id

# The pieces of every id that has at least so many, with the ids in the order of their first pieces.
_SELECT_PIECES = """
SELECT note, record FROM piece JOIN (
    SELECT note, min(rowid) AS first FROM piece GROUP BY note HAVING count(*) >= ?
) USING (note) ORDER BY first, piece.rowid
"""
# A piece is compared with at most this many of the latest notes that have its id.
_MAX_OPEN_NOTES = 100


class JoinedRecord(NamedTuple):
    """A whole note as one record.

    place: The place of the note's first record in the table.
    cells: The cells of that record, with the whole text in each column of text.
    has_several_pieces: Whether the note was joined from several records.
    """

    place: str | None
    cells: list[Any]
    has_several_pieces: bool


def join_split_notes(
    columns: Columns, records: Iterable[TableRecord | BadRow], source: str
) -> Iterator[JoinedRecord | BadRow]:
    """Join the records that are pieces of one note.

    A note's pieces can lie anywhere, so they are sorted in a temporary database that has no name.

    columns: The table's columns, which must include `id` and `line`.
    records: The table's records. The cells in `columns.used` must be text, and any others must be
        values that JSON can hold.
    source: The input's name, for errors.
    YIELDS: The bad rows, and then each note in the order of the ids' first records.
    """
    assert columns.id is not None and columns.line is not None
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE piece (note TEXT, record TEXT)")
        store.execute("CREATE INDEX by_note ON piece (note)")
        for position, record in enumerate(records):
            if isinstance(record, BadRow):
                yield record
                continue
            place, cells = record
            note_id = cells[columns.id].strip()
            if not is_placeholder_id(note_id):
                key = json.dumps(note_id)
            elif note_id and _is_after_first_line(cells[columns.line]):
                problem = "it is part of a note, and has a placeholder for that note's id"
                yield BadRow(InputError(source, place, problem, "Export the ids as text."), cells)
                continue
            else:
                key = json.dumps(position)  # a key of its own, so that it is joined to nothing
            store.execute("INSERT INTO piece VALUES (?, ?)", (key, json.dumps(record)))

        joiners = {column: PieceJoiner() for column in columns.texts.values()}
        for note in _stored_notes(columns, store, min_pieces=2):
            for column, joiner in joiners.items():
                joiner.learn(note.pieces(column))
        for note in _stored_notes(columns, store, min_pieces=1):
            yield note.joined(joiners)


class _SplitNote:
    """The records that belong to one note."""

    def __init__(self, columns: Columns, place: str | None, first_cells: Sequence[str]) -> None:
        self._columns = columns
        self._place = place
        self._first_cells = first_cells
        #: Each record's cells by its line number. A record with no number is under None.
        self.cells_by_line: dict[float | None, Sequence[str]] = {}

    def accepts(self, line_number: float, cells: Sequence[str], *, allow_blanks: bool) -> bool:
        """Whether a record has a new line number, this note's patient, and all its other ids."""
        if line_number in self.cells_by_line or None in self.cells_by_line:
            return False
        for column in self._columns.must_agree:
            cell = cells[column].strip()
            if allow_blanks and not cell:
                continue
            if cell != self._first_cells[column].strip():
                return False
        return True

    def pieces(self, text_column: int) -> list[str]:
        line_numbers = sorted(self.cells_by_line, key=lambda number: number or 0)
        return [self.cells_by_line[number][text_column] for number in line_numbers]

    def joined(self, joiners: dict[int, PieceJoiner]) -> JoinedRecord:
        cells = list(self._first_cells)
        for column, joiner in joiners.items():
            cells[column] = joiner.join(self.pieces(column))
        return JoinedRecord(self._place, cells, has_several_pieces=len(self.cells_by_line) > 1)


def _stored_notes(
    columns: Columns, store: sqlite3.Connection, *, min_pieces: int
) -> Iterator[_SplitNote]:
    keys_and_records = store.execute(_SELECT_PIECES, (min_pieces,))
    for _, same_key in groupby(keys_and_records, key=itemgetter(0)):
        yield from _notes_with_one_id(columns, (json.loads(record) for _, record in same_key))


def _notes_with_one_id(columns: Columns, records: Iterable[TableRecord]) -> list[_SplitNote]:
    """Records with one id are several notes where a line number repeats or the patient differs."""
    assert columns.line is not None
    notes: list[_SplitNote] = []
    previous_note = None
    for place, cells in records:
        line_number = _line_number(cells[columns.line])
        note = None
        if line_number is not None:
            for candidate in reversed(notes[-_MAX_OPEN_NOTES:]):
                # A record that leaves the patient blank can only continue the record before it.
                if candidate.accepts(line_number, cells, allow_blanks=candidate is previous_note):
                    note = candidate
                    break
        if note is None:
            note = _SplitNote(columns, place, cells)
            notes.append(note)
        note.cells_by_line[line_number] = cells
        previous_note = note
    return notes


def _line_number(cell: str) -> float | None:
    try:
        number = float(cell)
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def _is_after_first_line(cell: str) -> bool:
    number = _line_number(cell)
    return number is not None and number > 1
