"""What the steps train on: contexts with a model's labels."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain, islice

import numpy as np

from ...lexicon import Lexicon
from ...ml.mention.cue_head import Target
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import placed_contexts
from ...types import NEGATED, Row


def unlabelled_items(rows: Iterable[Row], lexicon: Lexicon, *, gate: bool) -> list[TrainingItem]:
    """Each distinct context of the rows once. With `gate`, only mentions that have a cue."""
    found = (placed.context for row in rows for placed in placed_contexts(row, lexicon, gate=gate))
    return [
        TrainingItem(context, tuple({} for _ in context.mentions))
        for context in dict.fromkeys(found)
    ]


def item_scores(network: MentionNetwork, items: Sequence[TrainingItem]) -> list[list[float]]:
    """The probability that each mention of each item is negated."""
    scores = iter(network.predict([item.context for item in items]).scores[:, 0].tolist())
    return [list(islice(scores, len(item.targets))) for item in items]


def negation_labels(item: TrainingItem) -> list[bool]:
    return [target[NEGATED].label > 0.5 for target in item.targets]


def class_counts(items: Sequence[TrainingItem]) -> Counter[bool]:
    """How many mentions are labelled negated, and how many not."""
    return Counter(chain.from_iterable(map(negation_labels, items)))


def named_counts(whose: str, items: Sequence[TrainingItem]) -> dict[str, int]:
    """`class_counts` as the user is told them."""
    counts = class_counts(items)
    return {f"{whose} labels, negated": counts[True], f"{whose} labels, not negated": counts[False]}


def relabelled(
    items: Sequence[TrainingItem], labels: Iterable[Sequence[bool | None]]
) -> list[TrainingItem]:
    """The items with these labels of negation, less the mentions that have none."""
    result = []
    for item, found in zip(items, labels, strict=True):
        if kept := {index: label for index, label in enumerate(found) if label is not None}:
            targets = tuple({NEGATED: Target(float(label))} for label in kept.values())
            result.append(TrainingItem(item.context.only(list(kept)), targets))
    return result


def anchored(
    network: MentionNetwork, items: Sequence[TrainingItem], attributes: Sequence[str]
) -> list[TrainingItem]:
    """Where an item has no label for an attribute, it asks for what the network says now."""
    if not attributes:
        return list(items)
    scores = network.predict([item.context for item in items], attributes).scores
    # Training sees the scores before calibration.
    temperatures = np.array([network.temperature(attribute) for attribute in attributes])
    yes, no = scores**temperatures, (1 - scores) ** temperatures
    rows = iter(yes / (yes + no))
    result = []
    for item in items:
        targets = []
        for given in item.targets:
            soft = dict(zip(attributes, map(Target, next(rows)), strict=True))
            targets.append(soft | given)
        result.append(TrainingItem(item.context, tuple(targets)))
    return result
