"""The default network, which encodes a context once for all its mentions."""

from collections.abc import Sequence

import numpy as np

from ...text.contexts import Context
from ..encoder.backbone import Encoder
from ..pausable import Pausable
from ..student import WithStudent
from .cropping import crop_each
from .features import FIRST_FEATURES, ContextPieces
from .network import MentionNetwork
from .predictions import MentionPredictions

_HEAD_WIDTH = 128


class OnePassNetwork(WithStudent, MentionNetwork):
    """The network of the bundled classifiers.

    If the network has a student, the student answers first. The full network then reads only the
    contexts in which the student doubts an answer.

    The student's settings give each attribute a `band`: an answer is doubted if its log-odds are
    nearer to 0 than that. They also give a `scale` from the student's log-odds to this network's.
    """

    kind = "one_pass"

    @classmethod
    def from_pretrained(cls, name: str) -> "OnePassNetwork":
        """An untrained network for negation, on a Hugging Face encoder.

        name: The encoder's folder, or its name on the hub.
        """
        encoder = Encoder.from_pretrained(name, feature_count=len(FIRST_FEATURES))
        return cls({"head_width": _HEAD_WIDTH, "new_layer_boost": 5.0}, encoder)

    def windows(self, whole: ContextPieces) -> list[ContextPieces]:
        if len(whole.ids) > self.encoder.room:
            return crop_each(whole, self.encoder.room)
        return [whole]

    def predicting_batch(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[MentionPredictions]:
        if self.student is None or not self.encoder.runs_fast:
            return (yield from super().predicting_batch(contexts, attributes))

        # The student has the same pieces and features as this network.
        pieces = self.to_pieces(contexts)
        batch = self.encode(contexts, attributes, pieces)
        log_odds, cues = yield from self.student.predicting_encoded(batch)
        bands = [self.student.settings["band"][attribute] for attribute in attributes]
        scales = [self.student.settings["scale"][attribute] for attribute in attributes]
        is_doubted = np.abs(log_odds) < bands
        log_odds *= scales

        mention_counts = [len(context.mentions) for context in contexts]
        context_of_mention = np.repeat(np.arange(len(contexts)), mention_counts)
        doubted = sorted(set(context_of_mention[is_doubted.any(axis=1)].tolist()))
        if doubted:
            doubted_contexts = [contexts[index] for index in doubted]
            batch = self.encode(doubted_contexts, attributes, [pieces[index] for index in doubted])
            full = yield from self.predicting_encoded(batch)
            # Only the doubted answers are replaced, so that no attribute's answer depends on
            # which other attributes were asked for.
            rows = np.isin(context_of_mention, doubted)
            log_odds[rows] = np.where(is_doubted[rows], full.log_odds, log_odds[rows])
            cues[rows] = np.where(is_doubted[rows], full.cues, cues[rows])
        return MentionPredictions(log_odds, cues)
