"""Reading term lists: plain lines, tables and spaCy's phrase patterns."""

import csv
import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..errors import InputError, NegnapWarning
from ..types import DEFAULT_LABEL
from .excel import open_sheets, sheet_rows
from .headers import is_blank
from .jsonl import json_values
from .line_records import split_line
from .rows import BadRow
from .sources import Source, format_suffix, open_source, split_lines
from .tables import cell_text
from .term_layouts import (
    TERM_HEADER_ROWS,
    TermLayout,
    default_layout,
    find_layout,
    has_a_column_for_each_label,
    layout_from_header,
    layout_from_names,
)
from .text_conversion import mend_characters

_YES = ("yes", "y", "true", "t", "1", "1.0", "x")
_NO = ("no", "n", "false", "f", "0", "0.0")
# The values that mark a standard concept in OMOP's `standard_concept` column.
_STANDARD = ("s", "standard")
_DELIMITERS = ",\t;|"
# pandas and spreadsheets turn 437663 into 437663.0. But 250.0 is a real code of ICD-9.
_FLOAT_CODE = re.compile(r"(?P<digits>\d{4,})\.0+")
# What separates the items in a cell of sections or of excluded phrases.
_ITEM_SEPARATOR = re.compile("[,;|]")
# A comment ("# note", but not the term "#NOF"), or Excel's hint at the delimiter ("sep=;").
_IGNORED_LINE = re.compile(r"\s*#(?!\w)|sep=.$")
# A line that ends in an upper-case label: "fever,SYMPTOM".
_LABELLED_LINE = re.compile(r".*[,;|][A-Z_]{3,}")
_FIX = "Write one term a line, with a tab and a label if you like, or add a `term,label` header."


@dataclass(frozen=True)
class Term:
    """A wording to find in notes.

    text: The wording.
    label: The label that its mentions get.
    concept_id: The code that its mentions carry, if it has one.
    sections: The kinds of section in which it is found. With none, it is found everywhere.
    excluded: Whether it is never a mention. It then hides the terms inside it that have its label,
        or all the terms inside it if it has the default label.
    """

    text: str
    label: str = DEFAULT_LABEL
    concept_id: str | None = None
    sections: tuple[str, ...] = ()
    excluded: bool = False


def read_terms(path: str | Path) -> list[Term]:
    """Read a term list. One that has no terms to find raises `InputError`.

    path: A text file with one term a line, a delimited table, a workbook, or JSONL or JSON.
    """
    suffix = format_suffix(path)
    with open_source(path) as source:
        if suffix in (".jsonl", ".json"):
            found = list(_terms_in_json(source))
        elif suffix in (".xlsx", ".xlsm"):
            found = _terms_in_table(_workbook_rows(source), source.name)
        else:
            rows = _text_file_rows(source, is_named_as_csv=suffix in (".csv", ".psv"))
            found = _terms_in_table(rows, source.name)
    terms = [term for term in found if term.text]
    if all(term.excluded for term in terms):
        raise InputError(path, None, "it holds no terms", _FIX)
    return terms


def terms_in_cells(
    text: str, label: str = "", code: str = "", sections: str = "", exclusions: str = ""
) -> Iterator[Term]:
    """Make the terms of one row of a term list, from the row's cells.

    text: The wording. With a leading "!", it is excluded.
    label: The label, or "" for the default.
    code: The concept id, or "" for none.
    sections: Kinds of section, with commas, semicolons or bars between them.
    exclusions: Yes or no, for whether this term is excluded, or else a list of phrases to exclude.
    YIELDS: The row's term, and then a term for each phrase that it excludes.
    """
    text = _tidy(text)
    label = label.strip() or DEFAULT_LABEL
    code = code.strip()
    if float_code := _FLOAT_CODE.fullmatch(code):
        if label == code:
            label = float_code["digits"]
        code = float_code["digits"]
    yes_or_no = exclusions.strip().lower()
    is_excluded = yes_or_no in _YES or text.startswith("!")
    yield Term(text.lstrip("! "), label, code or None, _split_items(sections), is_excluded)
    if yes_or_no not in _YES and yes_or_no not in _NO:
        for phrase in _split_items(exclusions):
            yield Term(phrase, label, excluded=True)


def terms_in_fields(fields: Mapping[str, Any]) -> list[Term]:
    """Make the terms of one object, such as `{"pattern": "fever", "label": "SYMPTOM"}`.

    fields: Values under the names that a term list's columns may have. Sections and exclusions
        may be lists.
    RETURNS: What `terms_in_cells` gives, or an empty list if no field holds a wording as a string.
    """
    given = {name: value for name, value in fields.items() if value is not None}
    values = list(given.values())
    layout = layout_from_names(list(given))
    if layout is None or not isinstance(values[layout.term], str):
        return []
    return list(_terms_in_row(values, layout))


def _terms_in_row(cells: Sequence[Any], layout: TermLayout) -> Iterator[Term]:
    return terms_in_cells(
        _text_at(cells, layout.term),
        label=_text_at(cells, layout.label),
        code=_text_at(cells, layout.code),
        sections=_text_at(cells, layout.sections),
        exclusions=_text_at(cells, layout.exclusions),
    )


def _text_at(cells: Sequence[Any], column: int | None) -> str:
    """A cell's text, or "" if there is no such cell. A list becomes its items with bars between."""
    if column is None or column >= len(cells):
        return ""
    cell = cells[column]
    if isinstance(cell, list | tuple):
        return "|".join(cell)
    return cell_text(cell)


def _tidy(text: str) -> str:
    return " ".join(mend_characters(text).split())


def _split_items(cell: str) -> tuple[str, ...]:
    if not cell:
        return ()
    items = map(_tidy, _ITEM_SEPARATOR.split(cell))
    return tuple(item for item in items if item)


def _terms_in_json(source: Source) -> Iterator[Term]:
    for place, value in json_values(source):
        if isinstance(value, BadRow):
            raise value.error
        fields = value if isinstance(value, dict) else {"term": value}
        terms = terms_in_fields(fields)
        if not terms:
            fix = 'Write {"label": "SYMPTOM", "pattern": "fever"}. Token patterns need --ner.'
            raise InputError(source.name, place, "this is not a phrase pattern", fix)
        yield from terms


def _workbook_rows(source: Source) -> list[list[str]]:
    """The rows of the first sheet that has a term list's header, or else of the first sheet."""
    with open_sheets(source) as sheets:
        rows_by_sheet = [list(sheet_rows(sheet)) for sheet in sheets]
    for rows in rows_by_sheet:
        if layout_from_header(rows):
            return rows
    return rows_by_sheet[0]


def _text_file_rows(source: Source, *, is_named_as_csv: bool) -> list[list[str]]:
    """Split a text file into rows of cells.

    A comma is part of a term unless a header, codes, upper-case labels or the file's name show that
    it separates cells.
    """
    # Ignored lines stay as blank ones, so that errors give the right line numbers.
    lines = ["" if _IGNORED_LINE.match(line) else line for line in split_lines(source.read())]
    for delimiter in _DELIMITERS:
        first_rows = [split_line(line, delimiter) for line in lines[: 2 * TERM_HEADER_ROWS]]
        layout = find_layout(first_rows)
        if layout and layout.width > 1:
            return _split_rows(lines, delimiter)

    filled = [line.strip() for line in lines if line.strip()]
    commonest = max(_DELIMITERS, key=lambda mark: sum(1 for line in filled if mark in line))
    is_table = is_named_as_csv or all(map(_LABELLED_LINE.fullmatch, filled))
    if len(filled) == 1 and "\t" not in filled[0]:
        cells = split_line(filled[0], commonest)
        cells_in_one_term = 2 if is_table else 1  # in a table, a term may have a label
        if len(cells) > cells_in_one_term:
            message = f"{source.name}: its one line is read as a list of {len(cells)} terms."
            warnings.warn(message, NegnapWarning, stacklevel=3)
            return [[cell] for cell in cells]
    return _split_rows(lines, commonest if is_table else "\t")


def _split_rows(lines: list[str], delimiter: str) -> list[list[str]]:
    ended_lines = (line + "\n" for line in lines)
    reader = csv.reader(ended_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        return list(reader)
    except csv.Error:  # the quotes are not those of CSV, so they are part of the terms
        return [line.split(delimiter) for line in lines]


def _terms_in_table(rows: list[list[str]], source: str) -> list[Term]:
    layout = find_layout(rows)
    if layout is None:
        if has_a_column_for_each_label(rows):
            return _terms_below_labels(rows, source)
        layout = default_layout(rows)
    terms: list[Term] = []
    is_standard: list[bool] = []
    for number, row in enumerate(rows[layout.skipped_rows :], layout.skipped_rows + 1):
        if not is_blank(row[layout.width :]):
            problem = f"the row has {len(row)} cells and not {layout.width}"
            raise InputError(source, f"line {number}", problem, _FIX)
        for term in _terms_in_row(row, layout):
            terms.append(term)
            if layout.standard is not None:
                is_standard.append(_text_at(row, layout.standard).strip().lower() in _STANDARD)
    if layout.standard is None:
        return terms
    return _prefer_standard_concepts(terms, is_standard)


def _terms_below_labels(rows: list[list[str]], source: str) -> list[Term]:
    message = (
        f"{source}: its first row is read as labels, each with its terms below it. If each row is "
        "a term and its label, add the header `term,label`."
    )
    warnings.warn(message, NegnapWarning, stacklevel=4)
    labels, *below = (row for row in rows if not is_blank(row))
    terms: list[Term] = []
    for column, label in enumerate(labels):
        for row in below:
            terms += terms_in_cells(_text_at(row, column), label)
    return terms


def _prefer_standard_concepts(terms: list[Term], is_standard: list[bool]) -> list[Term]:
    """Of OMOP's concepts with one wording and label, keep the standard ones, or all if none is."""
    flagged = list(zip(terms, is_standard, strict=True))
    have_standard = {(term.text.lower(), term.label) for term, standard in flagged if standard}
    return [
        term
        for term, standard in flagged
        if standard or (term.text.lower(), term.label) not in have_standard
    ]
