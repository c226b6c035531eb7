"""Choosing the examples of a batch that a network in training gets most wrong."""

from collections.abc import Callable

import numpy as np

from ..ml.mention.items import TrainingItem
from ..ml.mention.network import MentionNetwork

_STEPS_BETWEEN_COPIES = 50
# Added to every example's error, so that some of those that are already right are still drawn.
_LEAST_ERROR = 0.04


class HardExamples:
    """Picks the examples of each batch that are worth training on.

    Scoring an example in int8 costs a fraction of training on it, and most examples are soon easy.

    network: The network in training. A copy of it, which is renewed now and then, does the scoring.
    count: How many examples of each batch are kept.
    seed: The seed for drawing them.
    """

    def __init__(self, network: MentionNetwork, count: int, seed: int) -> None:
        self._network = network
        self._count = count
        self._rng = np.random.default_rng(seed)
        self._steps = 0

    def __call__(self, batch: list[TrainingItem]) -> list[TrainingItem]:
        """Draw `count` examples, each with a chance that grows with the network's error on it.

        batch: The examples to draw from. If there are no more than `count`, all are kept.
        """
        if len(batch) <= self._count:
            return batch
        if self._steps % _STEPS_BETWEEN_COPIES == 0:
            self._network.mark_updated()
            self._scoring_copy = self._network.clone()
        self._steps += 1
        # Dividing by a random number draws the examples in proportion to their errors.
        priorities = (self._errors(batch) + _LEAST_ERROR) / self._rng.random(len(batch))
        highest = priorities.argsort()[-self._count :]
        return [batch[index] for index in highest]

    def _errors(self, batch: list[TrainingItem]) -> np.ndarray:
        """For each example, the widest gap between one of its labels and the score for it."""
        attributes = self._network.attributes
        scores = self._scoring_copy.predict([item.context for item in batch], attributes).scores
        labels: list[list[float]] = []
        first_mentions = []
        for item in batch:
            first_mentions.append(len(labels))
            for targets in item.targets:
                labels.append(
                    [targets[name].label if name in targets else np.nan for name in attributes]
                )
        # A missing label is NaN, and counts as no error.
        mention_errors = np.nan_to_num(np.abs(scores - labels)).max(axis=1)
        return np.maximum.reduceat(mention_errors, first_mentions)


def piece_count(network: MentionNetwork) -> Callable[[TrainingItem], int]:
    """Make a function that gives an item's length in wordpieces, for `fit`.

    A batch whose items are alike only in their number of characters is a fifth padding.

    network: The network whose tokenizer counts the pieces.
    """

    def count(item: TrainingItem) -> int:
        return len(network.encoder.wordpieces(item.context.text).ids)

    return count
