"""Cutting notes into batches, the same way on every run, so that a run can be resumed."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from ..errors import InputError
from ..formats.rows import BadRow
from ..types import Row
from .notes import Note, NoteStream

#: One batch's share of a job's summary, as JSON. `JobSummary.tally` makes it.
Tally = dict[str, Any]
_Batched = TypeVar("_Batched", bound=Row | Note | BadRow)

_MOST_NOTES = 256
_FULL_AT_CHARS = 200_000


@dataclass(frozen=True)
class Batch:
    """Some notes that are labelled together, and then written together.

    notes: The notes, before or after labelling.
    rejects: The bad rows that came among the notes, each as a line for the file of rejects.
    with_spans: How many of the notes came with `spans` of their own.
    digest: What a journal knows the batch by. It is empty where there is no journal.
    tally: The batch's share of the summary. It is empty until the batch is labelled.
    """

    notes: list[Note]
    rejects: list[Row]
    with_spans: int
    digest: str = ""
    tally: Tally = field(default_factory=dict)

    @property
    def size(self) -> int:
        """How many notes of the input the batch accounts for, with the bad ones."""
        return len(self.notes) + len(self.rejects)


class OnBadRow(Enum):
    """What becomes of a row that cannot be used."""

    SET_ASIDE = auto()
    #: For the command, which has `--skip-bad`.
    STOP_AND_OFFER_TO_SKIP = auto()
    #: For pandas and Spark, which have no file to set a row aside in.
    STOP = auto()


def make_batches(notes: NoteStream, on_bad_row: OnBadRow) -> Iterator[Batch]:
    """Cut notes into the batches that are labelled.

    notes: The notes, and any bad rows among them.
    on_bad_row: Whether a bad row raises its error, or goes into its batch's `rejects`.
    """
    for some in in_batches(notes):
        good = [note for note in some if not isinstance(note, BadRow)]
        rejects = [_reject(row, on_bad_row) for row in some if isinstance(row, BadRow)]
        with_spans = len([note for note in good if "spans" in note[0]])
        yield Batch(good, rejects, with_spans)


def in_batches(items: Iterable[_Batched]) -> Iterator[list[_Batched]]:
    """Cut a stream into lists, each of which ends at a number of items or of characters.

    items: Rows or notes, and any bad rows among them.
    """
    batch: list[_Batched] = []
    characters = 0
    for item in items:
        batch.append(item)
        characters += _length(item)
        if len(batch) == _MOST_NOTES or characters >= _FULL_AT_CHARS:
            yield batch
            batch = []
            characters = 0
    if batch:
        yield batch


def _length(item: Row | Note | BadRow) -> int:
    if isinstance(item, list):
        return sum(map(_length, item))
    if isinstance(item, dict):
        return len(item["text"])
    return len(str(item))


def _reject(bad_row: BadRow, on_bad_row: OnBadRow) -> Row:
    """The line for the file of rejects, unless a bad row is to stop the run."""
    error = bad_row.error
    if on_bad_row is OnBadRow.STOP:
        raise error
    if on_bad_row is OnBadRow.STOP_AND_OFFER_TO_SKIP:
        fix = f"{error.fix} Or use --skip-bad to set such rows aside."
        raise InputError(error.source, error.place, error.problem, fix)
    # A database's row can hold dates and bytes, which JSON cannot.
    raw = json.loads(json.dumps(bad_row.raw, default=str))
    return {"file": error.source, "place": error.place, "problem": error.problem, "row": raw}
