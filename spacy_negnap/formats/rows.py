"""What every reader shares: the reading options, bad rows, and the checks on a row."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError, NegnapError, NegnapWarning
from ..types import ATTRIBUTES, NEGATED, Range, Row
from .limits import MAX_NOTE_CHARS

QUOTINGS = ("csv", "none")
#: The spellings of true and false that a cell may have, in lower case.
BOOLEANS = {
    **dict.fromkeys("true t yes y 1 1.0".split(), True),
    **dict.fromkeys("false f no n 0 0.0".split(), False),
}
# Half of a UTF-16 pair. A text that has one cannot be written as UTF-8.
_SURROGATE = re.compile("[\ud800-\udfff]")
# An offset such as "7" or "7.0".
_WHOLE_NUMBER = re.compile(r"(?P<digits>[0-9]{1,12})(?:\.0)?")
_PLACEHOLDER_ID = re.compile(
    r"""
    [\W_]*                                     # nothing, or marks alone: -, ?, #####
    | \\N | -1(\.0)? | -99+(\.0)?               # what dumps and statistics packages write
    | [(<\[]? (null|nil|none|nan|nat|n[/.]?a\.?|undefined|unk(nown)?|missing|blank|empty
        |redacted|not[ _](available|applicable|known|recorded)) [)>\]]?   # NULL, <NA>, (blank)
    | \#(n/a|nv|(value|ref|div/0|num|null|spill|calc|name)[!?])   # a spreadsheet's errors
    | -?\d([.,]\d+e\+?|e\+)\d+                  # a long number that has lost its last digits
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FIX_OFFSETS = "Give `start` and `end` in characters from 0, with the end exclusive."


@dataclass(frozen=True)
class ReadOptions:
    """What a user can say about an input. An option that is None is worked out from the file.

    text_column: The name of the column of text, or several names. With several, each column gives
        a row of its own, which has the column's name in its `column` field.
    id_column: The name of the column of note ids.
    format: A name in `FILE_FORMATS`, such as "csv".
    encoding: The text's encoding. A byte-order mark overrides it.
    delimiter: The one character between the cells of a delimited file, or "tab".
    sheet: The title of the sheet to read from a workbook.
    labels: A file with a label for each line of a SemEval input.
    span_key: The span group to read from a DocBin, or "ents". None reads all but the cues.
    keep: The columns to carry, as text, in each row's `kept` field.
    line_column: The column that numbers the rows over which a note is split.
    quoting: "csv" where a delimited file's quotes mark cells, and "none" where they are text.
    as_is: Whether to leave markup and escapes as they are, and join rows only by a `line_column`.
    attributes: The user's own yes-or-no attributes, which are read as the built-in ones are.
    keep_date: Whether to give each row a `date`, where a column seems to hold the note's date.
    """

    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    labels: str | Path | None = None
    span_key: str | None = None
    keep: Sequence[str] = ()
    line_column: str | None = None
    quoting: str | None = None
    as_is: bool = False
    attributes: Sequence[str] = ()
    keep_date: bool = False

    def __post_init__(self) -> None:
        # The class is frozen, so plain assignment would raise.
        object.__setattr__(self, "keep", as_names(self.keep))
        object.__setattr__(self, "attributes", as_names(self.attributes))
        if self.quoting is not None and self.quoting not in QUOTINGS:
            raise NegnapError(
                f"The quoting is {self.quoting!r}. Choose from {', '.join(QUOTINGS)}."
            )

    @cached_property
    def text_columns(self) -> tuple[str, ...]:
        """The names in `text_column`. There are none if the user has named no column."""
        return as_names(self.text_column)


def as_names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """Turn an option's value into a tuple of names, without repeats or empty names.

    given: One name, several names, or None.
    """
    if not given:
        return ()
    if isinstance(given, str):
        return (given,)
    return tuple(dict.fromkeys(name for name in given if name))


class SharedId(str):
    """An id that other notes may have too, such as a patient's or a visit's number."""


class PositionId(str):
    """An id made of an input's name, a dash and the note's position, such as "notes-17".

    Once the input is edited, the same id may belong to a different note.
    """


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be used. Reading can go on after it.

    error: Where the row is, what is wrong with it, and how to fix it.
    raw: What the file held there, or None if that is not available.
    """

    error: InputError
    raw: Any = None


class ProblemAndFix(NamedTuple):
    """The words of an `InputError` whose source and place are not known yet.

    problem: What is wrong, as a clause in lower case.
    fix: A sentence that tells the user what to do.
    """

    problem: str
    fix: str

    def error_at(self, source: str | Path, place: str | None) -> InputError:
        """Make the error.

        source: The input's name.
        place: Where the problem is, such as "line 7", or None for the whole input.
        """
        return InputError(source, place, self.problem, self.fix)


class UnreadableError(ValueError):
    """A note or an attachment that gives no text. Readers turn this error into a bad row.

    problem: What is wrong, as a clause in lower case. It must never quote the note.
    fix: A sentence that tells the user what to do.
    """

    def __init__(self, problem: str, fix: str = "Export it again as plain text.") -> None:
        super().__init__(problem, fix)
        self.problem = problem
        self.fix = fix

    def __str__(self) -> str:
        return f"{self.problem}. {self.fix}"


#: What a reader yields: an input's rows and bad rows, in order.
RowStream = Iterator[Row | BadRow]
#: One record of a table before it is made into rows: its place, such as "line 7", and its cells.
TableRecord = tuple[str | None, Sequence[Any]]


def check_row(row: Row, source: str, place: str | None) -> Row | BadRow:
    """Check that a row is a valid mention row. Its spans' offsets and labels are tidied in place.

    row: A row with `text`, and perhaps `spans`.
    source: The input's name, for errors and warnings.
    place: Where the row is in the input, such as "line 7", or None if it is the whole input.
    RETURNS: The same row, or a bad row that says what is wrong with it.
    """
    spans = row.get("spans")
    if isinstance(spans, list):
        for span in spans:
            if isinstance(span, dict):
                _tidy_offsets(span)
                tidy_labels(span, ATTRIBUTES, source)
    fault = _row_fault(row)
    if fault:
        return BadRow(fault.error_at(source, place), row)
    return row


def _tidy_offsets(span: Row) -> None:
    """Offsets that have passed through pandas or a spreadsheet come back as 7.0 or "7"."""
    for edge in ("start", "end"):
        offset = span.get(edge)
        if type(offset) is int:
            continue
        if number := _WHOLE_NUMBER.fullmatch(str(offset)):
            span[edge] = int(number["digits"])


def tidy_labels(span: Row, attributes: Sequence[str], source: str) -> None:
    """Drop null labels, and turn labels such as 1 and "yes" into booleans, except in `negated`.

    span: The span, which is changed in place.
    attributes: The names of the fields that are labels.
    source: The input's name, for warnings.
    """
    for name in span.keys() & attributes:
        if span[name] is None:
            del span[name]
            continue
        if name == NEGATED:
            continue
        spelling = str(span[name]).lower()
        if spelling in BOOLEANS:
            span[name] = BOOLEANS[spelling]
        else:
            # The row is not refused, as the user may have a field of their own with this name.
            message = f"{source}: a span's `{name}` is not true or false, and so is no label."
            warnings.warn(message, NegnapWarning, stacklevel=1)


def is_placeholder_id(text: str) -> bool:
    """Whether a cell of ids names nobody, as `NULL`, `#N/A` and `1.23457E+11` do.

    Many patients can share such a cell, so notes must never be grouped or joined by it.

    text: The cell. An empty one counts as a placeholder.
    """
    return bool(_PLACEHOLDER_ID.fullmatch(text.strip()))


def ranges_of(row: Row) -> list[Range]:
    """Get the start and end of each of a row's spans, in characters.

    row: A row, which need not have `spans`.
    """
    return [(span["start"], span["end"]) for span in row.get("spans", ())]


def gold_labels(span: Row, attributes: Sequence[str] = ATTRIBUTES) -> dict[str, bool]:
    """Get a span's labels by attribute.

    span: One of a row's spans.
    attributes: The attributes to look for. One that is not true or false in the span is left out.
    """
    return {name: span[name] for name in attributes if isinstance(span.get(name), bool)}


def good_rows(rows: RowStream) -> Iterator[Row]:
    """Pass rows on, and raise the error of the first bad row.

    rows: A reader's rows and bad rows.
    """
    for row in rows:
        if isinstance(row, BadRow):
            raise row.error
        yield row


def _row_fault(row: Row) -> ProblemAndFix | None:
    text = row["text"]
    if not isinstance(text, str):
        fix = "Name the column of notes with --text-column."
        return ProblemAndFix("the text is not a string", fix)
    if len(text) > MAX_NOTE_CHARS:
        problem = f"the note has {len(text):,} characters, over the limit of {MAX_NOTE_CHARS:,}"
        return ProblemAndFix(problem, "Split it into several notes.")
    id_and_kept = str(row.get("id"))
    if isinstance(row.get("kept"), dict):
        id_and_kept += "".join(map(str, row["kept"].values()))
    if _SURROGATE.search(text) or _SURROGATE.search(id_and_kept):
        return ProblemAndFix("it holds half of a Unicode surrogate pair", "Export the note again.")
    spans = row.get("spans", [])
    if not isinstance(spans, list):
        return ProblemAndFix("`spans` is not a list", 'Write it as [{"start": 7, "end": 12}].')
    for number, span in enumerate(spans, 1):
        if fault := _span_fault(span, text):
            return ProblemAndFix(f"span {number} {fault.problem}", fault.fix)
    return None


def _span_fault(span: Any, text: str) -> ProblemAndFix | None:
    """The problem is worded to follow "span 2"."""
    has_offsets = (
        isinstance(span, dict) and type(span.get("start")) is int and type(span.get("end")) is int
    )
    if not has_offsets:
        return ProblemAndFix("has no whole-number `start` and `end`", _FIX_OFFSETS)
    start, end = span["start"], span["end"]
    if not 0 <= start < end <= len(text):
        problem = f"runs from {start} to {end} in a text of {len(text)} characters"
        return ProblemAndFix(problem, _FIX_OFFSETS)
    if not isinstance(span.get("negated"), bool | None):
        problem = "has a `negated` that is not true or false"
        return ProblemAndFix(problem, "Write true or false, unquoted.")
    label = span.get("label")
    if not isinstance(label, str | None) or _SURROGATE.search(label or ""):
        return ProblemAndFix("has a `label` that is not text", "Write the label in quotes.")
    return None
