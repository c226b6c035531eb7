"""Teach the source's student what the network has learned, so that labelling stays quick."""

import random
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np

from ..ml.arrays import sigmoid
from ..ml.mention.cue_head import Target
from ..ml.mention.items import TrainingItem
from ..ml.mention.one_pass import OnePassNetwork
from ..training.distillation import SOFTNESS
from ..training.mention_items import fine_tune
from .augmentation import around_changes
from .mentions import by_sentence
from .pool import read_mentions
from .quick_learner import Lesson

_EPOCHS, _BATCH_SIZE, _LEARN_RATE = 3, 64, 1e-3
_ANSWER_COPIES = 3
_MOST_REVISIONS, _MISSED_COPIES, _OTHERS_IN_A_REVISION, _REVISION_RATE = 2, 12, 800, 3e-4
# How far inside a band the student's slip on an answer must be.
_MARGIN = 0.5
_HELD_OUT_SHARE = 0.1
# A band is no narrower than the source's, or for a new attribute than the first of these.
_NEW_BAND, _WIDEST_BAND, _BAND_STEP = 3.0, 8.0, 0.25
# The share of held-out mentions that the student may get wrong without passing them on.
_SLIPS = 0.002


def add_student(network: OnePassNetwork, lesson: Lesson) -> None:
    """Give a taught network a student, if its source had one to start from."""
    source = lesson.source.network
    if not isinstance(source, OnePassNetwork) or source.student is None:
        return
    rng, attributes = random.Random(lesson.seed), network.attributes
    # With few sentences of a new wording, a student would be sure of the old label in all others.
    mentions = [*lesson.pool.mentions, *around_changes(lesson, rng)]
    contexts = [mention.context for mention in mentions]
    log_odds = read_mentions(network, contexts).log_odds

    items: list[TrainingItem] = []
    answered: dict[int, TrainingItem] = {}
    held_out: list[int] = []
    for context, places in by_sentence(contexts):
        its_answers = [place for place in places if place in lesson.answers]
        if not its_answers and rng.random() < _HELD_OUT_SHARE:
            held_out += places
            continue
        rows = sigmoid(log_odds[places] / SOFTNESS).tolist()
        targets = tuple(dict(zip(attributes, map(Target, row), strict=True)) for row in rows)
        items += [TrainingItem(context, targets)] * (_ANSWER_COPIES if its_answers else 1)
        answered |= dict.fromkeys(its_answers, items[-1])

    student = source.student.clone().to(network.device)
    student.add_attributes(attributes)
    student.encoder.module.switch_off_dropout()

    def train(chosen: list[TrainingItem], epochs: int, learn_rate: float) -> None:
        loop: dict[str, Any] = {"epochs": epochs, "learn_rate": learn_rate, "seed": lesson.seed}
        loop |= {"batch_size": _BATCH_SIZE, "title": "Teaching the student"}
        fine_tune(student, chosen, softness=SOFTNESS, **loop)

    def slips(places: Sequence[int]) -> np.ndarray:
        """How sure the student is wherever it differs from the network, and elsewhere 0."""
        said = read_mentions(student, [contexts[place] for place in places]).log_odds
        return np.abs(said) * ((said > 0) != (log_odds[list(places)] > 0))

    narrowest = [source.student.settings["band"].get(name, _NEW_BAND) for name in attributes]
    is_given = np.array([[a in lesson.answers[place] for a in attributes] for place in answered])
    train(items, _EPOCHS, _LEARN_RATE)
    # One slip on an answer would widen a band for every note, so it is cheaper to go over it.
    for _ in range(_MOST_REVISIONS):
        is_missed = (slips(list(answered)) * is_given + _MARGIN > narrowest).any(axis=1)
        if not is_missed.any():
            break
        missed = list(compress(answered.values(), is_missed)) * _MISSED_COPIES
        others = rng.sample(items, min(len(items), _OTHERS_IN_A_REVISION))
        train(missed + others, 1, _REVISION_RATE)
    student.to("cpu")

    # Where nothing was corrected the source's band holds, as it was set on far more mentions.
    is_corrected = np.isin(attributes, list(filter(lesson.corrections, lesson.attributes)))
    on_held_out, on_answers = slips(held_out) * is_corrected, slips(list(answered)) * is_given
    bands = map(_band, narrowest, on_held_out.T, on_answers.T)
    student.settings["band"] = dict(zip(attributes, bands, strict=True))
    student.settings["scale"] = {name: network.temperature(name) for name in attributes}
    network.student, network.projection = student, source.projection
    network.forget_copies()


def _band(band: float, held_out: np.ndarray, answers: np.ndarray) -> float:
    """The narrowest, from `band` up, that lets few slips through, and none on an answer."""
    allowed = _SLIPS * len(held_out)
    while band < _WIDEST_BAND and (held_out >= band).sum() > allowed:
        band += _BAND_STEP
    return round(float(max(band, answers.max(initial=0) + _MARGIN)), 2)
