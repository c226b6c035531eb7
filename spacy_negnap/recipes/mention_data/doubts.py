"""A model's next faults: real mentions that a harmless change or another model labels anew."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ...formats.rows import ranges_of
from ...lexicon import default_lexicon
from ...ml.mention.network import MentionNetwork
from ...text.contexts import Context, find_contexts
from ...text.lines import WRAP
from ...types import Row
from .augmenter import Augmenter

_PAGE_WIDTH = 40


def find_doubts(
    notes: Iterable[Row], networks: Sequence[MentionNetwork], augmenter: Augmenter
) -> Iterator[Row]:
    """Each distinct context that has a doubtful mention, with its place in its note.

    `notes` have an `id` and unlabelled `spans`. The first of `networks` is the one under test. A
    span's `doubts` names what altered its labels, and is empty if nothing did.
    """
    rows = list(_distinct_contexts(notes))
    changes: dict[str, Callable[[Row], Row]] = {
        "capitals": _in_capitals,
        "wrapping": _wrapped,
        "another term": augmenter.with_other_terms,
    }
    model, *others = networks
    first = _labels(model, rows)
    opinions = {name: _labels(model, map(change, rows)) for name, change in changes.items()}
    opinions |= {f"model {n}": _labels(other, rows) for n, other in enumerate(others, 2)}
    spans = [span for row in rows for span in row["spans"]]
    for index, span in enumerate(spans):
        span["doubts"] = [
            name for name, labels in opinions.items() if (labels[index] != first[index]).any()
        ]
    return (row for row in rows if any(span["doubts"] for span in row["spans"]))


def _distinct_contexts(notes: Iterable[Row]) -> Iterator[Row]:
    seen = set()
    for note in notes:
        mentions = ranges_of(note)
        for placed in find_contexts(note["text"], mentions, default_lexicon(), gate=False):
            context = placed.context
            if context.text in seen:
                continue
            seen.add(context.text)
            spans = [
                {"start": start, "end": end, "in_note": mentions[index]}
                for index, (start, end) in zip(
                    placed.mention_indices, context.mentions, strict=True
                )
            ]
            text = context.text.replace(WRAP, " ")
            yield {"note": note["id"], "section": context.section, "text": text, "spans": spans}


def _in_capitals(row: Row) -> Row:
    text = row["text"].upper()
    return row | {"text": text} if len(text) == len(row["text"]) else row


def _wrapped(row: Row) -> Row:
    text = textwrap.fill(row["text"], _PAGE_WIDTH, break_long_words=False, break_on_hyphens=False)
    keeps_offsets = text.replace("\n", " ") == row["text"]
    return row | {"text": text} if keeps_offsets else row


def _labels(network: MentionNetwork, rows: Iterable[Row]) -> np.ndarray:
    """A row of labels for each span, in order."""
    contexts: list[Context] = []
    order: list[int] = []
    for row in rows:
        passed = len(order)
        for placed in find_contexts(row["text"], ranges_of(row), default_lexicon(), gate=False):
            contexts.append(placed.context._replace(section=row["section"]))
            order += [passed + index for index in placed.mention_indices]
    return network.predict(contexts, network.attributes).scores[np.argsort(order)] >= 0.5
