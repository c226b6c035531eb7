"""A Hugging Face encoder whose pieces can carry features, such as cue tags and layout."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...errors import training_libraries
from ..arrays import to_numpy
from ..overlap import Pausable, finish
from ..stored_module import StoredModule
from . import int8_runtime, weights
from .wordpieces import EncoderInput, Ints, Wordpieces

_FEATURES = "features.weight"


class Encoder(StoredModule):
    """Feature embeddings start at zero, so a checkpoint behaves as it did until it is trained."""

    def __init__(
        self,
        settings: dict[str, Any],
        wordpieces: Wordpieces,
        tensors: weights.Tensors | None = None,
    ) -> None:
        super().__init__(tensors)
        self.settings, self.wordpieces = settings, wordpieces
        self.width: int = settings["width"]
        self.max_length: int = settings["max_length"]
        self.use_fast_path = True
        self._fast: int8_runtime.FastEncoder | None = None

    @classmethod
    def from_pretrained(
        cls,
        name: str,
        *,
        feature_count: int,
        classifies: bool = False,
        special_tokens: Sequence[str] = (),
    ) -> "Encoder":
        """Load by Hugging Face name or folder. `classifies` keeps or adds a sequence head."""
        with training_libraries():
            from . import huggingface

        backbone, wordpieces, settings = huggingface.load_checkpoint(name, classifies=classifies)
        features = np.zeros((feature_count, settings["embedding_width"]), np.float32)
        return cls._around(backbone, settings, wordpieces, features, special_tokens)

    def with_sequence_head(self, *, special_tokens: Sequence[str]) -> "Encoder":
        """A copy with a new head of two labels."""
        from . import huggingface

        backbone = huggingface.build_backbone(self.settings["config"], classifies=True)
        backbone.base_model.load_state_dict(self.module.backbone.state_dict(), strict=False)
        settings = self.settings | {"classifies": True}
        return self._around(backbone, settings, self.wordpieces, self.features, special_tokens)

    @classmethod
    def _around(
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

    def build_module(self) -> Any:
        from .torch_runtime import TorchEncoder

        return TorchEncoder(self.settings)

    @property
    def features(self) -> np.ndarray:
        return weights.widened(self.tensors, _FEATURES)

    @property
    def word_embeddings(self) -> np.ndarray:
        """A row for each piece. Architectures name the table differently."""
        tables = [name for name, tensor in self.tensors.items() if tensor.ndim == 2]
        size = self.settings["config"]["vocab_size"], self.settings["embedding_width"]
        name = next(name for name in tables if self.tensors[name].shape == size)
        return weights.widened(self.tensors, name)

    def grow_features(self, count: int) -> None:
        """Add features at the end, which change nothing until they are trained."""
        grown = np.pad(self.features, ((0, count - len(self.features)), (0, 0)))
        others = {name: t for name, t in self.tensors.items() if not name.startswith(_FEATURES)}
        self.settings["feature_count"] = count
        self.replace_tensors(others | {_FEATURES: grown})

    def keep_first_layers(self, count: int) -> None:
        config = self.settings["config"]
        dropped = [f".layer.{number}." for number in range(count, config["num_hidden_layers"])]
        config["num_hidden_layers"] -= len(dropped)
        kept = [name for name in self.tensors if not any(layer in name for layer in dropped)]
        self.replace_tensors({name: self.tensors[name] for name in kept})

    @property
    def room(self) -> int:
        """How many pieces of text fit beside the special tokens."""
        return self.max_length - len(self.wordpieces.prefix) - len(self.wordpieces.suffix)

    def wrap(self, ids: Ints, features: Ints) -> EncoderInput:
        """Add the special tokens. Piece i moves to i + len(wordpieces.prefix)."""
        prefix, suffix = self.wordpieces.prefix, self.wordpieces.suffix
        padded = np.zeros((len(prefix) + len(ids) + len(suffix), features.shape[1]), np.int64)
        padded[len(prefix) : len(prefix) + len(ids)] = features
        return EncoderInput(np.array(prefix + ids.tolist() + suffix, np.int64), padded)

    @property
    def fits_int8(self) -> bool:
        return not self.settings["classifies"] and int8_runtime.supports(self.settings["config"])

    @property
    def runs_fast(self) -> bool:
        return self.use_fast_path and self.device == "cpu" and self.fits_int8

    def predict(self, inputs: Sequence[EncoderInput]) -> np.ndarray:
        """The hidden states of all the inputs end to end. `module(inputs)` is for training."""
        return finish(self.predicting(inputs))

    def predicting(
        self, inputs: Sequence[EncoderInput], wanted: Ints | None = None
    ) -> Pausable[np.ndarray]:
        """`predict`, pausing while it runs. If some pieces are `wanted`, others may be left 0."""
        if not self.runs_fast:
            return to_numpy(self.module.predict(inputs)[0])
        if self._fast is None:
            self._fast = int8_runtime.FastEncoder(self.settings["config"], self.tensors)
        return (yield from self._fast(inputs, wanted))

    def forget_copies(self) -> None:
        super().forget_copies()
        self._fast = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_fast": None}
