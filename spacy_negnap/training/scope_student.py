"""Give a scope model a small student, which answers where it is sure."""

import random
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from spacy.util import minibatch

from ..ml.pausable import finish
from ..ml.scope.candidates import Passage
from ..ml.scope.cells import instances, word_count
from ..ml.scope.one_pass import OnePassScope
from ..ml.student import DOUBTS_ALL
from ..types import NegationCells
from .loop import fit
from .students import LEARN_RATE, drop_student, new_student

_HELD_OUT_SHARE = 0.05
_BATCH_SIZE = 64
_INSTANCES_AT_ONCE = 512
# How many passages show which pieces are frequent, for the student's word embeddings.
_PASSAGES_TO_COUNT = 5000
# The bands of log-odds to choose from, narrowest first.
_BANDS = np.arange(0.5, 10, 0.25).tolist()


def distil_scopes(
    teacher: OnePassScope,
    passages: Sequence[Passage],
    *,
    tolerance: float,
    epochs: int,
    seed: int,
    device: str = "cpu",
) -> float:
    """Train a student on a teacher's negations, and choose the band within which it doubts.

    teacher: A network that runs in int8 on the CPU. The student replaces any that it has.
    passages: Passages of notes, as the component reads them. They need no labels.
    tolerance: The share of held-out candidates that may get another answer than the teacher's.
    epochs: Passes over the passages that are not held out.
    seed: Decides which passages are held out, the student's first weights and the batches.
    device: Where the student trains.
    RETURNS: The share of held-out candidates that the student passes on to the teacher.
    """
    drop_student(teacher)
    shuffled = random.Random(seed).sample(list(passages), len(passages))
    held_out_count = max(1, int(_HELD_OUT_SHARE * len(shuffled)))
    held_out = shuffled[:held_out_count]
    labelled = teacher.predict(shuffled[held_out_count:], own_cues=True)

    torch.manual_seed(seed)
    texts = (" ".join(passage.words) for passage in labelled[:_PASSAGES_TO_COUNT])
    sample = (teacher.encoder.wordpieces(text).ids for text in texts)
    # The labels already reflect the teacher's bias, so the student must not add it again.
    student = new_student(teacher, sample, {"inside_bias": 0.0}).to(device)
    fit(
        student,
        student.training_instances(labelled),
        lambda batch: {"loss": student(batch)},
        length=word_count,
        epochs=epochs,
        batch_size=_BATCH_SIZE,
        learn_rate=LEARN_RATE,
        seed=seed,
        title="Distilling",
    )
    student.to("cpu")

    sureness, differs = _compare(teacher, student, held_out)
    band = _narrowest_band(sureness, differs, tolerance)
    student.settings["band"] = band
    teacher.student = student
    return float(np.mean(sureness < band))


def _compare(
    teacher: OnePassScope, student: OnePassScope, passages: Sequence[Passage]
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, how sure the student is, and whether the teacher answers otherwise."""
    with_candidates = []
    for passage in passages:
        candidates = [NegationCells(cue) for cue in teacher.find_candidates(passage)]
        with_candidates.append(replace(passage, negations=candidates))
    sureness = []
    differs = []
    for batch in minibatch(teacher.windows(instances(with_candidates)), _INSTANCES_AT_ONCE):
        scores = finish(student.scoring(batch))
        student_answers = student.decode_candidates(batch, scores)
        sureness += student.sureness(batch, scores, student_answers).tolist()
        teacher_answers = finish(teacher.judging(batch))
        for student_answer, teacher_answer in zip(student_answers, teacher_answers, strict=True):
            differs.append(student_answer != teacher_answer)
    return np.array(sureness), np.array(differs)


def _narrowest_band(sureness: np.ndarray, differs: np.ndarray, tolerance: float) -> float:
    """The first band with which the student keeps few enough answers that are not the teacher's."""
    for band in _BANDS:
        is_kept = sureness >= band
        if np.mean(differs & is_kept) <= tolerance:
            return band
    return DOUBTS_ALL
