"""The scope resolver of Ghai (2019): a stacked BiLSTM over word, cue and tag embeddings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from spacy.vocab import Vocab
from thinc.api import to_numpy
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from ...errors import NegnapError
from ...types import NegationCells, Sentence
from ..devices import mixed_precision
from ..pausable import Pausable, done
from .cells import Instance, instances, scope_cells
from .network import ScopeNetwork
from .universal_tags import universal_tag

_FEATURES = ("words", "pos", "upos")
# The ids of the cue embeddings. Among the tag embeddings, an unknown tag also counts as padding.
_CUE_IDS = range(3)
_PADDING, _NOT_CUE, _CUE = _CUE_IDS
# PyTorch's cross entropy skips a target that has this value.
_IGNORED = -100
_CNN_KERNELS = (3, 5, 7)
_CNN_FILTERS = 100


class BiLSTM(ScopeNetwork):
    """Says for each word whether it is in the scope of a given cue.

    The word vectors stay fixed, and are kept in the pipeline's vocab and not here.

    settings: As `create` makes them.
    encoder: Always None. Loading a saved network passes it.
    """

    kind = "scope_bilstm"

    def __init__(self, settings: dict[str, Any], encoder: None = None) -> None:
        super().__init__(settings)
        self.tag_ids = {tag: i for i, tag in enumerate(settings["tags"], start=1)}

    def build_module(self) -> nn.Module:
        return _Layers(self.settings)

    @classmethod
    def create(
        cls,
        *,
        features: str = "pos",
        width: int = 300,
        depth: int = 2,
        feature_width: int = 50,
        dropout: float = 0.5,
        cnn_init: bool = False,
    ) -> "BiLSTM":
        """Make an untrained network, which must then be `prepared`. The defaults are the paper's.

        features: The tags that it reads: "pos", "upos" for universal tags, or "words" for none.
        width: The hidden size in each direction.
        depth: The number of stacked layers.
        feature_width: The size of the cue and tag embeddings.
        dropout: The dropout rate after each layer.
        cnn_init: Whether each LSTM starts from a CNN's summary of the sentence.
        """
        if features not in _FEATURES:
            raise NegnapError(f"There are no features {features!r}. Use {', '.join(_FEATURES)}.")
        if not 0 <= dropout < 1:
            raise NegnapError(f"The dropout is {dropout}. Give a number from 0 to under 1.")
        settings = {
            "width": width,
            "depth": depth,
            "feature_width": feature_width,
            "features": features,
            # `prepared` fills in these two.
            "vector_width": 0,
            "tags": [],
            "dropout": dropout,
            "cnn_init": cnn_init,
        }
        return cls(settings)

    def prepared(self, sentences: Sequence[Sentence], vocab: Vocab) -> "BiLSTM":
        if self.settings["trained"]:
            return self
        tags = sorted({tag for sentence in sentences for tag in self._tags(sentence)})
        network = BiLSTM(self.settings | {"tags": tags, "vector_width": vocab.vectors_length})
        network.use_vocab(vocab)
        return network

    def use_vocab(self, vocab: Vocab) -> None:
        if not vocab.vectors_length:
            raise NegnapError(
                "The scope BiLSTM needs word vectors, and the pipeline has none. Set "
                "--paths.vectors to en_core_web_lg or to the output of `spacy init vectors`."
            )
        if vocab.vectors_length != self.settings["vector_width"]:
            raise NegnapError(
                f"The scope BiLSTM is not set up for the pipeline's {vocab.vectors_length}-wide "
                "vectors. Use the vectors that it was trained with, or train it first."
            )
        self.vocab = vocab

    def training_instances(self, sentences: Sequence[Sentence]) -> list[Instance]:
        return self.windows(instances(sentences, filtered=False))

    def __call__(self, batch: Sequence[Instance]) -> Tensor:
        scope_rows = []
        for sentence, negation in batch:
            scope_rows.append([int(i in negation.scope) for i in range(len(sentence.words))])
        truth = self._pad(scope_rows, _IGNORED)
        if truth.is_cpu:
            with mixed_precision(truth.device, training=True):
                logits = self._logits(batch)
        else:
            # On a GPU, autocast would run the LSTM in float16, where its gradients vanish.
            logits = self._logits(batch)
        return nn.functional.cross_entropy(logits.transpose(1, 2), truth)

    @torch.no_grad()
    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        scope_rows = self._logits(batch).argmax(-1).tolist()
        negations = []
        for (sentence, given), is_inside in zip(batch, scope_rows, strict=True):
            inside = [i for i in range(len(sentence.words)) if is_inside[i]]
            scope = scope_cells(sentence.words, given.cue, inside)
            negations.append(NegationCells(given.cue, scope))
        return done(negations)

    def _logits(self, batch: Sequence[Instance]) -> Tensor:
        """For each instance and word, a score for outside the scope and one for inside."""
        lengths = [[len(sentence.words)] for sentence, _ in batch]
        return self.module(self._embed(batch), torch.tensor(lengths, device=self.device))

    def _embed(self, batch: Sequence[Instance]) -> Tensor:
        """For each instance and word: its vector, its cue embedding, and any tag embedding."""
        vector_rows = []
        cue_rows = []
        for sentence, negation in batch:
            words = sentence.words
            vector_rows.append(self._vectors(words))
            cue_rows.append([_CUE if i in negation.cue else _NOT_CUE for i in range(len(words))])
        parts = [self._pad(vector_rows), self.module.cue_embedding(self._pad(cue_rows))]
        if self.tag_ids:
            tag_rows = []
            for sentence, _ in batch:
                tag_rows.append([self.tag_ids.get(tag, _PADDING) for tag in self._tags(sentence)])
            parts.append(self.module.tag_embedding(self._pad(tag_rows)))
        return torch.cat(parts, dim=-1)

    def _tags(self, sentence: Sentence) -> list[str]:
        features = self.settings["features"]
        if features == "words":
            return []
        if not sentence.tags:
            raise NegnapError(
                "The scope BiLSTM reads part-of-speech tags, and this text has none. Use a corpus "
                'with tags, put a tagger earlier in the pipeline, or train with features = "words".'
            )
        if features == "pos":
            return sentence.tags
        return [universal_tag(tag) for tag in sentence.tags]

    def _vectors(self, words: Sequence[str]) -> np.ndarray:
        """A word that has no vector as it is written is looked up in lower case."""
        keys = (word if self.vocab.has_vector(word) else word.lower() for word in words)
        return np.stack([to_numpy(self.vocab.get_vector(key)) for key in keys])

    def _pad(self, rows: Sequence[list[int] | np.ndarray], value: int = _PADDING) -> Tensor:
        tensors = [torch.as_tensor(row) for row in rows]
        padded = pad_sequence(tensors, batch_first=True, padding_value=value)
        return padded.to(self.device)


class _Layers(nn.Module):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        width = settings["width"]
        feature_width = settings["feature_width"]
        tags = settings["tags"]
        self.dropout = settings["dropout"]
        self.cue_embedding = nn.Embedding(len(_CUE_IDS), feature_width, padding_idx=_PADDING)
        self.tag_embedding = nn.Embedding(len(tags) + 1, feature_width, padding_idx=_PADDING)
        input_width = settings["vector_width"] + feature_width
        if tags:
            input_width += feature_width
        sizes = [input_width] + [2 * width] * (settings["depth"] - 1)
        # A module for each direction keeps padding out of the backward states without packing,
        # which would rule out PyTorch's fast CPU kernel.
        self.forwards = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(size, width, batch_first=True) for size in sizes)
        self.output = nn.Linear(2 * width, 2)
        self.summary = _SentenceCNN(input_width, width) if settings["cnn_init"] else None

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        """`states` are the embedded words, and `lengths` is a column of the rows' word counts."""
        row_count, step_count, _ = states.shape
        rows = torch.arange(row_count, device=states.device)[:, None]
        steps = torch.arange(step_count, device=states.device)[None]
        is_word = steps < lengths
        # Indexing by this reverses each row's words, and leaves its padding at the end.
        reversed_steps = torch.where(is_word, lengths - 1 - steps, steps)
        initial_state = None
        if self.summary is not None:
            hidden = self.summary(states, is_word)[None]
            initial_state = (hidden, torch.zeros_like(hidden))
        for forward_lstm, backward_lstm in zip(self.forwards, self.backwards, strict=True):
            from_left, _ = forward_lstm(states, initial_state)
            from_right, _ = backward_lstm(states[rows, reversed_steps], initial_state)
            states = torch.cat([from_left, from_right[rows, reversed_steps]], dim=-1)
            if self.training and self.dropout:
                # On a CPU this is several times as fast as nn.Dropout.
                keep = torch.rand(states.shape, device=states.device) >= self.dropout
                states = states * keep / (1 - self.dropout)
        return self.output(states).float()


class _SentenceCNN(nn.Module):
    """Sums a sentence up as the first hidden state of each LSTM."""

    def __init__(self, input_width: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(input_width, _CNN_FILTERS, size, padding=size // 2) for size in _CNN_KERNELS
        )
        self.project = nn.Linear(_CNN_FILTERS * len(_CNN_KERNELS), width)

    def forward(self, inputs: Tensor, is_word: Tensor) -> Tensor:
        maps = [convolution(inputs.transpose(1, 2)) for convolution in self.convolutions]
        without_padding = torch.cat(maps, dim=1).relu() * is_word[:, None]
        return self.project(without_padding.amax(dim=2)).tanh()
