"""What every table does."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from ...types import DEFAULT_LABEL, OTHER_SENSE, Row
from ..batches import Note

#: Each column with its type, by Arrow's name for it.
ColumnTypes = dict[str, str]
Records = Iterable[list[Any]]


@dataclass(frozen=True)
class Table(ABC):
    """Made in two steps, so that the results of the first can wait in a journal as JSON."""

    #: The input's columns that are carried over.
    keep: Sequence[str] = ()

    @abstractmethod
    def items(self, note: Note) -> list[Any]:
        """What the table needs of one labelled note."""

    @abstractmethod
    def build(self, items: Iterable[Any]) -> tuple[ColumnTypes, Records]:
        """The columns and rows for the items of all notes."""

    def fault(self, note: Note) -> tuple[str, str] | None:
        """Why the table cannot hold a note, and the fix."""
        return None

    def showing(self, columns: Sequence[str]) -> "Table":
        """This table with those of `columns` that it leaves out until they are needed."""
        return self

    @property
    def needs_texts(self) -> bool:
        """Whether it has offsets, but not the texts that they index."""
        return True

    def label_of(self, span: Row) -> str:
        """What the summary counts a mention under."""
        return counted_label(span)

    def status_of(self, span: Row) -> str:
        """What the summary counts a mention as, where it has all five attributes."""
        return span["assertion"]

    def note_id(self, note: Note) -> Any:
        return None if note[0].get("id") in (None, "") else str(note[0]["id"])

    def kept_cells(self, note: Note) -> list[str | None]:
        return [note[0]["kept"][name] for name in self.keep]


def with_text_columns(columns: ColumnTypes, names: Iterable[str], prefix: str) -> ColumnTypes:
    """More columns. A name that is taken gets the prefix; to SQL, case makes no difference."""
    columns, taken = dict(columns), set(map(str.casefold, columns))
    for name in names:
        while name.casefold() in taken:
            name = prefix + name
        columns[name] = "string"
        taken.add(name.casefold())
    return columns


def is_counted(span: Row) -> bool:
    """Words that are not the condition at all say nothing of a note or a patient."""
    return span.get(OTHER_SENSE) is not True


def counted_label(span: Row) -> str:
    """What a mention is counted under. A code stands in for a label that was not given."""
    label = span.get("label") or DEFAULT_LABEL
    return str(span.get("concept_id") or label) if label == DEFAULT_LABEL else label
