"""What every table does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from ...formats.rows import ProblemAndFix
from ...types import DEFAULT_LABEL, OTHER_SENSE, Row
from ..notes import Note

#: Each column's name, with Arrow's name for its type.
ColumnTypes = dict[str, str]
#: The cells of each row of a table, in the order of its columns.
TableRows = Iterable[list[Any]]
TEXTS_MISSING = (
    "Some notes had to be joined or converted, so their offsets index a text that this table "
    "does not hold. Add it with --note-text (in Python, note_text=True), or write to a file."
)


@dataclass(frozen=True)
class Table(ABC):
    """How labelled notes become a table.

    `items` takes what the table needs of each note, as JSON that can wait in a journal or a
    ledger. `build` then makes the rows. A journal is compared with a table's `repr`, and a ledger
    with its fields, so the names of the classes and of their fields must stay.

    keep: The input's columns that are carried over.
    """

    keep: Sequence[str] = ()

    @abstractmethod
    def items(self, note: Note) -> list[Any]:
        """What the table needs of one note, as values that JSON can hold.

        note: A labelled note.
        """

    def items_of_all(self, notes: Iterable[Note]) -> list[Any]:
        """The `items` of several notes, in one list.

        notes: Labelled notes, such as those of a batch.
        """
        return [item for note in notes for item in self.items(note)]

    @abstractmethod
    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, TableRows]:
        """Make the table's columns and rows.

        items: The items of the notes, in order. With none, this gives the columns alone.
        """

    def fault(self, note: Note) -> ProblemAndFix | None:
        """Why the table cannot hold a note.

        note: A note that is not labelled yet.
        RETURNS: The problem and its fix, or None if the table can hold the note.
        """
        return None

    def showing(self, columns: Sequence[str]) -> "Table":
        """This table, with some of the columns that it hides until a note needs them.

        columns: The names of the columns to show. A name that the table does not hide is ignored.
        """
        return self

    @property
    def needs_texts(self) -> bool:
        """Whether the table has offsets, but not the texts that the offsets index."""
        return True

    def label_of(self, span: Row) -> str:
        """The label that a mention is counted under.

        span: A labelled mention.
        """
        return label_or_code(span.get("label"), span.get("concept_id"))

    def status_of(self, span: Row) -> str:
        """The status that the summary counts a mention under.

        span: A mention that has all five attributes.
        """
        return span["assertion"]

    def note_id(self, note: Note) -> Any:
        """A note's id as the table shows it, or None if the note has no id.

        note: A note, labelled or not.
        """
        note_id = note[0].get("id")
        return None if note_id in (None, "") else str(note_id)

    def kept_cells(self, note: Note) -> list[str | None]:
        """A note's cell in each of the columns that are carried over.

        note: A note, labelled or not.
        """
        return [note[0]["kept"][name] for name in self.keep]


def with_text_columns(columns: ColumnTypes, names: Iterable[str], prefix: str) -> ColumnTypes:
    """A copy of a table's columns, with further columns of text.

    columns: The columns so far.
    names: The names of the new columns.
    prefix: Goes before a name that is taken already. As in SQL, case makes no difference.
    """
    columns = dict(columns)
    taken = {name.casefold() for name in columns}
    for name in names:
        while name.casefold() in taken:
            name = prefix + name
        columns[name] = "string"
        taken.add(name.casefold())
    return columns


def is_counted(span: Row) -> bool:
    """Whether a mention says anything of a note or a patient. Words in another sense do not.

    span: A labelled mention.
    """
    return span.get(OTHER_SENSE) is not True


def counted_mentions(note: Note) -> Iterator[tuple[Row, Row]]:
    """The mentions that say something of a note or a patient.

    note: A labelled note.
    YIELDS: Each such mention's row and span.
    """
    for row in note:
        for span in row["spans"]:
            if is_counted(span):
                yield row, span


def label_or_code(label: str | None, concept_id: str | int | None) -> str:
    """The label that a term or a mention is counted under.

    label: Its own label, if it has one.
    concept_id: Its code, which stands in for a label that was not given.
    """
    if label and label != DEFAULT_LABEL:
        return label
    return str(concept_id or DEFAULT_LABEL)
