"""Finding a table's header, and in it the columns of text, ids and spans."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..errors import InputError
from ..types import ATTRIBUTES, OTHER_SENSE
from .rows import ReadOptions

logger = logging.getLogger(__name__)

#: How far down a header is looked for, below titles and empty rows.
HEADER_ROWS = 50
# From the surest names to the least sure. They are matched against `words(name)`.
_SURE_TEXT_NAMES = (
    r"text",
    r"(note|report|document|doc|clinical|full|free) ?(text|txt|body|content)",
)
_NOT_THE_BODY = r"(?!.*\b(title|type|status|subject|heading|header|author|name|date) (text|txt))"
_TEXT_NAMES = (
    *_SURE_TEXT_NAMES,
    _NOT_THE_BODY + r"((\w+ ){1,2}(text|txt)|(\w+ )?(notes?|transcription|narrative))",
    r"(\w+ )?(report|body|contents?|sentence|document(ation)?|transcript|dictation|letter)",
)
_ACCESSION = r"(\w+ )?accession ?(id|no|nbr|num|number)?|acc ?(id|no|nbr|num|number)"
_VISIT = r"(encounter|visit|study|case) ?(id|no|number)"
_ID_NAMES = (
    r"(note|document|doc|report|text) ?(id|no|number|key)",
    r"id",
    r"u?uid|(row|record) ?id|identifier",
    _ACCESSION,
    _VISIT,
    r"(\w+ )+id|(patient|subject) ?id|mrn",
)
_LINE_NAMES = (r"((note|text|report) ?)?(line|seq|sequence|segment|part) ?(no|nbr|num|number)?",)
_WHEN = r"(date ?(time)?|dttm|time ?(stamp)?|dt)"
_DATE_NAMES = (
    rf"(note|document|doc|report) ?{_WHEN}",
    rf"(service|encounter|visit|chart|contact) ?{_WHEN}|date of (service|visit)|dos",
    r"date ?(time)?",
    r"(?!.*(birth|death|\bdo[bd]\b)).*\b(date|datetime|dttm)\b.*",
)
_COMMON_NAMES = (
    r"((patient|first|last|full|note|visit) )?(name|id|mrn|date|type|title|author|patient|label)"
)
_NUMBER_OR_CODE = re.compile(r"[\d\W]+|(?=\S*\Z)\S*\d{3}\S*")
_PATIENT = r".*\b(pat(ient)?|pt|subject|person|mrn|empi|nhs|dob)(id)?\b.*"
_IDENTITY = rf"{_PATIENT}|(?!(row|line|segment) ).*(id|\b(csn|key|name|no|nbr|num|number))"


def words(name: str) -> str:
    """A column's name without its case and punctuation."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name if len(name) < 80 else "")
    return " ".join(re.findall(r"[^\W_]+", spaced.casefold()))


def named(names: Sequence[str], chosen: str) -> list[int]:
    """The columns that a user means by `chosen`."""
    loose = words(chosen).replace(" ", "")
    return [i for i, name in enumerate(names) if name == chosen] or [
        i for i, name in enumerate(names) if loose and words(name).replace(" ", "") == loose
    ]


def usual(names: Sequence[str], patterns: Sequence[str]) -> list[int]:
    """The columns that fit the first of the `patterns` that any fits."""
    plain = list(map(words, names))
    for pattern in patterns:
        if found := [i for i, name in enumerate(plain) if re.fullmatch(pattern, name)]:
            return found
    return []


def date_column(names: Sequence[str]) -> int | None:
    """The column that most likely holds the date of each note."""
    return next(iter(usual(names, _DATE_NAMES)), None)


def line_columns(names: Sequence[str]) -> list[int]:
    """The columns that may number the rows of a split note."""
    return usual(names, _LINE_NAMES)


def is_name(cell: str) -> bool:
    return bool(re.fullmatch(r"[^\W\d][\w ()/#-]{0,39}", cell.strip())) and len(cell.split()) <= 3


def _filled(cells: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def is_header(cells: Sequence[str]) -> bool:
    """Whether a name such as `note_id` shows that a row is a header, whatever its other names."""
    names = _filled(cells)
    return len(names) > 1 and all(map(is_name, names)) and bool(usual(names, _ID_NAMES))


class Rank(NamedTuple):
    """Of two rows that could be a header, the one with the greater rank is the likelier."""

    has_ids: bool
    names: int


def header_rank(rows: Sequence[Sequence[str]], index: int, options: ReadOptions) -> Rank | None:
    """How much one of a table's first rows looks like its header, or None if it cannot be."""
    cells = rows[index]
    if options.text_columns:
        if not any(named(cells, name) for name in options.text_columns):
            return None
    elif not usual(cells, _TEXT_NAMES) or _is_data(rows, index):
        return None
    ids = named(cells, options.id_column) if options.id_column else usual(cells, _ID_NAMES)
    return Rank(bool(ids), sum(map(is_name, cells)))


def _is_data(rows: Sequence[Sequence[str]], index: int) -> bool:
    """Whether a row only holds a value that could be a column's name, such as "Progress Note"."""
    cells, width = rows[index], len(_filled(rows[index]))
    above = [row for row in map(_filled, rows[:index]) if len(row) >= max(width, 2)]
    above = [row for row in above if all(map(is_name, row))]
    if any(is_header(row) or usual(row, _SURE_TEXT_NAMES) for row in above):
        return True
    if usual(cells, _SURE_TEXT_NAMES) or usual(cells, _ID_NAMES[:1]):
        return False
    if above or any(_NUMBER_OR_CODE.fullmatch(cell[:80]) for cell in _filled(cells)):
        return True
    text = usual(cells, _TEXT_NAMES)[0]
    below = [row for row in rows[index + 1 :] if len(row) == len(cells) > 1 and row != cells]
    if width > 1 and any(words(row[text]) == words(cells[text]) for row in below):
        return True
    return width > 1 and not _has_signs_of_a_header(cells, below) and _is_a_type(cells, below, text)


def _has_signs_of_a_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row has a name that no note would, or stands above a column of numbers."""
    # Further along a row, ID is as likely to be the infectious diseases service.
    names = [cells[0], *(cell for cell in cells if cell.strip() != "ID")]
    if any("_" in cell for cell in cells) or usual(names, [_COMMON_NAMES]):
        return True
    columns = [_filled(column) for column in zip(*below, strict=True)]
    return any(
        column and all(_NUMBER_OR_CODE.fullmatch(c[:80]) for c in column) for column in columns
    )


def _is_a_type(cells: Sequence[str], below: Sequence[Sequence[str]], text: int) -> bool:
    """Whether a cell such as "Progress note" is the type of a note that is in another column."""
    sizes = [
        sum(len(cell.split()) for cell in column) for column in zip(cells, *below, strict=True)
    ]
    is_short = all(len(row[text].split()) <= 3 for row in below)
    has_other_types = any(usual([row[text]], _TEXT_NAMES) for row in below)
    has_prose = any(not is_name(cell) for cell in _filled(cells))
    is_outgrown = max(sizes[:text] + sizes[text + 1 :]) >= sizes[text] and len(cells) > 2
    return is_short and (has_other_types or has_prose or is_outgrown)


def missing_column(source: str, names: Sequence[str], wanted: str, fix: str) -> InputError:
    """The error lists the columns only where they are surely not a patient's data."""
    has_id = usual(names, _ID_NAMES[:1]) or usual(names[:1], _ID_NAMES[1:3])
    is_sure = (
        has_id and is_header(names) and not any(map(_NUMBER_OR_CODE.fullmatch, _filled(names)))
    )
    listed = f" (the columns are {', '.join(_filled(names))})" if is_sure else ""
    return InputError(source, None, f"found no {wanted}{listed}", fix)


def no_text_column(source: str, rows: Sequence[Sequence[str]], options: ReadOptions) -> InputError:
    """The error for a table whose first `rows` hold no header with a text column."""
    header = next((row for row in rows if len(_filled(row)) > 1), [])
    wanted = (
        f"column {options.text_columns[0]!r}" if options.text_columns else "column of note text"
    )
    fix = "Name it with --text-column. A table needs a header row."
    return missing_column(source, header, wanted, fix)


def _only(found: list[int], names: Sequence[str], what: str, source: str) -> int | None:
    if len(found) > 1:
        choices = [repr(names[i].strip()) for i in found]
        fix = f"Choose with --{what}-column." if len(set(choices)) > 1 else "Rename one of them."
        raise InputError(source, None, f"the {what} could be in column {' or '.join(choices)}", fix)
    return found[0] if found else None


def required(names: Sequence[str], chosen: str, option: str, source: str) -> int:
    found = named(names, chosen)
    if not found:
        raise missing_column(source, names, f"column {chosen!r}", f"Check the name after {option}.")
    if len(found) > 1:
        problem = f"several columns are named {chosen!r}"
        raise InputError(source, None, problem, "Rename all but one of them.")
    return found[0]


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each part of a row, by position."""

    names: Sequence[str]
    #: The columns of text and those to keep, each by the name that the user gave it.
    texts: dict[str, int]
    kept: dict[str, int]
    id: int | None
    spans: int | None
    #: In a table with a row for each labelled mention: `start`, `end`, `label` and attributes.
    mention: dict[str, int] = field(default_factory=dict)
    #: Where notes are split over rows: their order, and the columns in which they must agree.
    line: int | None = None
    identity: Sequence[int] = ()
    #: Other columns that may hold the notes, where the text's was a guess.
    rivals: Sequence[int] = ()
    date: int | None = None
    #: Whether the ids may be a patient's or a visit's, and so the same for several notes.
    has_shared_ids: bool = False

    @classmethod
    def find(cls, names: Sequence[str], options: ReadOptions, source: str) -> "Columns":
        texts = {n: required(names, n, "--text-column", source) for n in options.text_columns}
        rivals = []
        if not texts:
            text = _only(usual(names, _TEXT_NAMES), names, "text", source)
            if text is None:
                raise no_text_column(source, [names], options)
            texts = {names[text].strip(): text}
            if not usual(names, _SURE_TEXT_NAMES):
                rivals = [i for i in usual(names, ["|".join(_TEXT_NAMES)]) if i != text]
        if options.id_column:
            id_: int | None = required(names, options.id_column, "--id-column", source)
        else:
            id_ = _only(_id_columns(names), names, "id", source)
        kept = {name: required(names, name, "--keep or --by", source) for name in options.keep}
        spans = next(iter(named(names, "spans")), None)
        mention = _mention_columns(names, options) if spans is None else {}
        has_offsets = spans is not None or bool(mention)
        if has_offsets and (len(texts) > 1 or options.line_column):
            problem = "its offsets cannot index several columns or rows of text"
            raise InputError(source, None, problem, "Give one --text-column and no --line-column.")
        line = None if has_offsets else _line_column(names, id_, options, source)
        identity = {*usual(names, [_IDENTITY]), *kept.values()} - {line, *texts.values()}
        agreeing = [] if line is None else sorted(identity)
        return cls(
            names,
            texts,
            kept,
            id_,
            spans,
            mention=mention,
            line=line,
            identity=agreeing,
            rivals=rivals,
            date=date_column(names) if options.keep_date else None,
            has_shared_ids=id_ is not None and _is_shared_id(names[id_], options),
        )

    @property
    def used(self) -> list[int]:
        """The only columns that need be fetched."""
        single = [i for i in (self.id, self.spans, self.line, self.date) if i is not None]
        several = [*self.texts.values(), *self.kept.values(), *self.mention.values()]
        return sorted({*single, *several, *self.identity, *self.rivals})

    def announce(self, source: str) -> None:
        texts = " and ".join(repr(self.names[i].strip()) for i in self.texts.values())
        ids = "numbered in order" if self.id is None else f"from {self.names[self.id].strip()!r}"
        lines = "" if self.line is None else f", rows joined by {self.names[self.line].strip()!r}"
        logger.info("%s: text from %s, ids %s%s", source, texts, ids, lines)


def _id_columns(names: Sequence[str]) -> list[int]:
    found = usual(names, _ID_NAMES)
    # Where a report has several lines, an id of each row is not the report's.
    is_of_rows = found == usual(names, ["(row|line) ?id"]) and line_columns(names)
    return (is_of_rows and usual(names, [_ACCESSION])) or found


def _is_shared_id(name: str, options: ReadOptions) -> bool:
    if usual([name], [_ID_NAMES[0], "id|u?uid"]):
        return False
    return not options.id_column or bool(usual([name], [_PATIENT]))


def _mention_columns(names: Sequence[str], options: ReadOptions) -> dict[str, int]:
    attributes = (*ATTRIBUTES, OTHER_SENSE, *options.attributes)
    wanted = ("start", "end", "label", "kind", *attributes)
    found = {name: columns[0] for name in wanted if (columns := named(names, name))}
    is_labelled = {"start", "end"} <= found.keys() and found.keys() & set(attributes)
    # In the table that `annotate` writes, `text` is the mention's and the offsets are the note's.
    return found if is_labelled and "cue_start" not in names else {}


def _line_column(
    names: Sequence[str], id_: int | None, options: ReadOptions, source: str
) -> int | None:
    if options.line_column:
        if id_ is None:
            problem = "rows cannot be joined with no column of ids"
            raise InputError(source, None, problem, "Name it with --id-column.")
        return required(names, options.line_column, "--line-column", source)
    # Under a patient's or a visit's id, numbered rows are more likely to be separate notes.
    if options.as_is or id_ is None or usual([names[id_]], [_PATIENT, _VISIT]):
        return None
    lines = [i for i in line_columns(names) if i != id_]
    return lines[0] if len(lines) == 1 else None
