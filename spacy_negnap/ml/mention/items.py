"""What a mention network is trained on: contexts with their mentions' targets."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ...lexicon import Cue
from ...text.contexts import Context, PlacedContext
from ...types import NEGATED, SECTION_ATTRIBUTES
from .cue_head import NO_CUE_COLUMN, UNKNOWN_COLUMN, Target


class TrainingItem(NamedTuple):
    """A context with its labels.

    context: What the network reads.
    targets: For each mention, its targets by attribute. An attribute that is missing is unlabelled.
    """

    context: Context
    targets: tuple[dict[str, Target], ...]


class TrainingBatch(NamedTuple):
    """The input of a classifier's Thinc model. Only a listener reads more than `items`.

    items: One for each of the contexts, in order.
    docs: The Docs that the contexts are from.
    contexts: Each Doc's contexts.
    """

    items: Sequence[TrainingItem]
    docs: Sequence[Doc]
    contexts: Sequence[Sequence[PlacedContext]]


def labelled_attributes(items: Iterable[TrainingItem]) -> list[str]:
    """The attributes for which any mention has a target, in alphabetical order.

    items: A batch's items.
    """
    attributes: set[str] = set()
    for item in items:
        attributes.update(*item.targets)
    return sorted(attributes)


def labelled_item(
    placed: PlacedContext, spans: Sequence[Mapping[str, Any]], attributes: Sequence[str]
) -> TrainingItem:
    """Give a context the labels of its mentions.

    placed: One of a note's contexts.
    spans: All the note's mentions, as mention JSONL has them.
    attributes: The attributes whose labels are taken.
    """
    targets: tuple[dict[str, Target], ...] = tuple({} for _ in placed.mention_indices)
    for attribute in attributes:
        candidates = placed.context.candidates_for(attribute)
        for position, index in enumerate(placed.mention_indices):
            span = spans[index]
            label = span.get(attribute)
            if label is None:
                continue
            column = UNKNOWN_COLUMN
            if label:
                cues = [placed.cues[cue_index] for cue_index in candidates[position]]
                column = _gold_column(span, attribute, cues, placed.context.section)
            targets[position][attribute] = Target(float(label), column)
    return TrainingItem(placed.context, targets)


def _gold_column(
    span: Mapping[str, Any], attribute: str, candidates: list[Cue], section: str | None
) -> int:
    """The column of the cue that gives a span an attribute.

    Corpora mark only the cues of negation. For the other attributes the nearest cue is taken, or
    else the section's heading, which is "no cue in particular".
    """
    if attribute == NEGATED:
        return _column_of_marked_cue(span, candidates)
    distances = {}
    for column, cue in enumerate(candidates, 1):
        if cue.start < span["start"] and cue.label != "POSN":
            distances[column] = span["start"] - cue.end
        elif cue.start >= span["start"] and cue.label != "PREN":
            # A cue after the mention must be twice as near as one before it.
            distances[column] = 2 * (cue.start - span["end"])
    if distances:
        return min(distances, key=lambda column: distances[column])
    return NO_CUE_COLUMN if SECTION_ATTRIBUTES.get(section) == attribute else UNKNOWN_COLUMN


def _column_of_marked_cue(span: Mapping[str, Any], candidates: list[Cue]) -> int:
    marked = span.get("cue")
    if isinstance(marked, dict):
        for column, cue in enumerate(candidates, 1):
            if cue.start < marked["end"] and marked["start"] < cue.end:
                return column
    return UNKNOWN_COLUMN
