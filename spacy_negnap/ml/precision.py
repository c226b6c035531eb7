"""Where 16-bit arithmetic pays."""

from functools import cache

import torch


@cache
def _cpu_has_bfloat16() -> bool:
    checks = ("_is_avx512_bf16_supported", "_is_amx_tile_supported")
    return any(getattr(torch.cpu, check, bool)() for check in checks)


def mixed_precision(device: torch.device, *, training: bool) -> torch.autocast:
    """Autocast on a GPU, and for training on a CPU that has bfloat16 instructions."""
    if device.type == "cuda":
        # Training in float16 would need loss scaling, so older cards train in float32.
        has_bfloat16 = torch.cuda.get_device_capability(device)[0] >= 8
        dtype = torch.bfloat16 if training and has_bfloat16 else torch.float16
        return torch.autocast("cuda", dtype, enabled=has_bfloat16 or not training)
    enabled = training and device.type == "cpu" and _cpu_has_bfloat16()
    return torch.autocast("cpu", torch.bfloat16, enabled=enabled)
