"""Labelled rows as a mention network's items, and training on them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from ..formats.rows import ranges_of
from ..lexicon import Lexicon
from ..ml.mention.encoded import EncodedBatch
from ..ml.mention.items import TrainingItem, labelled_item
from ..ml.mention.network import MentionNetwork
from ..text.contexts import PlacedContext, find_contexts
from ..types import Row
from .loop import fit

# The field of a span that holds, by attribute, the scores behind the labels that a teacher gave.
TEACHER_SCORES = "teacher_scores"


def placed_contexts(row: Row, lexicon: Lexicon, *, gate: bool) -> list[PlacedContext]:
    """A row that was cut from a note may name the kind of `section` that it stood in."""
    found = find_contexts(row["text"], ranges_of(row), lexicon, gate=gate)
    if "section" not in row:
        return found
    return [p._replace(context=p.context._replace(section=row["section"])) for p in found]


def to_items(
    rows: Iterable[Row], lexicon: Lexicon, attributes: Sequence[str], *, gate: bool
) -> list[TrainingItem]:
    items = (
        labelled_item(placed, row["spans"], attributes)
        for row in rows
        for placed in placed_contexts(row, lexicon, gate=gate)
    )
    return [item for item in items if any(item.targets)]


def item_length(item: TrainingItem) -> int:
    return len(item.context.text)


def fine_tune(
    network: MentionNetwork,
    items: Sequence[TrainingItem],
    *,
    softness: float = 1.0,
    **settings: Any,
) -> list[dict[str, float]]:
    """`softness` is as for the network's `loss`, and `settings` are those of `fit`."""

    def losses(batch: tuple[EncodedBatch, list[TrainingItem]]) -> dict[str, Any]:
        encoded, its_items = batch
        logits, _ = network.forward(encoded)
        return {"labels": network.loss(logits, its_items, softness)}

    prepare = partial(_encoded, network)
    return fit(network, items, losses, length=item_length, prepare=prepare, **settings)


def _encoded(
    network: MentionNetwork, items: list[TrainingItem]
) -> tuple[EncodedBatch, list[TrainingItem]]:
    return network.encode_items(items), items
