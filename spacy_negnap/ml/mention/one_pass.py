"""The default network, which encodes a context once for all its mentions."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...text.contexts import Context
from ..encoder import weights
from ..encoder.backbone import Encoder
from ..encoder.onnx_graph import WORDS
from ..overlap import Pausable
from .features import FIRST_FEATURES, Reading
from .network import MentionNetwork

#: A band within which a student doubts every answer.
DOUBTS_ALL = 1e4
_HEAD_WIDTH = 128
_STUDENT = "student."
_WORD_TABLE = f"encoder.backbone.{WORDS}"
_WORDS_AT_ONCE = 4096


class OnePassNetwork(MentionNetwork):
    """It may have a `student`: a small copy that answers first, and passes on what it doubts.

    The student's settings give each attribute a `band` of log-odds within which it doubts, and
    a `scale` from its log-odds to this network's. Any training drops it, as it was taught by
    the old weights. Its word embeddings are this network's times `projection`.
    """

    kind = "one_pass"
    student: "OnePassNetwork | None" = None
    projection: np.ndarray

    @classmethod
    def from_pretrained(cls, name: str) -> "OnePassNetwork":
        encoder = Encoder.from_pretrained(name, feature_count=len(FIRST_FEATURES))
        return cls({"head_width": _HEAD_WIDTH, "new_layer_boost": 5.0}, encoder)

    def windows(self, reading: Reading) -> Iterable[tuple[Reading, Sequence[int | None]]]:
        if len(reading.ids) > self.encoder.room:
            return self.crops(reading, self.encoder.room)
        return [(reading, range(len(reading.cues)))]

    def judge_contexts(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[np.ndarray]:
        if self.student is None or not self.encoder.runs_fast:
            return (yield from super().judge_contexts(contexts, attributes))
        readings, settings = self.read(contexts), self.student.settings
        judged = yield from self.student.judge(self.encode(contexts, attributes, readings))
        doubted = np.abs(judged[..., 0]) < [settings["band"][a] for a in attributes]
        judged[..., 0] *= [settings["scale"][a] for a in attributes]
        owners = np.repeat(np.arange(len(contexts)), [len(c.mentions) for c in contexts])
        if again := sorted(set(owners[doubted.any(axis=1)].tolist())):
            passed_on = [contexts[i] for i in again]
            encoded = self.encode(passed_on, attributes, [readings[i] for i in again])
            full = yield from self.judge(encoded)
            rows = np.isin(owners, again)
            # Only what it doubted, so that no attribute depends on which others were asked for.
            judged[rows] = np.where(doubted[rows, :, None], full, judged[rows])
        return judged

    def mark_updated(self) -> None:
        super().mark_updated()
        self.student = None

    def projected_words(self, projection: np.ndarray) -> np.ndarray:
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
    def restore(
        cls, description: dict[str, Any], tensors: weights.Tensors, wordpieces: Any
    ) -> "OnePassNetwork":
        own = {name: tensor for name, tensor in tensors.items() if not name.startswith(_STUDENT)}
        network = super().restore(description, own, wordpieces)
        if student := description.get("student"):
            stored = weights.under(_STUDENT, tensors)
            network.projection = stored.pop("projection")
            stored[_WORD_TABLE] = network.projected_words(network.projection)
            network.student = super().restore(student, stored, wordpieces)
        return network
