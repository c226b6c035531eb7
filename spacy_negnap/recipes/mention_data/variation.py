"""Labelled rows as contexts to train on: each as it was written, and then changed."""

import random
from collections.abc import Iterable, Iterator
from itertools import chain

from ...lexicon import SECTION_KINDS, Lexicon
from ...training.context_rows import context_rows
from ...types import Row
from .augmenter import Augmenter

_PLAIN_SECTIONS = ("present_illness", "assessment", "hospital_course", "results", "other")
_SHARE_MOVED = 0.3


class Variation:
    """Cuts rows into contexts, and makes changed copies of them.

    lexicon: the one that the rows are read with.
    rng: for every draw.
    share_without_cue: how many to keep of the contexts that the gate would hide from the model.
        A few still teach it, for `gate = false`.
    """

    def __init__(self, lexicon: Lexicon, rng: random.Random, *, share_without_cue: float) -> None:
        self._lexicon, self._rng, self._share_without_cue = lexicon, rng, share_without_cue

    def contexts(self, rows: Iterable[Row]) -> Iterator[Row]:
        for row in rows:
            for context in context_rows(row, self._lexicon):
                needed = any(span.get("negated") or "family" in span for span in context["spans"])
                if context.pop("has_cue") or needed or self._rng.random() < self._share_without_cue:
                    yield self._moved(context)

    def _moved(self, row: Row) -> Row:
        """Often put in another section that changes no label, so that none tells the source."""
        kinds = _PLAIN_SECTIONS if has_all_labels(row) else SECTION_KINDS
        is_movable = row["section"] is None or row["section"] in kinds
        if is_movable and self._rng.random() < _SHARE_MOVED:
            return row | {"section": None if row["section"] else self._rng.choice(kinds)}
        return row

    def of_examples(
        self, rows: list[Row], copies: int, augment: Augmenter, *, swap_terms: bool = True
    ) -> Iterator[Row]:
        """Short examples, `copies` times in all. A changed copy may be joined to another row."""
        changed = (
            augment(row, swap_terms=swap_terms, neighbour=self._rng.choice(rows))
            for _ in range(copies - 1)
            for row in rows
        )
        return self.contexts(chain(rows, changed))

    def of_notes(self, notes: Iterable[Row], copies: int, augment: Augmenter) -> Iterator[Row]:
        """Each distinct context of whole notes, `copies` times in all."""
        rows = self.distinct_contexts(notes)
        changed = (augment(row, swap_terms=True) for _ in range(copies - 1) for row in rows)
        return self.contexts(chain(rows, changed))

    def distinct_contexts(self, notes: Iterable[Row]) -> list[Row]:
        contexts = (context for note in notes for context in context_rows(note, self._lexicon))
        return list({(c["text"], c["section"], str(c["spans"])): c for c in contexts}.values())


def has_all_labels(row: Row) -> bool:
    """Whether a row is labelled for all five attributes, and not for negation alone."""
    return any("family" in span for span in row["spans"])
