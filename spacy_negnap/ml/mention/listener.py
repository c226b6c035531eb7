"""A classifier on token vectors from another layer, such as a shared `transformer`."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from thinc.api import Model, to_numpy, torch2xp

from ...errors import NegnapError
from ...types import Range
from ..devices import to_torch
from ..encoder import weights
from ..encoder.wordpieces import Pieces
from ..overlap import Pausable, done
from ..shim import NetworkShim, shim_of
from .items import NoteBatch, candidates_of
from .network import Encoded, MentionNetwork, Verdicts

_CUE_LABELS = "cue_labels.weight"


class ListenerNetwork(MentionNetwork):
    """It has no encoder. Its inputs are each token's cue feature."""

    kind = "listener"

    @property
    def width(self) -> int:
        return self.settings["width"]

    def build_module(self) -> Any:
        from torch import nn

        module = super().build_module()
        module["cue_labels"] = nn.Embedding(len(self.settings["features"]), self.width, 0)
        nn.init.zeros_(module["cue_labels"].weight)
        return module

    def _grown(self, tensors: weights.Tensors) -> weights.Tensors:
        rows = len(self.settings["features"]) - len(tensors[_CUE_LABELS])
        return tensors | {_CUE_LABELS: np.pad(tensors[_CUE_LABELS], ((0, rows), (0, 0)))}

    def encode_tokens(self, batch: NoteBatch, attributes: Sequence[str]) -> Encoded:
        features = np.zeros(sum(map(len, batch.docs)), np.int64)
        encoded, shift = Encoded(features, [], {attribute: [] for attribute in attributes}), 0
        for doc, ranges, contexts in zip(batch.docs, batch.mentions, batch.contexts, strict=True):
            starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).reshape(-1, 2).T
            covering = partial(_covering, Pieces(starts, starts, starts + lengths), shift)
            for placed in contexts:
                cues = [covering(cue.start, cue.end) for cue in placed.cues]
                for cue, (first, last) in zip(placed.cues, cues, strict=True):
                    if not features[first] or cue.attribute == attributes[0]:
                        features[first:last] = self.features.of_cue(cue)
                encoded.mentions.extend(covering(*ranges[i]) for i in placed.mention_indices)
                for attribute, found in encoded.candidates.items():
                    found += (
                        [cues[i] for i in c] for c in candidates_of(placed.context, attribute)
                    )
            shift += len(doc)
        return encoded

    def __call__(self, inputs: Any) -> Any:
        batch, vectors = inputs
        encoded = self.encode_tokens(batch, self.attributes)
        states = vectors + self.module.get_parameter(_CUE_LABELS)[encoded.inputs]
        return self.loss(self.tables(states, encoded), batch.items)

    def predict(
        self, model: Any, batch: NoteBatch, attributes: Sequence[str]
    ) -> Pausable[Verdicts]:
        if not any(batch.contexts):
            return done(self.decide([], attributes))
        batch = batch._replace(docs=list(batch.docs))
        encoded = self.encode_tokens(batch, attributes)
        vectors = to_numpy(_joined(model, model.layers[0].predict(batch.docs)))
        states = vectors + self.arrays[_CUE_LABELS][encoded.inputs]
        return done(self.calibrated(self.judge_states(states, encoded), attributes))


def _covering(tokens: Pieces, shift: int, start: int, end: int) -> Range:
    first, last = tokens.covering(start, end)
    return first + shift, last + shift


def _joined(model: Model[Any, Any], vectors: list[Any]) -> Any:
    return model.ops.xp.concatenate([rows for rows in vectors if len(rows)])


def build_listener_model(tok2vec: Model[Any, Any], head_width: int) -> Model[NoteBatch, Any]:
    shim = NetworkShim(ListenerNetwork, partial(_create, tok2vec, head_width))
    return Model("negation_listener", _forward, init=_initialize, layers=[tok2vec], shims=[shim])


def _create(tok2vec: Model[Any, Any], head_width: int, language: str) -> ListenerNetwork:
    layer = tok2vec.maybe_get_ref("listener") or tok2vec
    if not layer.has_dim("nO"):
        raise NegnapError(
            "The classifier has no token vectors to listen to yet. Put the `transformer` before "
            "it in the pipeline, and call `nlp.initialize()` or run `spacy train`."
        )
    settings = {"width": layer.get_dim("nO"), "head_width": head_width, "new_layer_boost": 5.0}
    return ListenerNetwork(settings)


def _initialize(model: Model[NoteBatch, Any], X: NoteBatch | None = None, Y: Any = None) -> None:
    model.layers[0].initialize(X=list(X.docs) if X else None)


def _forward(
    model: Model[NoteBatch, Any], batch: NoteBatch, is_train: bool
) -> tuple[Any, Callable[[Any], Any]]:
    vectors, backprop_vectors = model.layers[0](list(batch.docs), is_train)
    if not batch.items:
        # The upstream component waits to hear from each of its listeners.
        nothing = [model.ops.alloc2f(*array.shape) for array in vectors]
        return model.ops.alloc1f(1), lambda _: backprop_vectors(nothing)
    joined = to_torch(_joined(model, vectors), shim_of(model).network.device)
    loss, backprop_loss = shim_of(model)((batch, joined.requires_grad_()), is_train)

    def backprop(gradient: Any) -> Any:
        backprop_loss(gradient)
        assert joined.grad is not None
        gradients = joined.grad.split([len(rows) for rows in vectors])
        return backprop_vectors([torch2xp(rows, ops=model.ops) for rows in gradients])

    return loss, backprop
