"""How sure a student must be to answer alone."""

from collections.abc import Sequence

import numpy as np

from ..ml.mention.items import TrainingItem
from ..ml.mention.one_pass import OnePassNetwork
from ..ml.student import DOUBTS_ALL
from ..scoring.mentions import score_labels

_WIDEST_BAND, _BAND_STEP = 10, 0.25


def set_bands(
    teacher: OnePassNetwork, items: Sequence[TrainingItem], *, tolerance: float, least: float
) -> None:
    """Give each attribute the narrowest band of log-odds that suits some labelled items.

    teacher: a network with a student.
    tolerance: the most that a band may cost of an attribute's F1.
    least: the narrowest band to try.
    """
    bands = np.arange(least, _WIDEST_BAND, _BAND_STEP).tolist()
    student, teacher.student = teacher.student, None
    assert student is not None
    teacher.forget_copies()
    contexts = [item.context for item in items]
    targets = [target for item in items for target in item.targets]
    full, quick = (n.predict(contexts, teacher.attributes).scores for n in (teacher, student))
    for column, attribute in enumerate(teacher.attributes):
        rows = [row for row, target in enumerate(targets) if attribute in target]
        gold = [targets[row][attribute].label >= 0.5 for row in rows]
        band = _narrowest_band(gold, full[rows, column], quick[rows, column], bands, tolerance)
        student.settings["band"][attribute] = band
    teacher.student = student
    teacher.forget_copies()


def _narrowest_band(
    gold: list[bool], full: np.ndarray, quick: np.ndarray, bands: list[float], tolerance: float
) -> float:
    """With no example of an attribute to go by, the student is never trusted for it."""
    least = score_labels(gold, full >= 0.5).f1 - tolerance
    for band in bands if any(gold) else ():
        doubted = np.minimum(quick, 1 - quick) > 1 / (1 + np.exp(band))
        if score_labels(gold, np.where(doubted, full, quick) >= 0.5).f1 >= least:
            return band
    return DOUBTS_ALL
