"""A table in a web page, which is what many report tools write under the name .xls."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from .columns import Columns
from .headers import (
    HEADER_ROWS,
    find_header_row,
    header_rank,
    is_blank,
    is_header_with_ids,
    no_text_column_error,
)
from .html_text import element_text, visible_tree
from .line_records import looks_like_id
from .rows import BadRow, ReadOptions, RowStream, TableRecord
from .sources import Source, as_input_error
from .tables import fit_to_header, read_table

if TYPE_CHECKING:
    from lxml.html import HtmlElement

_PARSING_ERRORS = (ValueError, RecursionError)
_MAX_COLSPAN = 1000
# The tables of several rows that lie in no other such table. An outer table of one row only lays
# out the page, so it does not count.
_OUTER_TABLES = "//table[count(tr | */tr) > 1][not(ancestor::table[count(tr | */tr) > 1])]"


class _WebTable(NamedTuple):
    rows: list[list[str]]
    header_index: int

    @property
    def names(self) -> list[str]:
        return self.rows[self.header_index]


def holds_table_of_notes(source: Source, options: ReadOptions) -> bool:
    """Whether a page is a table with a row for each note, and not one note that has tables.

    source: The open page. Only its start is looked at.
    options: The user's reading options, which may name the columns of text and ids.
    """
    if "<table" not in source.preview.lower():
        return False
    try:
        tree = visible_tree(source.preview)
    except _PARSING_ERRORS:
        return False
    for table in tree.xpath(_OUTER_TABLES):
        has_most_of_the_text = 2 * _text_size(table) >= _text_size(tree.find("body"))
        if has_most_of_the_text and _has_header_of_notes(table, options):
            return True
    return False


def _has_header_of_notes(table: "HtmlElement", options: ReadOptions) -> bool:
    rows = list(islice(_rows(table), HEADER_ROWS))
    for index, cells in enumerate(rows):
        rank = header_rank(rows, index, options)
        if rank is not None and (rank.has_ids or options.text_columns):
            return True
        # Several rows with ids are a table even if no column of text is known. As one note, they
        # would mix patients.
        if is_header_with_ids(cells) and not any(map(looks_like_id, cells)):
            full_rows = [row for row in rows[index + 1 :] if len(row) == len(cells)]
            rows_with_ids = [row for row in full_rows if any(map(looks_like_id, row[:-1]))]
            if len(rows_with_ids) > 1:
                return True
    return False


def read_web_table(source: Source, options: ReadOptions) -> RowStream:
    """Read the notes in a page's table, or in several tables that have the same header.

    source: The open page, which is read whole.
    options: The user's reading options.
    """
    fix = "Save it as xlsx or CSV."
    with as_input_error(_PARSING_ERRORS, source.name, "its HTML is damaged", fix):
        tree = visible_tree(source.read())
        rows_by_table = [list(_rows(table)) for table in tree.xpath(_OUTER_TABLES)]
    del tree  # it is large, and would otherwise be held for as long as the notes are being read
    tables = []
    for rows in rows_by_table:
        header_index = find_header_row(rows[:HEADER_ROWS], options)
        if header_index is not None:
            tables.append(_WebTable(rows, header_index))
    if not tables:
        first_rows = rows_by_table[0] if rows_by_table else []
        raise no_text_column_error(source.name, first_rows, options)
    # Each printed page of a report can have a table of its own, under the same header.
    names = tables[0].names
    if any(table.names != names for table in tables):
        problem = "it has several tables of notes, with different columns"
        raise InputError(source.name, None, problem, "Save each in a file of its own.")
    columns = Columns.find(names, options, source.name)
    yield from read_table(columns, _records(tables, source.name), source.name)


def _records(tables: list[_WebTable], source: str) -> Iterator[TableRecord | BadRow]:
    for table_number, table in enumerate(tables, 1):
        for index in range(table.header_index + 1, len(table.rows)):
            cells = table.rows[index]
            if not is_blank(cells) and cells != table.names:
                place = f"table {table_number}, row {index + 1}"
                yield fit_to_header(table.names, (place, cells), source)


def _text_size(element: "HtmlElement | None") -> int:
    """Count an element's characters other than white space."""
    if element is None:
        return 0
    return len("".join(element.text_content().split()))


def _rows(table: "HtmlElement") -> Iterator[list[str]]:
    """Yield each row's cells. A cell that spans rows, such as a patient's, is repeated in each."""
    # For each column, the text of its latest cell, and the index of the first row below that cell.
    latest_text: dict[int, str] = {}
    end_row: dict[int, int] = {}

    def add_cells_from_above(cells: list[str], row_index: int) -> None:
        while end_row.get(len(cells), 0) > row_index:
            cells.append(latest_text[len(cells)])

    for row_index, row in enumerate(table.xpath("tr | */tr")):
        cells: list[str] = []
        add_cells_from_above(cells, row_index)
        for cell in row.xpath("td | th"):
            column = len(cells)
            latest_text[column] = _cell_text(cell)
            end_row[column] = row_index + _span_count(cell, "rowspan")
            colspan = min(_span_count(cell, "colspan"), _MAX_COLSPAN)
            cells.append(latest_text[column])
            cells += [""] * (colspan - 1)
            add_cells_from_above(cells, row_index)
        yield cells


def _span_count(cell: "HtmlElement", attribute: str) -> int:
    value = cell.get(attribute, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _cell_text(cell: "HtmlElement") -> str:
    has_children = len(cell) > 0
    if not has_children:
        return str(cell.text or "").replace("\u00a0", " ").strip()
    block = deepcopy(cell)
    block.tag = "div"
    block.tail = None
    return element_text(block).strip()
