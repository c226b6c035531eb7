"""Teach the source's student what the network has learned, so that labelling stays quick.

A student is a small network that answers first. It passes a mention on to the full network only
if its log-odds are within a *band* around zero. A *slip* is a label in which the student differs
from the full network, and the band must be wide enough to catch the slips.

`training.distillation` and `training.bands` make a new student, and set its bands by F1 on labelled
mentions. Here a student is only tuned, and most mentions have no labels, so bands are set by slips.
"""

import random
from collections.abc import Sequence
from itertools import compress

import numpy as np

from ..ml.arrays import sigmoid
from ..ml.mention.cue_head import Target
from ..ml.mention.items import TrainingItem
from ..ml.mention.network import MentionNetwork
from ..ml.mention.one_pass import OnePassNetwork
from ..training.distillation import SOFTNESS
from ..training.mention_items import fine_tune
from .augmentation import around_changes
from .mentions import group_by_sentence
from .pool import read_mentions
from .quick_learner import QuickLearner

_EPOCHS = 3
_BATCH_SIZE = 64
_LEARN_RATE = 1e-3
_ANSWER_COPIES = 3
# This share of the sentences with no answer is held out, to set the bands on.
_HELD_OUT_SHARE = 0.1

# A revision is one more epoch on the answers with slips, and on some other sentences.
_MOST_REVISIONS = 2
_MISSED_COPIES = 12
_OTHERS_IN_A_REVISION = 800
_REVISION_RATE = 3e-4

# A band starts as wide as the source's, or at this width for a new attribute, and grows in steps.
_NEW_ATTRIBUTE_BAND = 3.0
_BAND_STEP = 0.25
_WIDEST_BAND = 8.0
# The share of the held-out mentions that may have a slip outside the band.
_ALLOWED_SLIP_SHARE = 0.002
# How far inside the band a slip on an answer must be.
_ANSWER_MARGIN = 0.5


def add_student(network: OnePassNetwork, learner: QuickLearner) -> None:
    """Give a taught network a student, if its source had one to start from.

    network: The taught network, which is changed.
    learner: The quick learner, which has the source, the pool and the answers.
    """
    source = learner.source.network
    if not isinstance(source, OnePassNetwork) or source.student is None:
        return
    attributes = network.attributes
    distillation = _Distillation(network, learner)
    student = source.student.clone().to(network.device)
    student.add_attributes(attributes)
    student.encoder.module.switch_off_dropout()

    source_bands = source.student.settings["band"]
    narrowest_bands = [source_bands.get(name, _NEW_ATTRIBUTE_BAND) for name in attributes]
    distillation.train(student, narrowest_bands)
    student.to("cpu")

    held_out_slips = distillation.held_out_slips(student)
    answer_slips = distillation.answer_slips(student)
    bands = {}
    for column, name in enumerate(attributes):
        band = narrowest_bands[column]
        # With no corrections the source's band still holds, as it was set on far more mentions.
        if name in learner.attributes and learner.corrections(name):
            band = _widen_to_catch(band, held_out_slips[:, column])
        band = max(band, answer_slips[:, column].max(initial=0) + _ANSWER_MARGIN)
        bands[name] = round(float(band), 2)
    student.settings["band"] = bands
    # The student has learned calibrated log-odds, but the network will calibrate them again. So
    # they are first multiplied by the network's temperatures.
    student.settings["scale"] = {name: network.temperature(name) for name in attributes}
    network.student = student
    network.projection = source.projection
    network.forget_copies()


def _widen_to_catch(band: float, slips: np.ndarray) -> float:
    """Widen a band until few of the held-out mentions have a slip outside it."""
    allowed = _ALLOWED_SLIP_SHARE * len(slips)
    while band < _WIDEST_BAND and np.count_nonzero(slips >= band) > allowed:
        band += _BAND_STEP
    return band


class _Distillation:
    """The taught network's log-odds for the pool, on which a student is trained and checked."""

    def __init__(self, teacher: MentionNetwork, learner: QuickLearner) -> None:
        self._attributes = teacher.attributes
        self._seed = learner.seed
        self._rng = random.Random(learner.seed)
        # The pool has few sentences with a newly taught wording. Without the made-up sentences, a
        # student would be sure of the old label in every other sentence with that wording.
        mentions = [*learner.pool.mentions, *around_changes(learner, self._rng)]
        self._contexts = [mention.context for mention in mentions]
        self._teacher_log_odds = read_mentions(teacher, self._contexts).log_odds

        self._items: list[TrainingItem] = []
        self._item_by_answer: dict[int, TrainingItem] = {}
        self._held_out: list[int] = []
        for context, indices in group_by_sentence(self._contexts):
            answered = [index for index in indices if index in learner.answers]
            if not answered and self._rng.random() < _HELD_OUT_SHARE:
                self._held_out += indices
                continue
            item = TrainingItem(context, self._soft_targets(indices))
            copies = _ANSWER_COPIES if answered else 1
            self._items += [item] * copies
            for index in answered:
                self._item_by_answer[index] = item

        # For each answer and attribute, whether the user gave a label.
        answers = [learner.answers[index] for index in self._item_by_answer]
        self._is_given = np.array(
            [[name in answer for name in self._attributes] for answer in answers]
        )

    def _soft_targets(self, indices: list[int]) -> tuple[dict[str, Target], ...]:
        targets = []
        for row in sigmoid(self._teacher_log_odds[indices] / SOFTNESS).tolist():
            probabilities = zip(self._attributes, row, strict=True)
            targets.append({name: Target(probability) for name, probability in probabilities})
        return tuple(targets)

    def train(self, student: MentionNetwork, bands: Sequence[float]) -> None:
        """Train on all the items, and then on the answers whose slips the `bands` would miss."""
        self._fit(student, self._items, epochs=_EPOCHS, learn_rate=_LEARN_RATE)
        # One slip on an answer would widen a band and slow every note. Training more is cheaper.
        for _ in range(_MOST_REVISIONS):
            is_missed = (self.answer_slips(student) + _ANSWER_MARGIN > bands).any(axis=1)
            if not is_missed.any():
                break
            missed = list(compress(self._item_by_answer.values(), is_missed))
            others = self._rng.sample(self._items, min(len(self._items), _OTHERS_IN_A_REVISION))
            items = missed * _MISSED_COPIES + others
            self._fit(student, items, epochs=1, learn_rate=_REVISION_RATE)

    def _fit(
        self, student: MentionNetwork, items: list[TrainingItem], *, epochs: int, learn_rate: float
    ) -> None:
        fine_tune(
            student,
            items,
            softness=SOFTNESS,
            epochs=epochs,
            batch_size=_BATCH_SIZE,
            learn_rate=learn_rate,
            seed=self._seed,
            title="Teaching the student",
        )

    def held_out_slips(self, student: MentionNetwork) -> np.ndarray:
        return self._slips(student, self._held_out)

    def answer_slips(self, student: MentionNetwork) -> np.ndarray:
        """The slips on the answers, in the attributes that the user labelled."""
        return np.where(self._is_given, self._slips(student, list(self._item_by_answer)), 0)

    def _slips(self, student: MentionNetwork, indices: list[int]) -> np.ndarray:
        """For each mention and attribute: the size of the student's log-odds at a slip, else 0."""
        log_odds = read_mentions(student, [self._contexts[index] for index in indices]).log_odds
        is_slip = (log_odds > 0) != (self._teacher_log_odds[indices] > 0)
        return np.where(is_slip, np.abs(log_odds), 0)
