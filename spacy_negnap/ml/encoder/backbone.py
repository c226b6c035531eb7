"""A Hugging Face encoder whose pieces can carry features, such as cue tags and layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import explain_missing_training_library
from ..arrays import Ints, to_numpy
from ..pausable import Pausable, finish
from ..stored_module import StoredModule
from . import int8_runtime, weights
from .wordpieces import EncoderInput, Wordpieces

_FEATURES = "features.weight"


class Encoder(StoredModule):
    """Gives a hidden state for each piece: in int8 by ONNX Runtime where it can, else by PyTorch.

    The "backbone" is the Hugging Face model. Each piece's feature embeddings are added to its word
    embedding. They start at zero, so a checkpoint behaves as it did until it is trained.

    settings: Its sizes and the backbone's `config`, as `from_pretrained` gathers them.
    wordpieces: Its tokenizer.
    tensors: Its weights. With None they are random.
    """

    def __init__(
        self,
        settings: dict[str, Any],
        wordpieces: Wordpieces,
        tensors: weights.Tensors | None = None,
    ) -> None:
        super().__init__(tensors)
        self.settings = settings
        self.wordpieces = wordpieces
        self.width: int = settings["width"]
        self.max_length: int = settings["max_length"]
        #: Set this to False to predict with PyTorch even where int8 could be used.
        self.use_fast_path = True
        self._int8: int8_runtime.Int8Encoder | None = None

    def __getstate__(self) -> dict[str, Any]:
        # An ONNX Runtime session cannot be pickled. It is built again at first use.
        return {**self.__dict__, "_int8": None}

    @classmethod
    def from_pretrained(
        cls,
        name: str,
        *,
        feature_count: int,
        classifies: bool = False,
        special_tokens: Sequence[str] = (),
    ) -> "Encoder":
        """Load a Hugging Face checkpoint.

        name: Its folder, or its name on the hub.
        feature_count: How many feature embeddings to add.
        classifies: Whether to keep its head for sequence classification, or add one.
        special_tokens: Tokens to add to its vocabulary.
        """
        with explain_missing_training_library():
            from . import huggingface

        backbone, wordpieces, settings = huggingface.load_checkpoint(name, classifies=classifies)
        features = np.zeros((feature_count, settings["embedding_width"]), np.float32)
        return cls._from_backbone(backbone, settings, wordpieces, features, special_tokens)

    def with_sequence_head(self, *, special_tokens: Sequence[str]) -> "Encoder":
        """A copy with a new head that classifies a sequence into two labels.

        special_tokens: Tokens to add to the copy's vocabulary.
        """
        from . import huggingface

        backbone = huggingface.build_backbone(self.settings["config"], classifies=True)
        backbone.base_model.load_state_dict(self.module.backbone.state_dict(), strict=False)
        settings = self.settings | {"classifies": True}
        return self._from_backbone(
            backbone, settings, self.wordpieces, self.features, special_tokens
        )

    @classmethod
    def _from_backbone(
        cls,
        backbone: Any,
        settings: dict[str, Any],
        wordpieces: Wordpieces,
        features: np.ndarray,
        special_tokens: Sequence[str],
    ) -> "Encoder":
        from . import huggingface

        if special_tokens:
            wordpieces = wordpieces.with_special_tokens(list(special_tokens))
            huggingface.grow_vocabulary(backbone, len(wordpieces))
        shape = {"config": huggingface.describe(backbone), "feature_count": len(features)}
        tensors = weights.prefixed("backbone.", weights.from_module(backbone))
        return cls(settings | shape, wordpieces, tensors | {_FEATURES: features})

    @property
    def room(self) -> int:
        """How many pieces of text fit beside the special tokens."""
        return self.max_length - len(self.wordpieces.prefix) - len(self.wordpieces.suffix)

    def make_input(self, ids: Ints, features: Ints) -> EncoderInput:
        """Put the special tokens around a sequence. Piece i moves to i + len(wordpieces.prefix).

        ids: At most `room` pieces.
        features: A row of feature ids for each of them.
        """
        prefix = self.wordpieces.prefix
        all_ids = np.array(prefix + ids.tolist() + self.wordpieces.suffix, np.int64)
        all_features = np.zeros((len(all_ids), features.shape[1]), np.int64)
        all_features[len(prefix) : len(prefix) + len(ids)] = features
        return EncoderInput(all_ids, all_features)

    @property
    def fits_int8(self) -> bool:
        """Whether the int8 runtime supports its shape."""
        return not self.settings["classifies"] and int8_runtime.supports(self.settings["config"])

    @property
    def runs_fast(self) -> bool:
        """Whether it now predicts with the int8 runtime."""
        return self.use_fast_path and self.device == "cpu" and self.fits_int8

    def predict(self, inputs: Sequence[EncoderInput]) -> np.ndarray:
        """Compute the hidden states, with no gradients. For training, call `module(inputs)`.

        inputs: The sequences, of any lengths.
        RETURNS: A row for each piece, with the sequences end to end.
        """
        return finish(self.predicting(inputs))

    def predicting(
        self, inputs: Sequence[EncoderInput], wanted: Ints | None = None
    ) -> Pausable[np.ndarray]:
        """`predict`, pausing while the encoder runs.

        inputs: The sequences, of any lengths.
        wanted: The rows that will be read, or None for all. The others may be left at 0.
        """
        if not self.runs_fast:
            states, _ = self.module.predict(inputs)
            return to_numpy(states)
        if self._int8 is None:
            self._int8 = int8_runtime.Int8Encoder(self.settings["config"], self.tensors)
        return (yield from self._int8(inputs, wanted))

    def build_module(self) -> Any:
        from .torch_runtime import TorchEncoder

        return TorchEncoder(self.settings)

    def forget_copies(self) -> None:
        super().forget_copies()
        self._int8 = None

    @property
    def features(self) -> np.ndarray:
        """The feature embeddings, with a row for each feature id."""
        return weights.decompress_one(self.tensors, _FEATURES)

    @property
    def word_embeddings(self) -> np.ndarray:
        """The word embeddings, with a row for each piece of the vocabulary."""
        # Architectures name the table differently, so it is found by its shape.
        shape = self.settings["config"]["vocab_size"], self.settings["embedding_width"]
        name = next(name for name, tensor in self.tensors.items() if tensor.shape == shape)
        return weights.decompress_one(self.tensors, name)

    def grow_features(self, count: int) -> None:
        """Add feature embeddings at the end, which change nothing until they are trained.

        count: How many there are to be in all.
        """
        grown = np.pad(self.features, ((0, count - len(self.features)), (0, 0)))
        self.settings["feature_count"] = count
        self.replace_tensors(weights.not_under(_FEATURES, self.tensors) | {_FEATURES: grown})

    def keep_first_layers(self, count: int) -> None:
        """Drop the backbone's upper layers.

        count: How many layers to keep. If it has no more than that, all stay.
        """
        config = self.settings["config"]
        dropped = [f".layer.{number}." for number in range(count, config["num_hidden_layers"])]
        config["num_hidden_layers"] -= len(dropped)
        kept = [name for name in self.tensors if not any(layer in name for layer in dropped)]
        self.replace_tensors({name: self.tensors[name] for name in kept})
