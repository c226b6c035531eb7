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


def default_device() -> str:
    """Where spaCy computes, or the CPU if PyTorch cannot follow it there."""
    if not has_torch:
        return "cpu"
    if _only_cupy_has_the_gpu():
        message = f"{_NO_CUDA}, so spacy_negnap's models run on the CPU. {_INSTALL_CUDA}."
        warnings.warn(message, NegnapWarning, stacklevel=1)
        return "cpu"
    return str(get_torch_default_device())


def _only_cupy_has_the_gpu() -> bool:
    """spaCy takes a GPU whenever CuPy finds one, and does not ask PyTorch."""
    return isinstance(get_current_ops(), CupyOps) and not (has_torch and torch.cuda.is_available())


def to_torch(array: Any, device: Any) -> Any:
    """A NumPy or CuPy array as a tensor on `device`. A CPU build of PyTorch cannot read CuPy's."""
    return xp2torch(to_numpy(array) if str(device) == "cpu" else array, device=device)


@cache
def cpu_has_bfloat16() -> bool:
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def mixed_precision(device: Any, *, training: bool) -> Any:
    """Autocast on a GPU, and for training on a CPU that has bfloat16 instructions."""
    if device.type == "cuda":
        # Training in float16 would need loss scaling, so older cards train in float32.
        has_bfloat16 = torch.cuda.get_device_capability(device)[0] >= 8
        dtype = torch.bfloat16 if training and has_bfloat16 else torch.float16
        return torch.autocast("cuda", dtype, enabled=has_bfloat16 or not training)
    enabled = training and device.type == "cpu" and cpu_has_bfloat16()
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled)


def use_gpu(gpu_id: int) -> None:
    """Put models that are loaded from now on onto a GPU. A negative id means the CPU."""
    if gpu_id < 0:
        return
    try:
        require_gpu(gpu_id)
    except (ValueError, RuntimeError) as error:
        cuda = has_torch and torch.version.cuda
        needs = (
            f"CuPy for your PyTorch's CUDA {cuda}: pip install cupy-cuda{cuda.split('.')[0]}x"
            if cuda
            else "a CUDA build of PyTorch, and the CuPy that fits it: cupy-cuda12x or cupy-cuda13x"
        )
        raise NegnapError(
            f"Cannot use GPU {gpu_id}: {error}. spaCy needs {needs}. Give -1 to use the CPU."
        ) from error
    if _only_cupy_has_the_gpu():
        require_cpu()
        raise NegnapError(
            f"Cannot use GPU {gpu_id}: {_NO_CUDA}. {_INSTALL_CUDA}, or give -1 to use the CPU."
        )
