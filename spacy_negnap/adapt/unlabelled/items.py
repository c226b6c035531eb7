"""Make and relabel the items that these steps train on. An item is a context with its targets."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from ...lexicon import Lexicon
from ...ml.mention.cue_head import Target
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import placed_contexts
from ...types import NEGATED, Row


def unlabelled_items(rows: Iterable[Row], lexicon: Lexicon, *, gate: bool) -> list[TrainingItem]:
    """Make an item with no targets for each distinct context of some rows.

    rows: Rows with `spans`.
    lexicon: The cues and headings of the rows' language.
    gate: Whether to leave out the mentions that no cue could negate.
    """
    contexts = []
    for row in rows:
        contexts += [placed.context for placed in placed_contexts(row, lexicon, gate=gate)]
    items = []
    for context in dict.fromkeys(contexts):
        items.append(TrainingItem(context, tuple({} for _ in context.mentions)))
    return items


def item_scores(network: MentionNetwork, items: Sequence[TrainingItem]) -> list[list[float]]:
    """For each item, give the probability that each of its mentions is negated.

    network: The network to run.
    items: The items, whose targets are not read.
    """
    predictions = network.predict([item.context for item in items], [NEGATED])
    scores = iter(predictions.scores.ravel().tolist())
    return [list(islice(scores, len(item.targets))) for item in items]


def negation_labels(item: TrainingItem) -> list[bool]:
    """For each mention of an item, give whether it is labelled as negated.

    item: An item whose mentions all have a target for negation.
    """
    return [targets[NEGATED].label > 0.5 for targets in item.targets]


def class_counts(items: Sequence[TrainingItem]) -> Counter[bool]:
    """Count the mentions that are labelled as negated (True), and as not negated (False).

    items: Items whose mentions all have a target for negation.
    """
    counts: Counter[bool] = Counter()
    for item in items:
        counts.update(negation_labels(item))
    return counts


def has_both_classes(items: Sequence[TrainingItem]) -> bool:
    """Whether some mentions are labelled as negated, and some as not negated.

    items: Items whose mentions all have a target for negation.
    """
    counts = class_counts(items)
    return counts[True] > 0 and counts[False] > 0


def titled_class_counts(whose: str, items: Sequence[TrainingItem]) -> dict[str, int]:
    """Give `class_counts` under the titles that the user is shown.

    whose: The start of each title, such as "Rule's".
    items: Items whose mentions all have a target for negation.
    """
    counts = class_counts(items)
    return {f"{whose} labels, negated": counts[True], f"{whose} labels, not negated": counts[False]}


def relabelled(
    items: Sequence[TrainingItem], labels: Iterable[Sequence[bool | None]]
) -> list[TrainingItem]:
    """Copy some items with new labels of negation in place of their targets.

    items: The items.
    labels: For each item, a label for each of its mentions. A mention with None is left out, and so
        is an item that has no mention left.
    """
    result = []
    for item, its_labels in zip(items, labels, strict=True):
        kept = []
        targets = []
        for position, label in enumerate(its_labels):
            if label is not None:
                kept.append(position)
                targets.append({NEGATED: Target(float(label))})
        if kept:
            result.append(TrainingItem(item.context.only(kept), tuple(targets)))
    return result


def with_present_scores(
    network: MentionNetwork, items: Sequence[TrainingItem], attributes: Sequence[str]
) -> list[TrainingItem]:
    """Copy some items with more targets, which hold a network at the scores that it gives now.

    network: The network, before it is trained.
    items: The items. The targets that they have already are kept.
    attributes: The attributes to hold in place.
    """
    if not attributes:
        return list(items)
    calibrated = network.predict([item.context for item in items], attributes).scores
    # Training sees the scores before calibration, so the calibration is undone.
    temperatures = np.array([network.temperature(attribute) for attribute in attributes])
    true_weight = calibrated**temperatures
    false_weight = (1 - calibrated) ** temperatures
    rows = iter(true_weight / (true_weight + false_weight))

    result = []
    for item in items:
        targets = []
        for given in item.targets:
            scores = zip(attributes, next(rows), strict=True)
            targets.append({name: Target(score) for name, score in scores} | given)
        result.append(TrainingItem(item.context, tuple(targets)))
    return result
