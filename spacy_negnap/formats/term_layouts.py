"""Working out which column of a term list holds the terms, the labels, the codes and so on.

Names are matched as in `column_names`, and each tuple of patterns has its best first.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from .column_names import first_matching_column
from .headers import filled_cells, is_blank

#: How far down a term list's header is looked for.
TERM_HEADER_ROWS = 10

_TERM_NAMES = (
    *"terms? phrase pattern literal keyword text name concept str".split(),
    # "concept name", "concept synonym name", "preferred term"
    r"(concept|term|preferred|display|code) (synonym )?(name|term|text)|synonym|display",
    r"((long|short|code|concept) )?desc(ription)?",  # "long description", "desc"
)
_LABEL_NAMES = ("label", "category", "type", "class", "group")
_CODE_NAMES = (
    r"(omop )?concept ?id",
    r"(umls )?cui",
    # "dx code", "icd10 cm", "snomed ct id"
    r"(\w+ )?code|sctid|(snomed|icd ?\d*|loinc|rxcui|hpo)( ?(cm|ct|id))*",
)
# "section", "only in sections"
_SECTION_NAMES = (r"((only )?in )?sections?( kinds?)?",)
# "exclude", "is excluded", "exclusion phrases"
_EXCLUSION_NAMES = (r"(is )?exclu(de|des|ded|sions?)( (phrase|term)s?)?|except",)
_STANDARD_NAMES = ("standard concept",)

# A concept's code: "437663", "R50.9", "C0015967", "HP:0001945".
_CODE = re.compile(r"[A-Z]{0,6}[:_]?\d[\dA-Z]*([.-][\dA-Z]+)?", re.IGNORECASE)
# Some terms look like codes too, such as B12, but no term looks like "780", "C0015967" or "R50.9".
_SURE_CODE = re.compile(r"\d{3,}|.*\d{5}.*|.*\d\.\w+")
# A sign that a cell is the name of a column of codes: "DX_CD", "Concept ID".
_CODE_HEADER_SIGN = re.compile(r"_|cd|id\b|dx", re.IGNORECASE)
# "SYMPTOM" or "BODY_PART"
_UPPER_CASE_LABEL = re.compile("[A-Z_]+")


class TermLayout(NamedTuple):
    """Where a term list keeps each part of a term. A column is a position from 0, or None.

    skipped_rows: How many rows come before the first term.
    width: How many cells a row may have.
    term: The column of wordings.
    label: The column of labels.
    code: The column of concept ids.
    sections: The column of the sections to which a term is limited.
    exclusions: The column that marks a term as excluded, or lists phrases to exclude.
    standard: The column that marks OMOP's standard concepts.
    """

    skipped_rows: int
    width: int
    term: int
    label: int | None
    code: int | None
    sections: int | None = None
    exclusions: int | None = None
    standard: int | None = None


def find_layout(rows: list[list[str]]) -> TermLayout | None:
    """Find a term list's layout from its header, or else from a first column of codes.

    rows: The list's rows, or its first rows.
    RETURNS: The layout, or None if the list has neither.
    """
    return layout_from_header(rows) or _layout_from_codes(rows)


def layout_from_names(names: Sequence[str], skipped_rows: int = 0) -> TermLayout | None:
    """Find the columns by their names alone.

    names: The cells of a header, or the names of an object's fields.
    skipped_rows: How many rows come before the first term.
    RETURNS: The layout, or None if no name is that of a column of terms.
    """
    term = first_matching_column(names, _TERM_NAMES)
    if term is None:
        return None
    return TermLayout(
        skipped_rows,
        width=len(names),
        term=term,
        label=first_matching_column(names, _LABEL_NAMES),
        code=first_matching_column(names, _CODE_NAMES),
        sections=first_matching_column(names, _SECTION_NAMES),
        exclusions=first_matching_column(names, _EXCLUSION_NAMES),
        standard=first_matching_column(names, _STANDARD_NAMES),
    )


def layout_from_header(rows: list[list[str]]) -> TermLayout | None:
    """Look for a header with known names among a term list's first rows.

    rows: The list's rows, or its first rows.
    RETURNS: The layout, or None if there is no such header.
    """
    for index, names in enumerate(rows[:TERM_HEADER_ROWS]):
        layout = layout_from_names(names, skipped_rows=index + 1)
        if layout is None:
            continue
        # Below the first row, a lone "term" or "name" is more likely one of the terms.
        is_first_row = all(is_blank(row) for row in rows[:index])
        if not is_first_row and layout.label is None and layout.code is None:
            continue
        # A column such as "Concept" may hold codes, with the wordings in another column.
        if _are_surely_codes(_column(rows[index + 1 :], layout.term)):
            other_names = list(names)
            other_names[layout.term] = ""
            wordings = first_matching_column(other_names, _TERM_NAMES)
            if wordings is not None:
                return layout._replace(term=wordings, code=layout.term)
        return layout
    return None


def _layout_from_codes(rows: list[list[str]]) -> TermLayout | None:
    """The layout of a list of codes and their wordings, under an unknown header or none."""
    filled = [row for row in rows if not is_blank(row)]
    if not filled or any(len(row) < 2 for row in filled):
        return None
    first_row = filled[0]
    has_header = not _CODE.fullmatch(first_row[0].strip())
    body = filled[1:] if has_header else filled
    codes = _column(body, 0)
    wordings = _column(body, 1)
    # The first column may instead hold terms such as B12 and T4. That is likelier if the second
    # column seems to hold labels, or if the supposed header may be just another term.
    has_repeats = len(set(wordings)) < len(wordings)
    may_be_labels = has_repeats or all(map(_UPPER_CASE_LABEL.fullmatch, wordings))
    header_is_doubtful = has_header and not _CODE_HEADER_SIGN.search(first_row[0])
    if may_be_labels or header_is_doubtful or len(codes) < 2:
        has_codes = _are_surely_codes(codes)
    else:
        has_codes = _look_like_codes(codes)
    if not has_codes or _look_like_codes(wordings):
        return None
    if not has_header:
        return TermLayout(skipped_rows=0, width=3, code=0, term=1, label=2)
    label = first_matching_column(["", "", *first_row[2:]], _LABEL_NAMES)
    skipped_rows = rows.index(first_row) + 1
    return TermLayout(skipped_rows, width=len(first_row), code=0, term=1, label=label)


def default_layout(rows: list[list[str]]) -> TermLayout:
    """Get the layout of a list with no header, in which each row is a term and perhaps a label.

    rows: The list's rows. If their labels are codes, those are the concept ids as well.
    """
    code = 1 if _are_surely_codes(_column(rows, 1)) else None
    return TermLayout(skipped_rows=0, width=2, term=0, label=1, code=code)


def has_a_column_for_each_label(rows: list[list[str]]) -> bool:
    """Whether the first row holds labels, with the terms of each label below it.

    rows: The rows of a list for which `find_layout` has found nothing.
    """
    filled = [[cell.strip() for cell in row] for row in rows if not is_blank(row)]
    if len(filled) < 2:
        return False
    first_row, *below = filled
    if len(first_row) < 2 or not all(first_row) or max(map(len, below)) > len(first_row):
        return False
    # If each row is a term and its label, the second column repeats itself or has capitals.
    second_column = filled_cells(_column(below, 1))
    cells = [cell.lower() for cell in (*first_row, *second_column)]
    if len(set(cells)) < len(cells):
        return False
    lower_case_cells = [cell for cell in second_column if cell.islower()]
    look_like_terms = 2 * len(lower_case_cells) > len(second_column)
    look_like_headings = all(cell[0].isupper() for cell in first_row)
    first_column_ends_early = not below[-1][0]
    return (look_like_terms and look_like_headings) or first_column_ends_early


def _column(rows: list[list[str]], position: int) -> list[str]:
    return [row[position] for row in rows if position < len(row)]


def _look_like_codes(cells: list[str]) -> bool:
    values = filled_cells(cells)
    return bool(values) and all(map(_CODE.fullmatch, values))


def _are_surely_codes(cells: list[str]) -> bool:
    return _look_like_codes(cells) and any(map(_SURE_CODE.fullmatch, filled_cells(cells)))
