"""What the quick learner believes about one attribute of every mention of the pool."""

from typing import NamedTuple

import numpy as np

#: Under another labelling policy a model is wrong however sure it is, so the log-odds of a model
#: are clipped to this size.
MOST_TRUSTED_LOG_ODDS = 4.0
# A label may change only if its mention is at least this similar to some correction.
_NEAR_A_CORRECTION = 15.0


class Belief(NamedTuple):
    """Each array has a row for each mention of the pool.

    An *isolated* correction is one that shares no wording with other corrections.

    log_odds: The source's log-odds, shifted by the answers.
    explained: The dot product of two rows is the part of the two mentions' covariance that the
        answers have taken away.
    wording_features: The dot product of two rows is what the corrections' wordings add to the two
        mentions' similarity.
    correction_similarity: The greatest similarity to a correction, among the corrections of
        mentions to which the source gave the same label as to this one.
    isolated_correction_similarity: The same, among the isolated corrections alone.
    """

    log_odds: np.ndarray
    explained: np.ndarray
    wording_features: np.ndarray
    correction_similarity: np.ndarray
    isolated_correction_similarity: np.ndarray

    @property
    def has_corrected_wording(self) -> np.ndarray:
        """For each mention, whether it has a wording that corrections share."""
        return np.any(self.wording_features, axis=1)

    @property
    def is_near_correction(self) -> np.ndarray:
        """For each mention, whether it is similar enough to a correction to change its label."""
        return self.correction_similarity >= _NEAR_A_CORRECTION

    @property
    def is_near_isolated_correction(self) -> np.ndarray:
        """For each mention, whether it is that similar to an isolated correction."""
        return self.isolated_correction_similarity >= _NEAR_A_CORRECTION
