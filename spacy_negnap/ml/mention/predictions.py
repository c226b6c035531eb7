"""What a network says of some mentions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..arrays import Ints, sigmoid

#: In `MentionPredictions.cues`, a decision that rests on no cue in particular.
NO_CUE = -1


class MentionPredictions(NamedTuple):
    """Two tables, with a row for each mention and a column for each attribute that was asked for.

    log_odds: The log-odds that the attribute holds.
    cues: The index of the likeliest cue among the mention's candidates, or `NO_CUE`.
    """

    log_odds: np.ndarray
    cues: Ints

    @property
    def scores(self) -> np.ndarray:
        """The probability that each attribute holds."""
        return sigmoid(self.log_odds)

    @classmethod
    def from_logits(cls, logits: Mapping[str, np.ndarray]) -> "MentionPredictions":
        """Sum up the heads' logits.

        logits: For each attribute, a row for each mention, as `cue_head` describes it.
        """
        stacked = np.stack(list(logits.values()), axis=1)
        # The first column is for no cue, and so becomes NO_CUE.
        return cls(np.logaddexp.reduce(stacked, axis=2), stacked.argmax(axis=2) - 1)

    @classmethod
    def concatenate(
        cls, parts: Sequence["MentionPredictions"], attribute_count: int
    ) -> "MentionPredictions":
        """Join the rows of several predictions.

        parts: Any number of predictions for the same attributes.
        attribute_count: How many columns the result has, which matters if there are no parts.
        """
        if not parts:
            return cls(np.zeros((0, attribute_count)), np.zeros((0, attribute_count), np.int64))
        log_odds = np.concatenate([part.log_odds for part in parts])
        return cls(log_odds, np.concatenate([part.cues for part in parts]))

    def rows(self, start: int, end: int) -> "MentionPredictions":
        """The predictions for some of the mentions.

        start: The first mention's index.
        end: The index after the last.
        """
        return MentionPredictions(self.log_odds[start:end], self.cues[start:end])
