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
        emissions_by_step = emissions.transpose(1, 0, 2)
        # For each step, row and tag: the score of the best path that ends there, and the tag
        # that the path has one step earlier.
        best_scores = [self._first_penalties + emissions_by_step[0]]
        backpointers = []
        for emission in emissions_by_step[1:]:
            moves = best_scores[-1][:, :, None] + transitions
            backpointers.append(moves.argmax(1))
            best_scores.append(moves.max(1) + emission)

        paths = []
        for row, length in enumerate(lengths):
            last_tag = int(np.argmax(best_scores[length - 1][row] + self._last_penalties))
            path = [last_tag]
            for previous_tags in reversed(backpointers[: length - 1]):
                path.append(int(previous_tags[row, path[-1]]))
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
        _, width, _ = emissions.shape
        # The best score of the words up to each word and including it, and of those after it.
        up_to = np.empty(emissions.shape)
        after = np.empty(emissions.shape)
        up_to[:, 0] = self._first_penalties + emissions[:, 0]
        for step in range(1, width):
            up_to[:, step] = (up_to[:, step - 1, :, None] + transitions).max(1) + emissions[:, step]

        last_steps = np.array(lengths) - 1
        after[:, -1] = self._last_penalties
        for step in reversed(range(width - 1)):
            from_next = emissions[:, step + 1] + after[:, step + 1]
            after[:, step] = (transitions + from_next[:, None, :]).max(2)
            after[last_steps == step, step] = self._last_penalties
        return up_to + after
