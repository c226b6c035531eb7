"""The default network, which encodes a context once for all its mentions."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...text.contexts import Context
from ..encoder.backbone import Encoder
from ..overlap import Pausable
from ..student import WithStudent
from .features import FIRST_FEATURES, Reading
from .network import MentionNetwork

_HEAD_WIDTH = 128


class OnePassNetwork(WithStudent, MentionNetwork):
    """A student's settings give each attribute a `band` of log-odds within which it doubts.

    They also give it a `scale` from the student's log-odds to this network's.
    """

    kind = "one_pass"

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
