"""From a table's records to mention rows, whether the table is a file, a DataFrame or a query."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ..errors import InputError
from ..types import Row
from .columns import MENTION_FIELDS, Columns
from .headers import is_blank
from .notes import finish_rows
from .rows import BOOLEANS, BadRow, ReadOptions, RowStream, SharedId, TableRecord, check_row
from .split_notes import join_split_notes

_SAMPLE_RECORDS = 20
# From here on, a float cannot hold every whole number.
_FIRST_INEXACT_FLOAT = 2**53


def read_cells(
    names: Sequence[str], records: Iterable[Sequence[Any]], options: ReadOptions, source: str
) -> RowStream:
    """Read the notes of a table that is not a file, such as a DataFrame or a query's result.

    A missing id is left empty, because a number made up for it could be another note's id.

    names: The names of the table's columns.
    records: The cells of each of the table's records, in the order of `names`.
    options: The user's reading options.
    source: What to call the table in messages.
    """
    numbered = ((f"row {number}", cells) for number, cells in enumerate(records, 1))
    rows = read_table(Columns.find(names, options, source), numbered, source)
    return finish_rows(rows, options, source, make_id=lambda number: "")


def read_table(columns: Columns, records: Iterable[TableRecord | BadRow], source: str) -> RowStream:
    """Make a row for each column of text in each note, after joining any split notes.

    columns: The table's columns, from `Columns.find`.
    records: The records below the header. Bad rows among them are passed on.
    source: The input's name, for messages.
    """
    if columns.text_candidates:
        records = iter(records)
        sample = list(islice(records, _SAMPLE_RECORDS))
        _check_text_column(columns, sample, source)
        records = chain(sample, records)
    columns.log_choice(source)
    if columns.line is not None:
        yield from _read_split_notes(columns, records, source)
        return
    for record in records:
        if isinstance(record, BadRow):
            yield record
        else:
            _, cells = record
            yield from row_for_each_text(columns, shared_fields(columns, cells), record, source)


def _check_text_column(columns: Columns, sample: list[TableRecord | BadRow], source: str) -> None:
    """Refuse to take titles for notes, where another likely column holds far more text."""
    ((text_name, text_column),) = columns.texts.items()
    sizes = dict.fromkeys([text_column, *columns.text_candidates], 0)
    for record in sample:
        if not isinstance(record, BadRow):
            _, cells = record
            for column in sizes:
                sizes[column] += len(cell_text(cells[column]))
    largest = max(sizes, key=lambda column: sizes[column])
    if sizes[largest] > 2 * sizes[text_column]:
        problem = f"the text could be in column {text_name!r} or {columns.names[largest].strip()!r}"
        raise InputError(source, None, problem, "Choose with --text-column.")


def _read_split_notes(
    columns: Columns, records: Iterable[TableRecord | BadRow], source: str
) -> RowStream:
    for note in join_split_notes(columns, _used_cells_as_text(columns, records), source):
        if isinstance(note, BadRow):
            yield note
            continue
        fields = shared_fields(columns, note.cells)
        if note.has_several_pieces:
            fields["converted"] = True
        yield from row_for_each_text(columns, fields, (note.place, note.cells), source)


def _used_cells_as_text(
    columns: Columns, records: Iterable[TableRecord | BadRow]
) -> Iterator[TableRecord | BadRow]:
    """Turn the cells that are needed into text, and empty the others."""
    used = set(columns.used)
    for record in records:
        if isinstance(record, BadRow):
            yield record
        else:
            place, cells = record
            yield place, [cell_text(cell) if i in used else "" for i, cell in enumerate(cells)]


def row_for_each_text(columns: Columns, fields: Row, record: TableRecord, source: str) -> RowStream:
    """Make a checked row for each of one record's columns of text.

    columns: The table's columns.
    fields: What every row gets besides its text.
    record: The record's place and cells.
    source: The input's name, for messages.
    YIELDS: The rows, or a single bad row if any of them is bad.
    """
    place, cells = record
    rows = []
    for name, column in columns.texts.items():
        text = "" if _is_missing(cells[column]) else cells[column]
        row = {**fields, "text": text}
        if len(columns.texts) > 1:
            row["column"] = name
        rows.append(check_row(row, source, place))
    for checked_row in rows:
        if isinstance(checked_row, BadRow):
            yield checked_row
            return
    yield from rows


def shared_fields(columns: Columns, cells: Sequence[Any]) -> Row:
    """Get the fields that all the rows of one record share. `text` is left empty.

    columns: The table's columns.
    cells: The record's cells.
    """
    fields: Row = {}
    if columns.id is not None and not _is_missing(cells[columns.id]):
        note_id = cell_text(cells[columns.id]).strip()
        fields["id"] = SharedId(note_id) if columns.has_shared_ids else note_id
    fields["text"] = ""  # set here so that it comes second in JSONL
    if columns.spans is not None:
        fields["spans"] = _spans_in_cell(cells[columns.spans])
    elif columns.mention:
        fields["spans"] = _spans_in_columns(columns.mention, cells)
    if columns.kept:
        fields["kept"] = {name: cell_text(cells[column]) for name, column in columns.kept.items()}
    if columns.date is not None:
        fields["date"] = cell_text(cells[columns.date])
    return fields


def _spans_in_columns(mention_columns: dict[str, int], cells: Sequence[Any]) -> list[Row]:
    """A record's one span, or none. An empty cell leaves its attribute unlabelled."""
    span: Row = {}
    for name, column in mention_columns.items():
        text = cell_text(cells[column]).strip()
        if not text:
            continue
        if name in MENTION_FIELDS:
            span[name] = text
        else:
            span[name] = BOOLEANS.get(text.lower(), text)
    return [span] if span else []


def _spans_in_cell(cell: Any) -> Any:
    """A cell's list of spans. Any other value is returned as it is, for `check_row` to refuse."""
    if isinstance(cell, str):
        try:
            return json.loads(cell.strip() or "[]")
        except (ValueError, RecursionError):
            return cell
    if hasattr(cell, "tolist"):
        cell = cell.tolist()  # pandas holds lists as arrays
    if isinstance(cell, list | tuple):
        return [dict(span) if isinstance(span, Mapping) else span for span in cell]
    return [] if _is_missing(cell) else cell


def fit_to_header(names: Sequence[str], record: TableRecord, source: str) -> TableRecord | BadRow:
    """Pad or trim a record, so that it has a cell for each cell of the header.

    names: The header's cells.
    record: A record whose cells are all text.
    source: The input's name, for errors.
    RETURNS: The record, or a bad row if it has text beyond the header's last name.
    """
    place, cells = record
    if not is_blank(cells[named_width(names) :]):
        problem = "the row has a cell beyond the last column of the header"
        fix = "Give that column a name, or move the cell's text to where it belongs."
        return BadRow(InputError(source, place, problem, fix), list(cells))
    padding = [""] * (len(names) - len(cells))
    return place, [*cells[: len(names)], *padding]


def named_width(names: Sequence[str]) -> int:
    """Count a header's columns up to the last that has a name.

    names: The header's cells, which may end in blank ones.
    """
    return max((number for number, name in enumerate(names, 1) if name.strip()), default=0)


def cell_text(cell: Any) -> str:
    """Get a cell as it was typed: "7" for 7.0, a bare date for midnight, and "" for no value.

    cell: A value from pandas, a spreadsheet, a database or JSON.
    """
    if isinstance(cell, str):
        return cell
    if _is_missing(cell):
        return ""
    # A larger float has lost its last digits, and must not pass for an id that has them.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < _FIRST_INEXACT_FLOAT:
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")


def _is_missing(cell: Any) -> bool:
    """Whether a cell is None, or one of pandas' marks for no value."""
    if cell is None:
        return True
    # If pandas has not been imported, no cell can have come from it.
    pandas = sys.modules.get("pandas")
    if pandas is not None and cell is pandas.NA:
        return True
    # NaN and NaT differ from themselves. Comparing an array gives an array, hence `is True`.
    return (cell != cell) is True
