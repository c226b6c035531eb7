"""The last steps for the rows of every format: ids, plain text, and a warning of repeated ids."""

import warnings
from collections.abc import Callable

from ..errors import InputError, NegnapWarning
from ..types import Row
from .rows import BadRow, ReadOptions, RowStream, UnreadableError, check_row, tidy_labels
from .text_conversion import to_plain_text

# Repeats are looked for among this many notes at a time, so that memory does not grow.
_REMEMBERED_IDS = 50_000


def finish_rows(
    rows: RowStream, options: ReadOptions, source: str, make_id: Callable[[int], str]
) -> RowStream:
    """Give each row an id, tidy the labels of the user's attributes, and make the text plain.

    rows: A reader's rows and bad rows. Bad rows are passed on as they are.
    options: The user's reading options.
    source: The input's name, for errors and warnings.
    make_id: Makes the id of a note that has none from the note's position, counted from 1.
    """
    note_number = 0
    repeated_ids = _RepeatedIdCheck(source)
    # A note with several columns of text has a row for each, and only its first row is counted.
    later_columns = options.text_columns[1:]
    for row in rows:
        if isinstance(row, BadRow):
            note_number += 1
            yield row
            continue
        if options.keep and "kept" not in row:
            raise InputError(source, None, "it has no columns to keep", "Leave out --keep.")
        starts_note = row.get("column") not in later_columns
        if starts_note:
            note_number += 1
        if row.get("id") in (None, ""):
            row.pop("id", None)
            row = {"id": make_id(note_number), **row}
        elif starts_note and "spans" not in row:
            repeated_ids.check(str(row["id"]), note_number)
        for span in row.get("spans", ()):
            tidy_labels(span, options.attributes, source)
        # Converting a note that comes with spans would put their offsets out of place.
        if not options.as_is and not row.get("spans"):
            row = with_plain_text(row, source, f"note {note_number}")
        yield row


def with_plain_text(row: Row, source: str, place: str | None) -> Row | BadRow:
    """Turn a row's markup and escapes into plain text.

    row: The row, whose own text is not changed.
    source: The input's name, for errors.
    place: Where the row is in the input, for errors.
    RETURNS: The row with its plain text, which is marked `converted` if offsets have moved, or a
        bad row if the text cannot be read.
    """
    try:
        text = to_plain_text(row["text"])
    except UnreadableError as error:
        return BadRow(InputError(source, place, error.problem, error.fix), row)
    if text == row["text"]:
        return row
    new_row = {**row, "text": text}
    # No offset moves if the text has only lost padding at its end.
    if not row["text"].startswith(text):
        new_row["converted"] = True
    return check_row(new_row, source, place)


class _RepeatedIdCheck:
    """Warns, once for an input, that two of its notes have the same id."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._seen_hashes: set[int] = set()
        self._has_warned = False

    def check(self, note_id: str, note_number: int) -> None:
        if self._has_warned:
            return
        id_hash = hash(note_id)
        if id_hash in self._seen_hashes:
            message = (
                f"{self._source}: note {note_number:,} has the id of an earlier one. Each is "
                "labelled as a note of its own. If they are parts of one note, name their order's "
                "column with --line-column. If not, name a column of unique ids with --id-column."
            )
            warnings.warn(message, NegnapWarning, stacklevel=1)
            self._has_warned = True
        if len(self._seen_hashes) == _REMEMBERED_IDS:
            self._seen_hashes.clear()
        self._seen_hashes.add(id_hash)
