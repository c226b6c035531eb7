"""Deciding from a table's header which columns hold the text, the ids and the spans."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field

from ..errors import InputError
from ..types import ATTRIBUTES, OTHER_SENSE
from .column_names import (
    ABOUT_PATIENT,
    ACCESSION_ID,
    DATE_NAMES,
    ID_NAMES,
    IDENTIFYING,
    LINE_NAMES,
    ROW_ID,
    SURE_TEXT_NAMES,
    TEXT_NAMES,
    UNIQUE_IDS,
    VISIT_ID,
    columns_named,
    first_matching_column,
    matching_columns,
    name_matches,
)
from .headers import missing_column_error, no_text_column_error
from .rows import ReadOptions

logger = logging.getLogger(__name__)

#: The columns that describe a mention, in a table with one mention a row. The others are labels.
MENTION_FIELDS = ("start", "end", "label", "kind")


@dataclass(frozen=True)
class Columns:
    """Where a table keeps each part of a row. A column is given by its position, from 0.

    names: The header's cells.
    texts: The columns of text, each under the name that the user gave it, or else its own.
    kept: The columns to keep, each under the name that the user gave it.
    id: The column of note ids, if there is one.
    spans: The column that holds a list of spans, if there is one.
    mention: In a table with one labelled mention a row, the column of each field of the span.
    line: The column that numbers the rows of a split note, or None if rows are not to be joined.
    must_agree: The columns in which all the rows of one split note must have the same cell.
    text_candidates: Other columns that may hold the notes, if the column of text is a guess.
    date: The column of the notes' dates, if the user asked for dates and there is one.
    has_shared_ids: Whether the ids may be a patient's or a visit's, which several notes share.
    """

    names: Sequence[str]
    texts: dict[str, int]
    kept: dict[str, int]
    id: int | None
    spans: int | None
    mention: dict[str, int] = field(default_factory=dict)
    line: int | None = None
    must_agree: Sequence[int] = ()
    text_candidates: Sequence[int] = ()
    date: int | None = None
    has_shared_ids: bool = False

    @classmethod
    def find(cls, names: Sequence[str], options: ReadOptions, source: str) -> "Columns":
        """Choose the columns. A column that is missing or ambiguous raises `InputError`.

        names: The header's cells.
        options: The user's reading options. A column that they do not name is found by its usual
            names.
        source: The input's name, for errors.
        """
        texts = _text_columns(names, options, source)
        id_column = _id_column(names, options, source)
        kept = {
            name: required_column(names, name, "--keep or --by", source) for name in options.keep
        }
        spans = next(iter(columns_named(names, "spans")), None)
        mention = _mention_columns(names, options) if spans is None else {}
        has_offsets = spans is not None or bool(mention)
        if has_offsets and (len(texts) > 1 or options.line_column):
            problem = "its offsets cannot index several columns or rows of text"
            raise InputError(source, None, problem, "Give one --text-column and no --line-column.")
        line = None if has_offsets else _line_column(names, id_column, options, source)
        must_agree: set[int] = set()
        if line is not None:
            must_agree = {*matching_columns(names, [IDENTIFYING]), *kept.values()}
            must_agree -= {line, *texts.values()}
        return cls(
            names,
            texts,
            kept,
            id_column,
            spans,
            mention=mention,
            line=line,
            must_agree=sorted(must_agree),
            text_candidates=_other_text_candidates(names, texts, options),
            date=first_matching_column(names, DATE_NAMES) if options.keep_date else None,
            has_shared_ids=id_column is not None and _is_shared_id(names[id_column], options),
        )

    @property
    def used(self) -> list[int]:
        """The only columns that need to be fetched, in order."""
        columns = {self.id, self.spans, self.line, self.date}
        columns.update(self.must_agree, self.text_candidates)
        columns.update(self.texts.values(), self.kept.values(), self.mention.values())
        return sorted(column for column in columns if column is not None)

    def log_choice(self, source: str) -> None:
        """Log which columns were chosen, so that the user can check the choice.

        source: The input's name, which starts the message.
        """
        texts = " and ".join(self._quoted_name(column) for column in self.texts.values())
        ids = "numbered in order" if self.id is None else f"from {self._quoted_name(self.id)}"
        joining = "" if self.line is None else f", rows joined by {self._quoted_name(self.line)}"
        logger.info("%s: text from %s, ids %s%s", source, texts, ids, joining)

    def _quoted_name(self, column: int) -> str:
        return repr(self.names[column].strip())


def required_column(names: Sequence[str], wanted: str, option: str, source: str) -> int:
    """Find the position of a column that the user has named. There must be exactly one.

    names: The header's cells.
    wanted: The name that the user gave.
    option: The option that the name was given to, such as "--keep", for errors.
    source: The input's name, for errors.
    """
    found = columns_named(names, wanted)
    if not found:
        fix = f"Check the name after {option}."
        raise missing_column_error(source, names, f"column {wanted!r}", fix)
    if len(found) > 1:
        problem = f"several columns are named {wanted!r}"
        raise InputError(source, None, problem, "Rename all but one of them.")
    return found[0]


def _only_candidate(found: list[int], names: Sequence[str], role: str, source: str) -> int | None:
    """Refuse to choose among several columns for one `role`, which is "text" or "id"."""
    if not found:
        return None
    if len(found) == 1:
        return found[0]
    choices = [repr(names[column].strip()) for column in found]
    fix = f"Choose with --{role}-column." if len(set(choices)) > 1 else "Rename one of them."
    raise InputError(source, None, f"the {role} could be in column {' or '.join(choices)}", fix)


def _text_columns(names: Sequence[str], options: ReadOptions, source: str) -> dict[str, int]:
    if options.text_columns:
        return {
            name: required_column(names, name, "--text-column", source)
            for name in options.text_columns
        }
    column = _only_candidate(matching_columns(names, TEXT_NAMES), names, "text", source)
    if column is None:
        raise no_text_column_error(source, [names], options)
    return {names[column].strip(): column}


def _other_text_candidates(
    names: Sequence[str], texts: dict[str, int], options: ReadOptions
) -> list[int]:
    if options.text_columns or matching_columns(names, SURE_TEXT_NAMES):
        return []
    any_text_name = "|".join(TEXT_NAMES)
    candidates = matching_columns(names, [any_text_name])
    return [column for column in candidates if column not in texts.values()]


def _id_column(names: Sequence[str], options: ReadOptions, source: str) -> int | None:
    if options.id_column:
        return required_column(names, options.id_column, "--id-column", source)
    candidates = matching_columns(names, ID_NAMES)
    # Where a report is split over numbered rows, a row's id is not the report's id.
    are_row_ids = candidates == matching_columns(names, [ROW_ID])
    if are_row_ids and matching_columns(names, LINE_NAMES):
        candidates = matching_columns(names, [ACCESSION_ID]) or candidates
    return _only_candidate(candidates, names, "id", source)


def _is_shared_id(name: str, options: ReadOptions) -> bool:
    if name_matches(name, UNIQUE_IDS):
        return False
    # A column that the user chose is trusted to identify notes, unless it names patients.
    if options.id_column:
        return name_matches(name, [ABOUT_PATIENT])
    return True


def _mention_columns(names: Sequence[str], options: ReadOptions) -> dict[str, int]:
    # In the table that `annotate` writes, `text` holds the mention, but the offsets index the note.
    if "cue_start" in names:
        return {}
    attributes = (*ATTRIBUTES, OTHER_SENSE, *options.attributes)
    columns = {}
    for name in (*MENTION_FIELDS, *attributes):
        if found := columns_named(names, name):
            columns[name] = found[0]
    has_offsets = "start" in columns and "end" in columns
    has_labels = any(attribute in columns for attribute in attributes)
    return columns if has_offsets and has_labels else {}


def _line_column(
    names: Sequence[str], id_column: int | None, options: ReadOptions, source: str
) -> int | None:
    if options.line_column:
        if id_column is None:
            problem = "rows cannot be joined with no column of ids"
            raise InputError(source, None, problem, "Name it with --id-column.")
        return required_column(names, options.line_column, "--line-column", source)
    if options.as_is or id_column is None:
        return None
    # Under a patient's or a visit's id, numbered rows are more likely to be separate notes.
    if name_matches(names[id_column], [ABOUT_PATIENT, VISIT_ID]):
        return None
    candidates = [column for column in matching_columns(names, LINE_NAMES) if column != id_column]
    return candidates[0] if len(candidates) == 1 else None
