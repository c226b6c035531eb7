"""What a network in training should say of each mention of the pool."""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .gaussian_process import NEAR, SUREST
from .quick_learner import Lesson

# The log-odds from which the quick learner's label is taught.
_SURE_TO_CHANGE, _SURE_TO_STAY = 0.5, 2.0
#: Within these log-odds a label is the first to flip as the network drifts, and is held harder.
DOUBTFUL = 3.0
_HOLDING_WEIGHT, _DOUBT_HOLDING_WEIGHT = 0.2, 0.6
# Log-odds beyond this are all the same to a label.
_FARTHEST = 8.0


class Targets(NamedTuple):
    """A row for each mention and a column for each attribute. NaN asks for nothing."""

    #: Labels to learn, as 0 or 1.
    labels: np.ndarray
    #: Log-odds, before calibration, to hold in place.
    held: np.ndarray

    @classmethod
    def of(
        cls, lesson: Lesson, attributes: Sequence[str], opinions: np.ndarray | None
    ) -> "Targets":
        """The answers, what they imply, and the source's log-odds for what nobody corrected.

        attributes: the source's, and then any new ones.
        opinions: a network's log-odds for the pool, once it has learned the answers. Until then,
            only the answers teach an attribute whose policy is loose.
        """
        source = lesson.source.network
        labels, held = np.full((2, len(lesson.pool), len(attributes)), np.nan, np.float32)
        temperatures = [source.temperature(name) for name in source.attributes]
        held[:, : len(temperatures)] = lesson.pool.log_odds * temperatures
        for name in lesson.attributes:
            column = attributes.index(name)
            if lesson.is_loose(name):
                held[:, column] = np.nan
                if opinions is not None:
                    labels[:, column] = _agreed(lesson, name, opinions[:, column])
            elif lesson.corrections(name):
                labels[:, column], is_held = _implied(lesson, name)
                held[~is_held, column] = np.nan
            for place, given in lesson.answers.items():
                labels[place, column] = given.get(name, labels[place, column])
        held[labels == (held <= 0)] = np.nan
        return cls(labels, held)

    def are_missed(self, log_odds: np.ndarray, places: Sequence[int]) -> list[int]:
        """Those of `places` whose row of `log_odds` contradicts a label."""
        is_wrong = (self.labels[list(places)] == (log_odds <= 0)).any(axis=1)
        return list(compress(places, is_wrong))

    def holding_the_rest(self, log_odds: np.ndarray) -> "Targets":
        """These targets, and where they ask for nothing, the `log_odds` that a network has now."""
        is_open = np.isnan(self.labels) & np.isnan(self.held)
        return self._replace(held=np.where(is_open, log_odds, self.held))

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
        weight = torch.where(wanted.abs() < DOUBTFUL, _DOUBT_HOLDING_WEIGHT, _HOLDING_WEIGHT)
        total = learning * ~labels.isnan() + weight * holding * ~(held.isnan() | is_far)
        return total.sum() / len(places)


def _agreed(lesson: Lesson, attribute: str, opinion: np.ndarray) -> np.ndarray:
    """The labels of which the quick learner and the network, taken together, are sure.

    The first is better where a policy turns on a mention's own words, and the second where it
    turns on a verb in many forms.
    """
    both = np.stack([lesson.beliefs[attribute].log_odds, opinion]).clip(-SUREST, SUREST)
    log_odds = both.mean(axis=0)
    return np.where(np.abs(log_odds) >= _SURE_TO_CHANGE, log_odds > 0, np.nan)


def _implied(lesson: Lesson, attribute: str) -> tuple[np.ndarray, np.ndarray]:
    """A corrected attribute's labels, and where it is held to the source's log-odds.

    Corrections that share a wording state a rule about that wording alone. Near any other, a
    doubtful mention is left open, so that the network can find what they have in common.
    """
    belief, prior = lesson.beliefs[attribute], lesson.prior(attribute)
    expected = lesson.expected(attribute)
    sureness = np.where(expected, belief.log_odds, -belief.log_odds)
    is_changing = expected != (prior > 0)
    may_change = (belief.nearness_to_unworded >= NEAR) | belief.wordings.any(axis=1)
    is_open = np.where(
        is_changing, sureness < _SURE_TO_CHANGE, may_change & (sureness < _SURE_TO_STAY)
    )
    is_held = ~may_change & ~is_changing
    # The source's own doubts stay doubts.
    is_open |= is_held & (np.abs(prior) < _SURE_TO_STAY)
    return np.where(is_open, np.nan, expected), is_held
