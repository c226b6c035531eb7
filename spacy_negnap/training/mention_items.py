"""Labelled rows as a mention network's items, and training on them."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

import torch

from ..formats.rows import ranges_of
from ..lexicon import Lexicon
from ..ml.mention.encoded import EncodedBatch
from ..ml.mention.items import TrainingItem, labelled_item
from ..ml.mention.network import MentionNetwork
from ..text.contexts import PlacedContext, find_contexts
from ..types import Row
from .loop import fit


def placed_contexts(row: Row, lexicon: Lexicon, *, gate: bool) -> list[PlacedContext]:
    """Find the contexts of a row's mentions.

    row: A text with its `spans`. A row that was cut from a note may name the kind of `section`
        that it stood in, and then every context gets that kind.
    lexicon: The cues and headings of the row's language.
    gate: Whether to leave out the mentions that no cue could negate.
    """
    found = find_contexts(row["text"], ranges_of(row), lexicon, gate=gate)
    if "section" not in row:
        return found
    return [_in_section(placed, row["section"]) for placed in found]


def _in_section(placed: PlacedContext, section: str | None) -> PlacedContext:
    return placed._replace(context=placed.context._replace(section=section))


def to_items(
    rows: Iterable[Row], lexicon: Lexicon, attributes: Sequence[str], *, gate: bool
) -> list[TrainingItem]:
    """Make a training item of each context that has a labelled mention.

    rows: Texts with labelled `spans`.
    lexicon: The cues and headings of the rows' language.
    attributes: The attributes whose labels are taken.
    gate: Whether to leave out the mentions that no cue could negate.
    """
    items = []
    for row in rows:
        for placed in placed_contexts(row, lexicon, gate=gate):
            item = labelled_item(placed, row["spans"], attributes)
            if any(item.targets):
                items.append(item)
    return items


def item_length(item: TrainingItem) -> int:
    """An item's length in characters, for `fit`.

    item: A context with its labels.
    """
    return len(item.context.text)


def fine_tune(
    network: MentionNetwork,
    items: Sequence[TrainingItem],
    *,
    softness: float = 1.0,
    **settings: Any,
) -> list[dict[str, float]]:
    """Train a mention network in place on its items' labels.

    network: The network to train.
    items: Contexts with their labels.
    softness: What the log-odds behind a teacher's targets were divided by.
    **settings: The settings of `fit`, such as `epochs` and `learn_rate`.
    RETURNS: The losses of each step.
    """

    def losses(prepared: tuple[EncodedBatch, list[TrainingItem]]) -> dict[str, torch.Tensor]:
        encoded, batch = prepared
        logits, _ = network.forward(encoded)
        return {"labels": network.loss(logits, batch, softness)}

    # A worker process may be sent this, and a nested function cannot be pickled.
    prepare = partial(_encoded, network)
    return fit(network, items, losses, length=item_length, prepare=prepare, **settings)


def _encoded(
    network: MentionNetwork, batch: list[TrainingItem]
) -> tuple[EncodedBatch, list[TrainingItem]]:
    return network.encode_items(batch), batch
