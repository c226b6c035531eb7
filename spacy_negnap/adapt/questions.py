"""The mentions whose answers would teach the most."""

from collections.abc import Iterator, Mapping
from itertools import zip_longest

import numpy as np

from .gaussian_process import NEAR, Belief, risk
from .similarity import MOST_ALIKE, Similarity

# Questions are taken from this many of the riskiest mentions, and three more for each question.
_CANDIDATES = 500
# The variance, in log-odds, that one answer to a doubtful mention leaves.
_ANSWER_NOISE = 4.0
# Breaks the ties between the many mentions that the model is sure of.
_JITTER = 0.1


def choose_questions(
    similarity: Similarity,
    beliefs: Mapping[str, Belief],
    shares: Mapping[str, float],
    is_open: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> list[int]:
    """Places in the pool, the most useful first.

    beliefs: the quick learner's, for each attribute.
    shares: how the questions are to be divided among the attributes.
    is_open: for each place, whether it may be asked about.
    """
    size = _CANDIDATES + 3 * count
    queues = {name: _by_turns(similarity, beliefs[name], is_open, size, rng) for name in shares}
    asked = dict.fromkeys(shares, 0)
    chosen: list[int] = []
    while queues and len(chosen) < count:
        name = max(queues, key=lambda name: shares[name] / (asked[name] + 0.5))
        place = next((place for place in queues[name] if place not in chosen), None)
        if place is None:
            del queues[name]
        else:
            chosen.append(place)
            asked[name] += 1
    return chosen


def _by_turns(
    similarity: Similarity, belief: Belief, is_open: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[int]:
    """Every other question follows up a correction, since the source's own doubts never run out."""
    follow_ups = _ranked(similarity, belief, is_open & (belief.nearness >= NEAR), size, rng)
    for pair in zip_longest(follow_ups, _ranked(similarity, belief, is_open, size, rng)):
        yield from (place for place in pair if place is not None)


def _ranked(
    similarity: Similarity, belief: Belief, is_open: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[int]:
    """Mentions that are at risk, are like many others that are, and are like no earlier one."""
    variance = MOST_ALIKE + (belief.wordings**2).sum(axis=1) - (belief.explained**2).sum(axis=1)
    risks = risk(belief.log_odds, variance.clip(min=0)) * (1 + _JITTER * rng.random(len(is_open)))
    places = np.flatnonzero(is_open)
    places = places[np.argsort(-risks[places])[:size]]
    if not len(places):
        return
    log_odds, explained, wordings, *_ = (array[places] for array in belief)
    covariance = similarity.between(places, places) + wordings @ wordings.T
    covariance -= explained @ explained.T
    is_left = np.ones(len(places), bool)
    while is_left.any():
        variance = covariance.diagonal().clip(min=1e-3)
        risks = risk(log_odds, variance)
        # How much risk an answer would bear on, its own included.
        reach = (risks / variance) @ covariance.clip(min=0) ** 2 / variance
        worth = risks * np.sqrt(reach)
        best = int(np.where(is_left, worth, -1).argmax())
        yield int(places[best])
        is_left[best] = False
        # Whatever the answer is, it will settle this much of the mentions that are like it.
        settled = covariance[best] / np.sqrt(variance[best] + _ANSWER_NOISE)
        covariance = covariance - np.outer(settled, settled)
