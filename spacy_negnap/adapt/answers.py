"""The user's labels: reading them, keeping those of every round, and parting them by note."""

import random
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from filelock import FileLock

from ..errors import InputError
from ..formats import read_rows
from ..formats.jsonl import save_jsonl
from ..formats.rows import gold_labels
from ..formats.whole_files import OWNER_ONLY
from ..types import ATTRIBUTES, OTHER_SENSE, Range, Row, scored_attributes

ANSWERS_FILE = "answers.jsonl"


def read_labelled(path: str | Path, own: Sequence[str] = ()) -> list[Row]:
    """The rows of a file that have labelled spans, with those spans only.

    own: the names of the user's own attributes.
    """
    if not path:
        return []
    names = list(dict.fromkeys([*ATTRIBUTES, OTHER_SENSE, *own]))
    rows = []
    for number, row in enumerate(read_rows(path, attributes=names[len(ATTRIBUTES) :]), 1):
        spans = [span for span in row.get("spans", ()) if gold_labels(span, names)]
        if any(map(scored_attributes, spans)):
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
            f"Give spans true or false for one of {', '.join(names)}, or name an attribute of your "
            "own with --attribute."
        )
        raise InputError(path, None, "no mention in it has a label", fix)
    return rows


def read_answers(work: Path) -> list[Row]:
    """Every answer that the working folder has."""
    path = work / ANSWERS_FILE
    return list(read_rows(path, as_is=True)) if path.is_file() else []


def answered_attributes(answers: Iterable[Row]) -> dict[str, set[bool]]:
    """The values that each attribute has been given."""
    values: dict[str, set[bool]] = {}
    for row in answers:
        for span in row["spans"]:
            for name, value in span.items():
                if isinstance(value, bool):
                    values.setdefault(name, set()).add(value)
    return values


def add_answers(work: Path, rows: Sequence[Row], own: Sequence[str] = ()) -> list[Row]:
    """Keep labelled rows with the earlier ones, and give them all, the latest last.

    There is one row for each text, and a later label for a mention replaces an earlier one.
    own: the names of the user's own attributes.
    """
    with _alone_with_answers(work):
        return _save_merged(work, read_answers(work), rows, own)


def replace_answers(work: Path, rows: Sequence[Row], attributes: Sequence[str]) -> list[Row]:
    """As `add_answers`, but a mention loses any label of `attributes` that its span lacks."""
    places = {(row["text"], span["start"], span["end"]) for row in rows for span in row["spans"]}
    with _alone_with_answers(work):
        earlier = read_answers(work)
        for row in earlier:
            for span in row["spans"]:
                if (row["text"], span["start"], span["end"]) in places:
                    for name in attributes:
                        span.pop(name, None)
        return _save_merged(work, earlier, rows, attributes)


def _alone_with_answers(work: Path) -> FileLock:
    """Or else two commands could each write the file back without the other's answers."""
    return FileLock(work / f".{ANSWERS_FILE}.lock", mode=OWNER_ONLY)


def _save_merged(
    work: Path, earlier: Sequence[Row], rows: Sequence[Row], own: Sequence[str]
) -> list[Row]:
    names = list(dict.fromkeys([*ATTRIBUTES, OTHER_SENSE, *own, *answered_attributes(earlier)]))
    notes: dict[str, tuple[str, dict[Range, Row]]] = {}
    for row in [*earlier, *sorted(rows, key=_time_saved)]:
        key, spans = notes.pop(row["text"], (note_key(row), {}))
        for (start, end), labels in _labels_by_place(row, names).items():
            spans.setdefault((start, end), {"start": start, "end": end}).update(labels)
        if spans:
            notes[row["text"]] = key, spans
    merged = [
        {"id": key, "note_id": key, "text": text, "spans": list(spans.values())}
        for text, (key, spans) in notes.items()
    ]
    if not merged:
        (work / ANSWERS_FILE).unlink(missing_ok=True)
    elif rows:
        save_jsonl(work / ANSWERS_FILE, merged)
    return merged


def _time_saved(row: Row) -> str:
    """Files from the review page may have been joined in any order."""
    review = row.get("review")
    return str(review.get("saved", "")) if isinstance(review, dict) else ""


def _labels_by_place(row: Row, names: Sequence[str]) -> dict[Range, dict[str, bool]]:
    places: dict[Range, dict[str, bool]] = {}
    for span in row["spans"]:
        if labels := gold_labels(span, names):
            known = places.setdefault((span["start"], span["end"]), {})
            # A term under two labels has another sense only if it is neither of them.
            if known.get(OTHER_SENSE) is False:
                labels[OTHER_SENSE] = False
            known.update(labels)
    return places


def note_key(row: Row) -> str:
    """A question names its note, and the review page keeps only its id, which is "note#3"."""
    return str(row.get("note_id") or re.sub(r"#\d+$", "", str(row["id"])))


def note_groups(rows: Sequence[Row]) -> list[str]:
    """Each row's note, whether notes are told by their id or by their text."""
    first_with_text: dict[str, str] = {}
    note_of: dict[str, str] = {}
    for row in rows:
        note_of.setdefault(note_key(row), first_with_text.setdefault(row["text"], note_key(row)))
    return [note_of[note_key(row)] for row in rows]


def split_by_note(rows: Sequence[Row], count: int, seed: int) -> list[list[Row]]:
    """Up to `count` parts that share no note."""
    groups = note_groups(rows)
    notes = sorted(set(groups))
    random.Random(seed).shuffle(notes)
    parts = [set(notes[first::count]) for first in range(min(count, len(notes)))]
    return [[r for r, note in zip(rows, groups, strict=True) if note in part] for part in parts]
