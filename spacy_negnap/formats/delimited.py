"""CSV and TSV, as databases and spreadsheets write them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from ..errors import NegnapError
from .columns import Columns
from .headers import (
    HEADER_ROWS,
    filled_cells,
    header_rank,
    is_blank,
    is_header_with_ids,
    is_name,
    no_text_column_error,
)
from .limits import MAX_ROW_CHARS
from .line_records import (
    NO_DELIMITER,
    REPORT_END,
    Header,
    RecordReader,
    has_odd_quotes,
    looks_like_id,
    split_line,
)
from .rows import BadRow, ProblemAndFix, ReadOptions, RowStream, TableRecord
from .sources import Source
from .tables import named_width, read_table

_DELIMITERS = ",\t;|~^"
# In a file that is not named as a table, at most this many lines may stand above the header.
_MAX_TITLE_LINES = 4
# The start of a cell that a spreadsheet would run as a formula: "=1+1", " -ve", "@home" or a tab.
_FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
_FIX_CELLS = "Put double quotes round a cell that holds the delimiter or a line break."


class _SplitLine(NamedTuple):
    delimiter: str
    cells: list[str]


def read_delimited(source: Source, options: ReadOptions) -> RowStream:
    """Read the notes of a delimited file. A blank file has none.

    source: The open file.
    options: The user's reading options. The delimiter and the columns are found if not given.
    """
    header = find_header(source, options)
    if header is None:
        if not any(line.strip() for line in source.lines()):
            return
        rows = [_widest_split(line, options).cells for line in _first_lines(source)]
        raise no_text_column_error(source.name, rows, options)
    columns = Columns.find(header.names, options, source.name)
    yield from read_table(columns, _records(source, header, columns, options), source.name)


def _records(
    source: Source, header: Header, columns: Columns, options: ReadOptions
) -> Iterator[TableRecord | BadRow]:
    quoting = options.quoting
    if quoting is None and header.delimiter == "|" and f"\n{REPORT_END}" in source.preview:
        quoting = "none"
    text_columns = tuple(columns.texts.values())
    id_column = columns.id or 0  # with no column of ids, the first column stands in
    min_cells = max(*text_columns, id_column) + 1
    named_cells = named_width(header.names)
    for record in RecordReader(header, text_columns, id_column, quoting).read(source):
        place = f"line {record.line_number}"
        cells = record.cells
        fault = record.fault
        if not fault and (len(cells) < min_cells or not is_blank(cells[named_cells:])):
            problem = f"the row has {len(cells)} cells, under a header of {named_cells}"
            fault = ProblemAndFix(problem, _FIX_CELLS)
        if fault:
            yield BadRow(fault.error_at(source.name, place), "".join(record.raw_lines))
        else:
            padding = [""] * (len(header.names) - len(cells))
            yield place, cells + padding


def find_header(source: Source, options: ReadOptions) -> Header | None:
    """Find the line and the delimiter that give the most convincing header.

    source: The open file. Only its start is looked at.
    options: The user's reading options, which may name the delimiter and some columns.
    RETURNS: The header, or None if no line names a column of text.
    """
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _first_lines(source)
    header = _best_ranked_header(lines, options)
    if header is None or len(filled_cells(header.names)) > 1:
        return header
    # The header has a single name. Either the table has one column, or this line is its title.
    lines_below = (line for line in lines[header.line_number :] if _has_content(line))
    cells_below = _widest_split(next(lines_below, ""), options).cells
    if not options.text_columns and len(cells_below) > 1 and all(map(is_name, cells_below)):
        return None  # a title such as "Notes", above a header with unknown names
    if len(header.names) == 1 and options.delimiter is None:
        return header._replace(delimiter=NO_DELIMITER)
    if header.names[0].strip():
        # This may be a title that was padded to the table's width. Without the padding, every row
        # below it has too many cells, and is refused.
        return header._replace(names=header.names[:1])
    return header


def _has_content(line: str) -> bool:
    return bool(line.strip(_DELIMITERS + " \r\n"))


def _best_ranked_header(lines: list[str], options: ReadOptions) -> Header | None:
    splits = [_widest_split(line, options) for line in lines]
    rows = [split.cells for split in splits]
    best: Header | None = None
    for index, line in enumerate(lines):
        split = splits[index]
        line_number = index + 1
        # A quoted name can be wrapped over two lines.
        if index + 1 < len(lines) and has_odd_quotes(line) and has_odd_quotes(lines[index + 1]):
            split = _widest_split(line + lines[index + 1], options)
            rows[index] = split.cells
            line_number += 1
        rank = header_rank(rows, index, options)
        if rank is not None and (best is None or rank > best.rank):
            best = Header(rank, line_number, split.delimiter, split.cells)
        # Below a header with ids, or inside a quoted cell, everything is data.
        if best is not None and (best.rank.has_ids or has_odd_quotes(line)):
            break
    return best


def looks_like_table(source: Source, options: ReadOptions, *, is_named_as_text: bool) -> bool:
    """Whether a file is a table and not a note, where its extension does not say that it is.

    source: The open file. Only its start is looked at.
    options: The user's reading options.
    is_named_as_text: Whether the extension is one such as `.txt`. More evidence is then needed:
        a column of ids, or the column of text that the user has named.
    """
    header = find_header(source, options)
    if options.text_columns:
        return header is not None or not is_named_as_text
    if _has_rows_with_ids(source, options):
        return True
    if header is None or header.line_number > _MAX_TITLE_LINES + 1 or len(header.names) == 1:
        return False
    if not header.rank.has_ids and (is_named_as_text or header.line_number > 1):
        return False
    return _first_rows_fit(source, header)


def _first_rows_fit(source: Source, header: Header) -> bool:
    """Whether most of the three rows below a header are as wide as it is, or there are none."""
    lines = io.StringIO(source.preview.replace("\0", ""), newline="")
    reader = csv.reader(islice(lines, header.line_number, None), delimiter=header.delimiter)
    rows = list(islice((row for row in reader if not is_blank(row)), 3))
    width = len(header.names)
    fitting = [row for row in rows if len(row) >= width and is_blank(row[width:])]
    return not rows or len(fitting) > len(rows) / 2


def _has_rows_with_ids(source: Source, options: ReadOptions) -> bool:
    """Whether a file opens with rows that have ids, even if its columns' names are unknown.

    Such a file must not be read as one note, which would mix patients.
    """
    lines = [line for line in _first_lines(source) if line.strip()]
    first_line = lines[0] if lines else ""
    delimiter, first_row = _widest_split(first_line, options)
    is_prose = f"{delimiter} " in first_line
    if len(first_row) < 2 or len(lines) < 2 or is_prose:
        return False
    rows = [split_line(line, delimiter) for line in lines[1:]]
    if is_header_with_ids(first_row):
        # A note can open with a banner: a header, and one row that names its patient.
        full_rows = [row for row in rows if len(row) == len(first_row)]
        rows_with_ids = [row for row in full_rows if any(map(looks_like_id, row))]
        return len(rows_with_ids) > 1 or header_rank([first_row], 0, options) is not None
    first_row_is_data = not all(map(is_name, first_row)) or any(map(looks_like_id, first_row[1:]))
    if first_row_is_data:
        rows.append(first_row)
    if len(rows) < 2 or any(len(row) != len(first_row) for row in rows):
        return False
    *other_columns, last_column = zip(*rows, strict=True)
    has_ids = any(all(map(looks_like_id, column)) for column in other_columns)
    ends_with_text = any(" " in cell.strip() for cell in last_column)
    return has_ids and ends_with_text


def _first_lines(source: Source) -> list[str]:
    return list(islice(io.StringIO(source.preview, newline=""), HEADER_ROWS))


def _widest_split(line: str, options: ReadOptions) -> _SplitLine:
    """Split a line at the delimiter that gives the most cells. The earlier one wins a tie."""
    first, *others = _possible_delimiters(options)
    delimiters = [first, *(delimiter for delimiter in others if delimiter in line)]
    splits = (_SplitLine(delimiter, split_line(line, delimiter)) for delimiter in delimiters)
    return max(splits, key=lambda split: len(split.cells))


def _possible_delimiters(options: ReadOptions) -> list[str]:
    if options.delimiter is None:
        return list(_DELIMITERS)
    delimiter = "\t" if options.delimiter in ("tab", "\\t") else options.delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise NegnapError(f"--delimiter must be one character or `tab`, not {delimiter!r}.")
    return [delimiter]


def write(
    delimiter: str, columns: dict[str, str], records: Iterable[list[Any]], file: IO[bytes]
) -> None:
    """Write a table in UTF-8, with a header.

    delimiter: The character between cells.
    columns: Each column's type by its name. Only the names are used.
    records: The cells of each record, in the order of `columns`.
    file: An open binary file.
    """
    writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=delimiter)
    header = list(columns)
    writer.writerows(map(_safe_cell, record) for record in chain([header], records))


def _safe_cell(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell such as `-ve` or `=1+1`."""
    if not isinstance(cell, str):
        return cell
    # Python 3.10 cannot write a NUL, and few programs can read one.
    text = cell.replace("\0", " ")
    return f"'{text}" if _FORMULA_START.match(cell) else text
