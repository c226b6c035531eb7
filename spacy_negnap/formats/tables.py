"""From a table's records to mention rows, whether they come from a file or from elsewhere."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any

from ..errors import InputError
from ..types import Row
from .columns import Columns
from .notes import finished
from .rows import BOOLEANS, BadRow, ReadOptions, Record, Records, SharedId, checked
from .split_notes import joined

_SAMPLE_RECORDS = 20


def read_cells(
    names: Sequence[str], records: Iterable[Sequence[Any]], options: ReadOptions, source: str
) -> Records:
    """The rows of a table that is no file. A missing id is left empty: a number could be taken."""
    numbered = ((f"row {number}", cells) for number, cells in enumerate(records, 1))
    rows = read_table(Columns.find(names, options, source), numbered, source)
    return finished(rows, options, source, lambda number: "")


def read_table(columns: Columns, records: Iterable[Record | BadRow], source: str) -> Records:
    """One row for each column of text in each record."""
    if columns.rivals:
        records = _unless_outgrown(columns, iter(records), source)
    columns.announce(source)
    if columns.line is not None:
        records = joined(columns, (_as_text(columns, record) for record in records), source)
    for record in records:
        if isinstance(record, BadRow):
            yield record
        else:
            yield from for_each_column(columns, shared_fields(columns, record[1]), record, source)


def for_each_column(columns: Columns, fields: Row, record: Record, source: str) -> Records:
    """`fields` with each of a record's texts, or else one bad row for them all."""
    place, cells = record
    rows = []
    for name, index in columns.texts.items():
        row = {**fields, "text": "" if is_missing(cells[index]) else cells[index]}
        if len(columns.texts) > 1:
            row["column"] = name
        rows.append(checked(row, source, place))
    bad = [row for row in rows if isinstance(row, BadRow)]
    yield from bad[:1] or rows


def under_header(names: Sequence[str], record: Record, source: str) -> Record | BadRow:
    """A sheet's record with a cell for each name, or a bad row if it has more than that."""
    place, cells = record
    if "".join(cells[header_width(names) :]).strip():
        problem = "the row has a cell beyond the last column of the header"
        fix = "Give that column a name, or move the cell's text to where it belongs."
        return BadRow(InputError(source, place, problem, fix), list(cells))
    return place, [*cells, *[""] * len(names)][: len(names)]


def header_width(names: Sequence[str]) -> int:
    """The number of columns up to the last that has a name."""
    return max((number for number, name in enumerate(names, 1) if name.strip()), default=0)


def shared_fields(columns: Columns, cells: Sequence[Any]) -> Row:
    """The fields of a record's rows, but for their text."""
    fields: Row = {}
    if columns.id is not None and not is_missing(cells[columns.id]):
        id_ = cell_text(cells[columns.id]).strip()
        fields["id"] = SharedId(id_) if columns.has_shared_ids else id_
    fields["text"] = ""  # so that it comes second in JSONL
    if columns.spans is not None:
        fields["spans"] = _spans(cells[columns.spans])
    elif columns.mention:
        fields["spans"] = _mention({name: cells[i] for name, i in columns.mention.items()})
    if columns.kept:
        fields["kept"] = {name: cell_text(cells[i]) for name, i in columns.kept.items()}
    if columns.date is not None:
        fields["date"] = cell_text(cells[columns.date])
    # `joined` adds a cell, which says whether the note had several rows.
    if columns.line is not None and cells[-1]:
        fields["converted"] = True
    return fields


def _mention(cells: Row) -> list[Row]:
    """The mention of a record that has one. An empty cell leaves its attribute unlabelled."""
    span: Row = {name: text for name, cell in cells.items() if (text := cell_text(cell).strip())}
    for name in span.keys() - {"start", "end", "label", "kind"}:
        span[name] = BOOLEANS.get(span[name].lower(), span[name])
    return [span] if span else []


def _spans(cell: Any) -> Any:
    if not isinstance(cell, str):
        cell = cell.tolist() if hasattr(cell, "tolist") else cell  # pandas holds lists as arrays
        if isinstance(cell, list | tuple):
            return [dict(span) if isinstance(span, Mapping) else span for span in cell]
        return [] if is_missing(cell) else cell
    try:
        return json.loads(cell.strip() or "[]")
    except (ValueError, RecursionError):
        return cell


def _as_text(columns: Columns, record: Record | BadRow) -> Record | BadRow:
    if isinstance(record, BadRow):
        return record
    used = columns.used
    return record[0], [cell_text(cell) if i in used else "" for i, cell in enumerate(record[1])]


def _unless_outgrown(
    columns: Columns, records: Iterator[Record | BadRow], source: str
) -> Iterator[Record | BadRow]:
    """Refuse to take titles for notes, where another likely column holds far more text."""
    sample = list(islice(records, _SAMPLE_RECORDS))
    good = [record[1] for record in sample if not isinstance(record, BadRow)]
    ((name, text),) = columns.texts.items()
    sizes = {i: sum(len(cell_text(cells[i])) for cells in good) for i in (text, *columns.rivals)}
    longest = max(sizes, key=sizes.__getitem__)
    if sizes[longest] > 2 * sizes[text]:
        problem = f"the text could be in column {name!r} or {columns.names[longest].strip()!r}"
        raise InputError(source, None, problem, "Choose with --text-column.")
    return chain(sample, records)


def is_missing(cell: Any) -> bool:
    """Whether a cell is None, or one of pandas' marks for no value."""
    pandas = sys.modules.get("pandas")
    return cell is None or (pandas is not None and cell is pandas.NA) or (cell != cell) is True


def cell_text(cell: Any) -> str:
    """A cell as it was typed. pandas and spreadsheets turn 7 into 7.0."""
    if isinstance(cell, str):
        return cell
    if is_missing(cell):
        return ""
    # A larger float has lost its last digits, and must not pass for an id that has them.
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    return str(cell).removesuffix(" 00:00:00")
