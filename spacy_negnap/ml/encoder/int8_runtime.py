"""Inference for small BERTs in int8, without PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..overlap import Pausable, on_other_threads
from ..threads import get_threads
from . import onnx_graph
from .onnx_graph import WORDS
from .weights import SCALE_SUFFIX, Tensors, under, widened
from .wordpieces import EncoderInput, Ints

# Small enough for a batch's activations to stay in a core's cache.
_PIECES_PER_BATCH = 192
# The work of one call, in multiplications. A thread waits about 5 ms for the GIL between calls,
# and the most takes some 60 ms. Less than the least is not worth waking a thread for.
_MOST_WORK, _LEAST_WORK = 3e9, 3e8


def supports(config: dict[str, Any]) -> bool:
    """Whether this is the bundled models' shape, for which the cost of int8 was measured."""
    return (
        config["model_type"] == "bert"
        and config["hidden_size"] <= 384
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


class _Batch(NamedTuple):
    """Sequences of one length. `rows` are the wanted pieces, and `places` where their states go."""

    ids: Ints
    features: Ints
    rows: Ints
    places: Ints


class FastEncoder:
    """Runs sequences of equal length together, so no result depends on padding or neighbours."""

    def __init__(self, config: dict[str, Any], tensors: Tensors) -> None:
        backbone = under("backbone.", tensors)
        self._session = onnx_graph.bert_graph(config, backbone).session()
        unscaled = np.ones(len(backbone[WORDS]), np.float32)
        positions = widened(backbone, "embeddings.position_embeddings.weight")
        self._tables = {
            "words": backbone[WORDS],
            "word_scales": backbone.get(WORDS + SCALE_SUFFIX, unscaled)[:, None],
            "feature_table": widened(tensors, "features.weight"),
            "positions": positions + backbone["embeddings.token_type_embeddings.weight"][0],
        }
        self._width = width = config["hidden_size"]
        layer_work = width * (4 * width + 2 * config["intermediate_size"])
        self._work_per_piece = config["num_hidden_layers"] * layer_work

    def __call__(
        self, sequences: Sequence[EncoderInput], wanted: Ints | None = None
    ) -> Pausable[NDArray[np.float32]]:
        """The hidden states of all the sequences, end to end. Those not `wanted` are 0."""
        count = sum(len(sequence.ids) for sequence in sequences)
        states = np.zeros((count, self._width), np.float32)
        is_wanted = np.zeros(count, bool)
        is_wanted[slice(None) if wanted is None else wanted] = True
        batches = _batches(sequences, is_wanted)
        calls = [partial(self._run, part) for part in self._parts(batches, count)]
        helpers = get_threads() - 1 if count * self._work_per_piece > _LEAST_WORK else 0
        results = yield from on_other_threads(calls, helpers)
        outputs = (output for result in results for output in result)
        for batch, output in zip(batches, outputs, strict=True):
            states[batch.places] = output[:, 0]
        return states

    def _parts(self, batches: list[_Batch], count: int) -> list[list[_Batch]]:
        """The batches of each call, with at least one call for each thread if the work allows."""
        work = min(_MOST_WORK, max(_LEAST_WORK, count * self._work_per_piece / get_threads()))
        parts: list[list[_Batch]] = []
        room = 0.0
        for batch in batches:
            if room <= 0:
                parts.append([])
                room = work
            parts[-1].append(batch)
            room -= batch.ids.size * self._work_per_piece
        return parts

    def _run(self, batches: list[_Batch]) -> list[NDArray[np.float32]]:
        ids, features, rows, _ = map(list, zip(*batches, strict=True))
        inputs = {"ids": ids, "features": features, "rows": rows, **self._tables}
        return self._session.run(None, inputs)[0]


def _batches(sequences: Sequence[EncoderInput], is_wanted: NDArray[np.bool_]) -> list[_Batch]:
    """The longest first."""
    if not sequences:
        return []
    ids, features = map(np.concatenate, zip(*sequences, strict=True))
    starts_by_length: dict[int, list[int]] = defaultdict(list)
    start = 0
    for sequence in sequences:
        starts_by_length[len(sequence.ids)].append(start)
        start += len(sequence.ids)
    batches = []
    for length, starts in sorted(starts_by_length.items(), reverse=True):
        size = max(1, _PIECES_PER_BATCH // length)
        for first in range(0, len(starts), size):
            pieces = np.add.outer(starts[first : first + size], np.arange(length))
            rows = is_wanted[pieces.ravel()].nonzero()[0]
            batches.append(_Batch(ids[pieces], features[pieces], rows, pieces.ravel()[rows]))
    return batches
