"""Teach a small student what a classifier makes of each mention: its logits and its states."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch
from tqdm import tqdm

from ..ml.arrays import range_means
from ..ml.mention.cue_head import UNKNOWN_COLUMN, Target
from ..ml.mention.encoded import EncodedBatch
from ..ml.mention.items import TrainingItem
from ..ml.mention.network import stored_name
from ..ml.mention.one_pass import OnePassNetwork
from ..ml.student import DOUBTS_ALL
from ..text.contexts import Context
from .hard_examples import HardExamples, piece_count
from .loop import fit
from .students import LEARN_RATE, drop_student, new_student

_HEAD_WIDTH = 48
#: Log-odds are divided by this, so that the student also learns how sure a sure teacher is.
SOFTNESS = 2.0
_STATES_WEIGHT = 1.0
_CONTEXTS_AT_ONCE, _CONTEXTS_TO_COUNT = 1024, 5000


def distil(
    teacher: OnePassNetwork,
    contexts: Sequence[Context],
    *,
    batch_size: int,
    candidates: int,
    seed: int,
    device: str = "cpu",
    **settings: Any,
) -> None:
    """Give a calibrated network a student that doubts everything, until `bands.set_bands`.

    contexts: what the student learns on. They need no labels.
    batch_size, candidates: each step trains on the hardest `batch_size` of `candidates` times as
        many contexts.
    device: where the student trains.
    settings: those of `fit`, such as `epochs`.
    """
    drop_student(teacher)
    contexts = list(dict.fromkeys(contexts))
    items, their_states = _read_by(teacher, contexts)
    torch.manual_seed(seed)
    sample = teacher.to_pieces(contexts[:: len(contexts) // _CONTEXTS_TO_COUNT + 1])
    # While it trains its scores are as soft as its targets, so that the two can be compared.
    changes = {"head_width": _HEAD_WIDTH} | _temperatures(teacher, SOFTNESS)
    student = new_student(teacher, (pieces.ids for pieces in sample), changes).to(device)
    widening = torch.nn.Linear(student.width, teacher.width).to(device)
    hardest = HardExamples(student, batch_size, seed)

    def losses(batch: list[TrainingItem]) -> dict[str, torch.Tensor]:
        batch = hardest(batch)
        encoded = student.encode(item.context for item in batch)
        logits, states = student.forward(encoded)
        wanted = states.new_tensor(np.concatenate([their_states[item.context] for item in batch]))
        alike = torch.cosine_similarity(widening(_mention_means(states, encoded)), wanted)
        return {
            "logits": student.loss(logits, batch, softness=SOFTNESS),
            "states": _STATES_WEIGHT * (1 - alike).mean(),
        }

    fit(
        student,
        items,
        losses,
        length=piece_count(student),
        batch_size=batch_size * candidates,
        learn_rate=LEARN_RATE,
        seed=seed,
        title="Distilling",
        extra_groups=[{"params": list(widening.parameters()), "lr": LEARN_RATE}],
        **settings,
    )
    student.to("cpu")
    student.settings |= _temperatures(teacher, 1.0)
    student.settings["scale"] = {a: teacher.temperature(a) for a in teacher.attributes}
    student.settings["band"] = dict.fromkeys(teacher.attributes, DOUBTS_ALL)
    teacher.student = student
    teacher.forget_copies()


def _read_by(
    teacher: OnePassNetwork, contexts: list[Context]
) -> tuple[list[TrainingItem], dict[Context, np.ndarray]]:
    """Items with the teacher's softened scores and its cues, and each one's mentions' states."""
    attributes = teacher.attributes
    items: list[TrainingItem] = []
    their_states: dict[Context, np.ndarray] = {}
    by_length = sorted(contexts, key=lambda context: len(context.text))
    for batch in minibatch(
        tqdm(by_length, "Reading", unit="text", mininterval=2), _CONTEXTS_AT_ONCE
    ):
        encoded = teacher.encode(batch)
        states = teacher.hidden_states(encoded)
        predictions = teacher.apply_heads(states, encoded)
        softened = predictions._replace(log_odds=predictions.log_odds / SOFTNESS)
        scores = teacher.calibrated(softened, attributes).scores
        columns = np.where(scores > 0.5, predictions.cues + 1, UNKNOWN_COLUMN)
        targets = (
            dict(zip(attributes, map(Target, its_scores, its_columns), strict=True))
            for its_scores, its_columns in zip(scores.tolist(), columns.tolist(), strict=True)
        )
        items += [TrainingItem(c, tuple(islice(targets, len(c.mentions)))) for c in batch]
        ends = np.cumsum([len(context.mentions) for context in batch])
        means = _mention_means(states, encoded).astype(np.float16)
        their_states.update(zip(batch, np.split(means, ends[:-1]), strict=True))
    return items, their_states


def _mention_means(states: Any, encoded: EncodedBatch) -> Any:
    return range_means(states, *np.array(encoded.mentions).T)


def _temperatures(network: OnePassNetwork, value: float) -> dict[str, float]:
    return {stored_name(attribute, "temperature"): value for attribute in network.attributes}
