"""Excel workbooks."""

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
from typing import IO, Any, cast
from xml.sax.saxutils import escape

from ..errors import InputError
from .columns import HEADER_ROWS, Columns, header_rank, no_text_column
from .limits import MAX_ROW_CHARS, MAX_UNPACKED_BYTES, OutputLimitError, over_limit
from .rows import BadRow, ReadOptions, Record, Records
from .sources import Source, refusing
from .tables import cell_text, read_table, under_header

# Notes pack about 5 to 1, and the most repetitive sheets about 50 to 1.
_MAX_PACKING_RATIO = 200
LIMITS = {"mentions": 1_048_575}
MAX_COLUMNS = 16_384
#: Of UTF-16 code units, as `cell_length` counts them.
MAX_CELL_LENGTH = 32_767
# Excel keeps 15 digits of a number, and turns the rest to zeros.
_FIRST_ROUNDED_NUMBER = 10**15
# Excel stores what XML cannot hold as _x000D_, and so must store the start of such text that way.
_NEEDS_CODE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_CODE = re.compile(r"_x(00[01][0-9A-F]|005F|FFF[EF])_")


class _RoundedNumber(str):
    """A number as Excel shows it when it has lost its last digits."""


def _check_size(stream: IO[bytes], name: str) -> None:
    with zipfile.ZipFile(stream) as archive:
        for part in archive.infolist():
            streamed = part.filename.startswith("xl/worksheets/")
            plausible = max(MAX_ROW_CHARS, _MAX_PACKING_RATIO * part.compress_size)
            limit = plausible if streamed else min(plausible, MAX_UNPACKED_BYTES)
            if part.file_size > limit:
                raise over_limit(name, part.filename, limit, "bytes", "Save the sheet as CSV.")


@contextmanager
def open_sheets(source: Source) -> Iterator[list[Any]]:
    """The worksheets, to be read with `sheet_rows`."""
    import openpyxl

    errors = (zipfile.BadZipFile, zlib.error, KeyError, SyntaxError)
    problem = "this is not an xlsx workbook, or it is damaged or has a password"
    with source.seekable() as stream, refusing(errors, source.name, problem, "Save it again."):
        _check_size(stream, source.name)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles, which do not matter here
            book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        yield book.worksheets


def sheet_rows(sheet: Any) -> Iterator[list[str]]:
    """Every row from the first, with each cell as the user sees it."""
    sheet.reset_dimensions()  # some exporters state a wrong size
    for row in sheet.iter_rows():
        yield [_shown(cell) for cell in row]


def _shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, str):
        return _CODE.sub(lambda code: chr(int(code[1], 16)), value)
    if isinstance(value, int | float) and abs(value) >= _FIRST_ROUNDED_NUMBER:
        return _RoundedNumber(f"{Decimal(value):.14E}")
    padded = re.fullmatch("0+", cell.number_format or "")
    return cell_text(value).zfill(len(padded[0]) if padded else 0)


def read_excel(source: Source, options: ReadOptions) -> Records:
    with open_sheets(source) as sheets:
        sheet, header_number, names = _find_table(sheets, options, source.name)
        columns = Columns.find(names, options, source.name)
        records = (
            _record(columns, f"sheet {sheet.title!r}, row {number}", cells, source.name)
            for number, cells in enumerate(sheet_rows(sheet), 1)
            if number > header_number and "".join(cells).strip()
        )
        yield from read_table(columns, records, source.name)


def _record(columns: Columns, place: str, cells: list[str], source: str) -> Record | BadRow:
    for index, cell in enumerate(cells):
        if isinstance(cell, _RoundedNumber) and index in (columns.id, *columns.kept.values()):
            name = columns.names[index].strip()
            problem = f"column {name!r} has a number of over 15 digits, which Excel has rounded"
            fix = "Export it again with that column as text, or as CSV."
            return BadRow(InputError(source, place, problem, fix), cells)
    return under_header(columns.names, (place, cells), source)


def _find_table(sheets: list[Any], options: ReadOptions, name: str) -> tuple[Any, int, list[str]]:
    """The one sheet that holds notes, with its header's row number and names."""
    titles = ", ".join(repr(sheet.title) for sheet in sheets)
    if options.sheet is not None:
        wanted = options.sheet.strip().casefold()
        sheets = [sheet for sheet in sheets if sheet.title.strip().casefold() == wanted]
        if not sheets:
            problem = f"there is no sheet {options.sheet!r}"
            raise InputError(name, None, problem, f"Give --sheet one of {titles}.")
    else:
        sheets = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
    tables, seen = [], []
    for sheet in sheets:
        rows = list(islice(sheet_rows(sheet), HEADER_ROWS))
        seen += rows
        ranks = {i: rank for i in range(len(rows)) if (rank := header_rank(rows, i, options))}
        if not ranks:
            continue
        best = max(ranks, key=ranks.__getitem__)
        # A lone "Notes" above a wider table is a title, and reading under it would give ids.
        if ranks[best].names > 1 or all(sum(map(bool, row)) <= 1 for row in rows[best:]):
            tables.append((sheet, best + 1, rows[best]))
    if not tables:
        raise no_text_column(name, seen, options)
    # A cover sheet headed "Notes" has one column, so it gives way to a wider table.
    tables = [table for table in tables if sum(map(bool, table[2])) > 1] or tables
    if len(tables) > 1:
        problem = f"sheets {' and '.join(repr(table[0].title) for table in tables)} hold notes"
        raise InputError(name, None, problem, "Choose one with --sheet.")
    return tables[0]


def write(columns: dict[str, str], records: Iterable[list[Any]], file: IO[bytes]) -> None:
    """Stream rows into an empty workbook. openpyxl would put them in a file that a kill leaves."""
    import openpyxl

    if len(columns) > MAX_COLUMNS:
        raise OutputLimitError(
            f"The table has {len(columns):,} columns, and a sheet holds {MAX_COLUMNS:,}. "
            "Write CSV or Parquet."
        )
    book, empty = openpyxl.Workbook(), io.BytesIO()
    book.active.title, book.active.freeze_panes = "mentions", "A2"
    book.save(empty)
    if isinstance(file, gzip.GzipFile):
        # It claims that it can seek, and then cannot go back. Without that, zipfile streams.
        file = cast(IO[bytes], SimpleNamespace(write=file.write, flush=file.flush))
    with zipfile.ZipFile(empty) as parts, zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as out:
        for name in parts.namelist():
            before, *after = re.split(rb"<sheetData ?(?:/|></sheetData)>", parts.read(name))
            with out.open(name, "w") as part:
                part.write(re.sub(rb"<dimension [^>]*>", b"", before))
                if after:
                    part.write(b"<sheetData>")
                    for number, record in enumerate(chain([list(columns)], records), 1):
                        cells = "".join(_cell(value, number) for value in record)
                        part.write(f'<row r="{number}">{cells}</row>'.encode())
                    part.write(b"</sheetData>" + after[0])


def cell_length(text: str) -> int:
    """The length of a text as Excel counts it, with two for an emoji."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _cell(value: Any, row: int) -> str:
    if value is None:
        return "<c/>"
    if isinstance(value, bool):
        return f'<c t="b"><v>{value:d}</v></c>'
    is_long_id = isinstance(value, int) and abs(value) >= _FIRST_ROUNDED_NUMBER
    if not isinstance(value, str | datetime.date) and not is_long_id:
        return f"<c><v>{value}</v></c>"
    value = str(value)
    if cell_length(value) > MAX_CELL_LENGTH:
        raise OutputLimitError(
            f"A cell in row {row:,} has {cell_length(value):,} characters, and Excel holds "
            f"{MAX_CELL_LENGTH:,}. Write CSV, Parquet or JSONL."
        )
    text = escape(_NEEDS_CODE.sub(lambda found: f"_x{ord(found[0]):04X}_", value), {"\r": "&#13;"})
    return f'<c t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'
