"""Teach a small student a classifier's scores, and find how sure it must be to answer alone."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch

from ..errors import NegnapError
from ..ml.encoder import weights
from ..ml.encoder.backbone import Encoder
from ..ml.encoder.int8_runtime import WORDS
from ..ml.mention.cue_head import Target
from ..ml.mention.items import Item
from ..ml.mention.network import own
from ..ml.mention.one_pass import OnePassNetwork
from ..scoring.mentions import score_labels
from ..text.contexts import Context
from .mention_items import fine_tune

_WIDTH = 128
_SHAPE = {
    "hidden_size": _WIDTH,
    "intermediate_size": 256,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "hidden_dropout_prob": 0.1,
    "attention_probs_dropout_prob": 0.0,
    # BERT's 0.02 is meant for wide layers. Attention this narrow is slow to start from it.
    "initializer_range": 0.06,
}
_HEAD_WIDTH = 48
_BATCH_SIZE, _LEARN_RATE = 128, 2e-3
_CONTEXTS_TO_COUNT = 5000
# Below 4, which is a score of 0.98, a student slips on wordings that the dev set lacks.
LEAST_BAND = 4.0
_WIDEST_BAND, _BAND_STEP = 10, 0.5
_DOUBTS_ALL = 1e4


def distil(
    teacher: OnePassNetwork,
    items: Sequence[Item],
    *,
    seed: int,
    device: str = "cpu",
    **settings: Any,
) -> None:
    """Give a calibrated network a student that doubts everything, until `set_bands`.

    Items that have labels keep them, which saves running the teacher. The rest get its scores.
    The student trains on `device`, with `settings` for `fit` such as `epochs`.
    """
    if not isinstance(teacher, OnePassNetwork) or not teacher.encoder.runs_fast:
        raise NegnapError("Only a one-pass model that runs in int8 on a CPU can have a student.")
    attributes = teacher.attributes
    teacher.student = None
    teacher.forget_copies()
    unlabelled = list(dict.fromkeys(item.context for item in items if not any(item.targets)))
    items = [*(item for item in items if any(item.targets)), *_taught(teacher, unlabelled)]
    torch.manual_seed(seed)
    teacher.projection = _projection(teacher, [item.context for item in items])
    student = _new_student(teacher)
    defaults = {"batch_size": _BATCH_SIZE, "learn_rate": _LEARN_RATE, "title": "Distilling"}
    fine_tune(student.to(device), items, seed=seed, **(defaults | settings))
    student.to("cpu")
    student.settings["scale"] = {a: teacher.temperature(a) for a in attributes}
    student.settings["band"] = dict.fromkeys(attributes, _DOUBTS_ALL)
    teacher.student = student
    teacher.forget_copies()


def set_bands(
    teacher: OnePassNetwork, items: Sequence[Item], *, tolerance: float, least: float = LEAST_BAND
) -> None:
    """Give each attribute the narrowest band, from `least` up, that suits the labelled `items`.

    A band suits them if it costs at most `tolerance` of F1.
    """
    bands = np.arange(least, _WIDEST_BAND, _BAND_STEP).tolist()
    student, teacher.student = teacher.student, None
    assert student is not None
    teacher.forget_copies()
    contexts = [item.context for item in items]
    targets = [target for item in items for target in item.targets]
    full, quick = (n.decide(contexts, teacher.attributes).scores for n in (teacher, student))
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
    return _DOUBTS_ALL


def _taught(teacher: OnePassNetwork, contexts: list[Context]) -> list[Item]:
    """Items whose targets are the teacher's scores, with its cue where an attribute holds."""
    scores, places = teacher.decide(contexts, teacher.attributes)
    columns = np.where(scores > 0.5, places + 1, -1)
    targets = (
        dict(zip(teacher.attributes, map(Target, its_scores, its_columns), strict=True))
        for its_scores, its_columns in zip(scores.tolist(), columns.tolist(), strict=True)
    )
    return [Item(context, tuple(islice(targets, len(context.mentions)))) for context in contexts]


def _projection(teacher: OnePassNetwork, contexts: Sequence[Context]) -> np.ndarray:
    """The main directions of the word embeddings, with frequent words counting for more."""
    words = teacher.projected_words(np.eye(teacher.width, dtype=np.float32))
    sample = contexts[:: len(contexts) // _CONTEXTS_TO_COUNT + 1]
    counts = np.bincount(
        np.concatenate([teacher.read(c).ids for c in sample]), minlength=len(words)
    )
    _, directions = np.linalg.eigh(np.cov(words.T, aweights=np.sqrt(counts) + 0.01))
    return np.ascontiguousarray(directions[:, ::-1][:, :_WIDTH], np.float32)


def _new_student(teacher: OnePassNetwork) -> OnePassNetwork:
    width = teacher.projection.shape[1]
    shape = {"config": teacher.encoder.settings["config"] | _SHAPE | {"hidden_size": width}}
    sizes = {"width": width, "embedding_width": width}
    encoder = Encoder(teacher.encoder.settings | shape | sizes, teacher.encoder.wordpieces)
    taught = weights.widen(teacher.encoder.tensors)
    tables = [name for name in taught if name.endswith(("_embeddings.weight", "features.weight"))]
    projected = {name: taught[name] @ teacher.projection for name in tables}
    projected[f"backbone.{WORDS}"] = teacher.projected_words(teacher.projection)
    encoder.replace_tensors(encoder.tensors | projected)
    temperatures = {own(attribute, "temperature"): 1.0 for attribute in teacher.attributes}
    changes = {"head_width": _HEAD_WIDTH, "new_layer_boost": 1.0, **temperatures}
    return OnePassNetwork(teacher.settings | changes, encoder)
