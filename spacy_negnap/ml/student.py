"""A network may have a student: a small copy that answers first, and passes on what it doubts."""

from typing import Any

import numpy as np

from .encoder import weights
from .encoder.onnx_graph import WORDS
from .network import Network

#: A band of log-odds so wide that a student doubts every answer.
DOUBTS_ALL = 1e4

# How the names of the student's tensors begin in a saved network.
_STUDENT = "student."
_WORD_TABLE = f"encoder.backbone.{WORDS}"
_WORDS_AT_ONCE = 4096


class WithStudent(Network):
    """A network that can hold a `student` of its own class, and saves it.

    Any training drops the student, since the old weights taught it. The student's word embeddings
    are not stored: they are this network's times the matrix `projection`.
    """

    student: Any = None
    projection: np.ndarray

    def mark_updated(self) -> None:
        super().mark_updated()
        self.student = None

    def projected_words(self, projection: np.ndarray) -> np.ndarray:
        """This network's word embeddings times a matrix.

        projection: A row for each dimension of the embeddings.
        """
        name = f"backbone.{WORDS}"
        words = self.encoder.tensors[name]
        # The table may be in int8, so it is converted a part at a time to save memory.
        parts = np.array_split(words, len(words) // _WORDS_AT_ONCE + 1)
        projected = np.concatenate([part.astype(np.float32) @ projection for part in parts])
        scales = self.encoder.tensors.get(name + weights.SCALE_SUFFIX)
        if scales is not None:
            projected *= scales[:, None]
        return projected

    def describe(self) -> tuple[dict[str, Any], weights.Tensors]:
        description, tensors = super().describe()
        if self.student is None:
            return description, tensors
        student_description, student_tensors = self.student.describe()
        stored = {name: tensor for name, tensor in student_tensors.items() if name != _WORD_TABLE}
        stored["projection"] = self.projection
        description = description | {"student": student_description}
        return description, tensors | weights.prefixed(_STUDENT, stored)

    @classmethod
    def restore(cls, description: dict[str, Any], tensors: weights.Tensors, wordpieces: Any) -> Any:
        network = super().restore(description, weights.not_under(_STUDENT, tensors), wordpieces)
        if student_description := description.get("student"):
            student_tensors = weights.under(_STUDENT, tensors)
            network.projection = student_tensors.pop("projection")
            student_tensors[_WORD_TABLE] = network.projected_words(network.projection)
            network.student = super().restore(student_description, student_tensors, wordpieces)
        return network
