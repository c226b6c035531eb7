"""Named NumPy weights. A matrix may be stored in int8, with one scale for each row."""

from typing import Any

import numpy as np

from ..arrays import to_numpy

#: Weights by PyTorch's names for them.
Tensors = dict[str, np.ndarray]

#: The scales of an int8 matrix are stored under the matrix's name and this.
SCALE_SUFFIX = ".int8_scale"
_SMALLEST_TO_COMPRESS = 100_000


def quantize(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Round a matrix to int8.

    matrix: Floating-point weights.
    RETURNS: The int8 matrix, and for each row the scale that restores it.
    """
    scales = np.abs(matrix).max(axis=1).clip(min=1e-12) / np.float32(127)
    return (matrix / scales[:, None]).round().astype(np.int8), scales


def compress(tensors: Tensors) -> Tensors:
    """A copy of some weights with the large matrices in int8.

    tensors: The weights. Matrices that are in int8 already stay as they are.
    """
    result = dict(tensors)
    for name, tensor in tensors.items():
        if tensor.ndim == 2 and tensor.size >= _SMALLEST_TO_COMPRESS and tensor.dtype.kind == "f":
            result[name], result[name + SCALE_SUFFIX] = quantize(tensor)
    return result


def decompress(tensors: Tensors) -> Tensors:
    """A copy of some weights with every matrix in floating point, and no scales.

    tensors: The weights, compressed or not.
    """
    names = (name for name in tensors if not name.endswith(SCALE_SUFFIX))
    return {name: decompress_one(tensors, name) for name in names}


def decompress_one(tensors: Tensors, name: str) -> np.ndarray:
    """One tensor in floating point.

    tensors: The weights, compressed or not.
    name: The tensor's name.
    """
    scales = tensors.get(name + SCALE_SUFFIX)
    return tensors[name] if scales is None else tensors[name] * scales[:, None]


def under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors of one part of a network, without the part's name.

    prefix: How the part's names begin, such as "encoder.".
    tensors: The whole network's weights.
    """
    names = (name for name in tensors if name.startswith(prefix))
    return {name.removeprefix(prefix): tensors[name] for name in names}


def not_under(prefix: str, tensors: Tensors) -> Tensors:
    """The tensors of a network, less one part.

    prefix: How the part's names begin, such as "encoder.".
    tensors: The whole network's weights.
    """
    return {name: tensor for name, tensor in tensors.items() if not name.startswith(prefix)}


def prefixed(prefix: str, tensors: Tensors) -> Tensors:
    """Name some tensors as one part of a network. This undoes `under`.

    prefix: How the names are to begin, such as "encoder.".
    tensors: The part's weights.
    """
    return {prefix + name: tensor for name, tensor in tensors.items()}


def from_module(module: Any) -> Tensors:
    """Copy the weights out of a PyTorch module.

    module: The module, on any device.
    """
    return {name: to_numpy(tensor) for name, tensor in module.state_dict().items()}


def into_module(module: Any, tensors: Tensors) -> None:
    """Copy weights into a PyTorch module.

    module: The module.
    tensors: All its weights, compressed or not.
    """
    import torch

    state = {name: torch.tensor(array) for name, array in decompress(tensors).items()}
    module.load_state_dict(state)
