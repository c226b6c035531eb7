"""Find a model's likely faults, as real mentions that are worth labelling next.

A mention is doubtful if its labels change with a harmless change to its text, or with the model.
"""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ...formats.rows import ranges_of
from ...lexicon import default_lexicon
from ...ml.mention.network import MentionNetwork
from ...text.contexts import PlacedContext, find_contexts
from ...text.lines import WRAP
from ...training.mention_items import placed_contexts
from ...types import Row
from .augmenter import Augmenter

_PAGE_WIDTH = 40


def find_doubts(
    notes: Iterable[Row], networks: Sequence[MentionNetwork], augmenter: Augmenter
) -> list[Row]:
    """Find each distinct context that has a doubtful mention.

    notes: Real notes, each with an `id` and unlabelled `spans`.
    networks: The network under test, and then any others to compare it with.
    augmenter: Puts other terms in the place of the mentions.
    RETURNS: A row for each such context, with its `note` and `section`. Each span has its offsets
        `in_note`, and a list of `doubts` that names what altered its labels, if anything did.
    """
    rows = list(_distinct_contexts(notes))
    tested, *others = networks
    labels = _predict_labels(tested, rows)

    changes: dict[str, Callable[[Row], Row]] = {
        "capitals": _in_capitals,
        "wrapping": _wrapped,
        "another term": augmenter.with_other_terms,
    }
    labels_by_doubt = {}
    for name, change in changes.items():
        labels_by_doubt[name] = _predict_labels(tested, [change(row) for row in rows])
    for number, other in enumerate(others, 2):
        labels_by_doubt[f"model {number}"] = _predict_labels(other, rows)

    spans = [span for row in rows for span in row["spans"]]
    for index, span in enumerate(spans):
        span["doubts"] = []
        for name, other_labels in labels_by_doubt.items():
            if (other_labels[index] != labels[index]).any():
                span["doubts"].append(name)
    return [row for row in rows if any(span["doubts"] for span in row["spans"])]


def _distinct_contexts(notes: Iterable[Row]) -> Iterator[Row]:
    seen = set()
    for note in notes:
        for placed in find_contexts(note["text"], ranges_of(note), default_lexicon(), gate=False):
            if placed.context.text not in seen:
                seen.add(placed.context.text)
                yield _context_row(note["id"], placed)


def _context_row(note_id: str, placed: PlacedContext) -> Row:
    context = placed.context
    spans = [
        {"start": start, "end": end, "in_note": in_note}
        for (start, end), in_note in zip(context.mentions, placed.mentions, strict=True)
    ]
    text = context.text.replace(WRAP, " ")
    return {"note": note_id, "section": context.section, "text": text, "spans": spans}


def _in_capitals(row: Row) -> Row:
    text = row["text"].upper()
    keeps_offsets = len(text) == len(row["text"])
    return row | {"text": text} if keeps_offsets else row


def _wrapped(row: Row) -> Row:
    text = textwrap.fill(row["text"], _PAGE_WIDTH, break_long_words=False, break_on_hyphens=False)
    keeps_offsets = text.replace("\n", " ") == row["text"]
    return row | {"text": text} if keeps_offsets else row


def _predict_labels(network: MentionNetwork, rows: list[Row]) -> np.ndarray:
    """A table of booleans, with the rows' spans down it and the network's attributes across it."""
    contexts = []
    # The network answers context by context. This is the place of each answer among all the spans.
    span_indices: list[int] = []
    for row in rows:
        first_index = len(span_indices)
        for placed in placed_contexts(row, default_lexicon(), gate=False):
            contexts.append(placed.context)
            span_indices += [first_index + index for index in placed.mention_indices]
    scores = network.predict(contexts, network.attributes).scores
    return scores[np.argsort(span_indices)] >= 0.5
