"""A model as the steps hand it to each other: a network, and the setting of its gate."""

from typing import NamedTuple

from ..ml.mention.network import MentionNetwork


class GatedNetwork(NamedTuple):
    """The two parts of a classifier that teaching may change.

    network: Scores the mentions.
    gate: Whether a mention that no cue could negate counts as not negated, whatever its score.
    """

    network: MentionNetwork
    gate: bool = True


def as_packaged(network: MentionNetwork) -> MentionNetwork:
    """Round a network to int8 if it will be stored so. Scores are then those that users will get.

    network: A trained network, which is not changed.
    RETURNS: A rounded copy, or the same network if its encoder cannot run in int8.
    """
    return network.clone(compress=True) if network.encoder.fits_int8 else network
