"""Tell which rows come from the same note, so that a test set shares no note with training."""

import random
import re
from collections.abc import Sequence

from ..types import Row

_QUESTION_NUMBER = re.compile(r"#\d+$")


def note_id_of(row: Row) -> str:
    """Give the id of the note that a row comes from.

    row: A note, a question or an answer. A question has a `note_id`, but the review page keeps only
        its `id`, which is the note's id and the question's number, as in "note#3".
    """
    return str(row.get("note_id") or _QUESTION_NUMBER.sub("", str(row["id"])))


def note_groups(rows: Sequence[Row]) -> list[str]:
    """Name the note of each row. Rows with the same note id or the same text get the same name.

    rows: Notes, questions or answers.
    """
    first_id_by_text: dict[str, str] = {}
    group_by_id: dict[str, str] = {}
    for row in rows:
        note_id = note_id_of(row)
        first_id = first_id_by_text.setdefault(row["text"], note_id)
        group_by_id.setdefault(note_id, first_id)
    return [group_by_id[note_id_of(row)] for row in rows]


def split_by_note(rows: Sequence[Row], count: int, seed: int) -> list[list[Row]]:
    """Split rows at random into parts that share no note.

    rows: The rows, whose order is kept within each part.
    count: The number of parts. There are fewer if there are fewer notes.
    seed: Decides which notes go together.
    """
    groups = note_groups(rows)
    notes = sorted(set(groups))
    random.Random(seed).shuffle(notes)
    parts = []
    for first in range(min(count, len(notes))):
        in_part = set(notes[first::count])
        parts.append([row for row, note in zip(rows, groups, strict=True) if note in in_part])
    return parts
