"""How sure a student must be to answer alone.

A band is a distance from zero in log-odds. The student passes on any answer that is inside it.
"""

from collections.abc import Sequence

import numpy as np

from ..ml.mention.items import TrainingItem
from ..ml.mention.one_pass import OnePassNetwork
from ..ml.student import DOUBTS_ALL
from ..scoring.mentions import score_labels

_WIDEST_BAND = 10
_BAND_STEP = 0.25


def set_bands(
    teacher: OnePassNetwork, items: Sequence[TrainingItem], *, tolerance: float, least: float
) -> None:
    """Give each attribute the narrowest band that keeps nearly all of the teacher's F1.

    teacher: A network with a student, whose settings get the bands.
    items: Labelled items that neither network was trained on.
    tolerance: How far an attribute's F1 on the items may fall below that of the teacher alone.
    least: The narrowest band to try.
    """
    student = teacher.student
    assert student is not None
    # The student is taken away meanwhile, or it would answer in the teacher's place.
    teacher.student = None
    teacher.forget_copies()

    contexts = [item.context for item in items]
    teacher_scores = teacher.predict(contexts, teacher.attributes).scores
    student_scores = student.predict(contexts, teacher.attributes).scores
    by_mention = [targets for item in items for targets in item.targets]
    bands = np.arange(least, _WIDEST_BAND, _BAND_STEP).tolist()
    for column, attribute in enumerate(teacher.attributes):
        labelled = [index for index, targets in enumerate(by_mention) if attribute in targets]
        gold = [by_mention[index][attribute].label >= 0.5 for index in labelled]
        student.settings["band"][attribute] = _narrowest_band(
            gold,
            teacher_scores[labelled, column],
            student_scores[labelled, column],
            bands,
            tolerance,
        )

    teacher.student = student
    teacher.forget_copies()


def _narrowest_band(
    gold: list[bool],
    teacher_scores: np.ndarray,
    student_scores: np.ndarray,
    bands: list[float],
    tolerance: float,
) -> float:
    # With no example of an attribute to go by, the student is never trusted for it.
    if not any(gold):
        return DOUBTS_ALL
    lowest_f1 = score_labels(gold, teacher_scores >= 0.5).f1 - tolerance
    chance_of_error = np.minimum(student_scores, 1 - student_scores)
    for band in bands:
        is_doubted = chance_of_error > 1 / (1 + np.exp(band))
        scores = np.where(is_doubted, teacher_scores, student_scores)
        if score_labels(gold, scores >= 0.5).f1 >= lowest_f1:
            return band
    return DOUBTS_ALL
