"""Labelled rows as contexts to train on: each as it was written, and then changed."""

import random
from collections.abc import Iterable, Iterator

from ...lexicon import SECTION_KINDS, Lexicon
from ...training.context_rows import context_rows
from ...types import NEGATED, Row
from .augmenter import Augmenter

# The kinds of section that change none of the five labels. No kind changes negation.
_NEUTRAL_SECTIONS = ("present_illness", "assessment", "hospital_course", "results", "other")
_SHARE_WITH_OTHER_SECTION = 0.3


class Variation:
    """Cuts rows into contexts, and makes changed copies of them.

    lexicon: The lexicon that the rows are read with.
    rng: The generator for every draw but the augmenter's.
    share_without_cue: The share that is kept of the contexts that the gate would hide from the
        model. A few of those are needed to teach the model for `gate = false`.
    """

    def __init__(self, lexicon: Lexicon, rng: random.Random, *, share_without_cue: float) -> None:
        self._lexicon = lexicon
        self._rng = rng
        self._share_without_cue = share_without_cue

    def contexts(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Cut rows into a row for each context, and drop most of those with nothing to teach.

        rows: Texts with labelled `spans`.
        """
        for row in rows:
            for context in context_rows(row, self._lexicon):
                has_cue = context.pop("has_cue")
                has_negated = any(span.get(NEGATED) for span in context["spans"])
                is_needed = has_cue or has_negated or has_all_labels(context)
                if is_needed or self._rng.random() < self._share_without_cue:
                    yield self._vary_section(context)

    def of_examples(
        self, rows: list[Row], copies: int, augment: Augmenter, *, swap_terms: bool = True
    ) -> Iterator[Row]:
        """Give the contexts of short examples, and then those of changed copies.

        rows: The examples. A changed copy of one may have another joined to it.
        copies: How many times each example is given, the unchanged one included.
        augment: Makes the changed copies.
        swap_terms: Whether a copy may have other terms as its mentions.
        """
        yield from self.contexts(rows)
        for row in rows * (copies - 1):
            changed = augment(row, swap_terms=swap_terms, neighbour=self._rng.choice(rows))
            yield from self.contexts([changed])

    def of_notes(self, notes: Iterable[Row], copies: int, augment: Augmenter) -> Iterator[Row]:
        """Give each distinct context of whole notes, and then changed copies of those contexts.

        notes: Texts of any length, with labelled `spans`.
        copies: How many times each context is given, the unchanged one included.
        augment: Makes the changed copies.
        """
        rows = self.distinct_contexts(notes)
        yield from self.contexts(rows)
        for row in rows * (copies - 1):
            yield from self.contexts([augment(row, swap_terms=True)])

    def distinct_contexts(self, notes: Iterable[Row]) -> list[Row]:
        """Cut notes into a row for each context, and keep only one of any that are the same.

        notes: Texts with their `spans`, which need no labels.
        """
        by_content = {}
        for note in notes:
            for context in context_rows(note, self._lexicon):
                by_content[context["text"], context["section"], str(context["spans"])] = context
        return list(by_content.values())

    def _vary_section(self, row: Row) -> Row:
        """Sometimes add or remove a section that changes no label.

        Otherwise the model could tell from a row's section which source the row is from.
        """
        harmless = _NEUTRAL_SECTIONS if has_all_labels(row) else SECTION_KINDS
        can_change = row["section"] is None or row["section"] in harmless
        if not can_change or self._rng.random() >= _SHARE_WITH_OTHER_SECTION:
            return row
        if row["section"]:
            return row | {"section": None}
        return row | {"section": self._rng.choice(harmless)}


def has_all_labels(row: Row) -> bool:
    """Whether a row is labelled for all five attributes, and not for negation alone.

    row: A training row. Each of its spans has either all five labels or at most that of negation.
    """
    return any("family" in span for span in row["spans"])
