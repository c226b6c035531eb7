"""A network that may have a student: a small copy that answers first, and passes on its doubts."""

from typing import Any

import numpy as np

from .encoder import weights
from .encoder.onnx_graph import WORDS
from .network import Network

#: A band within which a student doubts every answer.
DOUBTS_ALL = 1e4
_STUDENT = "student."
_WORD_TABLE = f"encoder.backbone.{WORDS}"
_WORDS_AT_ONCE = 4096


class WithStudent(Network):
    """The student is of the same class. Any training drops it, as the old weights taught it.

    Its word embeddings are not stored, since they are this network's times `projection`.
    """

    student: Any = None
    projection: np.ndarray

    def mark_updated(self) -> None:
        super().mark_updated()
        self.student = None

    def projected_words(self, projection: np.ndarray) -> np.ndarray:
        """The word embeddings times a matrix."""
        words = self.encoder.tensors[f"backbone.{WORDS}"]
        scale = self.encoder.tensors.get(f"backbone.{WORDS}{weights.SCALE_SUFFIX}", np.float32(1))
        parts = np.array_split(words, len(words) // _WORDS_AT_ONCE + 1)
        projected = np.concatenate([part.astype(np.float32) @ projection for part in parts])
        projected *= np.reshape(scale, (-1, 1))
        return projected

    def describe(self) -> tuple[dict[str, Any], weights.Tensors]:
        description, tensors = super().describe()
        if self.student is None:
            return description, tensors
        student, its_tensors = self.student.describe()
        stored = {name: t for name, t in its_tensors.items() if name != _WORD_TABLE}
        stored["projection"] = self.projection
        return description | {"student": student}, tensors | weights.prefixed(_STUDENT, stored)

    @classmethod
    def restore(cls, description: dict[str, Any], tensors: weights.Tensors, wordpieces: Any) -> Any:
        own = {name: tensor for name, tensor in tensors.items() if not name.startswith(_STUDENT)}
        network = super().restore(description, own, wordpieces)
        if student := description.get("student"):
            stored = weights.under(_STUDENT, tensors)
            network.projection = stored.pop("projection")
            stored[_WORD_TABLE] = network.projected_words(network.projection)
            network.student = super().restore(student, stored, wordpieces)
        return network
