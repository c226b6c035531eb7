"""The table with a row for each mention."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...types import ATTRIBUTES, DEFAULT_LABEL, NEGATED, Row
from ..notes import Note
from .base import ColumnTypes, Table, TableRows, with_text_columns

COLUMNS = {
    "note_id": "string",
    "start": "int64",
    "end": "int64",
    "text": "string",
    "label": "string",
    "negated": "bool",
    "score": "double",
    "cue": "string",
    "cue_start": "int64",
    "cue_end": "int64",
}
_FURTHER_ATTRIBUTES = [name for name in ATTRIBUTES if name != NEGATED]
ASSERTION_COLUMNS = ("assertion", *_FURTHER_ATTRIBUTES, "section")
ENTITY_COLUMNS = ("ent_id", "kb_id")
# These columns hold a field of the note's row. Any other added column holds one of the span.
_ROW_FIELD_BY_COLUMN = {"column": "column", "note_text": "text"}


@dataclass(frozen=True)
class MentionTable(Table):
    """A row for each mention. An item is a mention's cells, with those of the hidden columns.

    added: The columns that follow the default `COLUMNS`, and come before the kept ones.
    hidden: The added columns that are left out, unless some note turns out to need them.
    own_attributes: The added columns that are a taught model's own attributes.
    """

    added: Sequence[str] = ()
    hidden: Sequence[str] = ()
    own_attributes: Sequence[str] = ()

    def showing(self, columns: Sequence[str]) -> "MentionTable":
        return replace(self, hidden=[name for name in self.hidden if name not in columns])

    @property
    def needs_texts(self) -> bool:
        return "note_text" not in self.added

    def items(self, note: Note) -> list[Any]:
        note_id = self.note_id(note)
        kept = self.kept_cells(note)
        return [[note_id, *self._cells(row, span), *kept] for row in note for span in row["spans"]]

    def _cells(self, row: Row, span: Row) -> list[Any]:
        start, end = span["start"], span["end"]
        cue = span["cue"] or {}
        mention = [start, end, row["text"][start:end], span.get("label") or DEFAULT_LABEL]
        cue_cells = [cue.get("text"), cue.get("start"), cue.get("end")]
        added = [self._added_cell(name, row, span) for name in self.added]
        return [*mention, span["negated"], span["score"], *cue_cells, *added]

    def _added_cell(self, name: str, row: Row, span: Row) -> str | bool | None:
        if name in _ROW_FIELD_BY_COLUMN:
            value = row.get(_ROW_FIELD_BY_COLUMN[name])
        else:
            value = span.get(name)
        if value is None or self._is_attribute(name):
            return value
        return str(value)

    def _is_attribute(self, name: str) -> bool:
        return name in _FURTHER_ATTRIBUTES or name in self.own_attributes

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, TableRows]:
        added = {name: "bool" if self._is_attribute(name) else "string" for name in self.added}
        all_columns = with_text_columns(COLUMNS | added, self.keep, "input_")
        shown = {name: kind for name, kind in all_columns.items() if name not in self.hidden}
        positions = [position for position, name in enumerate(all_columns) if name in shown]
        return shown, ([item[position] for position in positions] for item in items)
