"""Teach a small student what a classifier makes of each mention: its logits and its states."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import torch
from spacy.util import minibatch
from tqdm import tqdm

from ..errors import NegnapError
from ..ml.arrays import range_means
from ..ml.encoder import weights
from ..ml.encoder.backbone import Encoder
from ..ml.encoder.onnx_graph import WORDS
from ..ml.mention.cue_head import Target
from ..ml.mention.items import Item
from ..ml.mention.network import Encoded, own
from ..ml.mention.one_pass import DOUBTS_ALL, OnePassNetwork
from ..text.contexts import Context
from .hard_examples import HardExamples, piece_count
from .loop import fit

_WIDTH = 160
_SHAPE = {
    "intermediate_size": 320,
    "num_hidden_layers": 3,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
    # BERT's 0.02 is meant for wide layers. Attention this narrow is slow to start from it.
    "initializer_range": 0.06,
}
_HEAD_WIDTH, _ATTENTION_WIDTH = 48, 32
_LEARN_RATE = 1.5e-3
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
    if not isinstance(teacher, OnePassNetwork) or not teacher.encoder.runs_fast:
        raise NegnapError("Only a one-pass model that runs in int8 on a CPU can have a student.")
    teacher.student = None
    teacher.forget_copies()
    contexts = list(dict.fromkeys(contexts))
    items, their_states = _read_by(teacher, contexts)
    torch.manual_seed(seed)
    teacher.projection = _projection(teacher, contexts)
    student = _new_student(teacher).to(device)
    widening = torch.nn.Linear(student.width, teacher.width).to(device)
    hardest = HardExamples(student, batch_size, seed)

    def losses(batch: list[Item]) -> dict[str, torch.Tensor]:
        batch = hardest(batch)
        encoded = student.encode(item.context for item in batch)
        tables, states = student.score(encoded)
        wanted = states.new_tensor(np.concatenate([their_states[item.context] for item in batch]))
        alike = torch.cosine_similarity(widening(_mention_means(states, encoded)), wanted)
        return {
            "logits": student.loss(tables, batch, softness=SOFTNESS),
            "states": _STATES_WEIGHT * (1 - alike).mean(),
        }

    fit(
        student,
        items,
        losses,
        length=piece_count(student),
        batch_size=batch_size * candidates,
        learn_rate=_LEARN_RATE,
        seed=seed,
        title="Distilling",
        extra_groups=[{"params": list(widening.parameters()), "lr": _LEARN_RATE}],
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
) -> tuple[list[Item], dict[Context, np.ndarray]]:
    """Items with the teacher's softened scores and its cues, and each one's mentions' states."""
    attributes = teacher.attributes
    items: list[Item] = []
    their_states: dict[Context, np.ndarray] = {}
    by_length = sorted(contexts, key=lambda context: len(context.text))
    for batch in minibatch(
        tqdm(by_length, "Reading", unit="text", mininterval=2), _CONTEXTS_AT_ONCE
    ):
        encoded = teacher.encode(batch)
        states = teacher.states(encoded)
        judged = teacher.judge_states(states, encoded)
        judged[..., 0] /= SOFTNESS
        scores, places = teacher.calibrated(judged, attributes)
        columns = np.where(scores > 0.5, places + 1, -1)
        targets = (
            dict(zip(attributes, map(Target, its_scores, its_columns), strict=True))
            for its_scores, its_columns in zip(scores.tolist(), columns.tolist(), strict=True)
        )
        items += [Item(c, tuple(islice(targets, len(c.mentions)))) for c in batch]
        ends = np.cumsum([len(context.mentions) for context in batch])
        means = _mention_means(states, encoded).astype(np.float16)
        their_states.update(zip(batch, np.split(means, ends[:-1]), strict=True))
    return items, their_states


def _mention_means(states: Any, encoded: Encoded) -> Any:
    return range_means(states, *np.array(encoded.mentions).T)


def _projection(teacher: OnePassNetwork, contexts: Sequence[Context]) -> np.ndarray:
    """The main directions of the word embeddings, with frequent words counting for more."""
    words = teacher.projected_words(np.eye(teacher.width, dtype=np.float32))
    sample = teacher.read(contexts[:: len(contexts) // _CONTEXTS_TO_COUNT + 1])
    counts = np.bincount(np.concatenate([reading.ids for reading in sample]), minlength=len(words))
    _, directions = np.linalg.eigh(np.cov(words.T, aweights=np.sqrt(counts) + 0.01))
    return np.ascontiguousarray(directions[:, ::-1][:, :_WIDTH], np.float32)


def _new_student(teacher: OnePassNetwork) -> OnePassNetwork:
    width = teacher.projection.shape[1]
    widths = {"hidden_size": width, "num_attention_heads": max(1, width // _ATTENTION_WIDTH)}
    shape = {"config": teacher.encoder.settings["config"] | _SHAPE | widths}
    sizes = {"width": width, "embedding_width": width}
    encoder = Encoder(teacher.encoder.settings | shape | sizes, teacher.encoder.wordpieces)
    taught = weights.widen(teacher.encoder.tensors)
    tables = [name for name in taught if name.endswith(("_embeddings.weight", "features.weight"))]
    projected = {name: taught[name] @ teacher.projection for name in tables}
    projected[f"backbone.{WORDS}"] = teacher.projected_words(teacher.projection)
    encoder.replace_tensors(encoder.tensors | projected)
    # While it trains its scores are as soft as its targets, so that the two can be compared.
    changes = {"head_width": _HEAD_WIDTH, "new_layer_boost": 1.0}
    return OnePassNetwork(teacher.settings | changes | _temperatures(teacher, SOFTNESS), encoder)


def _temperatures(network: OnePassNetwork, value: float) -> dict[str, float]:
    return {own(attribute, "temperature"): value for attribute in network.attributes}
