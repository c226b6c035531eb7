"""The table with a row for each mention."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ...types import ATTRIBUTES, DEFAULT_LABEL, NEGATED, Row
from ..batches import Note
from .base import ColumnTypes, Records, Table, with_text_columns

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
_FLAGS = [name for name in ATTRIBUTES if name != NEGATED]
ASSERTION_COLUMNS = ("assertion", *_FLAGS, "section")
ENTITY_COLUMNS = ("ent_id", "kb_id")
# The columns that hold a field of the note's row, and not of the span.
_ROW_FIELDS = {"column": "column", "note_text": "text"}


@dataclass(frozen=True)
class MentionTable(Table):
    #: The columns that follow the default ones.
    added: Sequence[str] = ()
    #: Those of them that are left out, unless some note turns out to need them.
    hidden: Sequence[str] = ()
    #: Those of them that are a taught model's own attributes.
    own_attributes: Sequence[str] = ()

    def showing(self, columns: Sequence[str]) -> "MentionTable":
        return replace(self, hidden=[name for name in self.hidden if name not in columns])

    @property
    def needs_texts(self) -> bool:
        return "note_text" not in self.added

    def items(self, note: Note) -> list[Any]:
        note_id, kept = self.note_id(note), self.kept_cells(note)
        return [[note_id, *self._cells(row, span), *kept] for row in note for span in row["spans"]]

    def _cells(self, row: Row, span: Row) -> list[Any]:
        start, end, cue = span["start"], span["end"], span["cue"] or {}
        mention = [start, end, row["text"][start:end], span.get("label") or DEFAULT_LABEL]
        cue_cells = [cue.get("text"), cue.get("start"), cue.get("end")]
        added = [self._added_cell(name, row, span) for name in self.added]
        return [*mention, span["negated"], span["score"], *cue_cells, *added]

    def _added_cell(self, name: str, row: Row, span: Row) -> Any:
        value = row.get(_ROW_FIELDS[name]) if name in _ROW_FIELDS else span.get(name)
        return value if value is None or self._is_flag(name) else str(value)

    def _is_flag(self, name: str) -> bool:
        return name in _FLAGS or name in self.own_attributes

    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, Records]:
        added = {name: "bool" if self._is_flag(name) else "string" for name in self.added}
        columns = with_text_columns(COLUMNS | added, self.keep, "input_")
        shown = [place for place, name in enumerate(columns) if name not in self.hidden]
        columns = {name: kind for name, kind in columns.items() if name not in self.hidden}
        return columns, ([item[place] for place in shown] for item in items)
