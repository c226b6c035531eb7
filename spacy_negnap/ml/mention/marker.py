"""Sun et al.'s network: one pass for each mention, marked `<e> ... </e>`, and a sequence head."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import NegnapError
from ...types import NEGATED, Range
from ..arrays import to_numpy
from ..encoder.backbone import Encoder
from ..encoder.wordpieces import EncoderInput
from ..overlap import Pausable, done
from .features import CUE_COLUMN, FIRST_FEATURES, GAP_COLUMN, MENTION_CLOSES, MENTION_OPENS, Reading
from .network import Encoded, MentionNetwork

MARKERS = ("<e>", "</e>")
_NEGATED_NAMES = ("1", "negated", "neg", "negation", "absent", "label_1")
# Below these log-odds, about 0.05, no threshold would ask for the cue.
_LOWEST_WITH_A_CUE = -3.0


class MarkerNetwork(MentionNetwork):
    kind = "marker"

    @classmethod
    def from_pretrained(cls, name: str, max_length: int = 128) -> "MarkerNetwork":
        encoder = Encoder.from_pretrained(
            name, feature_count=len(FIRST_FEATURES), classifies=True, special_tokens=MARKERS
        )
        names = {int(i): str(label) for i, label in encoder.settings["config"]["id2label"].items()}
        negated = [index for index, label in names.items() if label.lower() in _NEGATED_NAMES]
        if len(negated) != 1 and len(names) > 1:
            raise NegnapError(
                f"{name}: cannot tell which of the labels {list(names.values())} means negated. "
                'Name it "1" or "negated" under id2label in its config.json.'
            )
        settings = {
            "max_length": min(max_length, encoder.max_length),
            "negated_index": negated[0] if negated else 0,
            "trained": encoder.settings["came_with_head"],
        }
        return cls(settings, encoder)

    @classmethod
    def from_encoder(cls, source: Encoder, *, seed: int) -> "MarkerNetwork":
        """An untrained marker network that starts from another network's encoder."""
        import torch

        torch.manual_seed(seed)
        encoder = source.with_sequence_head(special_tokens=MARKERS)
        return cls({"max_length": min(128, encoder.max_length), "negated_index": 1}, encoder)

    def build_module(self) -> Any:
        from torch import nn

        return nn.ModuleDict()

    def add_attributes(self, attributes: Iterable[str]) -> None:
        if set(attributes) - {NEGATED}:
            raise NegnapError(
                "A marker model decides negation alone. Use spacy_negnap.OnePassClassifier.v1."
            )

    def head_parameters(self) -> list[Any]:
        backbone = self.encoder.module.backbone
        body = f"{backbone.base_model_prefix}."
        return [p for name, p in backbone.named_parameters() if not name.startswith(body)]

    def windows(self, reading: Reading) -> Iterable[tuple[Reading, Sequence[int | None]]]:
        specials = self.encoder.max_length - self.encoder.room + len(MARKERS)
        crops = self.crops(reading, self.settings["max_length"] - specials)
        return [(self._marked(cropped), places) for cropped, places in crops]

    def _marked(self, reading: Reading) -> Reading:
        """Markers go in as ids: as strings they would change the pieces around them."""
        ((start, end),) = reading.mentions
        marker_ids = [self.encoder.wordpieces.token_id(marker) for marker in MARKERS]
        marker_features = np.zeros((2, self.features.width), np.int64)
        marker_features[:, GAP_COLUMN] = self.features[MENTION_OPENS], self.features[MENTION_CLOSES]
        return Reading(
            np.insert(reading.ids, [start, end], marker_ids),
            np.insert(reading.features, [start, end], marker_features, axis=0),
            [(start + 1, end + 1)],
            [(a + (a >= start) + (a >= end), b + (b > start) + (b > end)) for a, b in reading.cues],
        )

    def _table(self, logits: Any) -> Any:
        negated = self.settings["negated_index"]
        others = [index for index in range(logits.shape[1]) if index != negated]
        table = logits[:, [negated]]
        return table - logits[:, others].logsumexp(dim=1, keepdim=True) if others else table

    def score(self, encoded: Encoded) -> tuple[dict[str, Any], Any]:
        states, logits = self.encoder.module(encoded.inputs)
        return {NEGATED: self._table(logits)}, states

    def _log_odds(self, inputs: list[EncoderInput]) -> np.ndarray:
        return to_numpy(self._table(self.encoder.module.predict(inputs)[1]))[:, 0]

    def judge(self, encoded: Encoded) -> Pausable[np.ndarray]:
        return done(self.judge_states(None, encoded))

    def judge_states(self, states: np.ndarray | None, encoded: Encoded) -> np.ndarray:
        """Its head is part of the encoder, so the states alone do not give its answer.

        That head names no cue, so the cue is the one whose masking lowers the score most.
        """
        judged, shift = [], 0
        rows = self._log_odds(encoded.inputs), encoded.inputs, encoded.candidates[NEGATED]
        for log_odds, item, cues in zip(*rows, strict=True):
            place = 0 if cues else -1
            if len(cues) > 1 and log_odds >= _LOWEST_WITH_A_CUE * self.temperature():
                masked = self._log_odds([self._masked(item, cue, shift) for cue in cues])
                place = int(np.where([cue is None for cue in cues], np.inf, masked).argmin())
            judged.append([(log_odds, place)])
            shift += len(item.ids)
        return np.array(judged, np.float64)

    def _masked(self, item: EncoderInput, cue: Range | None, shift: int) -> EncoderInput:
        ids, features = item.ids.copy(), item.features.copy()
        if cue:
            pieces = slice(cue[0] - shift, cue[1] - shift)
            ids[pieces], features[pieces, CUE_COLUMN] = self.encoder.wordpieces.mask_id, 0
        return EncoderInput(ids, features)
