"""Train a copy of a network by a config's settings."""

from typing import Any

from ...ml.mention.network import MentionNetwork
from ..settings import TrainingSettings


def trainable_copy(source: MentionNetwork, settings: TrainingSettings) -> MentionNetwork:
    """A copy whose embeddings and dropout are as a section of the config says."""
    network = source.clone()
    encoder = network.encoder.module
    encoder.backbone.get_input_embeddings().requires_grad_(settings.train_embeddings)
    if not settings.dropout:
        encoder.switch_off_dropout()
    return network


def loop_settings(settings: TrainingSettings, seed: int, title: str) -> dict[str, Any]:
    """The training loop's arguments. `title` heads its progress bar."""
    names = {"epochs", "batch_size", "learn_rate", "plain_adam"}
    return {**settings.model_dump(include=names), "seed": seed, "title": title}
