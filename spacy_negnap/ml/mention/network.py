"""The base of the networks that decide the attributes of a context's mentions.

    Context --to_pieces--> ContextPieces --encode--> EncodedBatch --encoder--> hidden states
            --logits--> a row of logits for each mention --> MentionPredictions, or a loss

Prediction and training share every step as far as the logits.
"""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.training.batchers import minibatch_by_words

from ...errors import explain_missing_training_library
from ...lang import DEFAULT_LANGUAGE, load_language
from ...text.contexts import Context
from ...types import NEGATED
from ..arrays import Array, Weights
from ..encoder import weights
from ..encoder.backbone import Encoder
from ..network import Network
from ..pausable import Pausable, finish
from ..threads import one_blas_thread
from .cue_head import build_head, head_logits, head_loss, mention_summaries, stack_heads
from .encoded import EncodedBatch, encode_windows
from .features import FIRST_FEATURES, ContextPieces, Features, feature_names
from .items import TrainingItem, labelled_attributes
from .predictions import MentionPredictions

# The size of a batch, as `_memory_of` counts it. This is about a thousand sentences.
_MEMORY_AT_ONCE = 12_000
# Templates make notes repeat, so the predictions for this many recent contexts are kept.
_CONTEXTS_REMEMBERED = 8192


class MentionNetwork(Network):
    """An encoder with a head, as `cue_head` describes it, for each attribute.

    settings: As for `Network`, with its `attributes`, the names of its `features`, `head_width`,
        and any temperatures. A network of format 1 lacks the first two, and decides negation.
    encoder: What it reads text with. None for a listener.
    """

    def __init__(self, settings: dict[str, Any], encoder: Encoder | None = None) -> None:
        super().__init__({"attributes": [NEGATED], "features": FIRST_FEATURES, **settings}, encoder)
        self.features = Features(self.settings["features"], self.attributes)
        self._remembered: dict[tuple[Context, tuple[str, ...]], MentionPredictions] = {}
        self._stacked_heads: dict[tuple[str, ...], Weights] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_remembered": {}, "_stacked_heads": {}}

    @property
    def attributes(self) -> list[str]:
        """The attributes that it has heads for."""
        return self.settings["attributes"]

    @property
    def width(self) -> int:
        """The size of a hidden state."""
        return self.encoder.width

    # Prediction

    def predict(
        self, contexts: Sequence[Context], attributes: Sequence[str] = (NEGATED,)
    ) -> MentionPredictions:
        """Predict for the mentions of some contexts, with calibrated log-odds.

        contexts: Any number. One that is repeated, or was seen lately, is not run again.
        attributes: The attributes to predict, which are the result's columns.
        """
        return finish(self.predicting(contexts, attributes))

    def predicting(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[MentionPredictions]:
        """`predict`, pausing while the encoder runs.

        contexts: Any number of contexts.
        attributes: The attributes to predict.
        """
        attributes = tuple(attributes)
        known: dict[Context, MentionPredictions] = {}
        new = []
        for context in dict.fromkeys(contexts):
            remembered = self._remembered.get((context, attributes))
            if remembered is None:
                new.append(context)
            else:
                known[context] = remembered

        new.sort(key=lambda context: len(context.text))
        for batch in minibatch_by_words(new, _MEMORY_AT_ONCE, get_length=_memory_of):
            predictions = yield from self.predicting_batch(batch, attributes)
            start = 0
            for context in batch:
                known[context] = predictions.rows(start, start + len(context.mentions))
                start += len(context.mentions)

        if len(self._remembered) > _CONTEXTS_REMEMBERED:
            self._remembered = {}
        self._remembered.update({(context, attributes): rows for context, rows in known.items()})
        parts = [known[context] for context in contexts]
        return self.calibrated(MentionPredictions.concatenate(parts, len(attributes)), attributes)

    def predicting_batch(
        self, contexts: Sequence[Context], attributes: Sequence[str]
    ) -> Pausable[MentionPredictions]:
        """Predict for one batch, with no calibration and no memory of earlier contexts.

        contexts: At least one context, and no more than fit in memory.
        attributes: The attributes to predict.
        """
        return self.predicting_encoded(self.encode(contexts, attributes))

    def predicting_encoded(self, batch: EncodedBatch) -> Pausable[MentionPredictions]:
        """Run the encoder and the heads, with no calibration.

        batch: What `encode` gave.
        """
        states = yield from self.encoder.predicting(batch.inputs, batch.pieces_read())
        return self.apply_heads(states, batch)

    def apply_heads(self, states: np.ndarray, batch: EncodedBatch) -> MentionPredictions:
        """Predict from hidden states, with no calibration.

        states: The encoder's states for the batch.
        batch: What `encode` gave.
        """
        with one_blas_thread():
            return MentionPredictions.from_logits(self.logits(states, batch))

    def calibrated(
        self, predictions: MentionPredictions, attributes: Sequence[str]
    ) -> MentionPredictions:
        """Divide each attribute's log-odds by its temperature.

        predictions: As the heads gave them.
        attributes: The attributes of their columns.
        """
        temperatures = [self.temperature(attribute) for attribute in attributes]
        return predictions._replace(log_odds=predictions.log_odds / temperatures)

    def temperature(self, attribute: str = NEGATED) -> float:
        """What calibration divides an attribute's log-odds by. It is 1 until it has been fitted.

        attribute: One of the network's attributes.
        """
        return self.settings.get(stored_name(attribute, "temperature"), 1.0)

    def hidden_states(self, batch: EncodedBatch) -> np.ndarray:
        """Run the encoder alone. Only the states that the heads read are sure to be set.

        batch: What `encode` gave.
        """
        return finish(self.encoder.predicting(batch.inputs, batch.pieces_read()))

    def log_odds_and_summaries(self, contexts: Sequence[Context]) -> tuple[np.ndarray, np.ndarray]:
        """For each mention, every attribute's calibrated log-odds, and what the heads read of it.

        contexts: One batch of contexts. No student answers for them.
        """
        batch = self.encode(contexts)
        states = self.hidden_states(batch)
        predictions = self.calibrated(self.apply_heads(states, batch), self.attributes)
        return predictions.log_odds, mention_summaries(states, batch.mentions)

    # The steps that prediction and training share

    def to_pieces(self, contexts: Sequence[Context]) -> list[ContextPieces]:
        """Cut contexts into this network's wordpieces, with their features.

        contexts: Any number of contexts.
        """
        # The stand-ins for a user's cues are words of one language, which a network may not know.
        language = self.settings.get("stand_ins") or self.settings["language"] or DEFAULT_LANGUAGE
        stand_ins = load_language().stand_ins if language == DEFAULT_LANGUAGE else {}
        return self.features.to_pieces(contexts, self.encoder.wordpieces, stand_ins)

    def windows(self, whole: ContextPieces) -> list[ContextPieces]:
        """The encoder's passes over a context, which together have each mention once, in order.

        whole: The context's pieces.
        """
        raise NotImplementedError

    def encode(
        self,
        contexts: Iterable[Context],
        attributes: Sequence[str] = (),
        pieces: Sequence[ContextPieces] | None = None,
    ) -> EncodedBatch:
        """Make the input of the encoder and the heads. This does not run the encoder.

        contexts: One batch of contexts.
        attributes: The attributes whose heads will run. With none, all of them.
        pieces: What `to_pieces` gives for the contexts, if that has been called already.
        """
        contexts = list(contexts)
        if pieces is None:
            pieces = self.to_pieces(contexts)
        windows = [self.windows(whole) for whole in pieces]
        return encode_windows(contexts, windows, attributes or self.attributes, self.encoder)

    def logits(self, states: Array, batch: EncodedBatch) -> dict[str, Array]:
        """Run the heads.

        states: The hidden states. An array gives arrays, and a tensor gives tensors to train on.
        batch: What `encode` gave.
        RETURNS: For each of the batch's attributes, a row of logits for each mention.
        """
        names = tuple(stored_name(attribute, "head") for attribute in batch.candidates)
        if isinstance(states, np.ndarray):
            if names not in self._stacked_heads:
                self._stacked_heads[names] = stack_heads(self.arrays, names)
            heads = self._stacked_heads[names]
        else:
            heads = stack_heads(dict(self.module.named_parameters()), names)
        logits = head_logits(heads, states, batch.mentions, list(batch.candidates.values()))
        return dict(zip(batch.candidates, logits, strict=True))

    # Training

    def __call__(self, items: Sequence[TrainingItem]) -> Any:
        logits, _ = self.forward(self.encode_items(items))
        return self.loss(logits, items)

    def encode_items(self, items: Sequence[TrainingItem]) -> EncodedBatch:
        """Encode training items, for just the attributes that they have labels for.

        items: One batch of items.
        """
        return self.encode((item.context for item in items), labelled_attributes(items))

    def forward(self, batch: EncodedBatch) -> tuple[dict[str, Any], Any]:
        """Run the encoder and the heads in PyTorch, with gradients.

        batch: What `encode` gave.
        RETURNS: Each attribute's logits, and the hidden states behind them.
        """
        states, _ = self.encoder.module(batch.inputs)
        return self.logits(states, batch), states

    def loss(
        self, logits: dict[str, Any], items: Sequence[TrainingItem], softness: float = 1.0
    ) -> Any:
        """The heads' losses, summed over attributes and averaged over mentions.

        logits: Each attribute's logits, from `forward`.
        items: The items that were encoded.
        softness: What the log-odds behind a teacher's targets were divided by.
        """
        by_mention = [targets for item in items for targets in item.targets]
        losses = []
        for attribute, its_logits in logits.items():
            its_targets = [targets.get(attribute) for targets in by_mention]
            losses.append(head_loss(its_logits, its_targets, softness))
        return sum(losses) / len(by_mention)

    # The layers

    def build_module(self) -> Any:
        with explain_missing_training_library():
            from torch import nn

        module = nn.ModuleDict()
        for attribute in self.attributes:
            head = build_head(self.width, self.settings["head_width"])
            module[stored_name(attribute, "head")] = head
        return module

    def head_parameters(self) -> list[Any]:
        """The PyTorch parameters of the layers that come after the hidden states."""
        return list(self.module.parameters())

    def add_attributes(self, attributes: Iterable[str]) -> None:
        """Add untrained heads, and features for their cues. The network then counts as untrained.

        attributes: The attributes that it is to decide. If it has them all, nothing changes.
        """
        new = [attribute for attribute in attributes if attribute not in self.attributes]
        if not new:
            return
        old_tensors = weights.decompress(self.tensors)
        self.settings["attributes"] = [*self.attributes, *new]
        self.settings["features"] = feature_names(self.settings["features"], self.attributes)
        self.features = Features(self.settings["features"], self.attributes)
        random_tensors = weights.from_module(self.build_module())
        self.replace_tensors(random_tensors | self._grow_features(old_tensors))
        self.mark_updated()
        self.settings["trained"] = False

    def _grow_features(self, tensors: weights.Tensors) -> weights.Tensors:
        """Add embeddings for the new features. Takes and gives the network's own tensors."""
        self.encoder.grow_features(len(self.settings["features"]))
        return tensors

    def forget_copies(self) -> None:
        super().forget_copies()
        self._remembered = {}
        self._stacked_heads = {}


def stored_name(attribute: str, name: str) -> str:
    """The name that an attribute's head or setting is saved under.

    attribute: The attribute. Negation's names have no prefix, as in format 1.
    name: "head" or "temperature".
    """
    return name if attribute == NEGATED else f"{attribute}_{name}"


def _memory_of(context: Context) -> int:
    """Roughly the memory that a context takes: for each pair of mention and cue, and its states."""
    return len(context.mentions) * (1 + len(context.cues)) + len(context.text) // 16
