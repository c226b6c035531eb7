"""The one shape that a note has, from reading to writing."""

from collections.abc import Iterable
from itertools import chain

from ..formats.rows import BadRow
from ..types import Row

#: One row for each of the note's text columns, so most often one row. The rows share the note's
#: `id` and `kept` cells. Labelling gives the same rows back, with labelled `spans`.
Note = list[Row]
#: An input's notes in order, with a `BadRow` in the place of each that cannot be used.
NoteStream = Iterable[Note | BadRow]


def peek(notes: NoteStream) -> tuple[Note | BadRow | None, NoteStream]:
    """Read the first note now.

    notes: The notes. Go on with the stream that is returned, and not with this one.
    RETURNS: The first note, or None if there is none, and a stream of all the notes.
    """
    remaining = iter(notes)
    first = next(remaining, None)
    if first is None:
        return None, remaining
    return first, chain([first], remaining)


def indexes_converted_text(row: Row) -> bool:
    """Whether a row has offsets into a text that the input does not hold as it stands.

    row: A labelled row. Its text may have been joined from several rows, or converted from markup.
    """
    return bool(row.get("converted") and row["spans"])
