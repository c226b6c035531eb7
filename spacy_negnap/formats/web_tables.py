"""A table in a web page, which is what many report tools write under the name .xls."""

from collections.abc import Iterator
from copy import deepcopy
from itertools import islice
from typing import Any

from ..errors import InputError
from .columns import HEADER_ROWS, Columns, header_rank, is_header, no_text_column
from .html_text import laid_out, visible_tree
from .line_records import id_shape
from .rows import ReadOptions, Records
from .sources import Source, refusing
from .tables import read_table, under_header

_DAMAGE = (ValueError, RecursionError)
_MOST_SPANNED_COLUMNS = 1000


def holds_table_of_notes(source: Source, options: ReadOptions) -> bool:
    """Whether a page is a table with a row for each note, and not one note that has tables."""
    if "<table" not in source.preview.lower():
        return False
    try:
        tree = visible_tree(source.preview)
    except _DAMAGE:
        return False
    for table in _outer_tables(tree):
        if 2 * _size(table) < _size(tree.find("body")):
            continue
        rows = list(islice(_rows(table), HEADER_ROWS))
        for index, cells in enumerate(rows):
            rank = header_rank(rows, index, options)
            if rank and (rank.has_ids or options.text_columns):
                return True
            # Whatever its other names are, as one note it would mix patients.
            with_ids = [
                row
                for row in rows[index + 1 :]
                if len(row) == len(cells) and any(map(id_shape, row[:-1]))
            ]
            if is_header(cells) and not any(map(id_shape, cells)) and len(with_ids) > 1:
                return True
    return False


def read_web_table(source: Source, options: ReadOptions) -> Records:
    with refusing(_DAMAGE, source.name, "its HTML is damaged", "Save it as xlsx or CSV."):
        tables = [list(_rows(table)) for table in _outer_tables(visible_tree(source.read()))]
    headed = []
    for rows in tables:
        top = rows[:HEADER_ROWS]
        ranks = {i: rank for i in range(len(top)) if (rank := header_rank(top, i, options))}
        if ranks:
            headed.append((max(ranks, key=ranks.__getitem__), rows))
    if not headed:
        raise no_text_column(source.name, tables[0] if tables else [], options)
    # Each printed page of a report can have a table of its own, under the same header.
    names = headed[0][1][headed[0][0]]
    if any(rows[header] != names for header, rows in headed):
        problem = "it has several tables of notes, with different columns"
        raise InputError(source.name, None, problem, "Save each in a file of its own.")
    records = (
        under_header(names, (f"table {count}, row {number}", cells), source.name)
        for count, (header, rows) in enumerate(headed, 1)
        for number, cells in enumerate(rows[header + 1 :], header + 2)
        if "".join(cells).strip() and cells != names
    )
    yield from read_table(Columns.find(names, options, source.name), records, source.name)


def _outer_tables(tree: Any) -> list[Any]:
    """The tables that lie in no other, or else those inside one that only lays out the page."""
    return list(
        tree.xpath("//table[count(tr | */tr) > 1][not(ancestor::table[count(tr | */tr) > 1])]")
    )


def _size(element: Any) -> int:
    return 0 if element is None else len("".join(element.text_content().split()))


def _rows(table: Any) -> Iterator[list[str]]:
    """Each row's cells. One that spans rows, such as a patient's id, is repeated in each."""
    spanning: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.xpath("tr | */tr")):
        cells: list[str] = []
        for cell in [*row.xpath("td | th"), None]:
            while spanning.get(len(cells), ("", 0))[1] > number:
                cells.append(spanning[len(cells)][0])
            if cell is not None:
                text = _cell_text(cell)
                spanning[len(cells)] = text, number + _span(cell, "rowspan")
                cells += [text] + [""] * (min(_span(cell, "colspan"), _MOST_SPANNED_COLUMNS) - 1)
        yield cells


def _span(cell: Any, name: str) -> int:
    value = cell.get(name, "").strip()
    return int(value) if value.isdecimal() and len(value) < 10 else 1


def _cell_text(cell: Any) -> str:
    if not len(cell):
        return str(cell.text or "").replace("\u00a0", " ").strip()
    block = deepcopy(cell)
    block.tag, block.tail = "div", None
    return laid_out(block).strip()
