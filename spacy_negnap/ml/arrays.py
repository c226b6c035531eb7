"""Operations on NumPy arrays and PyTorch tensors alike, so that each head is written once.

Prediction gives them arrays and needs no PyTorch. Training gives them tensors.
"""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: A NumPy array or a PyTorch tensor.
Array = Any
#: A network's weights by name, as arrays or as tensors.
Weights = Mapping[str, Array]
Ints = NDArray[np.int64]

# Abramowitz and Stegun's formula 7.1.26 for erf, which NumPy lacks. It errs by 1.5e-7 at most.
_ERF_STEP = 0.3275911
_ERF_TERMS = (1.061405429, -1.453152027, 1.421413741, -0.284496736, 0.254829592, 0.0)


def join(arrays: Sequence[Array], axis: int = 0) -> Array:
    """Concatenate arrays, or tensors.

    arrays: At least one, all of one library.
    axis: The axis to join them along.
    """
    library = np if isinstance(arrays[0], np.ndarray) else _torch()
    return library.concatenate(arrays, axis=axis)


def stack(arrays: Sequence[Array]) -> Array:
    """Stack arrays, or tensors, along a new first axis.

    arrays: At least one, all of one library and one shape.
    """
    return join([array[None] for array in arrays])


def linear(weights: Weights, layer: str, inputs: Array) -> Array:
    """Apply a linear layer. It may be a stack of several, which gives a stack of results.

    weights: Holds the layer's "weight" and "bias", under PyTorch's names.
    layer: The layer's name.
    inputs: A row for each input.
    """
    matrix = weights[f"{layer}.weight"]
    bias = weights[f"{layer}.bias"]
    return inputs @ matrix.swapaxes(-1, -2) + bias[..., None, :]


def gelu(inputs: Array) -> Array:
    """The exact form of the GELU activation.

    inputs: Numbers in any shape.
    """
    if not isinstance(inputs, np.ndarray):
        return _torch().nn.functional.gelu(inputs)
    size = np.abs(inputs)
    tail = np.polyval(_ERF_TERMS, 1 / (1 + _ERF_STEP * size / 2**0.5)) * np.exp(-size * size / 2)
    return np.maximum(inputs, 0) - size * tail / 2


def sigmoid(log_odds: np.ndarray) -> np.ndarray:
    """The logistic function, from log-odds to probabilities, in a form that cannot overflow.

    log_odds: A NumPy array of any shape.
    """
    return np.exp(-np.logaddexp(0, -log_odds))


def rows_in(starts: Ints, ends: Ints) -> Ints:
    """Every index in some ranges, one range after another.

    starts: Each range's first index.
    ends: The index after each range's last.
    """
    lengths = ends - starts
    return np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum())


def range_means(states: Array, starts: Ints, ends: Ints) -> Array:
    """The mean of each of some ranges of rows. No range may be empty.

    states: A matrix with a row for each piece.
    starts: Each range's first row.
    ends: The row after each range's last.
    """
    lengths = ends - starts
    rows = rows_in(starts, ends)
    offsets = lengths.cumsum() - lengths
    if isinstance(states, np.ndarray):
        return np.add.reduceat(states[rows], offsets, dtype=np.float64) / lengths[:, None]
    torch = _torch()
    return torch.nn.functional.embedding_bag(
        torch.as_tensor(rows, device=states.device),
        states,
        torch.as_tensor(offsets, device=states.device),
        mode="mean",
    )


def to_numpy(tensor: Array) -> np.ndarray:
    """Copy a tensor into an array. A view would dangle once pickling moves the tensor.

    tensor: A tensor on any device. One of 16-bit floats is widened to 32.
    """
    if tensor.is_floating_point():
        tensor = tensor.float()
    return tensor.detach().cpu().numpy().copy()


def _torch() -> Any:
    """PyTorch, which whoever made a tensor has imported already."""
    return sys.modules["torch"]
