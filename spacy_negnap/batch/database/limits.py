"""Whether a table can hold a note's id and kept cells, asked before the note is labelled."""

import sqlalchemy as sa

from ...formats.rows import PositionId, SharedId, is_placeholder_id
from ..notes import Note
from ..tables import omop
from ..tables.base import Table
from ..tables.statuses import BY_NOTE, StatusTable
from .changes import SUFFIX_LENGTH
from .dialects import value_limit_passed
from .ledger import ID_TYPE
from .output import Fault, OutputTable


class NoteLimits:
    def __init__(self, dialect: sa.Dialect, output: OutputTable, table: Table) -> None:
        self._dialect, self._output, self._table = dialect, output, table
        self._by = table.by if isinstance(table, StatusTable) and table.by != BY_NOTE else None
        # Kept columns are the last, apart from those of labels, and may have been renamed.
        names = list(table.columns([]) if isinstance(table, StatusTable) else output.columns)
        self._kept = dict(zip(reversed(table.keep), reversed(names), strict=False))
        if self._by:
            self._kept[self._by] = names[0]

    @property
    def may_refuse_ids(self) -> bool:
        """Whether it is worth reading the ids ahead."""
        return self.id_fault("x" * 1000) is not None

    def fault(self, note: Note) -> Fault | None:
        room = SUFFIX_LENGTH if isinstance(note[0].get("id"), SharedId | PositionId) else 0
        if fault := self.id_fault(str(self._table.note_id(note)), room):
            return fault
        for kept, name in self._kept.items():
            cell = note[0]["kept"][kept]
            if cell and (holds := self._output.limit_passed(name, cell)):
                return (
                    f"its {kept!r} does not fit column {name!r}, which holds {holds}",
                    "Widen it.",
                )
        return None

    def id_fault(self, note_id: str, room: int = 0) -> Fault | None:
        """`room` is for what the ledger may have to add to the id."""
        if is_placeholder_id(note_id):
            return None  # which the reader reports
        if "\0" in note_id:
            return "its id holds a NUL character", "Name other ids with --id-column."
        if holds := value_limit_passed(self._dialect, ID_TYPE, note_id + " " * room):
            problem = f"its id is too long for the table's ledger, which holds {holds}"
            return problem, "Name shorter ids with --id-column."
        if self._by:
            return None
        if holds := self._output.limit_passed("note_id", note_id):
            fix = "Create or alter the table with a wider type there, such as bigint."
            return f"its id does not fit column 'note_id', which holds {holds}", fix
        # Read back as 7, the id 007 would not be known again. NOTE_NLP has 7 in its ledger too.
        is_changed = self._output.has_numbers_for_ids and str(int(note_id)) != note_id
        if is_changed and not isinstance(self._table, omop.NoteNlpTable):
            problem = "its id would not stay as it is in column 'note_id', which holds numbers"
            return problem, "Give the table a column of text there."
        return None
