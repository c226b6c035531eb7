"""A weighted average of the weights of two networks."""

import torch

from ..errors import NegnapError
from ..ml.mention.network import MentionNetwork


def blend(earlier: MentionNetwork, later: MentionNetwork, share: float) -> MentionNetwork:
    """Make a network whose weights lie between those of two others.

    The blend keeps most of what the later network learned, and more of what that network forgot.

    earlier: A trained network.
    later: A network of the same shape, which was trained from `earlier`.
    share: How much `later` counts, from 0 to 1.
    """
    network = earlier.clone()
    parameters = network.parameters()
    later_parameters = later.parameters()
    if _shapes(parameters) != _shapes(later_parameters):
        raise NegnapError(
            "The two models differ in shape. Give one that was trained from the other."
        )
    with torch.no_grad():
        for name, parameter in parameters.items():
            parameter.lerp_(later_parameters[name], share)
    network.mark_updated()
    return network


def _shapes(parameters: dict[str, torch.Tensor]) -> dict[str, torch.Size]:
    return {name: parameter.shape for name, parameter in parameters.items()}
