"""A linear-chain conditional random field.

A CRF gets more whole scopes right than a decision for each word.
"""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from torch import Tensor

_FORBIDDEN = -1e4


class CRF:
    """Scores and decodes sequences of tags. It holds only the rules, and is given its weights.

    In a batch each row is one sequence, padded on the right.

    follows: For each tag, the tags that may come next.
    first: The tags that may start a sequence.
    last: The tags that may end a sequence.
    """

    def __init__(self, follows: list[list[int]], *, first: list[int], last: list[int]) -> None:
        tags = np.arange(len(follows))

        def penalties(allowed: list[int]) -> np.ndarray:
            return np.where(np.isin(tags, allowed), 0.0, _FORBIDDEN)

        self._first_penalties = penalties(first)
        self._last_penalties = penalties(last)
        self._transition_penalties = np.stack([penalties(allowed) for allowed in follows])

    def loss(
        self, transitions: "Tensor", emissions: "Tensor", tags: "Tensor", is_word: "Tensor"
    ) -> "Tensor":
        """The negative log likelihood of each row's gold tags.

        transitions: The learned score of going from each tag (row) to each tag (column).
        emissions: A score for each row, word and tag.
        tags: The gold tag for each row and word.
        is_word: For each row and word, False where it is padding.
        """
        transitions = transitions + emissions.new_tensor(self._transition_penalties)
        gold_emissions = emissions.gather(2, tags[..., None])[..., 0]
        gold_score = (gold_emissions * is_word).sum(1)
        gold_transitions = transitions[tags[:, :-1], tags[:, 1:]]
        gold_score = gold_score + (gold_transitions * is_word[:, 1:]).sum(1)

        # The forward algorithm: `totals` sums up the paths so far that end in each tag.
        totals = emissions.new_tensor(self._first_penalties) + emissions[:, 0]
        for step, emission in enumerate(emissions.unbind(1)[1:], start=1):
            extended = (totals[:, :, None] + transitions).logsumexp(1) + emission
            totals = extended.where(is_word[:, step, None], totals)
        all_paths_score = (totals + emissions.new_tensor(self._last_penalties)).logsumexp(1)
        return all_paths_score - gold_score

    def decode(
        self, transitions: np.ndarray, emissions: np.ndarray, lengths: list[int]
    ) -> list[list[int]]:
        """Find each row's best tags, by the Viterbi algorithm.

        transitions: The learned score of going from each tag (row) to each tag (column).
        emissions: A score for each row, word and tag.
        lengths: How many words each row has.
        """
        transitions = transitions + self._transition_penalties
        best_scores = self._best_scores_up_to(transitions, emissions, lengths)
        paths = []
        for row, length in enumerate(lengths):
            scores = best_scores[row, :length]
            # For each word and each tag of the next word, this word's tag on the best path there.
            backpointers = (scores[:-1, :, None] + transitions).argmax(1).tolist()
            path = [int(np.argmax(scores[-1] + self._last_penalties))]
            for previous_tags in reversed(backpointers):
                path.append(previous_tags[path[-1]])
            path.reverse()
            paths.append(path)
        return paths

    def max_marginals(
        self, transitions: np.ndarray, emissions: np.ndarray, lengths: list[int]
    ) -> np.ndarray:
        """For each row, word and tag, the score of the best path that gives the word that tag.

        transitions: The learned score of going from each tag (row) to each tag (column).
        emissions: A score for each row, word and tag.
        lengths: How many words each row has. The scores of the padding mean nothing.
        """
        transitions = transitions + self._transition_penalties
        # The best score of the words after each word, for each tag that the word may have.
        after = np.zeros(emissions.shape) + self._last_penalties
        row_lengths = np.array(lengths)
        for step in reversed(range(1, max(lengths))):
            (rows,) = np.nonzero(row_lengths > step)
            from_here = emissions[rows, step] + after[rows, step]
            after[rows, step - 1] = (transitions + from_here[:, None, :]).max(2)
        return self._best_scores_up_to(transitions, emissions, lengths) + after

    def _best_scores_up_to(
        self, transitions: np.ndarray, emissions: np.ndarray, lengths: list[int]
    ) -> np.ndarray:
        """For each row, word and tag, the score of the best path from the start to there."""
        scores = np.zeros(emissions.shape)
        scores[:, 0] = self._first_penalties + emissions[:, 0]
        row_lengths = np.array(lengths)
        for step in range(1, max(lengths)):
            # Most rows are much shorter than the longest, so padding is skipped.
            (rows,) = np.nonzero(row_lengths > step)
            moves = scores[rows, step - 1, :, None] + transitions
            scores[rows, step] = moves.max(1) + emissions[rows, step]
        return scores
