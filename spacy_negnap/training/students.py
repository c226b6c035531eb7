"""An untrained student for a network: narrow and shallow, with its teacher's word meanings."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import NegnapError
from ..ml.arrays import Ints
from ..ml.encoder import weights
from ..ml.encoder.backbone import Encoder
from ..ml.encoder.onnx_graph import WORDS
from ..ml.network import Network
from ..ml.student import WithStudent

#: The highest learning rate for a new student.
LEARN_RATE = 1.5e-3

_WIDTH = 160
_WIDTH_OF_ATTENTION_HEAD = 32
# Where a student's Hugging Face config differs from its teacher's, apart from the widths above.
_CONFIG_CHANGES = {
    "intermediate_size": 320,
    "num_hidden_layers": 3,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
    # BERT's 0.02 is meant for wide layers. Narrow attention learns slowly from so small a start.
    "initializer_range": 0.06,
}


def drop_student(teacher: Network) -> None:
    """Remove any student that a network has, so that the network answers alone and can teach.

    teacher: A network that is to get a new student. If it cannot have one, this raises.
    """
    if not isinstance(teacher, WithStudent) or not teacher.encoder.runs_fast:
        raise NegnapError("Only a one-pass model that runs in int8 on a CPU can have a student.")
    teacher.student = None
    teacher.forget_copies()


def new_student(teacher: WithStudent, sample: Iterable[Ints], changes: dict[str, Any]) -> Any:
    """Make an untrained student, and give the teacher the `projection` that goes with it.

    teacher: The network that the student will learn from.
    sample: The wordpiece ids of some texts like those that the student will read.
    changes: The settings in which the student differs from the teacher.
    RETURNS: A network of the teacher's class.
    """
    teacher.projection = _projection(teacher, sample)
    encoder = _narrow_encoder(teacher.encoder, width=teacher.projection.shape[1])
    encoder.replace_tensors(encoder.tensors | _projected_embeddings(teacher))
    settings = teacher.settings | {"new_layer_boost": 1.0} | changes
    return type(teacher)(settings, encoder)


def _projection(teacher: WithStudent, sample: Iterable[Ints]) -> np.ndarray:
    """The principal components of the word embeddings, with frequent words counting for more."""
    embeddings = teacher.projected_words(np.eye(teacher.encoder.width, dtype=np.float32))
    counts = np.bincount(np.concatenate(list(sample)), minlength=len(embeddings))
    covariance = np.cov(embeddings.T, aweights=np.sqrt(counts) + 0.01)
    _, components = np.linalg.eigh(covariance)
    largest_first = components[:, ::-1]
    return np.ascontiguousarray(largest_first[:, :_WIDTH], np.float32)


def _narrow_encoder(wide: Encoder, *, width: int) -> Encoder:
    """A small encoder with random weights, which has the same wordpieces as the given one."""
    config = wide.settings["config"] | _CONFIG_CHANGES
    config["hidden_size"] = width
    config["num_attention_heads"] = max(1, width // _WIDTH_OF_ATTENTION_HEAD)
    settings = wide.settings | {"config": config, "width": width, "embedding_width": width}
    return Encoder(settings, wide.wordpieces)


def _projected_embeddings(teacher: WithStudent) -> weights.Tensors:
    """Every embedding table of the teacher's encoder, at the student's width."""
    projected = {}
    for name, tensor in weights.decompress(teacher.encoder.tensors).items():
        if name.endswith(("_embeddings.weight", "features.weight")):
            projected[name] = tensor @ teacher.projection
    # A saved student's word embeddings are computed this way when it is loaded.
    projected[f"backbone.{WORDS}"] = teacher.projected_words(teacher.projection)
    return projected
