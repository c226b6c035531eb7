"""Operations on NumPy arrays and PyTorch tensors alike, so that each head is written once.

Prediction gives them arrays and needs no PyTorch. Training gives them tensors.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from .encoder.wordpieces import Ints

Array = Any
Weights = Mapping[str, Array]

# Abramowitz and Stegun's formula 7.1.26 for erf, which NumPy lacks. It errs by 1.5e-7 at most.
_ERF_STEP = 0.3275911
_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0)


def join(arrays: Sequence[Array], axis: int = 0) -> Array:
    library = np if isinstance(arrays[0], np.ndarray) else sys.modules["torch"]
    return library.concatenate(arrays, axis=axis)


def stack(arrays: Sequence[Array]) -> Array:
    return join([array[None] for array in arrays])


def linear(weights: Weights, layer: str, inputs: Array) -> Array:
    """The layer may be a stack of several, which gives a stack of results."""
    matrix, bias = weights[f"{layer}.weight"], weights[f"{layer}.bias"]
    return inputs @ matrix.swapaxes(-1, -2) + bias[..., None, :]


def gelu(inputs: Array) -> Array:
    if not isinstance(inputs, np.ndarray):
        return sys.modules["torch"].nn.functional.gelu(inputs)
    size = np.abs(inputs)
    tail = np.polyval(_ERF_TERMS, 1 / (1 + _ERF_STEP * size / 2**0.5)) * np.exp(-size * size / 2)
    return np.maximum(inputs, 0) - size * tail / 2


def rows_in(starts: Ints, ends: Ints) -> Ints:
    """The rows of some ranges, one range after another."""
    lengths = ends - starts
    return np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())


def range_means(states: Array, starts: Ints, ends: Ints) -> Array:
    """The mean of each range of rows. No range is empty."""
    lengths = ends - starts
    rows, offsets = rows_in(starts, ends), lengths.cumsum() - lengths
    if isinstance(states, np.ndarray):
        return np.add.reduceat(states[rows], offsets, dtype=np.float64) / lengths[:, None]
    torch = sys.modules["torch"]
    rows, offsets = (torch.as_tensor(array, device=states.device) for array in (rows, offsets))
    return torch.nn.functional.embedding_bag(rows, states, offsets, mode="mean")


def to_numpy(tensor: Array) -> np.ndarray:
    """A copy. A view would dangle once pickling moves the tensor to shared memory."""
    return (tensor.float() if tensor.is_floating_point() else tensor).detach().cpu().numpy().copy()
