"""The optimizer of every network."""

from typing import Any

import torch


def make_optimizer(groups: list[dict[str, Any]], **settings: Any) -> torch.optim.AdamW:
    """Make PyTorch's fused AdamW, which takes a tenth of the time of Thinc's Adam.

    groups: PyTorch's parameter groups, each with its "params" and any settings of its own.
    **settings: AdamW's settings for all the groups, such as `weight_decay`.
    """
    first_parameter = groups[0]["params"][0]
    # On Apple's GPUs only later versions of PyTorch have the fused one.
    return torch.optim.AdamW(groups, fused=not first_parameter.is_mps, **settings)


def clipped_step(optimizer: torch.optim.Optimizer, max_norm: float) -> None:
    """Clip the gradients, take a step, and clear the gradients.

    optimizer: The optimizer, whose parameters have their gradients.
    max_norm: The largest norm that all the gradients may have together. 0 means no clipping.
    """
    if max_norm:
        parameters = [tensor for group in optimizer.param_groups for tensor in group["params"]]
        # Apple's GPUs refuse `foreach`.
        torch.nn.utils.clip_grad_norm_(parameters, max_norm, foreach=not parameters[0].is_mps)
    optimizer.step()
    optimizer.zero_grad()
