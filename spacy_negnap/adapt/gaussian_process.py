"""The mathematics of the quick learner: Gaussian process classification by Laplace's method.

The prior mean is the source's log-odds, and the kernel is the similarity of two mentions. Fitting
takes milliseconds, and needs no PyTorch.
"""

from typing import NamedTuple

import numpy as np

from ..ml.arrays import sigmoid

_MOST_NEWTON_STEPS = 30
# Fitting ends when a step lowers the loss by less than this.
_TOLERANCE = 1e-4
_SMALLEST_STEP_SHARE = 1e-3


class GaussianProcess(NamedTuple):
    """The posterior for one attribute, given its answers.

    weights: For each answer, how much it shifts a mention's log-odds for each unit of similarity.
    whitening: Turns a mention's similarities to the answers into independent parts of the variance
        that the answers explain.
    """

    weights: np.ndarray
    whitening: np.ndarray

    @classmethod
    def fit(
        cls, similarity: np.ndarray, prior: np.ndarray, labels: np.ndarray
    ) -> "GaussianProcess":
        """Find the most probable weights by Newton's method.

        similarity: The similarity of each answered mention to each other, as a square matrix.
        prior: The source's log-odds for each answered mention.
        labels: Each answer, as 0.0 or 1.0.
        """
        similarity = similarity.astype(np.float64)
        signs = 2 * labels - 1

        def loss(weights: np.ndarray) -> float:
            shift = similarity @ weights
            return np.logaddexp(0, -signs * (prior + shift)).sum() + weights @ shift / 2

        def noise_variances(weights: np.ndarray) -> np.ndarray:
            probability = sigmoid(prior + similarity @ weights)
            return 1 / (probability * (1 - probability)).clip(min=1e-6)

        weights = np.zeros(len(labels))
        for _ in range(_MOST_NEWTON_STEPS):
            shift = similarity @ weights
            variances = noise_variances(weights)
            targets = shift + (labels - sigmoid(prior + shift)) * variances
            step = np.linalg.solve(similarity + np.diag(variances), targets) - weights
            # A whole step overshoots where an answer contradicts a sure source, so it is halved
            # until the loss falls.
            loss_before = loss(weights)
            share = 1.0
            while loss(weights + share * step) > loss_before and share > _SMALLEST_STEP_SHARE:
                share /= 2
            weights = weights + share * step
            if loss_before - loss(weights) < _TOLERANCE:
                break
        factor = np.linalg.cholesky(similarity + np.diag(noise_variances(weights)))
        return cls(weights, np.linalg.inv(factor).T.astype(np.float32))

    def log_odds(self, similarity: np.ndarray, prior: np.ndarray) -> np.ndarray:
        """Shift the source's log-odds for some mentions by the answers.

        similarity: A row for each mention, and a column for each answer that `fit` was given.
        prior: The source's log-odds for each mention.
        """
        return prior + similarity @ self.weights

    def explained(self, similarity: np.ndarray) -> np.ndarray:
        """Work out how much of some mentions' variance the answers take away.

        similarity: A row for each mention, and a column for each answer that `fit` was given.
        RETURNS: A row for each mention. The dot product of two rows is the covariance taken away.
        """
        return similarity @ self.whitening
