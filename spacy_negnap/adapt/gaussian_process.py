"""Corrects a model's log-odds from a few answers, in milliseconds and with no PyTorch.

It is Gaussian process classification by Laplace's method, around the model's own opinion. It
rests on words and states of the notes, so it is never saved or packaged.
"""

from typing import NamedTuple

import numpy as np

from ..ml.arrays import sigmoid

# Under another policy a model is wrong however sure it is, so its log-odds count only this far.
SUREST = 4.0
# Only a mention that is this like some correction may have its label changed.
NEAR = 15.0
_MOST_STEPS, _SETTLED, _SHORTEST_STEP = 30, 1e-4, 1e-3


class QuickLearner(NamedTuple):
    """For one attribute. `likeness` always has a column for each answer that it was fitted to."""

    weights: np.ndarray
    #: Turns likeness to the answers into independent parts of the variance that they explain.
    whitening: np.ndarray

    @classmethod
    def fit(cls, likeness: np.ndarray, prior: np.ndarray, labels: np.ndarray) -> "QuickLearner":
        """`likeness` is between the answers, and `prior` is the model's log-odds for them."""
        likeness, signs = likeness.astype(np.float64), 2 * labels - 1

        def loss(weights: np.ndarray) -> float:
            shift = likeness @ weights
            return np.logaddexp(0, -signs * (prior + shift)).sum() + weights @ shift / 2

        def noise(weights: np.ndarray) -> np.ndarray:
            chance = sigmoid(prior + likeness @ weights)
            return 1 / (chance * (1 - chance)).clip(min=1e-6)

        weights = np.zeros(len(labels))
        for _ in range(_MOST_STEPS):
            shift, variances = likeness @ weights, noise(weights)
            targets = shift + (labels - sigmoid(prior + shift)) * variances
            step = np.linalg.solve(likeness + np.diag(variances), targets) - weights
            # A whole step of Newton's method overshoots where an answer contradicts a sure model.
            before, share = loss(weights), 1.0
            while loss(weights + share * step) > before and share > _SHORTEST_STEP:
                share /= 2
            weights = weights + share * step
            if before - loss(weights) < _SETTLED:
                break
        factor = np.linalg.cholesky(likeness + np.diag(noise(weights)))
        return cls(weights, np.linalg.inv(factor).T.astype(np.float32))

    def predict(self, likeness: np.ndarray, prior: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A `Belief`'s log-odds and `explained`. The arguments have a row for each mention."""
        return prior + likeness @ self.weights, likeness @ self.whitening


class Belief(NamedTuple):
    """What the quick learner thinks of some mentions, a row each."""

    log_odds: np.ndarray
    #: The product of two rows is the covariance that the answers have taken away.
    explained: np.ndarray
    #: The product of two rows is the likeness that they have by the corrections' wordings.
    wordings: np.ndarray
    #: The greatest likeness to a correction of a label such as the mention's own.
    nearness: np.ndarray
    #: The same, for the corrections that share no wording with others.
    nearness_to_unworded: np.ndarray


def risk(log_odds: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The chance that a label is wrong, which is higher where no answer is near."""
    return sigmoid(-np.abs(log_odds) / np.sqrt(1 + np.pi * variance / 8))
