"""Choose the mentions whose answers would teach the most.

A mention's *risk* is the chance that the quick learner's label for it is wrong.
"""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

import numpy as np

from ..ml.arrays import sigmoid
from .belief import Belief
from .similarity import SELF_SIMILARITY, Similarity

# Questions are chosen among the riskiest mentions: this many, and some more for each question.
_CANDIDATES = 500
_CANDIDATES_PER_QUESTION = 3
# An answer counts as a measurement of a mention's log-odds with this variance.
_ANSWER_VARIANCE = 4.0
# Risks are raised at random by up to this share, to break the ties among the many mentions that
# the source is sure of.
_JITTER = 0.1


def choose_questions(
    similarity: Similarity,
    beliefs: Mapping[str, Belief],
    weights: Mapping[str, float],
    may_ask: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> list[int]:
    """Choose mentions of the pool to ask about.

    similarity: The similarity of the pool's mentions.
    beliefs: The quick learner's belief for each attribute.
    weights: The attributes to ask about. Each gets questions in proportion to its weight.
    may_ask: For each mention of the pool, whether it may be chosen.
    count: The most mentions to choose.
    rng: Breaks ties.
    RETURNS: Indices in the pool, with the most useful first.
    """
    candidate_count = _CANDIDATES + _CANDIDATES_PER_QUESTION * count
    queues = {
        name: _questions_for(similarity, beliefs[name], may_ask, candidate_count, rng)
        for name in weights
    }
    asked = dict.fromkeys(weights, 0)
    chosen: list[int] = []
    while queues and len(chosen) < count:
        # The next question goes to the attribute that has had the fewest for its weight.
        attribute = max(queues, key=lambda name: weights[name] / (asked[name] + 0.5))
        not_chosen = (index for index in queues[attribute] if index not in chosen)
        index = next(not_chosen, None)
        if index is None:
            del queues[attribute]
        else:
            chosen.append(index)
            asked[attribute] += 1
    return chosen


def _questions_for(
    similarity: Similarity,
    belief: Belief,
    may_ask: np.ndarray,
    candidate_count: int,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Yield one attribute's questions, of which every other one is near a correction.

    The source has so many doubts of its own that they would otherwise take every question.
    """
    may_follow_up = may_ask & belief.is_near_correction
    follow_ups = _by_usefulness(similarity, belief, may_follow_up, candidate_count, rng)
    others = _by_usefulness(similarity, belief, may_ask, candidate_count, rng)
    for follow_up, other in zip_longest(follow_ups, others):
        if follow_up is not None:
            yield follow_up
        if other is not None:
            yield other


def _by_usefulness(
    similarity: Similarity,
    belief: Belief,
    may_ask: np.ndarray,
    candidate_count: int,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Yield the riskiest mentions, with the most useful first.

    A mention is useful if its label may be wrong, if it is similar to many others whose labels may
    be wrong, and if it is not similar to one that has been yielded already.
    """
    candidates = _riskiest(belief, may_ask, candidate_count, rng)
    if len(candidates) == 0:
        return
    log_odds = belief.log_odds[candidates]
    features = belief.wording_features[candidates]
    explained = belief.explained[candidates]
    covariance = similarity.between(candidates, candidates) + features @ features.T
    covariance -= explained @ explained.T

    is_left = np.ones(len(candidates), bool)
    while is_left.any():
        variance = covariance.diagonal().clip(min=1e-3)
        risks = _risk(log_odds, variance)
        # The sum of all the candidates' risks, each weighted by its squared correlation with this
        # candidate. A candidate's own risk counts in full.
        related_risk = (risks / variance) @ covariance.clip(min=0) ** 2 / variance
        usefulness = risks * np.sqrt(related_risk)
        best = int(np.where(is_left, usefulness, -1).argmax())
        yield int(candidates[best])
        is_left[best] = False
        # Whatever the answer will be, it will take this much variance from similar mentions.
        explained_by_answer = covariance[best] / np.sqrt(variance[best] + _ANSWER_VARIANCE)
        covariance = covariance - np.outer(explained_by_answer, explained_by_answer)


def _riskiest(
    belief: Belief, may_ask: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """The indices of the `count` mentions whose labels are most likely to be wrong."""
    prior_variance = SELF_SIMILARITY + (belief.wording_features**2).sum(axis=1)
    variance = prior_variance - (belief.explained**2).sum(axis=1)
    jitter = 1 + _JITTER * rng.random(len(may_ask))
    risks = _risk(belief.log_odds, variance.clip(min=0)) * jitter
    indices = np.flatnonzero(may_ask)
    return indices[np.argsort(-risks[indices])[:count]]


def _risk(log_odds: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The chance that each label is wrong. It is higher for a mention far from every answer."""
    return sigmoid(-np.abs(log_odds) / np.sqrt(1 + np.pi * variance / 8))
