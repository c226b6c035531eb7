"""What every reader shares: the mention row, its checks, and the reading options."""

import re
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..errors import InputError, NegnapError, NegnapWarning
from ..types import ATTRIBUTES, NEGATED, Range, Row
from .limits import MAX_NOTE_CHARS

QUOTINGS = ("csv", "none")
BOOLEANS = dict.fromkeys("true t yes y 1 1.0".split(), True)
BOOLEANS |= dict.fromkeys("false f no n 0 0.0".split(), False)
_SURROGATE = re.compile("[\ud800-\udfff]")
_WHOLE = re.compile(r"([0-9]{1,12})(?:\.0)?")
_PLACEHOLDER_ID = re.compile(
    r"""
    [\W_]*                                     # nothing, or marks alone: -, ?, #####
    | \\N | -1(\.0)? | -99+(\.0)?               # what dumps and statistics packages write
    | [(<\[]? (null|nil|none|nan|nat|n[/.]?a\.?|undefined|unk(nown)?|missing|blank|empty
        |redacted|not[ _](available|applicable|known|recorded)) [)>\]]?
    | \#(n/a|nv|(value|ref|div/0|num|null|spill|calc|name)[!?])   # a spreadsheet's errors
    | -?\d([.,]\d+e\+?|e\+)\d+                  # a long number that has lost its last digits
    """,
    re.IGNORECASE | re.VERBOSE,
)
_FIX_OFFSETS = "Give `start` and `end` in characters from 0, with the end exclusive."


@dataclass(frozen=True)
class ReadOptions:
    """What a user can say about an input. Whatever is None is found from the file."""

    #: One name, or several. Each of several gives a row, with its name in `column`.
    text_column: str | Sequence[str] | None = None
    id_column: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    labels: str | Path | None = None
    span_key: str | None = None
    #: Columns to carry, as text, in each row's `kept`.
    keep: Sequence[str] = ()
    #: The column that numbers the rows over which a note is split.
    line_column: str | None = None
    #: `csv` where a delimited file's quotes are to be trusted, and `none` where they are text.
    quoting: str | None = None
    #: Leave markup and escapes as they are, and join rows only by a `line_column`.
    as_is: bool = False
    #: The user's own yes-or-no attributes, which are read as the built-in ones are.
    attributes: Sequence[str] = ()
    #: Give each row a `date`, where a column seems to hold the note's.
    keep_date: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "keep", as_names(self.keep))
        object.__setattr__(self, "attributes", as_names(self.attributes))
        if self.quoting not in (None, *QUOTINGS):
            raise NegnapError(
                f"The quoting is {self.quoting!r}. Choose from {', '.join(QUOTINGS)}."
            )

    @cached_property
    def text_columns(self) -> tuple[str, ...]:
        return as_names(self.text_column)


def as_names(given: str | Sequence[str] | None) -> tuple[str, ...]:
    names = [given] if isinstance(given, str) else given or ()
    return tuple(dict.fromkeys(name for name in names if name))


class SharedId(str):
    """An id that other notes may have too, such as a patient's or a visit's number."""


class PositionId(str):
    """An id made of an input's name, a dash and the note's position. It names no note for good."""


@dataclass(frozen=True)
class BadRow:
    """A row that cannot be used. Reading can go on after it. `raw` is what the file held."""

    error: InputError
    raw: Any = None


Records = Iterator[Row | BadRow]
#: A record's place in its table, such as "line 7", and its cells.
Record = tuple[str | None, Sequence[Any]]


def checked(row: Row, source: str, place: str | None) -> Row | BadRow:
    """The row if it is a valid mention row, or else what is wrong with it."""
    for span in row["spans"] if isinstance(row.get("spans"), list) else ():
        if isinstance(span, dict):
            _tidy(span, source)
    fault = _find_fault(row)
    return BadRow(InputError(source, place, *fault), row) if fault else row


def _tidy(span: Row, source: str) -> None:
    """Values that passed through pandas or a spreadsheet come back as 7.0, "7", 1 or null."""
    for edge in ("start", "end"):
        if type(span.get(edge)) is not int and (whole := _WHOLE.fullmatch(str(span.get(edge)))):
            span[edge] = int(whole[1])
    tidy_labels(span, ATTRIBUTES, source)


def tidy_labels(span: Row, attributes: Sequence[str], source: str) -> None:
    """Make a span's `attributes` true or false, however they are spelled, and drop null ones."""
    for name in span.keys() & attributes:
        if span[name] is None:
            del span[name]
        elif name != NEGATED and str(span[name]).lower() in BOOLEANS:
            span[name] = BOOLEANS[str(span[name]).lower()]
        elif name != NEGATED:
            # Not refused, as it may be a field of the user's own that has the same name.
            message = f"{source}: a span's `{name}` is not true or false, and so is no label."
            warnings.warn(message, NegnapWarning, stacklevel=1)


def is_placeholder_id(text: str) -> bool:
    """Whether a cell stands where an id should and names nobody: `NULL`, `#N/A`, `1.23457E+11`.

    Many patients can share such a cell, so notes must never be grouped or joined by it.
    """
    return bool(_PLACEHOLDER_ID.fullmatch(text.strip()))


def ranges_of(row: Row) -> list[Range]:
    return [(span["start"], span["end"]) for span in row.get("spans", ())]


def gold_labels(span: Row, attributes: Sequence[str] = ATTRIBUTES) -> dict[str, bool]:
    """The labels that a span has, among the named `attributes`."""
    return {name: span[name] for name in attributes if isinstance(span.get(name), bool)}


def good_rows(records: Records) -> Iterator[Row]:
    """Stop at the first bad row."""
    for record in records:
        if isinstance(record, BadRow):
            raise record.error
        yield record


def _find_fault(row: Row) -> tuple[str, str] | None:
    """The problem with a row and its fix, if it has one."""
    text, spans = row["text"], row.get("spans", [])
    if not isinstance(text, str):
        return "the text is not a string", "Name the column of notes with --text-column."
    if len(text) > MAX_NOTE_CHARS:
        problem = f"the note has {len(text):,} characters, over the limit of {MAX_NOTE_CHARS:,}"
        return problem, "Split it into several notes."
    kept = row["kept"].values() if isinstance(row.get("kept"), dict) else ()
    if _SURROGATE.search(text) or _SURROGATE.search(str(row.get("id")) + "".join(map(str, kept))):
        return "it holds half of a Unicode surrogate pair", "Export the note again."
    if not isinstance(spans, list):
        return "`spans` is not a list", 'Write it as [{"start": 7, "end": 12}].'
    for number, span in enumerate(spans, 1):
        if fault := _span_fault(span, text):
            return f"span {number} {fault[0]}", fault[1]
    return None


def _span_fault(span: Any, text: str) -> tuple[str, str] | None:
    if not isinstance(span, dict) or any(type(span.get(k)) is not int for k in ("start", "end")):
        return "has no whole-number `start` and `end`", _FIX_OFFSETS
    start, end = span["start"], span["end"]
    if not 0 <= start < end <= len(text):
        return f"runs from {start} to {end} in a text of {len(text)} characters", _FIX_OFFSETS
    if not isinstance(span.get("negated"), bool | None):
        return "has a `negated` that is not true or false", "Write true or false, unquoted."
    label = span.get("label")
    if not isinstance(label, str | None) or _SURROGATE.search(label or ""):
        return "has a `label` that is not text", "Write the label in quotes."
    return None
