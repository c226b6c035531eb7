"""Reading and writing Excel workbooks (xlsx)."""

import datetime
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice
from types import SimpleNamespace
from typing import IO, TYPE_CHECKING, Any, NamedTuple, cast
from xml.sax.saxutils import escape

from ..errors import InputError
from .columns import Columns
from .headers import HEADER_ROWS, count_names, find_header_row, is_blank, no_text_column_error
from .limits import MAX_ROW_CHARS, MAX_UNPACKED_BYTES, OutputLimitError, over_limit
from .rows import BadRow, ReadOptions, RowStream, TableRecord
from .sources import Source, as_input_error
from .tables import cell_text, fit_to_header, read_table

if TYPE_CHECKING:
    from openpyxl.cell.read_only import ReadOnlyCell
    from openpyxl.worksheet.worksheet import Worksheet

#: A sheet's rows, less the header.
LIMITS = {"mentions": 1_048_575}
MAX_COLUMNS = 16_384
#: In UTF-16 code units, as `cell_length` counts them.
MAX_CELL_LENGTH = 32_767
# Notes compress about 5 to 1, and the most repetitive sheets about 50 to 1.
_MAX_COMPRESSION_RATIO = 200
# Excel keeps 15 digits of a number, and turns the rest to zeros.
_FIRST_ROUNDED_NUMBER = 10**15
# Excel stores a character that XML cannot hold as an escape such as _x000B_.
_ESCAPE = re.compile(r"_x(?P<hex>00[01][0-9A-F]|005F|FFF[EF])_")
# Such a character, or the first underscore of text that would be mistaken for an escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
# A number format such as "000", which shows 7 as 007.
_ZERO_PADDED_FORMAT = re.compile("0+")
# "<sheetData/>" or "<sheetData></sheetData>"
_EMPTY_SHEET_DATA = re.compile(rb"<sheetData ?(?:/|></sheetData)>")
# A sheet's stated size: '<dimension ref="A1:A1"/>'
_DIMENSION = re.compile(rb"<dimension [^>]*>")


class _RoundedNumber(str):
    """A number as Excel shows it when it has lost its last digits."""


class _SheetTable(NamedTuple):
    sheet: "Worksheet"
    header_row_number: int
    names: list[str]


def read_excel(source: Source, options: ReadOptions) -> RowStream:
    """Read the notes in a workbook's one sheet of notes.

    source: The open workbook.
    options: The user's reading options. `sheet` must be given if several sheets hold notes.
    """
    with open_sheets(source) as sheets:
        table = _find_table(sheets, options, source.name)
        columns = Columns.find(table.names, options, source.name)
        records = (
            _record(columns, f"sheet {table.sheet.title!r}, row {number}", cells, source.name)
            for number, cells in enumerate(sheet_rows(table.sheet), 1)
            if number > table.header_row_number and not is_blank(cells)
        )
        yield from read_table(columns, records, source.name)


@contextmanager
def open_sheets(source: Source) -> Iterator[list["Worksheet"]]:
    """Give a workbook's sheets for the length of a `with` block, to be read with `sheet_rows`.

    source: The open workbook.
    """
    import openpyxl

    errors = (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError)
    problem = "this is not an xlsx workbook, or it is damaged or has a password"
    with (
        source.seekable() as stream,
        as_input_error(errors, source.name, problem, "Save it again."),
    ):
        _check_size(stream, source.name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # openpyxl warns about styles, which do not matter here
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield book.worksheets


def _check_size(stream: IO[bytes], source: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        for part in archive.infolist():
            limit = max(MAX_ROW_CHARS, _MAX_COMPRESSION_RATIO * part.compress_size)
            # Sheets are streamed, but the other parts are held in memory.
            if not part.filename.startswith("xl/worksheets/"):
                limit = min(limit, MAX_UNPACKED_BYTES)
            if part.file_size > limit:
                raise over_limit(source, part.filename, limit, "bytes", "Save the sheet as CSV.")


def sheet_rows(sheet: "Worksheet") -> Iterator[list[str]]:
    """Yield every row of a sheet from the first, with each cell as the user sees it.

    sheet: One of the sheets from `open_sheets`.
    """
    sheet.reset_dimensions()  # some exporters state a wrong size
    for row in sheet.iter_rows():
        yield [_displayed_text(cell) for cell in row]


def _displayed_text(cell: "ReadOnlyCell") -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _ESCAPE.sub(lambda found: chr(int(found["hex"], 16)), value)
    if isinstance(value, int | float) and abs(value) >= _FIRST_ROUNDED_NUMBER:
        return _RoundedNumber(f"{Decimal(value):.14E}")
    if _ZERO_PADDED_FORMAT.fullmatch(cell.number_format or ""):
        return cell_text(value).zfill(len(cell.number_format))
    return cell_text(value)


def _record(columns: Columns, place: str, cells: list[str], source: str) -> TableRecord | BadRow:
    for column, cell in enumerate(cells):
        if isinstance(cell, _RoundedNumber) and column in (columns.id, *columns.kept.values()):
            name = columns.names[column].strip()
            problem = f"column {name!r} has a number of over 15 digits, which Excel has rounded"
            fix = "Export it again with that column as text, or as CSV."
            return BadRow(InputError(source, place, problem, fix), cells)
    return fit_to_header(columns.names, (place, cells), source)


def _find_table(sheets: list["Worksheet"], options: ReadOptions, source: str) -> _SheetTable:
    """Find the one sheet that holds notes, and its header."""
    tables = []
    rows_seen = []
    for sheet in _sheets_to_search(sheets, options, source):
        rows = list(islice(sheet_rows(sheet), HEADER_ROWS))
        rows_seen += rows
        index = find_header_row(rows, options)
        if index is None:
            continue
        # A lone "Notes" above a wider table is a title, and the cells below it would be ids.
        is_title = count_names(rows[index]) <= 1 and any(map(_has_several_cells, rows[index:]))
        if not is_title:
            tables.append(_SheetTable(sheet, index + 1, rows[index]))
    if not tables:
        raise no_text_column_error(source, rows_seen, options)
    # A cover sheet headed "Notes" has one column, so it gives way to a wider table.
    wider_tables = [table for table in tables if _has_several_cells(table.names)]
    if wider_tables:
        tables = wider_tables
    if len(tables) > 1:
        titles = " and ".join(repr(table.sheet.title) for table in tables)
        raise InputError(source, None, f"sheets {titles} hold notes", "Choose one with --sheet.")
    return tables[0]


def _sheets_to_search(
    sheets: list["Worksheet"], options: ReadOptions, source: str
) -> list["Worksheet"]:
    if options.sheet is None:
        return [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    wanted = options.sheet.strip().casefold()
    chosen = [sheet for sheet in sheets if sheet.title.strip().casefold() == wanted]
    if not chosen:
        titles = ", ".join(repr(sheet.title) for sheet in sheets)
        problem = f"there is no sheet {options.sheet!r}"
        raise InputError(source, None, problem, f"Give --sheet one of {titles}.")
    return chosen


def _has_several_cells(row: list[str]) -> bool:
    return sum(1 for cell in row if cell) > 1


def write(columns: dict[str, str], records: Iterable[list[Any]], file: IO[bytes]) -> None:
    """Write a table as a workbook of one sheet.

    openpyxl would gather the rows in a temporary file, which a killed process leaves behind. So it
    makes only an empty workbook, and the rows are streamed into a copy of that.

    columns: Each column's type by its name. Only the names are used.
    records: The cells of each record, in the order of `columns`.
    file: An open binary file.
    """
    if len(columns) > MAX_COLUMNS:
        raise OutputLimitError(
            f"The table has {len(columns):,} columns, and a sheet holds {MAX_COLUMNS:,}. "
            "Write CSV or Parquet."
        )
    if isinstance(file, gzip.GzipFile):
        # A GzipFile has `seek`, but cannot go back. Given a file with no `seek`, zipfile streams.
        file = cast(IO[bytes], SimpleNamespace(write=file.write, flush=file.flush))
    header = list(columns)
    with (
        zipfile.ZipFile(_empty_workbook()) as template,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as workbook,
    ):
        for name in template.namelist():
            content = template.read(name)
            with workbook.open(name, "w") as part:
                if _EMPTY_SHEET_DATA.search(content):
                    _write_sheet(content, chain([header], records), part)
                else:
                    part.write(content)


def _empty_workbook() -> io.BytesIO:
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title = "mentions"
    book.active.freeze_panes = "A2"
    saved = io.BytesIO()
    book.save(saved)
    return saved


def _write_sheet(empty_sheet: bytes, rows: Iterable[list[Any]], part: IO[bytes]) -> None:
    before_rows, after_rows = _EMPTY_SHEET_DATA.split(empty_sheet)
    # The stated size is that of the empty sheet, and the real size is not known yet.
    part.write(_DIMENSION.sub(b"", before_rows))
    part.write(b"<sheetData>")
    for number, row in enumerate(rows, 1):
        cells = "".join(_cell_xml(value, number) for value in row)
        part.write(f'<row r="{number}">{cells}</row>'.encode())
    part.write(b"</sheetData>" + after_rows)


def cell_length(text: str) -> int:
    """Measure a text as Excel does, in UTF-16 code units, so that an emoji counts as two.

    text: The cell's text.
    """
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _cell_xml(value: Any, row_number: int) -> str:
    if value is None:
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    would_be_rounded = isinstance(value, int) and abs(value) >= _FIRST_ROUNDED_NUMBER
    if not isinstance(value, str | datetime.date) and not would_be_rounded:
        return f"<c><v>{value}</v></c>"
    text = str(value)
    if cell_length(text) > MAX_CELL_LENGTH:
        raise OutputLimitError(
            f"A cell in row {row_number:,} has {cell_length(text):,} characters, and Excel holds "
            f"{MAX_CELL_LENGTH:,}. Write CSV, Parquet or JSONL."
        )
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found.group()):04X}_", text)
    text = escape(text, {"\r": "&#13;"})
    return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
