"""Finding a table's header among its first rows.

A row of data must never be taken for the header, because error messages may list a header's cells.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..errors import InputError
from .column_names import (
    COMMON_NAME,
    GENERIC_IDS,
    ID_NAMES,
    NOTE_ID,
    SURE_TEXT_NAMES,
    TEXT_NAMES,
    columns_named,
    matching_columns,
    name_matches,
    name_words,
)
from .rows import ReadOptions

#: How far down a header is looked for, below titles and empty rows.
HEADER_ROWS = 50
# Up to 40 characters that start with a letter and have no sentence marks: "Weight (kg)".
_NAME = re.compile(r"[^\W\d][\w ()/#-]{0,39}")
_MAX_NAME_WORDS = 3
# Digits and marks alone, as in "12/03", or one word with three digits in a row, as in "M0001".
_NUMBER_OR_CODE = re.compile(r"[\d\W]+|(?=\S*\Z)\S*\d{3}\S*")


class HeaderRank(NamedTuple):
    """How much a row looks like a header. Of two rows, the one with the greater rank is likelier.

    has_ids: Whether a cell names a column of ids.
    name_count: How many cells look like the name of a column.
    """

    has_ids: bool
    name_count: int


def is_name(cell: str) -> bool:
    """Whether a cell is short and plain enough to be the name of a column.

    cell: The cell's text. White space round it is ignored.
    """
    return bool(_NAME.fullmatch(cell.strip())) and len(cell.split()) <= _MAX_NAME_WORDS


def count_names(cells: Sequence[str]) -> int:
    """Count the cells that could be the name of a column.

    cells: One row of a table.
    """
    return sum(1 for cell in cells if is_name(cell))


def filled_cells(cells: Sequence[str]) -> list[str]:
    """Get the cells that are not blank, without the white space round them.

    cells: A row or a column of a table.
    """
    return [cell.strip() for cell in cells if cell.strip()]


def is_blank(cells: Sequence[str]) -> bool:
    """Whether some cells hold nothing but white space.

    cells: A row or part of a row. No cells at all count as blank.
    """
    return not "".join(cells).strip()


def is_header_with_ids(cells: Sequence[str]) -> bool:
    """Whether a name such as `note_id` shows that a row is a header, even with no known text name.

    cells: One row of a table.
    """
    names = filled_cells(cells)
    return len(names) > 1 and all(map(is_name, names)) and bool(matching_columns(names, ID_NAMES))


def find_header_row(rows: Sequence[Sequence[str]], options: ReadOptions) -> int | None:
    """Find the first of the rows that look most like the header.

    rows: A table's first rows.
    options: The user's reading options, which may name the columns of text and ids.
    RETURNS: The row's index, or None if no row has a column of text.
    """
    best_index = None
    best_rank = None
    for index in range(len(rows)):
        rank = header_rank(rows, index, options)
        if rank is not None and (best_rank is None or rank > best_rank):
            best_index = index
            best_rank = rank
    return best_index


def header_rank(
    rows: Sequence[Sequence[str]], index: int, options: ReadOptions
) -> HeaderRank | None:
    """Judge how much one row looks like the header.

    rows: A table's first rows.
    index: Which of the rows to judge.
    options: The user's reading options, which may name the columns of text and ids.
    RETURNS: The rank, or None if the row names no column of text or seems to be data.
    """
    cells = rows[index]
    if options.text_columns:
        if not any(columns_named(cells, name) for name in options.text_columns):
            return None
    elif not matching_columns(cells, TEXT_NAMES) or _is_data(rows, index):
        return None
    if options.id_column:
        id_columns = columns_named(cells, options.id_column)
    else:
        id_columns = matching_columns(cells, ID_NAMES)
    return HeaderRank(has_ids=bool(id_columns), name_count=count_names(cells))


def _is_data(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a row is data, though a cell such as "Progress Note" could name a column of text."""
    cells = rows[index]
    filled = filled_cells(cells)
    # The rows above that could be the real header: they are as wide, and hold only names.
    names_above = [
        row
        for row in map(filled_cells, rows[:index])
        if len(row) >= max(len(filled), 2) and all(map(is_name, row))
    ]
    for row in names_above:
        if is_header_with_ids(row) or matching_columns(row, SURE_TEXT_NAMES):
            return True
    if matching_columns(cells, SURE_TEXT_NAMES) or matching_columns(cells, [NOTE_ID]):
        return False
    if names_above or any(map(_is_number_or_code, filled)):
        return True
    if len(filled) <= 1:
        return False
    text_column = matching_columns(cells, TEXT_NAMES)[0]
    below = [row for row in rows[index + 1 :] if len(row) == len(cells) and row != cells]
    # A value can turn up again in its column, and a name does not.
    if any(name_words(row[text_column]) == name_words(cells[text_column]) for row in below):
        return True
    return not _has_signs_of_a_header(cells, below) and _is_a_note_type(cells, below, text_column)


def _is_number_or_code(cell: str) -> bool:
    return bool(_NUMBER_OR_CODE.fullmatch(cell[:80]))


def _has_signs_of_a_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has a name that is unlikely as a value, or is above a column of numbers."""
    # After the first cell, "ID" is as likely to be the infectious diseases service.
    names = [cells[0], *(cell for cell in cells if cell.strip() != "ID")]
    if any("_" in cell for cell in cells) or matching_columns(names, [COMMON_NAME]):
        return True
    for column in zip(*below, strict=True):
        values = filled_cells(column)
        if values and all(map(_is_number_or_code, values)):
            return True
    return False


def _is_a_note_type(cells: Sequence[str], below: Sequence[Sequence[str]], column: int) -> bool:
    """Whether a cell such as "Progress note" is the type of a note that is in another column."""
    if any(len(row[column].split()) > _MAX_NAME_WORDS for row in below):
        return False
    has_other_types_below = any(name_matches(row[column], TEXT_NAMES) for row in below)
    has_prose_beside = any(not is_name(cell) for cell in filled_cells(cells))
    word_counts = [_count_words(values) for values in zip(cells, *below, strict=True)]
    own_word_count = word_counts.pop(column)
    has_wordier_column = len(cells) > 2 and max(word_counts) >= own_word_count
    return has_other_types_below or has_prose_beside or has_wordier_column


def _count_words(cells: Sequence[str]) -> int:
    return sum(len(cell.split()) for cell in cells)


def missing_column_error(source: str, names: Sequence[str], wanted: str, fix: str) -> InputError:
    """Make the error for a column that a table lacks.

    source: The input's name.
    names: The row that seems to be the header. The message lists its cells only if they are
        surely not a patient's data.
    wanted: What was looked for, worded to follow "found no".
    fix: A sentence that tells the user what to do.
    """
    problem = f"found no {wanted}"
    if _is_surely_a_header(names):
        problem += f" (the columns are {', '.join(filled_cells(names))})"
    return InputError(source, None, problem, fix)


def _is_surely_a_header(cells: Sequence[str]) -> bool:
    # A bare "ID" counts only in the first cell. Elsewhere it may be a value.
    has_ids = matching_columns(cells, [NOTE_ID]) or matching_columns(cells[:1], GENERIC_IDS)
    if not has_ids or not is_header_with_ids(cells):
        return False
    return not any(map(_is_number_or_code, filled_cells(cells)))


def no_text_column_error(
    source: str, rows: Sequence[Sequence[str]], options: ReadOptions
) -> InputError:
    """Make the error for a table in which no header has a column of text.

    source: The input's name.
    rows: The table's first rows. The first with several filled cells is taken for its header.
    options: The user's reading options, which may name the column that is missing.
    """
    header = next((row for row in rows if len(filled_cells(row)) > 1), [])
    wanted = "column of note text"
    if options.text_columns:
        wanted = f"column {options.text_columns[0]!r}"
    fix = "Name it with --text-column. A table needs a header row."
    return missing_column_error(source, header, wanted, fix)
