"""Draw the mentions of the pool that a round of training is given."""

import random
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from .mentions import SharedSentence, group_by_sentence
from .quick_learner import QuickLearner
from .targets import DOUBTFUL_LOG_ODDS, Targets, contradicts

_SampledT = TypeVar("_SampledT")

# The largest shares of a mixture for changing mentions, and for doubtful ones. A staying mention is
# doubtful if it is held at log-odds near zero.
_CHANGING_SHARE = 0.45
_DOUBTFUL_SHARE = 0.2


class TrainingSampler:
    """Sorts the pool into answered, changing and staying mentions, and draws from them.

    learner: The quick learner, which has the pool and the answers.
    attributes: The attributes of the network in training.
    targets: What the network should give for each mention of the pool.
    rng: Draws the samples.
    """

    def __init__(
        self, learner: QuickLearner, attributes: Sequence[str], targets: Targets, rng: random.Random
    ) -> None:
        self.targets = targets
        self._attributes = attributes
        self._answers = learner.answers
        self._rng = rng
        sentences = group_by_sentence([mention.context for mention in learner.pool.mentions])
        self._sentence_by_index = {
            index: sentence for sentence in sentences for index in sentence.indices
        }

        is_changing = np.zeros(len(learner.pool), bool)
        correction_similarity = np.zeros(len(learner.pool))
        for name in learner.attributes:
            labels = targets.labels[:, attributes.index(name)]
            is_changing |= contradicts(learner.prior(name), labels)
            # A mention's similarity counts only for the attributes in which it has a label.
            similarity = np.where(np.isnan(labels), 0, learner.beliefs[name].correction_similarity)
            correction_similarity = np.maximum(correction_similarity, similarity)
        by_similarity = np.argsort(-correction_similarity).tolist()
        unanswered = [index for index in by_similarity if index not in learner.answers]

        #: The indices of the answers.
        self.answered = list(learner.answers)
        #: The indices of the other mentions that are to get another label than the source gave.
        self.changing = [index for index in unanswered if is_changing[index]]
        #: The indices of the rest. Those most similar to a correction come first.
        self.staying = [index for index in unanswered if not is_changing[index]]
        is_doubtful = (np.abs(targets.held_log_odds) < DOUBTFUL_LOG_ODDS).any(axis=1)
        self._doubtful = [index for index in self.staying if is_doubtful[index]]

    def mixture(self, count: int) -> list[int]:
        """Draw the unanswered mentions for one epoch.

        Changing and doubtful mentions get their shares. Half of the rest are staying mentions that
        are similar to a correction, and half are any other staying mentions.

        count: The most mentions to draw.
        RETURNS: Indices in the pool.
        """
        indices = self.sample(self.changing, int(count * _CHANGING_SHARE))
        indices += self.sample(self._doubtful, int(count * _DOUBTFUL_SHARE))
        remaining = count - len(indices)
        half = remaining // 2
        indices += self.sample(self.staying[: 2 * half], half)
        indices += self.sample(self.staying[2 * half :], half)
        return indices

    def wide_sample(self, count: int) -> list[SharedSentence]:
        """Draw many sentences, with no repeats, for training the heads alone.

        count: Sets the size. The `count / 2` staying mentions most similar to a correction are
            taken, and `count / 4` each of changing, doubtful and other staying mentions.
        """
        half = count // 2
        quarter = count // 4
        indices = self.sample(self.changing, quarter)
        indices += self.staying[:half]
        indices += self.sample(self._doubtful, quarter)
        indices += self.sample(self.staying[half:], quarter)
        distinct = {sentence.context: sentence for sentence in self.sentences(indices)}
        return list(distinct.values())

    def sample(self, population: Sequence[_SampledT], most: int) -> list[_SampledT]:
        """Draw without replacement.

        population: What to draw from.
        most: How many to draw, unless the population is smaller.
        """
        return self._rng.sample(population, min(most, len(population)))

    def sentences(self, indices: Sequence[int]) -> list[SharedSentence]:
        """Give each mention's sentence. Its other mentions are trained on too, at no extra cost.

        indices: Indices in the pool. A repeated index gives a repeated sentence.
        """
        return [self._sentence_by_index[index] for index in indices]

    def unlearned_answers(self, log_odds: np.ndarray, *, margin: float) -> list[int]:
        """Find the answers that a network does not give surely enough.

        log_odds: The network's log-odds, with a row for each of `answered`.
        margin: How far on the right side of zero the log-odds of each label must be.
        RETURNS: Indices in the pool.
        """
        unlearned = []
        for (index, labels), row in zip(self._answers.items(), log_odds, strict=True):
            for name, label in labels.items():
                value = row[self._attributes.index(name)]
                towards_answer = value if label else -value
                if towards_answer < margin:
                    unlearned.append(index)
                    break
        return unlearned
