"""Weights between those of two networks of one shape."""

import torch

from ..errors import NegnapError
from ..ml.mention.network import MentionNetwork


def blend(earlier: MentionNetwork, later: MentionNetwork, share: float) -> MentionNetwork:
    """The network whose weights lie `share` of the way from `earlier` to `later`.

    Where `later` was trained from `earlier`, it keeps most of the gain and loses less of the rest.
    """
    network = earlier.clone()
    own, targets = network.parameters(), later.parameters()
    if {k: v.shape for k, v in own.items()} != {k: v.shape for k, v in targets.items()}:
        raise NegnapError(
            "The two models differ in shape. Give one that was trained from the other."
        )
    with torch.no_grad():
        for name, parameter in own.items():
            parameter.lerp_(targets[name], share)
    network.mark_updated()
    return network
