"""Sun et al.'s network: one pass for each mention, marked `<e> ... </e>`, and a sequence head."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from ...errors import NegnapError
from ...types import NEGATED, Range
from ..arrays import to_numpy
from ..encoder.backbone import Encoder
from ..encoder.wordpieces import EncoderInput
from ..pausable import Pausable, done
from .cropping import crop_each
from .encoded import EncodedBatch
from .features import (
    CUE_COLUMN,
    FIRST_FEATURES,
    GAP_COLUMN,
    MENTION_CLOSES,
    MENTION_OPENS,
    ContextPieces,
)
from .network import MentionNetwork
from .predictions import NO_CUE, MentionPredictions

_MARKERS = ("<e>", "</e>")
_DEFAULT_LENGTH = 128
# What a checkpoint may call its label for a negated mention, in lower case.
_NEGATED_NAMES = ("1", "negated", "neg", "negation", "absent", "label_1")
# Below these log-odds, a score of about 0.05, no threshold would ask for the cue.
_LOWEST_WITH_A_CUE = -3.0


class MarkerNetwork(MentionNetwork):
    """Decides negation alone. Its head is the encoder's own, so it has no layers besides.

    Its settings have the `max_length` of an input, and the `negated_index` among the head's labels.
    """

    kind = "marker"

    @classmethod
    def from_pretrained(cls, name: str, max_length: int = _DEFAULT_LENGTH) -> "MarkerNetwork":
        """Load a Hugging Face checkpoint. It counts as trained if it came with a sequence head.

        name: The checkpoint's folder, or its name on the hub.
        max_length: The most pieces in one input, with the markers and the special tokens.
        """
        encoder = Encoder.from_pretrained(
            name, feature_count=len(FIRST_FEATURES), classifies=True, special_tokens=_MARKERS
        )
        settings = {
            "max_length": min(max_length, encoder.max_length),
            "negated_index": _negated_index(encoder.settings["config"], name),
            "trained": encoder.settings["came_with_head"],
        }
        return cls(settings, encoder)

    @classmethod
    def from_encoder(cls, source: Encoder, *, seed: int) -> "MarkerNetwork":
        """An untrained marker network that starts from another network's encoder.

        source: The encoder, which is copied.
        seed: For the random weights of the new head and of the markers.
        """
        import torch

        torch.manual_seed(seed)
        encoder = source.with_sequence_head(special_tokens=_MARKERS)
        max_length = min(_DEFAULT_LENGTH, encoder.max_length)
        return cls({"max_length": max_length, "negated_index": 1}, encoder)

    def windows(self, whole: ContextPieces) -> list[ContextPieces]:
        special_count = self.encoder.max_length - self.encoder.room + len(_MARKERS)
        room = self.settings["max_length"] - special_count
        return [self._with_markers(window) for window in crop_each(whole, room)]

    def _with_markers(self, window: ContextPieces) -> ContextPieces:
        """Markers go in as ids: as strings they would change the pieces around them."""
        ((start, end),) = window.mentions
        marker_ids = [self.encoder.wordpieces.token_id(marker) for marker in _MARKERS]
        marker_features = np.zeros((len(_MARKERS), self.features.column_count), np.int64)
        marker_features[:, GAP_COLUMN] = self.features[MENTION_OPENS], self.features[MENTION_CLOSES]
        return ContextPieces(
            ids=np.insert(window.ids, [start, end], marker_ids),
            features=np.insert(window.features, [start, end], marker_features, axis=0),
            mentions=[(start + 1, end + 1)],
            cues=[_past_markers(cue, (start, end)) if cue else None for cue in window.cues],
        )

    def predicting_encoded(self, batch: EncodedBatch) -> Pausable[MentionPredictions]:
        return done(self._predict_encoded(batch))

    def apply_heads(self, states: np.ndarray, batch: EncodedBatch) -> MentionPredictions:
        # The head is part of the encoder, so the states alone do not give its answer.
        return self._predict_encoded(batch)

    def _predict_encoded(self, batch: EncodedBatch) -> MentionPredictions:
        log_odds = self._log_odds(batch.inputs)
        cues = []
        shift = 0
        for index, sequence in enumerate(batch.inputs):
            candidates = batch.candidates[NEGATED][index]
            if not candidates:
                cues.append(NO_CUE)
            elif len(candidates) > 1 and log_odds[index] >= _LOWEST_WITH_A_CUE * self.temperature():
                cues.append(self._weightiest_cue(sequence, candidates, shift))
            else:
                cues.append(0)
            shift += len(sequence.ids)
        return MentionPredictions(log_odds.astype(np.float64)[:, None], np.array(cues)[:, None])

    def _weightiest_cue(
        self, sequence: EncoderInput, candidates: Sequence[Range | None], shift: int
    ) -> int:
        """The head names no cue, so take the candidate whose masking lowers the score most.

        `shift` is where the sequence starts among the pieces that the candidates' ranges count.
        """
        log_odds = self._log_odds([self._masked(sequence, cue, shift) for cue in candidates])
        is_cropped = [cue is None for cue in candidates]
        return int(np.where(is_cropped, np.inf, log_odds).argmin())

    def _masked(self, sequence: EncoderInput, cue: Range | None, shift: int) -> EncoderInput:
        if cue is None:
            return sequence
        start, end = cue
        ids = sequence.ids.copy()
        ids[start - shift : end - shift] = self.encoder.wordpieces.mask_id
        features = sequence.features.copy()
        features[start - shift : end - shift, CUE_COLUMN] = 0
        return EncoderInput(ids, features)

    def _log_odds(self, inputs: list[EncoderInput]) -> np.ndarray:
        _, label_logits = self.encoder.module.predict(inputs)
        return to_numpy(self._negation_logits(label_logits))[:, 0]

    def forward(self, batch: EncodedBatch) -> tuple[dict[str, Any], Any]:
        states, label_logits = self.encoder.module(batch.inputs)
        return {NEGATED: self._negation_logits(label_logits)}, states

    def _negation_logits(self, label_logits: Any) -> Any:
        """From a logit for each of the head's labels to one column: the log-odds of negation."""
        negated = self.settings["negated_index"]
        others = [index for index in range(label_logits.shape[1]) if index != negated]
        if not others:
            return label_logits[:, [negated]]
        return label_logits[:, [negated]] - label_logits[:, others].logsumexp(dim=1, keepdim=True)

    def build_module(self) -> Any:
        from torch import nn

        return nn.ModuleDict()

    def head_parameters(self) -> list[Any]:
        backbone = self.encoder.module.backbone
        body = f"{backbone.base_model_prefix}."
        return [tensor for name, tensor in backbone.named_parameters() if not name.startswith(body)]

    def add_attributes(self, attributes: Iterable[str]) -> None:
        if set(attributes) - {NEGATED}:
            raise NegnapError(
                "A marker model decides negation alone. Use spacy_negnap.OnePassClassifier.v1."
            )


def _negated_index(config: dict[str, Any], checkpoint: str) -> int:
    """Which of a sequence head's labels means negated. A head's only label does, by any name."""
    labels = {int(index): str(label) for index, label in config["id2label"].items()}
    negated = [index for index, label in labels.items() if label.lower() in _NEGATED_NAMES]
    if len(negated) != 1 and len(labels) > 1:
        raise NegnapError(
            f"{checkpoint}: cannot tell which of the labels {list(labels.values())} means negated. "
            'Name it "1" or "negated" under id2label in its config.json.'
        )
    return negated[0] if negated else 0


def _past_markers(cue: Range, mention: Range) -> Range:
    """A cue's pieces once a marker has been put in at each end of the mention."""
    start, end = cue
    markers_before_start = bisect_right(mention, start)
    markers_before_end = bisect_left(mention, end)
    return start + markers_before_start, end + markers_before_end
