"""The last steps for the rows of every format: ids, plain text, and a word on repeated ids."""

import warnings
from collections.abc import Callable

from ..errors import InputError, NegnapWarning
from ..types import Row
from .rows import BadRow, ReadOptions, Records, checked, tidy_labels
from .text_conversion import UnreadableError, plain_text

# Repeats are looked for among this many notes at a time, so that memory stays level.
_REMEMBERED_IDS = 50_000


def finished(
    records: Records, options: ReadOptions, source: str, make_id: Callable[[int], str]
) -> Records:
    """Each row with an id, its own or one made from its position, and as plain text."""
    number, seen, has_warned = 0, set[int](), False
    for record in records:
        if isinstance(record, BadRow):
            number += 1
            yield record
            continue
        if options.keep and "kept" not in record:
            raise InputError(source, None, "it has no columns to keep", "Leave out --keep.")
        starts_note = record.get("column") not in options.text_columns[1:]
        number += starts_note
        if record.get("id") in (None, ""):
            record.pop("id", None)
            record = {"id": make_id(number), **record}
        elif starts_note and not has_warned and "spans" not in record:
            key = hash(str(record["id"]))
            if key in seen:
                _warn_of_repeats(source, number)
                has_warned = True
            if len(seen) == _REMEMBERED_IDS:
                seen.clear()
            seen.add(key)
        for span in record.get("spans", ()):
            tidy_labels(span, options.attributes, source)
        # Offsets that come with a note index its text as it is.
        if not options.as_is and not record.get("spans"):
            record = converted(record, source, f"note {number}")
        yield record


def converted(row: Row, source: str, place: str | None) -> Row | BadRow:
    """The row with its markup turned into plain text. `source` and `place` are for errors."""
    try:
        text = plain_text(row["text"])
    except UnreadableError as error:
        return BadRow(InputError(source, place, error.problem, error.fix), row)
    if text == row["text"]:
        return row
    # Offsets are not moved by the loss of padding at the end.
    mark = {} if row["text"].startswith(text) else {"converted": True}
    return checked({**row, "text": text, **mark}, source, place)


def _warn_of_repeats(source: str, number: int) -> None:
    message = (
        f"{source}: note {number:,} has the id of an earlier one. Each is labelled as a note of "
        "its own. If they are parts of one note, name their order's column with --line-column. "
        "If not, name a column of unique ids with --id-column."
    )
    warnings.warn(message, NegnapWarning, stacklevel=1)
