"""Give a scope model a small student, which answers where it is sure."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch

from ..ml.pausable import finish
from ..ml.scope.cells import instances
from ..ml.scope.one_pass import OnePassScope
from ..ml.student import DOUBTS_ALL
from ..types import NegationCells, Sentence
from .loop import fit
from .students import LEARN_RATE, drop_student, new_student

_HELD_OUT_SHARE = 0.05
_BATCH_SIZE, _INSTANCES_AT_ONCE, _PASSAGES_TO_COUNT = 64, 512, 5000
_BANDS = np.arange(0.5, 10, 0.25).tolist()


def distil_scopes(
    teacher: OnePassScope,
    passages: Sequence[Sentence],
    *,
    tolerance: float,
    epochs: int,
    seed: int,
    device: str = "cpu",
) -> float:
    """Train a student on the teacher's negations. Gives the share of candidates that it passes on.

    passages: of notes, as the component reads them. They need no labels.
    tolerance: the share of held-out candidates that may get another answer than the teacher's.
    device: where the student trains.
    """
    drop_student(teacher)
    shuffled = random.Random(seed).sample(list(passages), len(passages))
    held_count = max(1, int(_HELD_OUT_SHARE * len(shuffled)))
    held_out, taught = shuffled[:held_count], teacher.predict(shuffled[held_count:], own_cues=True)

    torch.manual_seed(seed)
    texts = (" ".join(passage.words) for passage in taught[:_PASSAGES_TO_COUNT])
    sample = (teacher.encoder.wordpieces(text).ids for text in texts)
    student = new_student(teacher, sample, {"inside_bias": 0.0}).to(device)
    fit(
        student,
        student.training_instances(taught),
        lambda batch: {"loss": student(batch)},
        length=lambda instance: len(instance[0].words),
        epochs=epochs,
        batch_size=_BATCH_SIZE,
        learn_rate=LEARN_RATE,
        seed=seed,
        title="Distilling",
    )
    student.to("cpu")

    sureness, differs = _compared(teacher, student, held_out)
    fitting = (band for band in _BANDS if np.mean(differs & (sureness >= band)) <= tolerance)
    student.settings["band"] = next(fitting, DOUBTS_ALL)
    teacher.student = student
    return float(np.mean(sureness < student.settings["band"]))


def _compared(
    teacher: OnePassScope, student: Any, passages: Sequence[Sentence]
) -> tuple[np.ndarray, np.ndarray]:
    """For each candidate, how sure the student is, and whether the teacher answers otherwise."""
    marked = (
        replace(passage, negations=[NegationCells(cue) for cue in teacher.candidates(passage)])
        for passage in passages
    )
    sureness, differs = [], []
    for batch in minibatch(teacher.windows(instances(marked)), _INSTANCES_AT_ONCE):
        scores = finish(student.scoring(batch))
        found = student.judge(batch, scores)
        sureness += student.sureness(batch, scores, found).tolist()
        differs += [a != b for a, b in zip(found, finish(teacher.judging(batch)), strict=True)]
    return np.array(sureness), np.array(differs)
