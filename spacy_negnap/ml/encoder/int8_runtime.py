"""Inference for small BERTs in int8, without PyTorch."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..arrays import Ints
from ..pausable import Pausable, on_other_threads
from ..threads import get_threads
from . import onnx_graph
from .onnx_graph import WORDS
from .weights import SCALE_SUFFIX, Tensors, decompress_one, under
from .wordpieces import EncoderInput

# Small enough for a batch's activations to stay in a core's cache.
_PIECES_PER_BATCH = 192
# The work of one call to the runtime, in multiplications. The most takes some 60 ms, which is long
# beside the 5 ms that a thread waits for the GIL between calls. Less than the least is not worth
# waking a thread for.
_MOST_WORK = 3e9
_LEAST_WORK = 3e8


def supports(config: dict[str, Any]) -> bool:
    """Whether a backbone has the bundled models' shape, for which the cost of int8 was measured.

    config: The backbone's configuration, as transformers has it.
    """
    return (
        config["model_type"] == "bert"
        and config["hidden_size"] <= 384
        and config["hidden_act"] == "gelu"
        and config.get("position_embedding_type", "absolute") == "absolute"
        and not config.get("is_decoder")
    )


class _Batch(NamedTuple):
    """Sequences of one length.

    ids: A row for each sequence.
    features: The feature ids, by sequence, piece and column.
    rows: The pieces whose states are wanted, counted through this batch's sequences.
    destinations: The same pieces, counted through all the sequences of the call.
    """

    ids: Ints
    features: Ints
    rows: Ints
    destinations: Ints


class Int8Encoder:
    """Runs sequences of equal length together, so no result depends on padding or neighbours.

    config: The backbone's configuration, which `supports` must accept.
    tensors: An `Encoder`'s weights, compressed or not.
    """

    def __init__(self, config: dict[str, Any], tensors: Tensors) -> None:
        backbone = under("backbone.", tensors)
        self._session = onnx_graph.bert_graph(config, backbone).session()
        no_scales = np.ones(len(backbone[WORDS]), np.float32)
        positions = decompress_one(backbone, "embeddings.position_embeddings.weight")
        # Every piece has the first token type, so that embedding is added to the positions'.
        first_token_type = backbone["embeddings.token_type_embeddings.weight"][0]
        self._tables = {
            "words": backbone[WORDS],
            "word_scales": backbone.get(WORDS + SCALE_SUFFIX, no_scales)[:, None],
            "feature_table": decompress_one(tensors, "features.weight"),
            "positions": positions + first_token_type,
        }
        self._width = config["hidden_size"]
        # A layer has four square matrices in its attention, and two wide ones after it.
        layer_work = self._width * (4 * self._width + 2 * config["intermediate_size"])
        self._work_per_piece = config["num_hidden_layers"] * layer_work

    def __call__(
        self, sequences: Sequence[EncoderInput], wanted: Ints | None = None
    ) -> Pausable[NDArray[np.float32]]:
        """Compute the hidden states, pausing while other threads run the graph.

        sequences: The inputs, of any lengths.
        wanted: The rows that will be read, or None for all. The others are left at 0.
        RETURNS: A row for each piece, with the sequences end to end.
        """
        piece_count = sum(len(sequence.ids) for sequence in sequences)
        if wanted is None:
            is_wanted = np.ones(piece_count, bool)
        else:
            is_wanted = np.zeros(piece_count, bool)
            is_wanted[wanted] = True
        batches = _batches(sequences, is_wanted)

        work = piece_count * self._work_per_piece
        calls = [partial(self._run, share) for share in self._share_out(batches, work)]
        other_threads = get_threads() - 1 if work > _LEAST_WORK else 0
        outputs_by_call = yield from on_other_threads(calls, other_threads)

        states = np.zeros((piece_count, self._width), np.float32)
        for batch, output in zip(batches, chain.from_iterable(outputs_by_call), strict=True):
            states[batch.destinations] = output[:, 0]
        return states

    def _share_out(self, batches: list[_Batch], work: int) -> list[list[_Batch]]:
        """The batches of each call, with at least one call for each thread if the work allows."""
        work_per_call = min(_MOST_WORK, max(_LEAST_WORK, work / get_threads()))
        shares: list[list[_Batch]] = []
        room = 0.0
        for batch in batches:
            if room <= 0:
                shares.append([])
                room = work_per_call
            shares[-1].append(batch)
            room -= batch.ids.size * self._work_per_piece
        return shares

    def _run(self, batches: list[_Batch]) -> list[NDArray[np.float32]]:
        inputs = {
            "ids": [batch.ids for batch in batches],
            "features": [batch.features for batch in batches],
            "rows": [batch.rows for batch in batches],
            **self._tables,
        }
        (outputs,) = self._session.run(None, inputs)
        return outputs


def _batches(sequences: Sequence[EncoderInput], is_wanted: NDArray[np.bool_]) -> list[_Batch]:
    """Group the sequences by length, the longest first."""
    if not sequences:
        return []
    ids = np.concatenate([sequence.ids for sequence in sequences])
    features = np.concatenate([sequence.features for sequence in sequences])
    starts_by_length: dict[int, list[int]] = defaultdict(list)
    start = 0
    for sequence in sequences:
        starts_by_length[len(sequence.ids)].append(start)
        start += len(sequence.ids)

    batches = []
    for length, starts in sorted(starts_by_length.items(), reverse=True):
        batch_size = max(1, _PIECES_PER_BATCH // length)
        for first in range(0, len(starts), batch_size):
            # A row for each sequence, with the indices of its pieces.
            pieces = np.add.outer(starts[first : first + batch_size], np.arange(length))
            (rows,) = is_wanted[pieces.ravel()].nonzero()
            batches.append(_Batch(ids[pieces], features[pieces], rows, pieces.ravel()[rows]))
    return batches
