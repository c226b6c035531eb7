"""Train a copy of a network by a config's settings."""

from typing import Any

from ...ml.mention.network import MentionNetwork
from ..settings import TrainingSettings


def trainable_copy(source: MentionNetwork, settings: TrainingSettings) -> MentionNetwork:
    network = source.clone()
    encoder = network.encoder.module
    encoder.backbone.get_input_embeddings().requires_grad_(settings.train_embeddings)
    if not settings.dropout:
        encoder.switch_off_dropout()
    return network


def loop_settings(settings: TrainingSettings, seed: int, title: str) -> dict[str, Any]:
    names = {"epochs", "batch_size", "learn_rate", "plain_adam"}
    return {**settings.model_dump(include=names), "seed": seed, "title": title}
