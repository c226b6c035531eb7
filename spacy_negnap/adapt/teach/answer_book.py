"""The working folder's answers, under the keys by which the page knows mentions."""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ...batch.journal import digest_of
from ...errors import NegnapError
from ...formats.rows import gold_labels
from ...review.content import KEY_LENGTH
from ...types import Row
from ..answers import read_answers, replace_answers
from .history import Labels


@lru_cache(maxsize=20_000)
def text_key(text: str) -> str:
    """Answers are stored by a note's text, so notes with one text have one key."""
    return digest_of(text)[:KEY_LENGTH]


def span_key(note: Row, span: Row) -> str:
    """The same as the page's `mention.key`."""
    return f"{text_key(note['text'])}:{span['start']}-{span['end']}"


class AnswerBook:
    """Saving has a lock of its own, so that it never waits for the learner.

    work: the working folder.
    notes: those whose spans may be answered, besides the spans that have answers.
    attributes: those that the page has controls for.
    """

    def __init__(self, work: Path, notes: Sequence[Row], attributes: Sequence[str]) -> None:
        self._work, self._attributes = work, attributes
        self._lock = threading.Lock()
        #: The note and the span of each key.
        self.places: dict[str, tuple[Row, Row]] = {}
        #: The rows of the file. Any change puts a new list here.
        self.rows = read_answers(work)
        self._add_places([*notes, *self.rows])

    def _add_places(self, notes: Sequence[Row]) -> None:
        for note in notes:
            for span in note["spans"]:
                self.places.setdefault(span_key(note, span), (note, span))

    def labels(self, rows: Sequence[Row]) -> dict[str, Labels]:
        """The answers that some of the file's `rows` hold, the latest note last."""
        return {
            span_key(row, span): labels
            for row in rows
            for span in row["spans"]
            if (labels := gold_labels(span, self._attributes))
        }

    def save(self, answers: Mapping[str, Labels]) -> list[str]:
        """Put answers on disk in place of those mentions' earlier ones. No labels means no answer.

        Gives the keys that are of no mention here, as after a start with other notes.
        """
        rows, unknown = [], []
        for key, labels in answers.items():
            if not labels.keys() <= set(self._attributes):
                raise NegnapError("The page has an attribute that this run lacks. Reload it.")
            if key not in self.places:
                unknown.append(key)
                continue
            note, span = self.places[key]
            answer = {"start": span["start"], "end": span["end"], **labels}
            rows.append({"note_id": note["id"], "text": note["text"], "spans": [answer]})
        with self._lock:
            # These have any answers that another command has added meanwhile.
            merged = replace_answers(self._work, rows, self._attributes)
            self._add_places(merged)
            self.rows = merged
        return unknown
