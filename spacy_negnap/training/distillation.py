"""Teach a small student what a classifier makes of each mention: its logits and its states."""

from collections.abc import Sequence

import numpy as np
import torch
from spacy.util import minibatch
from tqdm import tqdm

from ..ml.arrays import Array, range_means
from ..ml.mention.cue_head import UNKNOWN_COLUMN, Target
from ..ml.mention.encoded import EncodedBatch
from ..ml.mention.items import TrainingItem
from ..ml.mention.network import stored_name
from ..ml.mention.one_pass import OnePassNetwork
from ..ml.mention.predictions import MentionPredictions
from ..ml.student import DOUBTS_ALL
from ..text.contexts import Context
from .checkpoints import Checkpoint
from .hard_examples import HardExamples, piece_count
from .loop import fit
from .students import LEARN_RATE, drop_student, new_student

#: Log-odds are divided by this, so that the student also learns how sure a sure teacher is.
SOFTNESS = 2.0

_HEAD_WIDTH = 48
# How much the loss on hidden states counts, beside the loss on logits.
_STATES_WEIGHT = 1.0
_CONTEXTS_AT_ONCE = 1024
# Wordpieces are counted in a sample of at most this many contexts.
_CONTEXTS_TO_COUNT = 5000


def distil(
    teacher: OnePassNetwork,
    contexts: Sequence[Context],
    *,
    epochs: int,
    batch_size: int,
    candidates: int,
    seed: int,
    device: str = "cpu",
    checkpoint: Checkpoint | None = None,
) -> None:
    """Give a network a new student, which doubts every answer until `bands.set_bands` is called.

    teacher: A calibrated network. Any student that it has is replaced.
    contexts: What the student learns on. They need no labels.
    epochs: The number of passes over the contexts.
    batch_size: The number of contexts that each step trains on.
    candidates: Each step picks its contexts as the hardest of this many times `batch_size`.
    seed: The seed for the student's first weights and for the batches.
    device: PyTorch's name for the device that the student trains on.
    checkpoint: Where the training is saved now and then, and resumed from.
    """
    drop_student(teacher)
    contexts = list(dict.fromkeys(contexts))
    items, teacher_states = _run_teacher(teacher, contexts)

    torch.manual_seed(seed)
    student = _untrained_student(teacher, contexts).to(device)
    # Makes the student's states as wide as the teacher's, so that the two can be compared.
    widening = torch.nn.Linear(student.width, teacher.width).to(device)
    pick_hardest = HardExamples(student, batch_size, seed)

    def losses(offered: list[TrainingItem]) -> dict[str, torch.Tensor]:
        batch = pick_hardest(offered)
        encoded = student.encode(item.context for item in batch)
        logits, states = student.forward(encoded)
        wanted = states.new_tensor(np.concatenate([teacher_states[item.context] for item in batch]))
        similarity = torch.cosine_similarity(widening(_mention_means(states, encoded)), wanted)
        return {
            "logits": student.loss(logits, batch, softness=SOFTNESS),
            "states": _STATES_WEIGHT * (1 - similarity).mean(),
        }

    fit(
        student,
        items,
        losses,
        length=piece_count(student),
        epochs=epochs,
        batch_size=batch_size * candidates,
        learn_rate=LEARN_RATE,
        seed=seed,
        title="Distilling",
        extra_groups=[{"params": list(widening.parameters()), "lr": LEARN_RATE}],
        checkpoint=checkpoint,
    )
    _attach_student(teacher, student.to("cpu"))


def _untrained_student(teacher: OnePassNetwork, contexts: list[Context]) -> OnePassNetwork:
    stride = len(contexts) // _CONTEXTS_TO_COUNT + 1
    sample = [pieces.ids for pieces in teacher.to_pieces(contexts[::stride])]
    # In training the student's scores are as soft as its targets, so that the two can be compared.
    changes = {"head_width": _HEAD_WIDTH} | _temperature_settings(teacher, SOFTNESS)
    return new_student(teacher, sample, changes)


def _attach_student(teacher: OnePassNetwork, student: OnePassNetwork) -> None:
    attributes = teacher.attributes
    student.settings |= _temperature_settings(teacher, 1.0)
    student.settings["scale"] = {name: teacher.temperature(name) for name in attributes}
    student.settings["band"] = dict.fromkeys(attributes, DOUBTS_ALL)
    teacher.student = student
    teacher.forget_copies()


def _run_teacher(
    teacher: OnePassNetwork, contexts: list[Context]
) -> tuple[list[TrainingItem], dict[Context, np.ndarray]]:
    """Find what the student is to imitate.

    RETURNS: An item for each context, whose targets are the teacher's answers. And by context, the
        teacher's mean hidden state for each mention.
    """
    items = []
    states_by_context = {}
    by_length = sorted(contexts, key=lambda context: len(context.text))
    progress = tqdm(by_length, "Reading", unit="text", mininterval=2)
    for batch in minibatch(progress, _CONTEXTS_AT_ONCE):
        encoded = teacher.encode(batch)
        states = teacher.hidden_states(encoded)
        targets = _soft_targets(teacher, teacher.apply_heads(states, encoded))
        means = _mention_means(states, encoded).astype(np.float16)
        start = 0
        for context in batch:
            end = start + len(context.mentions)
            items.append(TrainingItem(context, tuple(targets[start:end])))
            states_by_context[context] = means[start:end]
            start = end
    return items, states_by_context


def _soft_targets(
    teacher: OnePassNetwork, predictions: MentionPredictions
) -> list[dict[str, Target]]:
    """Each mention's targets by attribute: the softened score and, if it is over 0.5, the cue."""
    attributes = teacher.attributes
    softened = predictions._replace(log_odds=predictions.log_odds / SOFTNESS)
    scores = teacher.calibrated(softened, attributes).scores
    # The first column of logits is for no cue, so a cue's column is one more than its index.
    columns = np.where(scores > 0.5, predictions.cues + 1, UNKNOWN_COLUMN)
    by_mention = []
    for its_scores, its_columns in zip(scores.tolist(), columns.tolist(), strict=True):
        targets = {}
        for attribute, score, column in zip(attributes, its_scores, its_columns, strict=True):
            targets[attribute] = Target(score, column)
        by_mention.append(targets)
    return by_mention


def _mention_means(states: Array, encoded: EncodedBatch) -> Array:
    starts, ends = np.array(encoded.mentions).T
    return range_means(states, starts, ends)


def _temperature_settings(network: OnePassNetwork, value: float) -> dict[str, float]:
    return {stored_name(attribute, "temperature"): value for attribute in network.attributes}
