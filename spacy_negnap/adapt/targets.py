"""What the network in training should give for each mention of the pool.

A mention may have a label to learn, log-odds to be held at, both, or neither. Holding keeps the
network from drifting where the user has corrected nothing.
"""

from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from .belief import MOST_TRUSTED_LOG_ODDS
from .quick_learner import QuickLearner

# The quick learner's label is taught only if its log-odds are this far from zero: the first value
# if the label differs from the source's, and the second if it is the same.
_SURE_TO_CHANGE = 0.5
_SURE_TO_STAY = 2.0
#: Labels with log-odds nearer to zero than this are the first to flip as the network drifts, so
#: they are held harder.
DOUBTFUL_LOG_ODDS = 3.0
_HOLDING_WEIGHT = 0.2
_DOUBTFUL_HOLDING_WEIGHT = 0.6
# Beyond this, the size of the log-odds makes no difference to a label, and is not held.
_LARGEST_HELD_LOG_ODDS = 8.0


class Targets(NamedTuple):
    """Each array has a row for each mention and a column for each attribute. NaN asks for nothing.

    labels: The labels to learn, as 0 or 1.
    held_log_odds: The log-odds, before calibration, that the network should keep giving.
    """

    labels: np.ndarray
    held_log_odds: np.ndarray

    def contradicted(self, log_odds: np.ndarray, indices: Sequence[int]) -> list[int]:
        """Find the mentions for which a network contradicts any label.

        log_odds: The network's log-odds, with a row for each of `indices`.
        indices: The mentions to check, by their indices in the pool.
        """
        is_wrong = np.any(contradicts(log_odds, self.labels[list(indices)]), axis=1)
        return list(compress(indices, is_wrong))

    def holding_the_rest(self, log_odds: np.ndarray) -> "Targets":
        """Make a copy that also holds a network in place wherever these targets ask for nothing.

        log_odds: The network's present log-odds, for the whole pool.
        """
        has_no_target = np.isnan(self.labels) & np.isnan(self.held_log_odds)
        return self._replace(held_log_odds=np.where(has_no_target, log_odds, self.held_log_odds))

    def loss(self, log_odds: torch.Tensor, indices: Sequence[int]) -> torch.Tensor:
        """Compute a batch's loss, summed over attributes and averaged over mentions.

        log_odds: The network's log-odds before calibration, with a row for each of `indices`.
        indices: The batch's mentions, by their indices in the pool.
        """
        labels = log_odds.new_tensor(self.labels[list(indices)])
        learning = functional.binary_cross_entropy_with_logits(
            log_odds, labels.nan_to_num(), reduction="none"
        )
        learning = learning.masked_fill(labels.isnan(), 0)

        held = log_odds.new_tensor(self.held_log_odds[list(indices)])
        wanted = held.nan_to_num()
        limit = _LARGEST_HELD_LOG_ODDS
        holding = functional.smooth_l1_loss(log_odds, wanted.clamp(-limit, limit), reduction="none")
        is_doubtful = wanted.abs() < DOUBTFUL_LOG_ODDS
        holding = torch.where(is_doubtful, _DOUBTFUL_HOLDING_WEIGHT, _HOLDING_WEIGHT) * holding
        both_beyond_limit = (wanted.abs() > limit) & (log_odds * wanted.sign() > limit)
        holding = holding.masked_fill(held.isnan() | both_beyond_limit, 0)
        return (learning + holding).sum() / len(indices)


def contradicts(log_odds: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each value, whether the log-odds are on the wrong side of zero for the label.

    log_odds: A model's log-odds.
    labels: 0, 1 or NaN, in the same shape. Nothing contradicts NaN.
    """
    return ((labels == 1) & (log_odds <= 0)) | ((labels == 0) & (log_odds > 0))


def make_targets(
    learner: QuickLearner, attributes: Sequence[str], trained_log_odds: np.ndarray | None
) -> Targets:
    """Teach the answers and what they imply, and hold the rest at the source's log-odds.

    learner: A quick learner that has learned the answers.
    attributes: The attributes of the network in training: the source's, and then any new ones.
    trained_log_odds: The log-odds of the pool from a network that has been trained on the answers.
        While this is None, an attribute with varied corrections is taught by its answers alone.
    """
    source = learner.source.network
    shape = (len(learner.pool), len(attributes))
    labels = np.full(shape, np.nan, np.float32)
    held_log_odds = np.full(shape, np.nan, np.float32)
    # Training sees log-odds before calibration, so the pool's are multiplied back.
    temperatures = [source.temperature(name) for name in source.attributes]
    held_log_odds[:, : len(source.attributes)] = learner.pool.log_odds * temperatures

    for name in learner.attributes:
        column = attributes.index(name)
        if learner.has_varied_corrections(name):
            # Any mention's label may have to change, so none is held.
            held_log_odds[:, column] = np.nan
            if trained_log_odds is not None:
                labels[:, column] = _agreed_labels(learner, name, trained_log_odds[:, column])
        elif learner.corrections(name):
            labels[:, column], is_held = _implied_labels(learner, name)
            held_log_odds[~is_held, column] = np.nan
        for index, answer in learner.answers.items():
            if name in answer:
                labels[index, column] = answer[name]
    held_log_odds[contradicts(held_log_odds, labels)] = np.nan
    return Targets(labels, held_log_odds)


def _agreed_labels(
    learner: QuickLearner, attribute: str, trained_log_odds: np.ndarray
) -> np.ndarray:
    """Label by the mean log-odds of the quick learner and the network. A doubtful mean gives NaN.

    The quick learner is better where a rule turns on a mention's own words, and the network where
    it turns on a verb in many forms.
    """
    both = np.stack([learner.beliefs[attribute].log_odds, trained_log_odds])
    log_odds = both.clip(-MOST_TRUSTED_LOG_ODDS, MOST_TRUSTED_LOG_ODDS).mean(axis=0)
    return np.where(np.abs(log_odds) >= _SURE_TO_CHANGE, log_odds > 0, np.nan)


def _implied_labels(learner: QuickLearner, attribute: str) -> tuple[np.ndarray, np.ndarray]:
    """Label by the quick learner where it is sure enough, and elsewhere give NaN.

    Corrections that share a wording state a rule about that wording alone. Near an isolated
    correction, a doubtful mention gets no label, so that the network can find the rule itself.

    RETURNS: The labels, and for each mention whether it is held at the source's log-odds.
    """
    belief = learner.beliefs[attribute]
    prior = learner.prior(attribute)
    expected = learner.expected_labels(attribute)
    sureness = np.where(expected, belief.log_odds, -belief.log_odds)

    # Each mention is of exactly one of these three kinds.
    is_changing = expected != (prior > 0)
    might_change = ~is_changing & (
        belief.is_near_isolated_correction | belief.has_corrected_wording
    )
    is_held = ~is_changing & ~might_change

    is_unsure = is_changing & (sureness < _SURE_TO_CHANGE)
    is_unsure |= might_change & (sureness < _SURE_TO_STAY)
    # Where the source itself is in doubt, a label would make the network surer than it should be.
    is_unsure |= is_held & (np.abs(prior) < _SURE_TO_STAY)
    return np.where(is_unsure, np.nan, expected), is_held
