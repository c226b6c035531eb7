"""The first step: from files or a database to notes."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..formats.files import read_inputs
from ..formats.rows import BadRow, ReadOptions
from ..types import Row
from .database import SourceTable
from .notes import Note, NoteStream
from .plan import Plan

if TYPE_CHECKING:
    from .database.source import NoteReader


class OpenInput(NamedTuple):
    """An input that is ready to be read.

    name: What messages call the input.
    rows: The input's rows. Nothing is read until the first is asked for.
    reader: What reads the database, or None where the input is files.
    """

    name: str
    rows: Iterator[Row | BadRow]
    reader: "NoteReader | None" = None


@contextmanager
def open_input(
    inputs: Sequence[str | Path] | SourceTable, options: ReadOptions
) -> Iterator[OpenInput]:
    """Open files or a database for the length of a `with` block.

    inputs: Files and folders of notes, with "-" for standard input, or a database's table.
    options: What the user said of the input's format and columns.
    """
    if isinstance(inputs, SourceTable):
        from .database.source import NoteReader

        reader = NoteReader(inputs)
        with closing(reader.database), closing(reader.read(options)) as rows:
            yield OpenInput(reader.database.name, rows, reader)
    else:
        name = "the inputs" if len(inputs) > 1 else str(inputs[0])
        yield OpenInput(name, read_inputs(inputs, options))


def checked_notes(rows: Iterable[Row | BadRow], plan: Plan, source: str) -> NoteStream:
    """Put rows together as notes, and check that the table can hold each note.

    rows: What a reader gives: one row for each text column of each note.
    plan: Names the text columns and the table.
    source: What messages call the input.
    YIELDS: Each note, or a bad row in the place of a note that the table cannot hold.
    """
    for number, note in enumerate(_as_notes(rows, len(plan.reading.text_columns)), 1):
        if isinstance(note, BadRow):
            yield note
        elif fault := plan.table.fault(note):
            yield BadRow(fault.error_at(source, f"note {number}"), note)
        else:
            yield note


def _as_notes(rows: Iterable[Row | BadRow], text_column_count: int) -> NoteStream:
    note: Note = []
    for row in rows:
        if isinstance(row, BadRow):
            yield row
            continue
        note.append(row)
        if len(note) >= text_column_count or "column" not in row:
            yield note
            note = []
