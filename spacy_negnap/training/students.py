"""An untrained student for a network: narrow and shallow, with its teacher's word meanings."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ..errors import NegnapError
from ..ml.arrays import Ints
from ..ml.encoder import weights
from ..ml.encoder.backbone import Encoder
from ..ml.encoder.onnx_graph import WORDS
from ..ml.student import WithStudent

#: The highest learning rate for a new student.
LEARN_RATE = 1.5e-3
_WIDTH = 160
_SHAPE = {
    "intermediate_size": 320,
    "num_hidden_layers": 3,
    "hidden_dropout_prob": 0.0,
    "attention_probs_dropout_prob": 0.0,
    # BERT's 0.02 is meant for wide layers. Attention this narrow is slow to start from it.
    "initializer_range": 0.06,
}
_ATTENTION_WIDTH = 32


def drop_student(teacher: Any) -> None:
    """Make a network answer alone, so that it can teach. It must be one that can have a student."""
    if not isinstance(teacher, WithStudent) or not teacher.encoder.runs_fast:
        raise NegnapError("Only a one-pass model that runs in int8 on a CPU can have a student.")
    teacher.student = None
    teacher.forget_copies()


def new_student(teacher: WithStudent, sample: Iterable[Ints], changes: dict[str, Any]) -> Any:
    """Make a student, and give the teacher the `projection` that goes with it.

    sample: the pieces of some texts like those that it will read.
    changes: where its settings differ from the teacher's.
    """
    teacher.projection = _projection(teacher, sample)
    width = teacher.projection.shape[1]
    widths = {"hidden_size": width, "num_attention_heads": max(1, width // _ATTENTION_WIDTH)}
    shape = {"config": teacher.encoder.settings["config"] | _SHAPE | widths}
    sizes = {"width": width, "embedding_width": width}
    encoder = Encoder(teacher.encoder.settings | shape | sizes, teacher.encoder.wordpieces)
    taught = weights.decompress(teacher.encoder.tensors)
    tables = [name for name in taught if name.endswith(("_embeddings.weight", "features.weight"))]
    projected = {name: taught[name] @ teacher.projection for name in tables}
    projected[f"backbone.{WORDS}"] = teacher.projected_words(teacher.projection)
    encoder.replace_tensors(encoder.tensors | projected)
    return type(teacher)(teacher.settings | {"new_layer_boost": 1.0} | changes, encoder)


def _projection(teacher: WithStudent, sample: Iterable[Ints]) -> np.ndarray:
    """The main directions of the word embeddings, with frequent words counting for more."""
    words = teacher.projected_words(np.eye(teacher.encoder.width, dtype=np.float32))
    counts = np.bincount(np.concatenate(list(sample)), minlength=len(words))
    _, directions = np.linalg.eigh(np.cov(words.T, aweights=np.sqrt(counts) + 0.01))
    return np.ascontiguousarray(directions[:, ::-1][:, :_WIDTH], np.float32)
