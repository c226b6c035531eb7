"""CSV and TSV, as databases and spreadsheets write them."""

import csv
import io
from collections import deque
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ..errors import InputError, NegnapError
from .columns import HEADER_ROWS, Columns, header_rank, no_text_column
from .decoding import Source, TooLongError
from .limits import MAX_ROW_CHARS
from .rows import BadRow, ReadOptions, Records

DELIMITERS = ",\t;|"
_FIX_QUOTES = (
    "Put double quotes round a cell that holds the delimiter, a line break or a quote, "
    "and double the quotes inside it."
)


class Header(NamedTuple):
    rank: tuple[bool, int]
    line: int
    delimiter: str
    names: list[str]


def split_line(line: str, delimiter: str) -> list[str]:
    """The cells of a single line, however it is quoted."""
    line = line[:100_000].replace("\0", "")
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _first_lines(source: Source) -> list[str]:
    return list(islice(io.StringIO(source.preview(), newline=""), HEADER_ROWS))


def _delimiters(options: ReadOptions) -> str:
    if options.delimiter is None:
        return DELIMITERS
    delimiter = "\t" if options.delimiter in ("tab", "\\t") else options.delimiter
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise NegnapError(f"--delimiter must be one character or `tab`, not {delimiter!r}.")
    return delimiter


def find_header(source: Source, options: ReadOptions) -> Header | None:
    """The line and delimiter that give the most convincing header."""
    best = None
    for number, line in enumerate(_first_lines(source), 1):
        rows = {delimiter: split_line(line, delimiter) for delimiter in _delimiters(options)}
        delimiter, names = max(rows.items(), key=lambda item: len(item[1]))
        rank = header_rank(names, options)
        if rank and (best is None or rank > best.rank):
            best = Header(rank, number, delimiter, names)
        # Below a header with ids, or inside a quoted cell, everything is data.
        if best and (best.rank[0] or line.count('"') % 2):
            break
    return best


class _Lines:
    """Feeds the csv module, and can take back the lines that a stray quote swallowed."""

    def __init__(self, source: Source) -> None:
        self._name, self._lines = source.name, enumerate(source.lines(), 1)
        self._returned: deque[tuple[int, str]] = deque()
        self.taken: list[tuple[int, str]] = []
        self._size = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        number, line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append((number, line))
        self._size += len(line)
        if self._size > MAX_ROW_CHARS:
            problem = f"the row is over the limit of {MAX_ROW_CHARS:,} characters"
            fix = "Look for a quote that is never closed."
            raise TooLongError(self._name, f"line {self.taken[0][0]}", problem, fix)
        return line

    def begin_row(self) -> None:
        self.taken, self._size = [], 0

    def keep_first_line(self) -> None:
        self._returned.extendleft(reversed(self.taken[1:]))
        del self.taken[1:]


def _parse(source: Source, header: Header) -> Iterator[tuple[int, list[str] | None, str]]:
    """Each row below the header: its first line, its cells if it is well quoted, and its text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARS))
    lines = _Lines(source)
    header_text = list(islice(lines, header.line))[-1]
    # Only where the header is spaced as `id, text` is a space after a delimiter not data.
    spaced = f"{header.delimiter} " in header_text and not header_text.startswith(" ")
    reader = csv.reader(lines, delimiter=header.delimiter, strict=True, skipinitialspace=spaced)
    while True:
        lines.begin_row()
        cells: list[str] | None
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            lines.keep_first_line()
            # Tab-separated exports often have no quoting, so a quote there is only a quote.
            cells = lines.taken[0][1].rstrip("\r\n").split("\t")
            if header.delimiter != "\t" or len(cells) != len(header.names):
                cells = None
        yield lines.taken[0][0], cells, "".join(line for _, line in lines.taken)


def read_delimited(source: Source, options: ReadOptions) -> Records:
    header = find_header(source, options)
    if header is None:
        if not any(line.strip() for line in source.lines()):
            return
        rows = [
            max((split_line(line, mark) for mark in _delimiters(options)), key=len)
            for line in _first_lines(source)
        ]
        raise no_text_column(source.name, rows, options)
    columns = Columns.find(header.names, options, source.name)
    columns.announce(header.names, source.name)
    width = len(header.names)
    needed = max(columns.text, columns.id or 0) + 1
    for number, cells, raw in _parse(source, header):
        place = f"line {number}"
        if cells is None:
            problem = "a quote is out of place or never closed"
        elif not "".join(cells).strip("\x1a \t\r\n") or _repeats(cells, header.names):
            continue
        elif len(cells) < needed or "".join(cells[width:]).strip():
            problem = f"the row has {len(cells)} cells where the header has {width}"
        else:
            yield columns.row(cells, source.name, place)
            continue
        yield BadRow(InputError(source.name, place, problem, _FIX_QUOTES), raw)


def _repeats(cells: list[str], names: list[str]) -> bool:
    """Whether a row is the header again, as where exports were joined end to end."""
    return len(names) > 1 and [cell.lstrip("\ufeff ") for cell in cells] == names
