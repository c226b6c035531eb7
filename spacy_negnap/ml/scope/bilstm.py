"""The scope resolver of Ghai (2019): a stacked BiLSTM over word, cue and tag embeddings."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import numpy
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

FEATURES = ("words", "pos", "upos")

_CNN_KERNELS = (3, 5, 7)
_CNN_FILTERS = 100
_IGNORED = -100


class BiLSTM(ScopeNetwork):
    """Says for each word whether it is in the scope of a given cue.

    The word vectors stay fixed, and are kept in the pipeline's vocab and not here.
    """

    kind = "scope_bilstm"

    def __init__(self, settings: dict[str, Any], encoder: None = None) -> None:
        super().__init__(settings)
        self.tag_ids = {tag: i for i, tag in enumerate(settings["tags"], 1)}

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
        vector_width: int = 0,
        tags: Sequence[str] = (),
    ) -> "BiLSTM":
        """The defaults are the paper's. `prepared` fills in the last two."""
        if features not in FEATURES:
            raise NegnapError(f"There are no features {features!r}. Use {', '.join(FEATURES)}.")
        if not 0 <= dropout < 1:
            raise NegnapError(f"The dropout is {dropout}. Give a number from 0 to under 1.")
        sizes = {"width": width, "depth": depth, "feature_width": feature_width}
        inputs = {"features": features, "vector_width": vector_width, "tags": list(tags)}
        return cls({**sizes, **inputs, "dropout": dropout, "cnn_init": cnn_init})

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

    def _logits(self, batch: Sequence[Instance]) -> Tensor:
        lengths = torch.tensor([[len(s.words)] for s, _ in batch], device=self.device)
        return self.module(self._embed(batch), lengths)

    def __call__(self, batch: Sequence[Instance]) -> Tensor:
        truth = self._pad(
            ([int(i in n.scope) for i in range(len(s.words))] for s, n in batch), _IGNORED
        )
        # On a GPU, autocast would run the LSTM in float16, where its gradients vanish.
        with mixed_precision(truth.device, training=True) if truth.is_cpu else nullcontext():
            logits = self._logits(batch)
        return nn.functional.cross_entropy(logits.transpose(1, 2), truth)

    @torch.no_grad()
    def _resolving(self, batch: Sequence[Instance]) -> Pausable[list[NegationCells]]:
        resolved = []
        rows = self._logits(batch).argmax(-1).tolist()
        for (sentence, given), row in zip(batch, rows, strict=True):
            inside = [i for i in range(len(sentence.words)) if row[i]]
            resolved.append(
                NegationCells(given.cue, scope_cells(sentence.words, given.cue, inside))
            )
        return done(resolved)

    def _embed(self, batch: Sequence[Instance]) -> Tensor:
        cues = self._pad([1 + (i in n.cue) for i in range(len(s.words))] for s, n in batch)
        parts = [
            self._pad(self._vectors(s.words) for s, _ in batch),
            self.module.cue_embedding(cues),
        ]
        if self.tag_ids:
            tags = self._pad([self.tag_ids.get(tag, 0) for tag in self._tags(s)] for s, _ in batch)
            parts.append(self.module.tag_embedding(tags))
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
        return sentence.tags if features == "pos" else [universal_tag(t) for t in sentence.tags]

    def _vectors(self, words: Sequence[str]) -> numpy.ndarray:
        known = (word if self.vocab.has_vector(word) else word.lower() for word in words)
        return numpy.stack([to_numpy(self.vocab.get_vector(word)) for word in known])

    def _pad(self, rows: Iterable[Any], value: int = 0) -> Tensor:
        tensors = [torch.as_tensor(row) for row in rows]
        padded = pad_sequence(tensors, batch_first=True, padding_value=value)
        return padded.to(self.device)


class _Layers(nn.Module):
    def __init__(self, settings: dict[str, Any]) -> None:
        super().__init__()
        width, depth, feature_width = (settings[k] for k in ("width", "depth", "feature_width"))
        tags, self.dropout = settings["tags"], settings["dropout"]
        self.cue_embedding = nn.Embedding(3, feature_width, padding_idx=0)
        self.tag_embedding = nn.Embedding(len(tags) + 1, feature_width, padding_idx=0)
        n_in = settings["vector_width"] + feature_width * (2 if tags else 1)
        sizes = [n_in] + [2 * width] * (depth - 1)
        # A module for each direction keeps padding out of the backward states without packing,
        # which would rule out PyTorch's fast CPU kernel.
        self.forwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in sizes)
        self.backwards = nn.ModuleList(nn.LSTM(n, width, batch_first=True) for n in sizes)
        self.output = nn.Linear(2 * width, 2)
        self.summary = _SentenceCNN(n_in, width) if settings["cnn_init"] else None

    def forward(self, states: Tensor, lengths: Tensor) -> Tensor:
        steps = torch.arange(states.shape[1], device=states.device)[None]
        mirror = torch.where(steps < lengths, lengths - 1 - steps, steps)
        rows = torch.arange(len(states), device=states.device)[:, None]
        start = None
        if self.summary is not None:
            hidden = self.summary(states, steps < lengths)[None]
            start = (hidden, torch.zeros_like(hidden))
        for forwards, backwards in zip(self.forwards, self.backwards, strict=True):
            left = forwards(states, start)[0]
            right = backwards(states[rows, mirror], start)[0][rows, mirror]
            states = torch.cat([left, right], dim=-1)
            if self.training and self.dropout:
                # Several times as fast on a CPU as nn.Dropout.
                keep = torch.rand(states.shape, device=states.device) >= self.dropout
                states = states * keep / (1 - self.dropout)
        return self.output(states).float()


class _SentenceCNN(nn.Module):
    """Sums a sentence up as the first hidden state of each LSTM."""

    def __init__(self, n_in: int, width: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(
            nn.Conv1d(n_in, _CNN_FILTERS, size, padding=size // 2) for size in _CNN_KERNELS
        )
        self.project = nn.Linear(_CNN_FILTERS * len(_CNN_KERNELS), width)

    def forward(self, inputs: Tensor, real: Tensor) -> Tensor:
        maps = torch.cat([conv(inputs.transpose(1, 2)) for conv in self.convolutions], dim=1)
        return self.project((maps.relu() * real[:, None]).amax(dim=2)).tanh()
