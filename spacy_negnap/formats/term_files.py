"""Term lists: plain lines, tables and spaCy's phrase patterns."""

import csv
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, NegnapWarning
from ..types import DEFAULT_LABEL
from .columns import usual
from .excel import open_sheets, sheet_rows
from .jsonl import json_values
from .line_records import split_line
from .rows import BadRow
from .sources import Source, format_suffix, open_source, split_lines
from .tables import cell_text
from .text_conversion import mended_characters

# Each in order of preference.
_TERM_NAMES = (
    *"terms? phrase pattern literal keyword text name concept str".split(),
    r"(concept|term|preferred|display|code) (synonym )?(name|term|text)|synonym|display",
    r"((long|short|code|concept) )?desc(ription)?",
)
_LABEL_NAMES = ("label", "category", "type", "class", "group")
_CODE_NAMES = (
    r"(omop )?concept ?id",
    r"(umls )?cui",
    r"(\w+ )?code|sctid|(snomed|icd ?\d*|loinc|rxcui|hpo)( ?(cm|ct|id))*",
)
_SECTION_NAMES = (r"((only )?in )?sections?( kinds?)?",)
_EXCLUSION_NAMES = (r"(is )?exclu(de|des|ded|sions?)( (phrase|term)s?)?|except",)
_STANDARD_NAMES = ("standard concept",)
_STANDARD = ("s", "standard")
_COLUMNS = (_TERM_NAMES, _LABEL_NAMES, _CODE_NAMES, _SECTION_NAMES, _EXCLUSION_NAMES)
_YES, _NO = ("yes", "y", "true", "t", "1", "1.0", "x"), ("no", "n", "false", "f", "0", "0.0")
# pandas and spreadsheets turn 437663 into 437663.0. But 250.0 is a code of ICD-9.
_FLOAT_CODE = re.compile(r"\d{4,}\.0+")
_CODE = re.compile(r"[A-Z]{0,6}[:_]?\d[\dA-Z]*([.-][\dA-Z]+)?", re.IGNORECASE)
# Some terms look like codes too, such as B12, but none like these.
_SURE_CODE = re.compile(r"\d{3,}|.*\d{5}.*|.*\d\.\w+")
_DELIMITERS = ",\t;|"
_HEADER_ROWS = 10
_FIX = "Write one term a line, with a tab and a label if you like, or add a `term,label` header."


@dataclass(frozen=True)
class Term:
    """A wording to find. With `sections`, it is found only in those kinds of section.

    An `excluded` one is never a mention. It hides the terms inside it that have its label, or all
    of them if it has none.
    """

    text: str
    label: str = DEFAULT_LABEL
    concept_id: str | None = None
    sections: tuple[str, ...] = ()
    excluded: bool = False


class _Layout(NamedTuple):
    """The rows that come before the terms, and the columns of a table's `width`."""

    skipped: int
    width: int
    term: int
    label: int | None
    code: int | None
    sections: int | None = None
    exclusions: int | None = None
    standard: int | None = None


def read_terms(path: str | Path) -> list[Term]:
    suffix = format_suffix(path)
    with open_source(path) as source:
        if suffix in (".jsonl", ".json"):
            found = list(_from_patterns(source))
        elif suffix in (".xlsx", ".xlsm"):
            with open_sheets(source) as sheets:
                tables = [list(sheet_rows(sheet)) for sheet in sheets]
            rows = next((table for table in tables if _by_header(table)), tables[0])
            found = list(_from_table(rows, source.name))
        else:
            found = list(_from_table(_split(source, suffix in (".csv", ".psv")), source.name))
    terms = [term for term in found if term.text]
    if all(term.excluded for term in terms):
        raise InputError(path, None, "it holds no terms", _FIX)
    return terms


def terms_of(
    text: str, label: str = "", code: str = "", sections: str = "", exclusions: str = ""
) -> Iterator[Term]:
    """The term of one row, and the phrases that the row excludes. Each argument is a cell."""
    text, label, code = _tidy(text), label.strip() or DEFAULT_LABEL, code.strip()
    if _FLOAT_CODE.fullmatch(code):
        whole = code.partition(".")[0]
        label, code = whole if label == code else label, whole
    answer = exclusions.strip().lower()
    excluded = answer in _YES or text.startswith("!")
    yield Term(text.lstrip("! "), label, code or None, _items(sections), excluded)
    if answer not in _YES + _NO:
        yield from (Term(phrase, label, excluded=True) for phrase in _items(exclusions))


def terms_in_fields(fields: Mapping[str, Any]) -> list[Term]:
    """The same for a row whose cells have names, as a table's header would give them."""
    fields = {name: cell for name, cell in fields.items() if cell is not None}
    places = (_first(list(fields), names) for names in _COLUMNS)
    term, *others = (None if i is None else list(fields.values())[i] for i in places)
    if not isinstance(term, str):
        return []
    cells = ("|".join(c) if isinstance(c, list | tuple) else cell_text(c) for c in others)
    return list(terms_of(term, *cells))


def _tidy(text: str) -> str:
    return " ".join(mended_characters(text).split())


def _items(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_tidy, re.split("[,;|]", cell)))) if cell else ()


def _split(source: Source, is_csv: bool) -> list[list[str]]:
    """A comma is part of a term unless a header, `.csv`, codes or LABELS show otherwise."""
    lines = split_lines(source.read())
    lines = ["" if re.match(r"\s*#(?!\w)|sep=.$", line) else line for line in lines]
    filled = [line.strip() for line in lines if line.strip()]
    for delimiter in _DELIMITERS:
        rows = [split_line(line, delimiter) for line in lines[: 2 * _HEADER_ROWS]]
        if (layout := _by_header(rows) or _by_codes(rows)) and layout.width > 1:
            break
    else:
        counts = {mark: sum(mark in line for line in filled) for mark in _DELIMITERS}
        likeliest = max(counts, key=counts.__getitem__)
        labelled = all(re.fullmatch(r".*[,;|][A-Z_]{3,}", line) for line in filled)
        if len(filled) == 1 and "\t" not in filled[0]:
            cells = split_line(filled[0], likeliest)
            if len(cells) > (2 if is_csv or labelled else 1):
                message = f"{source.name}: its one line is read as a list of {len(cells)} terms."
                warnings.warn(message, NegnapWarning, stacklevel=3)
                return [[cell] for cell in cells]
        delimiter = likeliest if is_csv or labelled else "\t"
    try:
        ended = (line + "\n" for line in lines)
        return list(csv.reader(ended, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:  # so the quotes are part of the terms
        return [line.split(delimiter) for line in lines]


def _first(names: list[str], patterns: tuple[str, ...]) -> int | None:
    return next(iter(usual(names, patterns)), None)


def _by_header(rows: list[list[str]]) -> _Layout | None:
    for index, row in enumerate(rows[:_HEADER_ROWS]):
        term, label, code, sections, exclusions = (_first(row, names) for names in _COLUMNS)
        # Further down, a lone "term" or "name" is more likely one of the terms.
        is_first = not any("".join(above).strip() for above in rows[:index])
        if term is None or not (is_first or label is not None or code is not None):
            continue
        if _are_codes([cells[term] for cells in rows[index + 1 :] if len(cells) > term], sure=True):
            others = [name if i != term else "" for i, name in enumerate(row)]
            if (names := _first(others, _TERM_NAMES)) is not None:
                term, code = names, term
        standard = _first(row, _STANDARD_NAMES)
        return _Layout(index + 1, len(row), term, label, code, sections, exclusions, standard)
    return None


def _are_codes(cells: list[str], *, sure: bool) -> bool:
    cells = [cell.strip() for cell in cells if cell.strip()]
    all_fit = bool(cells) and all(map(_CODE.fullmatch, cells))
    return all_fit and (not sure or any(map(_SURE_CODE.fullmatch, cells)))


def _by_codes(rows: list[list[str]]) -> _Layout | None:
    """A list whose first column is a code, under a header that we do not know, or under none."""
    filled = [(index, row) for index, row in enumerate(rows) if "".join(row).strip()]
    if not filled or any(len(row) < 2 for _, row in filled):
        return None
    has_header = not _CODE.fullmatch(filled[0][1][0].strip())
    codes, names = ([row[i] for _, row in filled[has_header:]] for i in (0, 1))
    are_labels = len(set(names)) < len(names) or all(re.fullmatch("[A-Z_]+", n) for n in names)
    # A first row that is no code may be a header, or a term above terms such as B12 and T4.
    is_doubtful = has_header and not re.search(r"(?i)_|cd|id\b|dx", filled[0][1][0])
    sure = are_labels or is_doubtful or len(codes) < 2
    if not _are_codes(codes, sure=sure) or _are_codes(names, sure=False):
        return None
    index, first = filled[0]
    if has_header:
        return _Layout(index + 1, len(first), 1, _first(["", "", *first[2:]], _LABEL_NAMES), 0)
    return _Layout(0, 3, 1, 2, 0)


def _has_a_column_for_each_label(rows: list[list[str]]) -> bool:
    """Whether the first row holds labels, with the terms of each below it."""
    filled = [[cell.strip() for cell in row] for row in rows if "".join(row).strip()]
    if len(filled) < 2 or len(filled[0]) < 2 or not all(filled[0]):
        return False
    first, *below = filled
    if max(map(len, below)) > len(first):
        return False
    # In a list of terms and their labels, the labels repeat or look alike.
    labels = [row[1] for row in below if len(row) > 1 and row[1]]
    repeats = len({cell.lower() for cell in (*first, *labels)}) < len(first) + len(labels)
    look_like_terms = 2 * sum(cell.islower() for cell in labels) > len(labels)
    first_column_is_shorter = not below[-1][0]
    are_headings = look_like_terms and all(cell[0].isupper() for cell in first)
    return (are_headings or first_column_is_shorter) and not repeats


def _from_columns(rows: list[list[str]], name: str) -> Iterator[Term]:
    message = (
        f"{name}: its first row is read as labels, each with its terms below it. If each row is a "
        "term and its label, add the header `term,label`."
    )
    warnings.warn(message, NegnapWarning, stacklevel=4)
    labels, *below = (row for row in rows if "".join(row).strip())
    for column, label in enumerate(labels):
        for row in below:
            yield from terms_of("".join(row[column : column + 1]), label)


def _from_table(rows: list[list[str]], name: str) -> Iterator[Term]:
    layout = _by_header(rows) or _by_codes(rows)
    if not layout and _has_a_column_for_each_label(rows):
        yield from _from_columns(rows, name)
        return
    if not layout:
        # With no header, codes in the second column are both the labels and the concepts.
        code = 1 if _are_codes([row[1] for row in rows if len(row) > 1], sure=True) else None
        layout = _Layout(0, 2, 0, 1, code)
    skipped, width, *columns, standard = layout
    found: list[tuple[Term, bool]] = []
    for number, row in enumerate(rows[skipped:], skipped + 1):
        if "".join(row[width:]).strip():
            problem = f"the row has {len(row)} cells and not {width}"
            raise InputError(name, f"line {number}", problem, _FIX)
        cells = row + [""] * width
        terms = terms_of(*["" if column is None else cells[column] for column in columns])
        if standard is None:
            yield from terms
        else:
            found += [(term, cells[standard].strip().lower() in _STANDARD) for term in terms]
    yield from _standard_ones(found)


def _standard_ones(found: list[tuple[Term, bool]]) -> Iterator[Term]:
    """Of OMOP's concepts with one name, the standard ones, or all if none is."""
    named = {(term.text.lower(), term.label) for term, is_standard in found if is_standard}
    for term, is_standard in found:
        if is_standard or (term.text.lower(), term.label) not in named:
            yield term


def _from_patterns(source: Source) -> Iterator[Term]:
    for place, value in json_values(source):
        if isinstance(value, BadRow):
            raise value.error
        if not (terms := terms_in_fields(value if isinstance(value, dict) else {"term": value})):
            fix = 'Write {"label": "SYMPTOM", "pattern": "fever"}. Token patterns need --ner.'
            raise InputError(source.name, place, "this is not a phrase pattern", fix)
        yield from terms
