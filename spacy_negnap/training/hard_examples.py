"""Choosing the examples of a batch that a network in training gets most wrong."""

from collections.abc import Callable

import numpy as np

from ..ml.mention.items import TrainingItem
from ..ml.mention.network import MentionNetwork

_STEPS_BETWEEN_JUDGES = 50
# How far an example that is already right is taken to be wrong, so that some are still seen.
_LEAST_ERROR = 0.04


class HardExamples:
    """Scoring an example in int8 costs a fraction of training on it, and most are soon easy.

    network: the one in training. A copy of it, which is renewed now and then, does the scoring.
    count: how many examples of each batch are kept.
    seed: for the draw.
    """

    def __init__(self, network: MentionNetwork, count: int, seed: int) -> None:
        self._network, self._count = network, count
        self._rng, self._steps = np.random.default_rng(seed), 0

    def __call__(self, batch: list[TrainingItem]) -> list[TrainingItem]:
        if len(batch) <= self._count:
            return batch
        if self._steps % _STEPS_BETWEEN_JUDGES == 0:
            self._network.mark_updated()
            self._judge = self._network.clone()
        self._steps += 1
        # Dividing by a random number draws them in proportion to their errors.
        priorities = (self._errors(batch) + _LEAST_ERROR) / self._rng.random(len(batch))
        return [batch[index] for index in priorities.argsort()[-self._count :]]

    def _errors(self, batch: list[TrainingItem]) -> np.ndarray:
        attributes = self._network.attributes
        scores = self._judge.predict([item.context for item in batch], attributes).scores
        targets = (target for item in batch for target in item.targets)
        labels = [[t[a].label if a in t else np.nan for a in attributes] for t in targets]
        firsts = np.cumsum([0, *(len(item.targets) for item in batch[:-1])])
        return np.maximum.reduceat(np.nan_to_num(np.abs(scores - labels)).max(axis=1), firsts)


def piece_count(network: MentionNetwork) -> Callable[[TrainingItem], int]:
    """An item's length. Batches that are alike only in characters are a fifth padding."""
    return lambda item: len(network.encoder.wordpieces(item.context.text).ids)
