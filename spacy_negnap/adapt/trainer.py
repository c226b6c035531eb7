"""Train a copy of the source on the answers, and on what they imply for other mentions."""

import copy
import random
from collections.abc import Sequence

import numpy as np
import torch

from ..ml.mention.marker import MarkerNetwork
from ..ml.mention.network import MentionNetwork
from ..types import NEGATED
from .pool import read_mentions
from .quick_learner import Lesson, Model
from .settings import CorrectionSettings
from .training_samples import Rehearsal
from .tuning import HeadTuning, Tuning

_ANSWER_COPIES, _MISSED_COPIES = 2, 4
# A later training has these shares of the first one's epochs and learning rate.
_LATER_EPOCHS, _LATER_RATE = 0.5, 0.7
# For each mention of `replay`, this many look-alikes of the corrections are watched for changes
# that have spread, and the heads are settled on this many.
_WATCHED_PER_REPLAYED, _SETTLED_PER_REPLAYED = 3, 6
_SETTLING = {"epochs": 3, "batch_size": 32, "learn_rate": 3e-4, "title": "Settling"}
_SETTLING_ROUNDS, _SETTLED_AGAIN = 5, 600
# The share of the implied labels that the settled heads may miss.
_STRAY_SHARE = 0.002
_LAST_ROUNDS, _OTHERS_IN_LAST_ROUNDS = 4, 100
# How far on the right side an answer's log-odds must be, before and after they are in int8.
_LEARNED, _LEARNED_IN_INT8 = 0.5, 0.05


class Learner:
    """Holds the network in training. Call `fit`, again if more answers come, and then `finish`.

    lesson: the pool, the answers and the quick learner.
    settings: the config's `[corrections]`.
    """

    def __init__(self, lesson: Lesson, settings: CorrectionSettings) -> None:
        self._lesson, self._settings = lesson, settings
        self._known = lesson.source.network.attributes
        self._rng = random.Random(lesson.seed)
        torch.manual_seed(lesson.seed)
        self._network = lesson.source.network.clone()
        self._network.add_attributes(lesson.attributes)
        self._first_trained: MentionNetwork | None = None
        self._opinions = np.zeros((0, len(self._network.attributes)), np.float32)

    def fit(self) -> None:
        """Train on the lesson's answers, and on a sample of its other mentions.

        A later call also goes over changes that have spread too far, or not far enough.
        """
        settings, rehearsal = self._settings, self._rehearsal()
        epochs, rate, title = settings.epochs, settings.learn_rate, "Learning your answers"
        always = rehearsal.answers * _ANSWER_COPIES
        if self._first_trained:
            watched = rehearsal.staying[: _WATCHED_PER_REPLAYED * settings.replay]
            watched += rehearsal.sample(rehearsal.changing, settings.replay)
            missed = rehearsal.targets.are_missed(self._log_odds(self._network, watched), watched)
            always += rehearsal.sample(missed, settings.replay // 4) * _ANSWER_COPIES
            epochs, rate = max(1, round(epochs * _LATER_EPOCHS)), rate * _LATER_RATE
            title = "Going over them again"
        # Each epoch has other mentions beside the answers, which costs nothing and shows it more.
        places = [p for _ in range(epochs) for p in always + rehearsal.mixture(settings.replay)]
        self._tune(rehearsal, places, 1, rate, title)
        self._first_trained = self._first_trained or self._network.clone()

    def trial(self) -> Model:
        """The model that finishing now would give. The network in training is left as it is."""
        self._second_opinions()
        finisher = copy.copy(self)
        finisher._network, finisher._rng = self._network.clone(), copy.copy(self._rng)
        return finisher.finish()

    def finish(self) -> Model:
        """Go on until every answer is learned, and put other mentions back in place."""
        rehearsal = self._rehearsal()
        if not isinstance(self._network, MarkerNetwork):  # Its head is part of its encoder.
            self._network = as_packaged(self._network)
            self._settle_heads(rehearsal)
        for number in range(_LAST_ROUNDS):
            log_odds = self._log_odds(self._model().network, rehearsal.answers)
            if not (missed := rehearsal.unlearned(log_odds, margin=_LEARNED_IN_INT8)):
                break
            copies = _MISSED_COPIES * 2**number
            places = missed * copies + rehearsal.mixture(_OTHERS_IN_LAST_ROUNDS)
            places += rehearsal.sample(rehearsal.answers, _OTHERS_IN_LAST_ROUNDS)
            rate = self._settings.learn_rate * _LATER_RATE
            self._tune(rehearsal, places, 2, rate, "Learning the hardest answers")
        return self._model()

    def _settle_heads(self, rehearsal: Rehearsal) -> None:
        """Train the heads alone on most of the pool, and then again on what they miss."""
        answered = rehearsal.sentences(rehearsal.answers)
        others = rehearsal.wide_sample(_SETTLED_PER_REPLAYED * self._settings.replay)
        places = [place for sentence in others for place in sentence.places]
        tuning = HeadTuning(self._network, self._known, answered + others)
        log_odds = tuning.log_odds(len(self._lesson.pool))
        targets = rehearsal.targets.holding_the_rest(log_odds)
        for number in range(_SETTLING_ROUNDS):
            missed = rehearsal.unlearned(log_odds[rehearsal.answers], margin=_LEARNED)
            strayed = targets.are_missed(log_odds[places], places)
            if number and not missed and len(strayed) <= _STRAY_SHARE * len(places):
                break
            hardest = rehearsal.sentences(missed * (number + 1) + strayed) * _MISSED_COPIES
            rest = rehearsal.sample(others, _SETTLED_AGAIN) if number else others
            tuning(answered + hardest + rest, targets, seed=self._seed(), **_SETTLING)
            log_odds = tuning.log_odds(len(self._lesson.pool))

    def _tune(
        self, rehearsal: Rehearsal, places: list[int], epochs: int, rate: float, title: str
    ) -> None:
        loop = {"epochs": epochs, "batch_size": self._settings.batch_size, "learn_rate": rate}
        sentences, tuning = rehearsal.sentences(places), Tuning(self._network, self._known)
        tuning(sentences, rehearsal.targets, seed=self._seed(), title=title, **loop)

    def _rehearsal(self) -> Rehearsal:
        attributes = self._network.attributes
        return Rehearsal(self._lesson, attributes, self._rng, self._second_opinions())

    def _second_opinions(self) -> np.ndarray | None:
        """What the first training made of each mention of the pool, if a policy needs that."""
        lesson = self._lesson
        if not self._first_trained or not any(map(lesson.is_loose, lesson.attributes)):
            return None
        unread = range(len(self._opinions), len(lesson.pool))
        self._opinions = np.concatenate(
            [self._opinions, self._log_odds(self._first_trained, unread)]
        )
        return self._opinions

    def _seed(self) -> int:
        return self._rng.randrange(2**31)

    def _log_odds(self, network: MentionNetwork, places: Sequence[int]) -> np.ndarray:
        contexts = [self._lesson.pool.mentions[place].context for place in places]
        return read_mentions(network, contexts).log_odds

    def _model(self) -> Model:
        lesson = self._lesson
        needs_no_cue = any(
            labels.get(NEGATED) and not lesson.pool.mentions[place].context.candidates[0]
            for place, labels in lesson.answers.items()
        )
        return Model(as_packaged(self._network), lesson.source.gate and not needs_no_cue)


def as_packaged(network: MentionNetwork) -> MentionNetwork:
    """A model that can run in int8 is stored so, and must be scored so."""
    return network.clone(compress=True) if network.encoder.fits_int8 else network
