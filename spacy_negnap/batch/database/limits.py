"""Whether a table can hold a note's id and kept cells, asked before the note is labelled."""

import sqlalchemy as sa

from ...formats.rows import PositionId, ProblemAndFix, SharedId, is_placeholder_id
from ..notes import Note
from ..tables import omop
from ..tables.base import Table
from ..tables.statuses import BY_NOTE, StatusTable
from .changes import ID_SUFFIX_LENGTH
from .dialects import exceeded_value_limit
from .ledger import ID_TYPE
from .output import OutputTable

# This id is too long for any column that has a limit, and is not a number.
_WORST_ID = "x" * 1000


class NoteLimits:
    """Checks notes against the column types of an output table and its ledger.

    dialect: The kind of database.
    output: The database's table that holds the results.
    table: The table that the labelled notes give.
    """

    def __init__(self, dialect: sa.Dialect, output: OutputTable, table: Table) -> None:
        self._dialect = dialect
        self._output = output
        self._is_omop = isinstance(table, omop.NoteNlpTable)
        self._table = table
        #: For each of the input's columns that is carried over, the name of the output's column.
        self._output_names = _names_of_kept_columns(output, table)
        self._output_has_note_ids = True
        if isinstance(table, StatusTable) and table.by != BY_NOTE:
            self._output_has_note_ids = False
            self._output_names[table.by] = table.key_column

    @property
    def may_refuse_ids(self) -> bool:
        """Whether the tables limit ids at all, so that it is worth reading the ids ahead."""
        return self.id_fault(_WORST_ID) is not None

    def fault(self, note: Note) -> ProblemAndFix | None:
        """Why the tables cannot hold a note's id or kept cells, or None if they can.

        note: A note that is not labelled yet.
        """
        may_get_suffix = isinstance(note[0].get("id"), SharedId | PositionId)
        suffix_length = ID_SUFFIX_LENGTH if may_get_suffix else 0
        if fault := self.id_fault(str(self._table.note_id(note)), suffix_length):
            return fault
        for input_name, name in self._output_names.items():
            cell = note[0]["kept"][input_name]
            if not cell:
                continue
            if limit := self._output.exceeded_limit(name, cell):
                problem = f"its {input_name!r} does not fit column {name!r}, which holds {limit}"
                return ProblemAndFix(problem, "Widen it.")
        return None

    def id_fault(self, note_id: str, suffix_length: int = 0) -> ProblemAndFix | None:
        """Why the tables cannot hold an id, or None if they can.

        note_id: A note's id.
        suffix_length: How many characters the ledger may have to add, to make the id unique.
        """
        if is_placeholder_id(note_id):
            return None  # The reader reports such an id.
        if "\0" in note_id:
            return ProblemAndFix("its id holds a NUL character", "Name other ids with --id-column.")
        if limit := exceeded_value_limit(self._dialect, ID_TYPE, note_id + " " * suffix_length):
            problem = f"its id is too long for the table's ledger, which holds {limit}"
            return ProblemAndFix(problem, "Name shorter ids with --id-column.")
        if not self._output_has_note_ids:
            return None
        if limit := self._output.exceeded_limit("note_id", note_id):
            fix = "Create or alter the table with a wider type there, such as bigint."
            return ProblemAndFix(f"its id does not fit column 'note_id', which holds {limit}", fix)
        # The id 007 would be read back as 7, and not be known again. That does not matter in
        # NOTE_NLP, whose ledger has 7 too.
        would_change = self._output.has_numbers_for_ids and str(int(note_id)) != note_id
        if would_change and not self._is_omop:
            problem = "its id would not stay as it is in column 'note_id', which holds numbers"
            return ProblemAndFix(problem, "Give the table a column of text there.")
        return None


def _names_of_kept_columns(output: OutputTable, table: Table) -> dict[str, str]:
    """The output's name for each kept column, which differs where the input's name was taken."""
    if isinstance(table, StatusTable):
        names = list(table.columns(labels=[]))
    else:
        names = list(output.columns)
    # Apart from the columns of labels, the kept columns come last.
    return dict(zip(reversed(table.keep), reversed(names), strict=False))
