"""Devices, and where 16-bit arithmetic pays on them."""

import warnings
from functools import cache
from typing import Any

from thinc.api import (
    CupyOps,
    get_current_ops,
    get_torch_default_device,
    require_cpu,
    require_gpu,
    to_numpy,
    xp2torch,
)
from thinc.compat import has_torch, torch

from ..errors import NegnapError, NegnapWarning

_NO_CUDA = "CuPy has a GPU, but this PyTorch cannot use it"
_INSTALL_CUDA = "Install a build of PyTorch for your driver's CUDA version"
_FIRST_CUDA_CAPABILITY_WITH_BFLOAT16 = 8


def default_device() -> str:
    """The device that spaCy computes on, or the CPU if PyTorch cannot follow it there."""
    if not has_torch:
        return "cpu"
    if _only_cupy_has_the_gpu():
        message = f"{_NO_CUDA}, so spacy_negnap's models run on the CPU. {_INSTALL_CUDA}."
        warnings.warn(message, NegnapWarning, stacklevel=1)
        return "cpu"
    return str(get_torch_default_device())


def _only_cupy_has_the_gpu() -> bool:
    """spaCy takes a GPU whenever CuPy finds one, and does not ask PyTorch."""
    if not isinstance(get_current_ops(), CupyOps):
        return False
    return not (has_torch and torch.cuda.is_available())


def to_torch(array: Any, device: Any) -> Any:
    """Make a tensor of an array.

    array: A NumPy or CuPy array.
    device: Where the tensor is to be, as a `torch.device` or its name.
    """
    if str(device) == "cpu":
        array = to_numpy(array)  # A CPU build of PyTorch cannot read CuPy's arrays.
    return xp2torch(array, device=device)


@cache
def cpu_has_bfloat16() -> bool:
    """Whether this processor has instructions for bfloat16."""
    # These checks are private to PyTorch, and not every version has them.
    for name in ("_is_avx512_bf16_supported", "_is_amx_tile_supported"):
        check = getattr(torch.cpu, name, None)
        if check and check():
            return True
    return False


def mixed_precision(device: Any, *, training: bool) -> Any:
    """A context that autocasts on a GPU, and for training on a CPU that has bfloat16.

    device: The `torch.device` that the work runs on.
    training: Whether gradients will be taken.
    """
    if device.type != "cuda":
        enabled = training and device.type == "cpu" and cpu_has_bfloat16()
        return torch.autocast("cpu", torch.bfloat16, enabled=enabled)
    if not training:
        return torch.autocast("cuda", torch.float16)
    capability, _ = torch.cuda.get_device_capability(device)
    if capability >= _FIRST_CUDA_CAPABILITY_WITH_BFLOAT16:
        return torch.autocast("cuda", torch.bfloat16)
    # Training in float16 would need loss scaling, so older cards train in float32.
    return torch.autocast("cuda", torch.float16, enabled=False)


def use_gpu(gpu_id: int) -> None:
    """Put the models that are loaded from now on onto a GPU.

    gpu_id: The GPU's number. A negative one leaves the models on the CPU.
    """
    if gpu_id < 0:
        return
    try:
        require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        raise NegnapError(
            f"Cannot use GPU {gpu_id}: {error}. spaCy needs {_what_to_install()}. "
            "Give -1 to use the CPU."
        ) from error
    if _only_cupy_has_the_gpu():
        require_cpu()
        raise NegnapError(
            f"Cannot use GPU {gpu_id}: {_NO_CUDA}. {_INSTALL_CUDA}, or give -1 to use the CPU."
        )


def _what_to_install() -> str:
    cuda = torch.version.cuda if has_torch else None
    if not cuda:
        return "a CUDA build of PyTorch, and the CuPy that fits it: cupy-cuda12x or cupy-cuda13x"
    major_version, _, _ = cuda.partition(".")
    return f"CuPy for your PyTorch's CUDA {cuda}: pip install cupy-cuda{major_version}x"
