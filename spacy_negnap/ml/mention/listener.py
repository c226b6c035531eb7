"""A classifier on token vectors from another layer, such as a shared `transformer`.

Its Thinc model has that layer beside the network. The functions at the end of this file run the
layer, and hand its vectors to the network.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model, to_numpy, torch2xp

from ...errors import NegnapError
from ...text.contexts import PlacedContext
from ...types import Range
from ..devices import to_torch
from ..encoder import weights
from ..encoder.wordpieces import Pieces
from ..shim import NetworkShim, shim_of
from .encoded import EncodedBatch
from .items import TrainingBatch
from .network import MentionNetwork
from .predictions import MentionPredictions

_CUE_EMBEDDINGS = "cue_labels.weight"


class ListenerNetwork(MentionNetwork):
    """It has no encoder. A token's state is its given vector plus the embedding of its cue's label.

    Its settings have the vectors' `width`.
    """

    kind = "listener"

    @property
    def width(self) -> int:
        return self.settings["width"]

    def predict_from_vectors(
        self,
        vectors: np.ndarray,
        docs: Sequence[Doc],
        contexts: Sequence[Sequence[PlacedContext]],
        attributes: Sequence[str],
    ) -> MentionPredictions:
        """Predict for the mentions of some Docs, with calibrated log-odds.

        vectors: A row for each token, with the Docs end to end.
        docs: The Docs.
        contexts: Each Doc's contexts, of which there is at least one in all.
        attributes: The attributes to predict.
        """
        batch = self._encode_tokens(docs, contexts, attributes)
        states = vectors + self.arrays[_CUE_EMBEDDINGS][batch.inputs]
        return self.calibrated(self.apply_heads(states, batch), attributes)

    def __call__(self, inputs: Any) -> Any:
        """Compute the loss on a training batch.

        inputs: A `TrainingBatch`, and a tensor with a vector for each token of its Docs.
        """
        training_batch, vectors = inputs
        batch = self._encode_tokens(training_batch.docs, training_batch.contexts, self.attributes)
        states = vectors + self.module.get_parameter(_CUE_EMBEDDINGS)[batch.inputs]
        return self.loss(self.logits(states, batch), training_batch.items)

    def _encode_tokens(
        self,
        docs: Sequence[Doc],
        contexts: Sequence[Sequence[PlacedContext]],
        attributes: Sequence[str],
    ) -> EncodedBatch:
        """As `encode`, with the Docs' tokens in place of pieces."""
        features = np.zeros(sum(len(doc) for doc in docs), np.int64)
        batch = EncodedBatch(features, [], {attribute: [] for attribute in attributes})
        tokens_before = 0
        for doc, its_contexts in zip(docs, contexts, strict=True):
            token_range = partial(_token_range, _tokens_as_pieces(doc), tokens_before)
            for placed in its_contexts:
                cues = [token_range(cue.start, cue.end) for cue in placed.cues]
                for cue, (first, last) in zip(placed.cues, cues, strict=True):
                    # A token has one feature. Where cues overlap, the first attribute's wins.
                    if not features[first] or cue.attribute == attributes[0]:
                        features[first:last] = self.features.of_cue(cue)
                batch.mentions.extend(token_range(start, end) for start, end in placed.mentions)
                for attribute, candidates in batch.candidates.items():
                    for indices in placed.context.candidates_for(attribute):
                        candidates.append([cues[index] for index in indices])
            tokens_before += len(doc)
        return batch

    def build_module(self) -> Any:
        from torch import nn

        module = super().build_module()
        feature_count = len(self.settings["features"])
        module["cue_labels"] = nn.Embedding(feature_count, self.width, padding_idx=0)
        nn.init.zeros_(module["cue_labels"].weight)
        return module

    def _grow_features(self, tensors: weights.Tensors) -> weights.Tensors:
        embeddings = tensors[_CUE_EMBEDDINGS]
        new_rows = len(self.settings["features"]) - len(embeddings)
        return tensors | {_CUE_EMBEDDINGS: np.pad(embeddings, ((0, new_rows), (0, 0)))}


def _tokens_as_pieces(doc: Doc) -> Pieces:
    """A Doc's tokens with their offsets. The ids are not read."""
    starts, lengths = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).reshape(-1, 2).T
    return Pieces(np.zeros_like(starts), starts, starts + lengths)


def _token_range(tokens: Pieces, tokens_before: int, start: int, end: int) -> Range:
    first, last = tokens.covering(start, end)
    return tokens_before + first, tokens_before + last


def build_listener_model(tok2vec: Model[Any, Any], head_width: int) -> Model[TrainingBatch, Any]:
    """Build the Thinc model that holds a `ListenerNetwork` and the layer that it listens to.

    tok2vec: A layer from Docs to a vector for each token.
    head_width: The size of the heads' own layers.
    """
    shim = NetworkShim(ListenerNetwork, partial(_create_network, tok2vec, head_width))
    return Model("negation_listener", _forward, init=_initialize, layers=[tok2vec], shims=[shim])


def predict_by_listening(
    model: Model[TrainingBatch, Any],
    docs: Iterable[Doc],
    contexts: Sequence[Sequence[PlacedContext]],
    attributes: Sequence[str],
) -> MentionPredictions:
    """Get the Docs' token vectors from a model's layer, and predict from them with its network.

    model: What `build_listener_model` built.
    docs: The Docs, which are not read if there is no context.
    contexts: Each Doc's contexts.
    attributes: The attributes to predict.
    """
    if not any(contexts):
        return MentionPredictions.concatenate([], len(attributes))
    docs = list(docs)
    (tok2vec,) = model.layers
    vectors = to_numpy(_end_to_end(model, tok2vec.predict(docs)))
    return shim_of(model).network.predict_from_vectors(vectors, docs, contexts, attributes)


def _create_network(tok2vec: Model[Any, Any], head_width: int, language: str) -> ListenerNetwork:
    layer = tok2vec.maybe_get_ref("listener") or tok2vec
    if not layer.has_dim("nO"):
        raise NegnapError(
            "The classifier has no token vectors to listen to yet. Put the `transformer` before "
            "it in the pipeline, and call `nlp.initialize()` or run `spacy train`."
        )
    settings = {"width": layer.get_dim("nO"), "head_width": head_width, "new_layer_boost": 5.0}
    return ListenerNetwork(settings)


def _initialize(
    model: Model[TrainingBatch, Any], X: TrainingBatch | None = None, Y: Any = None
) -> None:
    (tok2vec,) = model.layers
    tok2vec.initialize(X=list(X.docs) if X else None)


def _forward(
    model: Model[TrainingBatch, Any], batch: TrainingBatch, is_train: bool
) -> tuple[Any, Callable[[Any], Any]]:
    (tok2vec,) = model.layers
    vectors_by_doc, backprop_vectors = tok2vec(list(batch.docs), is_train)
    if not batch.items:
        # The upstream component waits to hear from each of its listeners.
        zeros = [model.ops.alloc2f(*vectors.shape) for vectors in vectors_by_doc]
        return model.ops.alloc1f(1), lambda gradient: backprop_vectors(zeros)

    shim = shim_of(model)
    all_vectors = to_torch(_end_to_end(model, vectors_by_doc), shim.network.device)
    all_vectors.requires_grad_()
    loss, backprop_loss = shim((batch, all_vectors), is_train)

    def backprop(gradient: Any) -> Any:
        backprop_loss(gradient)
        gradients = all_vectors.grad.split([len(vectors) for vectors in vectors_by_doc])
        return backprop_vectors([torch2xp(of_doc, ops=model.ops) for of_doc in gradients])

    return loss, backprop


def _end_to_end(model: Model[Any, Any], vectors_by_doc: list[Any]) -> Any:
    return model.ops.xp.concatenate([vectors for vectors in vectors_by_doc if len(vectors)])
