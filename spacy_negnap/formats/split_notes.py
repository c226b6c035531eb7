"""Joining notes that a database has split over numbered rows."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby

from ..errors import InputError
from .columns import Columns
from .piece_joiner import Seams
from .rows import BadRow, Record, is_placeholder_id

_PIECES = """
SELECT note, record FROM piece JOIN (
    SELECT note, min(rowid) AS first FROM piece GROUP BY note HAVING count(*) >= ?
) USING (note) ORDER BY first, piece.rowid
"""


def joined(
    columns: Columns, records: Iterable[Record | BadRow], source: str
) -> Iterator[Record | BadRow]:
    """A record for each note, in the order of their first rows. A last cell says if it was joined.

    A note's rows can lie anywhere, so they are sorted in a nameless temporary database.
    """
    assert columns.id is not None and columns.line is not None
    with closing(sqlite3.connect("", check_same_thread=False)) as store:
        store.execute("CREATE TABLE piece (note TEXT, record TEXT)")
        store.execute("CREATE INDEX by_note ON piece (note)")
        for number, record in enumerate(records):
            if isinstance(record, BadRow):
                yield record
                continue
            place, cells = record
            id_ = cells[columns.id].strip()
            if id_ and is_placeholder_id(id_) and (_line_number(cells[columns.line]) or 0) > 1:
                problem = "it is part of a note, and has a placeholder for that note's id"
                yield BadRow(InputError(source, place, problem, "Export the ids as text."), cells)
                continue
            key = json.dumps(number if is_placeholder_id(id_) else id_)
            store.execute("INSERT INTO piece VALUES (?, ?)", (key, json.dumps(record)))
        seams = {text: Seams() for text in columns.texts.values()}
        for note in _stored_notes(columns, store, fewest_rows=2):
            for text in seams:
                seams[text].learn(note.pieces(text))
        for note in _stored_notes(columns, store, fewest_rows=1):
            yield note.record(seams)


def _stored_notes(
    columns: Columns, store: sqlite3.Connection, *, fewest_rows: int
) -> Iterator["_Note"]:
    for _, group in groupby(store.execute(_PIECES, (fewest_rows,)), key=lambda piece: piece[0]):
        yield from _notes(columns, (json.loads(record) for _, record in group))


class _Note:
    def __init__(self, columns: Columns, place: str | None, cells: Sequence[str]) -> None:
        self._columns, self._place, self._cells = columns, place, list(cells)
        self.lines: dict[float | None, Sequence[str]] = {}

    def agrees(self, cells: Sequence[str], *, blank_agrees: bool) -> bool:
        """Whether a row has this note's patient, and all its other ids."""
        pairs = ((self._cells[i].strip(), cells[i].strip()) for i in self._columns.identity)
        return all(ours == theirs or (blank_agrees and not theirs) for ours, theirs in pairs)

    def pieces(self, column: int) -> list[str]:
        return [self.lines[number][column] for number in sorted(self.lines, key=lambda n: n or 0)]

    def record(self, seams: dict[int, Seams]) -> Record:
        for text in seams:
            self._cells[text] = seams[text].join(self.pieces(text))
        return self._place, [*self._cells, len(self.lines) > 1]


def _line_number(cell: str) -> float | None:
    try:
        return float(cell) if math.isfinite(float(cell)) else None
    except ValueError:
        return None


def _notes(columns: Columns, records: Iterable[Record]) -> list[_Note]:
    """The rows of one id are several notes where a line's number repeats or the patient differs."""
    assert columns.line is not None
    notes: list[_Note] = []
    last = None
    for place, cells in records:
        number = _line_number(cells[columns.line])
        # A row that leaves the patient blank can only go on from the row before it.
        fitting = (
            note
            for note in (reversed(notes[-100:]) if number is not None else ())
            if not {number, None} & note.lines.keys()
            and note.agrees(cells, blank_agrees=note is last)
        )
        if (last := next(fitting, None)) is None:
            notes.append(last := _Note(columns, place, cells))
        last.lines[number] = cells
    return notes
