"""Which mentions of the pool a round of training is given."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..text.contexts import Context
from .mentions import by_sentence
from .quick_learner import Lesson
from .targets import DOUBTFUL, Targets

# The most that changing mentions take of a mixture, and those that the source is unsure of.
_CHANGING_SHARE, _DOUBTFUL_SHARE = 0.45, 0.2


class Sentence(NamedTuple):
    """A context, and the places in the pool of its mentions."""

    context: Context
    places: list[int]


class Rehearsal:
    """The pool as it is now, with its targets.

    lesson: the pool and the answers.
    attributes: those of the network in training.
    rng: for the samples.
    opinions: as for `Targets.of`.
    """

    def __init__(
        self,
        lesson: Lesson,
        attributes: Sequence[str],
        rng: random.Random,
        opinions: np.ndarray | None,
    ) -> None:
        self.targets, self._rng = Targets.of(lesson, attributes, opinions), rng
        self._attributes, self._labels = attributes, lesson.answers
        contexts = [mention.context for mention in lesson.pool.mentions]
        sentences = [Sentence(*pair) for pair in by_sentence(contexts)]
        self._sentence_of = {place: one for one in sentences for place in one.places}

        is_changing, nearness = np.zeros(len(lesson.pool), bool), np.zeros(len(lesson.pool))
        for name in lesson.attributes:
            labels = self.targets.labels[:, attributes.index(name)]
            is_changing |= labels == (lesson.prior(name) <= 0)
            nearness = np.maximum(nearness, lesson.beliefs[name].nearness * ~np.isnan(labels))
        others = [p for p in np.argsort(-nearness).tolist() if p not in lesson.answers]
        #: The places of the answers, of the mentions that they change, and of those that are to
        #: stay. Of the last, the likest to a correction come first.
        self.answers = list(lesson.answers)
        self.changing = [place for place in others if is_changing[place]]
        self.staying = [place for place in others if not is_changing[place]]
        is_doubtful = (np.abs(self.targets.held) < DOUBTFUL).any(axis=1)
        self._doubtful = [place for place in self.staying if is_doubtful[place]]

    def mixture(self, count: int) -> list[int]:
        """Mentions with no answer: some that change, look-alikes that stay, doubts and others."""
        places = self.sample(self.changing, int(count * _CHANGING_SHARE))
        places += self.sample(self._doubtful, int(count * _DOUBTFUL_SHARE))
        half = (count - len(places)) // 2
        places += self.sample(self.staying[: 2 * half], half)
        return places + self.sample(self.staying[2 * half :], half)

    def wide_sample(self, count: int) -> list[Sentence]:
        """Distinct sentences: of changing mentions, of close look-alikes, of doubts and others."""
        half = count // 2
        places = self.sample(self.changing, half // 2) + self.staying[:half]
        places += self.sample(self._doubtful, half // 2)
        places += self.sample(self.staying[half:], half // 2)
        return list({sentence.context: sentence for sentence in self.sentences(places)}.values())

    def sample(self, items: Sequence[Any], most: int) -> list[Any]:
        return self._rng.sample(items, min(most, len(items)))

    def sentences(self, places: Sequence[int]) -> list[Sentence]:
        """One for each place. The sentence's other mentions are trained too, at no cost."""
        return [self._sentence_of[place] for place in places]

    def unlearned(self, log_odds: np.ndarray, *, margin: float) -> list[int]:
        """The answers that are not `margin` on the right side. `log_odds` has a row for each."""
        missed = []
        for (place, labels), row in zip(self._labels.items(), log_odds, strict=True):
            said = dict(zip(self._attributes, row, strict=True))
            if any((said[a] if label else -said[a]) < margin for a, label in labels.items()):
                missed.append(place)
        return missed
