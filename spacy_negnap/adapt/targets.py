"""What a network in training should say of each mention of the pool."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .lesson import Lesson

# A mention keeps the source's label of a corrected attribute only if the quick learner is this
# sure of it. The others are left open, so that the network can carry a rule to its other forms.
_SURE_TO_STAY = 2.0
_SURE_TO_CHANGE = 0.5
_HOLDING_WEIGHT = 0.2
# Log-odds beyond this are all the same to a label.
_FARTHEST = 8.0


class Targets(NamedTuple):
    """A row for each mention and a column for each attribute. NaN asks for nothing."""

    #: Labels to learn, as 0 or 1.
    labels: np.ndarray
    #: Log-odds, before calibration, to hold in place.
    held: np.ndarray

    @classmethod
    def of(cls, lesson: Lesson, attributes: Sequence[str]) -> "Targets":
        """The answers, what they imply, and the source's log-odds for what nobody corrected.

        attributes: the source's, and then any new ones.
        """
        source = lesson.source.network
        labels, held = np.full((2, len(lesson.pool), len(attributes)), np.nan, np.float32)
        temperatures = [source.temperature(name) for name in source.attributes]
        held[:, : len(temperatures)] = lesson.pool.log_odds * temperatures
        for name in lesson.attributes:
            column = attributes.index(name)
            if lesson.corrections(name):
                expected, belief = lesson.expected(name), lesson.beliefs[name]
                is_changed = expected != (lesson.prior(name) > 0)
                needed = np.where(is_changed, _SURE_TO_CHANGE, _SURE_TO_STAY)
                is_sure = np.where(expected, belief.log_odds, -belief.log_odds) >= needed
                labels[is_sure, column], held[:, column] = expected[is_sure], np.nan
            for place, given in lesson.answers.items():
                labels[place, column] = given.get(name, labels[place, column])
        return cls(labels, held)

    def loss(self, log_odds: torch.Tensor, places: Sequence[int]) -> torch.Tensor:
        """The mean over some mentions, whose rows `log_odds` has."""
        labels, held = (log_odds.new_tensor(array[list(places)]) for array in self)
        learning = functional.binary_cross_entropy_with_logits(
            log_odds, labels.nan_to_num(), reduction="none"
        )
        wanted = held.nan_to_num()
        is_far = (wanted.abs() > _FARTHEST) & (log_odds * wanted.sign() > _FARTHEST)
        holding = functional.smooth_l1_loss(
            log_odds, wanted.clamp(-_FARTHEST, _FARTHEST), reduction="none"
        )
        total = learning * ~labels.isnan() + _HOLDING_WEIGHT * holding * ~(held.isnan() | is_far)
        return total.sum() / len(places)
