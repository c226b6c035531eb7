"""Read the user's answers, and keep those of every round in the working folder."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from ..errors import InputError
from ..formats import read_rows
from ..formats.jsonl import save_jsonl
from ..formats.rows import gold_labels
from ..formats.whole_files import OWNER_ONLY
from ..types import ATTRIBUTES, OTHER_SENSE, Range, Row, scored_attributes
from .note_groups import note_id_of
from .work_files import ANSWERS_FILE


class _AnsweredNote(NamedTuple):
    note_id: str
    spans: dict[Range, Row]


def read_labelled(path: str | Path, own_attributes: Sequence[str] = ()) -> list[Row]:
    """Read a user's file of labelled mentions. A model's own output is refused.

    path: The file. An empty string means that none was given, and gives no rows.
    own_attributes: The names of the user's own attributes.
    RETURNS: The rows that have labelled spans, with those spans only.
    """
    if not path:
        return []
    attributes = _answerable_attributes(own_attributes)
    not_built_in = [name for name in attributes if name not in ATTRIBUTES]
    rows = []
    for number, row in enumerate(read_rows(path, attributes=not_built_in), 1):
        spans = [span for span in row.get("spans", ()) if gold_labels(span, attributes)]
        if any(scored_attributes(span) for span in spans):
            problem = "its labels have scores, so they are a model's own output and no answers"
            fix = (
                "Check them on a review page and give the file that it downloads. If you have "
                "checked them by other means, delete their `score` and `NAME_score` fields."
            )
            raise InputError(path, f"note {number}", problem, fix)
        if spans:
            rows.append({**row, "spans": spans})
    if not rows:
        fix = (
            f"Give spans true or false for one of {', '.join(attributes)}, or name an attribute of "
            "your own with --attribute."
        )
        raise InputError(path, None, "no mention in it has a label", fix)
    return rows


def read_answers(work: Path) -> list[Row]:
    """Read every answer so far, as one row for each note. The note answered last comes last.

    work: The working folder.
    """
    path = work / ANSWERS_FILE
    if not path.is_file():
        return []
    return list(read_rows(path, as_is=True))


def answered_values(answers: Iterable[Row]) -> dict[str, set[bool]]:
    """Find which attributes have been answered, and whether as true, false or both.

    answers: Rows as `read_answers` gives them.
    """
    values: dict[str, set[bool]] = {}
    for row in answers:
        for span in row["spans"]:
            for name, value in span.items():
                if isinstance(value, bool):
                    values.setdefault(name, set()).add(value)
    return values


def add_answers(work: Path, rows: Sequence[Row], own_attributes: Sequence[str] = ()) -> list[Row]:
    """Save more answers. A new label for a mention replaces its earlier label of that attribute.

    work: The working folder.
    rows: Rows with labelled spans.
    own_attributes: The names of the user's own attributes.
    RETURNS: All the answers, as `read_answers` would now give them.
    """
    with _answers_lock(work):
        return _save_merged(work, read_answers(work), rows, own_attributes)


def replace_answers(work: Path, rows: Sequence[Row], attributes: Sequence[str]) -> list[Row]:
    """Save answers in place of the same mentions' earlier ones, so that labels can be removed.

    work: The working folder.
    rows: Rows whose spans have the new labels. A span may have none.
    attributes: The attributes whose earlier labels are removed from those mentions.
    RETURNS: All the answers, as `read_answers` would now give them.
    """
    replaced = {(row["text"], span["start"], span["end"]) for row in rows for span in row["spans"]}
    with _answers_lock(work):
        earlier = read_answers(work)
        for row in earlier:
            for span in row["spans"]:
                if (row["text"], span["start"], span["end"]) in replaced:
                    for name in attributes:
                        span.pop(name, None)
        return _save_merged(work, earlier, rows, attributes)


def _answerable_attributes(own_attributes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*ATTRIBUTES, OTHER_SENSE, *own_attributes]))


def _answers_lock(work: Path) -> FileLock:
    """Without the lock, two commands could each write the file back without the other's answers."""
    return FileLock(work / f".{ANSWERS_FILE}.lock", mode=OWNER_ONLY)


def _save_merged(
    work: Path, earlier: Sequence[Row], new: Sequence[Row], own_attributes: Sequence[str]
) -> list[Row]:
    attributes = _answerable_attributes([*own_attributes, *answered_values(earlier)])
    # Files from the review page may have been joined in any order.
    merged = _merge([*earlier, *sorted(new, key=_time_saved)], attributes)
    if not merged:
        (work / ANSWERS_FILE).unlink(missing_ok=True)
    elif new:
        save_jsonl(work / ANSWERS_FILE, merged)
    return merged


def _time_saved(row: Row) -> str:
    review = row.get("review")
    return str(review.get("saved", "")) if isinstance(review, dict) else ""


def _merge(rows: Iterable[Row], attributes: Sequence[str]) -> list[Row]:
    """Make one row for each text. A later label replaces an earlier one."""
    notes: dict[str, _AnsweredNote] = {}
    for row in rows:
        # A note is taken out and put back, so that the note answered last comes last.
        note = notes.pop(row["text"], _AnsweredNote(note_id_of(row), {}))
        for (start, end), labels in _labels_by_range(row, attributes).items():
            span = note.spans.setdefault((start, end), {"start": start, "end": end})
            span.update(labels)
        if note.spans:
            notes[row["text"]] = note
    return [
        {"id": note_id, "note_id": note_id, "text": text, "spans": list(spans.values())}
        for text, (note_id, spans) in notes.items()
    ]


def _labels_by_range(row: Row, attributes: Sequence[str]) -> dict[Range, dict[str, bool]]:
    by_range: dict[Range, dict[str, bool]] = {}
    for span in row["spans"]:
        labels = gold_labels(span, attributes)
        if not labels:
            continue
        known = by_range.setdefault((span["start"], span["end"]), {})
        # A term that names two conditions has a span for each. Its words have another sense only
        # if they mean neither condition.
        if known.get(OTHER_SENSE) is False:
            labels[OTHER_SENSE] = False
        known.update(labels)
    return by_range
