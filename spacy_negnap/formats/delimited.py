"""CSV and TSV, as databases and spreadsheets write them."""

import codecs
import csv
import io
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from ..errors import InputError, NegnapError
from .columns import HEADER_ROWS, Columns, header_rank, is_header, is_name, no_text_column
from .limits import MAX_ROW_CHARS
from .line_records import REPORT_END, Header, RecordReader, id_shape, split_line
from .rows import BadRow, ReadOptions, Record, Records
from .sources import Source
from .tables import header_width, read_table

DELIMITERS = ",\t;|~^"
# A table of one column need not quote its commas.
_NO_DELIMITER = "\x1f"
_TITLE_LINES = 4
_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@]")
_FIX_CELLS = "Put double quotes round a cell that holds the delimiter or a line break."


def _first_lines(source: Source) -> list[str]:
    return list(islice(io.StringIO(source.preview, newline=""), HEADER_ROWS))


def _delimiters(options: ReadOptions) -> str:
    if options.delimiter is None:
        return DELIMITERS
    delimiter = "\t" if options.delimiter in ("tab", "\\t") else options.delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise NegnapError(f"--delimiter must be one character or `tab`, not {delimiter!r}.")
    return delimiter


def find_header(source: Source, options: ReadOptions) -> Header | None:
    """The line and delimiter that give the most convincing header."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    best, lines = None, _first_lines(source)
    splits = [_widest_split(line, options) for line in lines]
    rows = [cells for _, cells in splits]
    for index, line in enumerate(lines):
        # A column's name can be wrapped over two lines.
        pair = lines[index : index + 2]
        is_wrapped = len(pair) == 2 and all(map(_has_odd_quote, pair))
        split = _widest_split("".join(pair), options) if is_wrapped else splits[index]
        delimiter, rows[index] = split
        rank = header_rank(rows, index, options)
        if rank and (best is None or rank > best.rank):
            best = Header(rank, index + 1 + is_wrapped, delimiter, rows[index])
        # Below a header with ids, or inside a quoted cell, everything is data.
        if best and (best.rank.has_ids or _has_odd_quote(line)):
            break
    if best is None or sum(bool(name.strip()) for name in best.names) > 1:
        return best
    below = next((line for line in lines[best.line :] if line.strip(DELIMITERS + " \r\n")), "")
    cells = _widest_split(below, options)[1]
    if not options.text_columns and len(cells) > 1 and all(map(is_name, cells)):
        return None  # a title such as "Notes", above a header with unknown names
    if len(best.names) == 1 and options.delimiter is None:
        return best._replace(delimiter=_NO_DELIMITER)
    # Below a title that was padded to the table's width, every row has too many cells.
    return best._replace(names=best.names[:1]) if best.names[0].strip() else best


def _has_odd_quote(line: str) -> bool:
    return line.count('"') % 2 == 1


def looks_like_table(source: Source, options: ReadOptions, *, surely: bool) -> bool:
    """Whether a file whose name does not say so is a table and not a note.

    `surely` asks for a column of ids as well, unless the user has named the text's column.
    """
    header = find_header(source, options)
    if options.text_columns:
        return header is not None or not surely
    if _has_rows_of_ids(source, options):
        return True
    if header is None or header.line > _TITLE_LINES + 1 or len(header.names) == 1:
        return False
    if not header.rank.has_ids and (surely or header.line > 1):
        return False
    below = islice(io.StringIO(source.preview.replace("\0", ""), newline=""), header.line, None)
    rows = (row for row in csv.reader(below, delimiter=header.delimiter) if "".join(row).strip())
    extra = [row[len(header.names) - 1 :] for row in islice(rows, 3)]
    fitting = sum(bool(cells) and not "".join(cells[1:]).strip() for cells in extra)
    return fitting > len(extra) / 2 or not extra


def _has_rows_of_ids(source: Source, options: ReadOptions) -> bool:
    """Whether a file opens as a table does, whatever its names. As a note it would mix patients."""
    lines = [line for line in _first_lines(source) if line.strip()]
    delimiter, first = _widest_split(lines[0] if lines else "", options)
    if len(first) < 2 or len(lines) < 2 or f"{delimiter} " in lines[0]:
        return False
    rows = [split_line(line, delimiter) for line in lines[1:]]
    if is_header(first):
        # A note can open with a banner: a header, and one row that names its patient.
        full = [row for row in rows if len(row) == len(first) and any(map(id_shape, row))]
        return len(full) > 1 or header_rank([first], 0, options) is not None
    if not all(map(is_name, first)) or any(map(id_shape, first[1:])):
        rows.append(first)
    if len(rows) < 2 or any(len(row) != len(first) for row in rows):
        return False
    columns = list(zip(*rows, strict=True))
    has_ids = any(all(map(id_shape, column)) for column in columns[:-1])
    return has_ids and any(" " in cell.strip() for cell in columns[-1])


def _widest_split(line: str, options: ReadOptions) -> tuple[str, list[str]]:
    known = _delimiters(options)
    marks = [known[0], *(mark for mark in known[1:] if mark in line)]
    splits = ((mark, split_line(line, mark)) for mark in marks)
    return max(splits, key=lambda split: len(split[1]))


def read_delimited(source: Source, options: ReadOptions) -> Records:
    header = find_header(source, options)
    if header is None:
        if not any(line.strip() for line in source.lines()):
            return
        rows = [_widest_split(line, options)[1] for line in _first_lines(source)]
        raise no_text_column(source.name, rows, options)
    columns = Columns.find(header.names, options, source.name)
    yield from read_table(columns, _records(source, header, columns, options), source.name)


def _records(
    source: Source, header: Header, columns: Columns, options: ReadOptions
) -> Iterator[Record | BadRow]:
    quoting = options.quoting
    if quoting is None and header.delimiter == "|" and f"\n{REPORT_END}" in source.preview:
        quoting = "none"
    texts, id_ = tuple(columns.texts.values()), columns.id or 0
    width, named, needed = len(header.names), header_width(header.names), max(*texts, id_) + 1
    for record in RecordReader(header, texts, id_, quoting)(source):
        place, cells, fault = f"line {record.number}", record.cells, record.fault
        if not fault and (len(cells) < needed or "".join(cells[named:]).strip()):
            fault = f"the row has {len(cells)} cells, under a header of {named}", _FIX_CELLS
        if fault:
            yield BadRow(InputError(source.name, place, *fault), "".join(record.raw))
        else:
            yield place, cells + [""] * (width - len(cells))


def write(
    mark: str, columns: dict[str, str], records: Iterable[list[Any]], file: IO[bytes]
) -> None:
    writer = csv.writer(codecs.getwriter("utf-8")(file), delimiter=mark)
    writer.writerows(map(_as_text, record) for record in chain([list(columns)], records))


def _as_text(cell: Any) -> Any:
    """A leading apostrophe stops a spreadsheet from running a cell such as `-ve` or `=1+1`."""
    if not isinstance(cell, str):
        return cell
    # Python 3.10 cannot write a NUL, and few programs can read one.
    text = cell.replace("\0", " ")
    return f"'{text}" if _FORMULA.match(cell) else text
