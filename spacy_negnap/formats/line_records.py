"""From a delimited file's lines to its records, also where the export did not quote its cells.

A doubtful record is reported and never guessed at, so that no note is cut or merged with another.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from .headers import HeaderRank, is_blank
from .limits import MAX_ROW_CHARS, over_limit
from .rows import ProblemAndFix
from .sources import Source

#: The line with which Mass General Brigham's research registry ends each unquoted report.
REPORT_END = "[report_end]"
#: The delimiter for a table of one column, which need not quote its commas. No text has it.
NO_DELIMITER = "\x1f"
# Exports with these delimiters usually quote their cells. Those with tabs or bars seldom do.
_DELIMITERS_WITH_QUOTING = (",", ";")
# What sqlcmd and psql print round their results: "(2 rows affected)" or "----+----".
_SQL_SHELL_DECORATION = re.compile(r"\(\d+ rows?( affected)?\)|-{2,}([\t,;|+]-{2,})+")
# A run of NULs, with a look at the character after it, if the line goes on.
_NULS = re.compile("\0+(?=(?P<following>.?))")
# One word, perhaps with marks inside it: "007", "A-17", "1.2.840".
_ID_WORD = re.compile(r"\w([\w./:-]*\w)?")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile("[a-zA-Z]")
_MARK = re.compile(r"\W")
_MAX_ID_CHARS = 80
# The most consecutive blank lines that are kept inside a cell.
_MAX_BLANK_LINES = 1000
_STRAY_QUOTE = ProblemAndFix(
    "a quote is out of place or never closed",
    "Put double quotes round the cell, and double those inside it. If no cell is quoted, give "
    "--quoting none.",
)
_ROWS_INSIDE_QUOTES = ProblemAndFix(
    "a quoted cell seems to hold other rows",
    "If it is one note, give --quoting csv. If no cell is quoted, give --quoting none.",
)
_UNQUOTED_LINE_BREAK = ProblemAndFix(
    "a cell seems to go on over several lines with no quotes round it",
    "If so, give --quoting none to join them. If they are rows of their own, give --quoting csv.",
)


class Header(NamedTuple):
    """The header of a delimited file.

    rank: How much it looks like a header.
    line_number: The number of its last line, counted from 1.
    delimiter: The character between its cells, or `NO_DELIMITER`.
    names: Its cells.
    """

    rank: HeaderRank
    line_number: int
    delimiter: str
    names: list[str]


@dataclass
class LineRecord:
    """One record of a delimited file.

    line_number: The number of its first line, counted from 1.
    cells: Its cells, without their quotes.
    raw_lines: Its lines as the file has them, less any NULs.
    fault: Why the cells cannot be trusted, or None if they can.
    """

    line_number: int
    cells: list[str]
    raw_lines: list[str]
    fault: ProblemAndFix | None = None


def split_line(line: str, delimiter: str) -> list[str]:
    """Split a single line into cells, even if its quoting is wrong.

    line: The line. Only its first 100,000 characters are split, and NULs are dropped.
    delimiter: The character between cells.
    """
    lines = io.StringIO(line[:100_000].replace("\0", ""), newline="")
    return next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), [])


def has_odd_quotes(text: str) -> bool:
    """Whether a text has an odd number of double quotes, so that one of them is not closed.

    text: A line or a cell.
    """
    return text.count('"') % 2 == 1


def looks_like_id(cell: str) -> bool:
    """Whether a cell is one short word with a digit in it, such as "007" or "A-17".

    cell: The cell's text. White space round it is ignored.
    """
    cell = cell.strip()
    return len(cell) <= _MAX_ID_CHARS and bool(_ID_WORD.fullmatch(cell) and _DIGIT.search(cell))


def _id_shape(cell: str) -> tuple[bool, set[str]]:
    """What the ids of one column have in common: whether they have letters, and which marks."""
    return bool(_LETTER.search(cell)), set(_MARK.findall(cell.strip()))


class _LineFeed:
    """Feeds lines to the csv module, and can take back those that a stray quote made it read."""

    def __init__(self, source: Source, delimiter: str) -> None:
        self._source_name = source.name
        self._unread = source.lines()
        self._taken_back: deque[str] = deque()
        self._cell_ends = delimiter + '"\r\n'
        #: The lines of the current record so far, and the number of the first.
        self.record_lines: list[str] = []
        self.line_number = 1
        self._record_size = 0

    def __iter__(self) -> "_LineFeed":
        return self

    def __next__(self) -> str:
        line = self._taken_back.popleft() if self._taken_back else next(self._unread)
        if "\0" in line:
            line = _NULS.sub(self._replace_nuls, line)
        self.record_lines.append(line)
        self._record_size += len(line)
        if self._record_size > MAX_ROW_CHARS:
            place = f"line {self.line_number}"
            fix = "Look for a quote that is never closed."
            raise over_limit(self._source_name, place, MAX_ROW_CHARS, "characters", fix)
        return line

    def _replace_nuls(self, nuls: re.Match[str]) -> str:
        """Drop the NULs that pad the end of a cell, and turn others into spaces."""
        if not nuls["following"] or nuls["following"] in self._cell_ends:
            return ""
        return " " * len(nuls.group())

    def begin_record(self) -> None:
        self.line_number += len(self.record_lines)
        self.record_lines = []
        self._record_size = 0

    def take_back_all_but_first_line(self) -> None:
        self._taken_back.extendleft(reversed(self.record_lines[1:]))
        del self.record_lines[1:]


@dataclass(frozen=True)
class RecordReader:
    """Reads the records below a header. The start of a record is recognised by its id.

    header: The file's header.
    text_columns: The positions of the columns of text. With none, lines are never joined.
    id_column: The position of the column of ids.
    quoting: "csv" to trust the quotes, "none" to read them as text, or None to judge each line.
    """

    header: Header
    text_columns: tuple[int, ...] = ()
    id_column: int = 0
    quoting: str | None = None

    def read(self, source: Source) -> Iterator[LineRecord]:
        """Yield the records, without blank ones and repeats of the header.

        source: The open file, from its first line.
        """
        # Each record is held back until the next is seen, because the next may be the rest of it.
        held = None
        held_size = 0
        blank_lines: list[str] = []
        for record in self._parse(source):
            # \x1a is the end-of-file mark of DOS.
            if not record.fault and not "".join(record.cells).strip("\x1a \t\r\n"):
                if len(blank_lines) < _MAX_BLANK_LINES:
                    blank_lines += record.raw_lines
                continue
            if self._is_header_or_decoration(record):
                continue
            size = sum(map(len, record.raw_lines))
            if held and held_size + size <= MAX_ROW_CHARS and self._continues(held, record):
                self._extend(held, record, blank_lines)
                held_size += size
            else:
                if held:
                    yield self._without_report_end(held)
                held = record
                held_size = size
            blank_lines = []
        if held:
            yield self._without_report_end(held)

    @property
    def _width(self) -> int:
        return len(self.header.names)

    def _split_ignoring_quotes(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.header.delimiter)

    def _is_header_or_decoration(self, record: LineRecord) -> bool:
        if self._width <= 1:
            return False
        # The header turns up again where exports were joined end to end.
        if [cell.lstrip("\ufeff ") for cell in record.cells] == self.header.names:
            return True
        return bool(_SQL_SHELL_DECORATION.fullmatch(record.raw_lines[0].strip()))

    def _has_id(self, cells: list[str]) -> bool:
        return self.id_column < len(cells) and looks_like_id(cells[self.id_column])

    def _have_similar_ids(self, first: list[str], second: list[str]) -> bool:
        """Whether two lines have ids of one shape in the column of ids."""
        if not self._has_id(first) or not self._has_id(second):
            return False
        return _id_shape(first[self.id_column]) == _id_shape(second[self.id_column])

    # The first step: parsing, and dealing with stray quotes.

    def _parse(self, source: Source) -> Iterator[LineRecord]:
        delimiter = self.header.delimiter
        feed = _LineFeed(source, delimiter)
        header_line = list(islice(feed, self.header.line_number))[-1]
        # A space after a delimiter is data, unless the header is spaced too, as in `id, text`.
        is_spaced = f"{delimiter} " in header_line and not header_line.startswith(" ")
        reader: Iterator[list[str]]
        if self.quoting == "none":
            reader = map(self._split_ignoring_quotes, feed)
        else:
            reader = csv.reader(feed, delimiter=delimiter, strict=True, skipinitialspace=is_spaced)
        while record := self._next_record(reader, feed):
            yield record

    def _next_record(self, reader: Iterator[list[str]], feed: _LineFeed) -> LineRecord | None:
        feed.begin_record()
        try:
            cells = next(reader)
        except StopIteration:
            return None
        except csv.Error:
            return self._first_line_as_record(feed)
        lines = list(feed.record_lines)
        if len(lines) > 1 and self.quoting is None and self._quotes_enclose_rows(lines):
            if self._are_all_unquoted_rows(lines):
                return self._first_line_as_record(feed)
            return LineRecord(feed.line_number, cells, lines, _ROWS_INSIDE_QUOTES)
        return LineRecord(feed.line_number, cells, lines)

    def _first_line_as_record(self, feed: _LineFeed) -> LineRecord:
        """After a stray quote, end the record at its first line, and read the others again."""
        feed.take_back_all_but_first_line()
        line = feed.record_lines[0]
        cells = self._split_ignoring_quotes(line)
        fault = None if self._quotes_are_text(cells) else _STRAY_QUOTE
        return LineRecord(feed.line_number, cells, [line], fault)

    def _quotes_are_text(self, cells: list[str]) -> bool:
        """Whether a line that is not valid CSV is a good row with quotes in its text."""
        if self.quoting or len(cells) != self._width:
            return False
        if self.id_column not in self.text_columns and '"' in cells[self.id_column]:
            return False
        # In a kind of file that is usually quoted, each quote must at least be closed.
        if self.header.delimiter in (*_DELIMITERS_WITH_QUOTING, NO_DELIMITER):
            return not any(map(has_odd_quotes, cells))
        return True

    def _quotes_enclose_rows(self, lines: list[str]) -> bool:
        """Whether at least half of the later lines of a quoted cell look like rows of their own."""
        first = self._split_ignoring_quotes(lines[0])
        if self._width == 1 or len(first) < self._width or not self._has_id(first):
            return False
        others = [self._split_ignoring_quotes(line) for line in lines[1:] if line.strip()]
        rows = [
            cells
            for cells in others
            if len(cells) >= self._width
            and self._have_similar_ids(first, cells)
            and not _is_spaced_like_prose(cells, first)
        ]
        return bool(others) and 2 * len(rows) >= len(others)

    def _are_all_unquoted_rows(self, lines: list[str]) -> bool:
        """Whether the lines are so clearly rows that their quotes must be part of the text."""
        if self.header.delimiter in _DELIMITERS_WITH_QUOTING:
            return False
        rows = [self._split_ignoring_quotes(line) for line in lines if line.strip()]
        if any(len(cells) != self._width for cells in rows):
            return False
        ids = [cells[self.id_column] for cells in rows]
        # A note can hold a numbered list with tabs, which starts at 1 whatever the note's id is.
        if len(set(ids)) < len(ids) or "1" in ids[1:]:
            return False
        return all(self._have_similar_ids(rows[0], cells) for cells in rows)

    # The second step: joining the lines of a cell that has line breaks and no quotes.

    def _continues(self, held: LineRecord, record: LineRecord) -> bool:
        """Whether a record may be the rest of the held record before it."""
        if self.quoting == "csv" or self._width == 1 or not self.text_columns:
            return False
        if self._ends_with_report_end(held):
            return False
        # An id starts a new row. With `--quoting none`, an id that is alone on its line is text.
        can_start_row = len(record.cells) > 1 or self.quoting is None
        if can_start_row and self._have_similar_ids(held.cells, record.cells):
            return False
        ends_with_closing_quote = held.raw_lines[-1].rstrip().endswith('"')
        if self.quoting != "none" and ends_with_closing_quote:
            return False
        if len(held.cells) < self._width:
            return self._continues_short_row(held.cells, record.cells)
        # The held record has all its cells, so only a note in the last column can go on.
        if self._width - 1 not in self.text_columns:
            return False
        return len(record.cells) < self._width or self._is_prose(record.cells, held.cells)

    def _continues_short_row(self, short_row: list[str], cells: list[str]) -> bool:
        # The row's last cell and the line's first cell would become one.
        if len(short_row) + len(cells) - 1 > self._width:
            return False
        # A header that ends in a delimiter has a last column which its rows need not have.
        lacks_only_unnamed_cells = is_blank(self.header.names[len(short_row) :])
        if lacks_only_unnamed_cells and cells[-1].strip():
            return False
        # A row that breaks off in its first cell can go on only if that cell is the note.
        return len(short_row) > 1 or 0 in self.text_columns

    def _is_prose(self, cells: list[str], row_before: list[str]) -> bool:
        """Whether a line with enough commas for a row is a sentence, such as "fever, chills"."""
        if self.id_column >= len(cells) or not self._has_id(row_before):
            return False
        return " " in cells[self.id_column].strip() or _is_spaced_like_prose(cells, row_before)

    def _extend(self, held: LineRecord, record: LineRecord, blank_lines: list[str]) -> None:
        """Add a record to the held record, with the line break and blank lines between them."""
        last_line = held.raw_lines[-1]
        line_end = last_line[len(last_line.rstrip("\r\n")) :]
        gap = line_end + "".join(blank_lines)
        if len(held.cells) >= self._width:
            # No cell is missing, so the delimiters in the added line are text.
            held.cells[-1] += gap + self.header.delimiter.join(record.cells)
        else:
            held.cells[-1] += gap + record.cells[0]
            held.cells += record.cells[1:]
        held.raw_lines += blank_lines + record.raw_lines
        # The joined record is good only in a file that is known to have no quoting.
        if self.quoting is None and not held.fault:
            held.fault = _UNQUOTED_LINE_BREAK

    def _ends_with_report_end(self, record: LineRecord) -> bool:
        return self.quoting == "none" and record.raw_lines[-1].strip() == REPORT_END

    def _without_report_end(self, record: LineRecord) -> LineRecord:
        if self._ends_with_report_end(record):
            record.cells[-1] = record.cells[-1].rstrip().removesuffix(REPORT_END).rstrip("\r\n")
        return record


def _is_spaced_like_prose(cells: list[str], real_row: list[str]) -> bool:
    """Whether a space follows a line's first delimiter, where a real row has no space."""
    return len(cells) > 1 and cells[1].startswith(" ") and not real_row[1].startswith(" ")
