"""The working folder's answers, under the keys by which the page knows mentions."""

import threading
from collections.abc import Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from ...digests import digest_of
from ...errors import NegnapError
from ...formats.rows import gold_labels
from ...review.content import KEY_LENGTH
from ...types import Row
from ..answers import read_answers, replace_answers
from ..mentions import Labels


@lru_cache(maxsize=20_000)
def text_key(text: str) -> str:
    """Give a note's key. Answers are stored by text, so notes with the same text have one key.

    text: The note's text.
    """
    return digest_of(text)[:KEY_LENGTH]


def span_key(note: Row, span: Row) -> str:
    """Give a mention's key, which is the same as `mention.key` in the page's scripts.

    note: The note's row.
    span: The mention's span.
    """
    return f"{text_key(note['text'])}:{span['start']}-{span['end']}"


class AnswerBook:
    """Reads and saves answers by key. It has its own lock, so saving never waits for the learner.

    work: The working folder.
    notes: The notes whose spans may be answered. So may any span that has an answer already.
    attributes: The attributes that the page has controls for.
    """

    def __init__(self, work: Path, notes: Sequence[Row], attributes: Sequence[str]) -> None:
        self._work = work
        self._attributes = attributes
        self._lock = threading.Lock()
        #: The note and the span of each mention that may be answered, by its key.
        self.spans_by_key: dict[str, tuple[Row, Row]] = {}
        #: The rows of the answers' file. This list is never changed: each save puts a new one here.
        self.rows = read_answers(work)
        self._add_keys([*notes, *self.rows])

    def _add_keys(self, notes: Sequence[Row]) -> None:
        for note in notes:
            for span in note["spans"]:
                self.spans_by_key.setdefault(span_key(note, span), (note, span))

    def labels_by_key(self, rows: Sequence[Row]) -> dict[str, Labels]:
        """Give each answer's labels by its key, with only the attributes that the page has.

        rows: What the caller read from `self.rows`, which another thread may since have replaced.
        """
        answers = {}
        for row in rows:
            for span in row["spans"]:
                labels = gold_labels(span, self._attributes)
                if labels:
                    answers[span_key(row, span)] = labels
        return answers

    def save(self, answers: Mapping[str, Labels]) -> list[str]:
        """Put answers on disk, in place of the same mentions' earlier ones.

        answers: Each mention's labels, by its key. A mention with no labels loses its answer.
        RETURNS: The keys that belong to no mention here, as after a restart with other notes.
        """
        rows = []
        unknown_keys = []
        for key, labels in answers.items():
            if any(name not in self._attributes for name in labels):
                raise NegnapError("The page has an attribute that this run lacks. Reload it.")
            if key not in self.spans_by_key:
                unknown_keys.append(key)
                continue
            note, span = self.spans_by_key[key]
            answer = {"start": span["start"], "end": span["end"], **labels}
            rows.append({"note_id": note["id"], "text": note["text"], "spans": [answer]})
        with self._lock:
            merged = replace_answers(self._work, rows, self._attributes)
            # Another command may have added answers about other notes meanwhile.
            self._add_keys(merged)
            self.rows = merged
        return unknown_keys
