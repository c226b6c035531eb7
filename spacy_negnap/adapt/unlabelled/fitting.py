"""Apply a config's section to the training of a network."""

from typing import Any

from ...ml.mention.network import MentionNetwork
from ..settings import TrainingSettings


def trainable_copy(source: MentionNetwork, settings: TrainingSettings) -> MentionNetwork:
    """Copy a network for training.

    source: The network, which is not changed.
    settings: The section that says whether the copy has dropout, and trains its word embeddings.
    """
    network = source.clone()
    encoder = network.encoder.module
    encoder.backbone.get_input_embeddings().requires_grad_(settings.train_embeddings)
    if not settings.dropout:
        encoder.switch_off_dropout()
    return network


def loop_arguments(settings: TrainingSettings, seed: int, title: str) -> dict[str, Any]:
    """Turn a config's section into keyword arguments for `fit` or `fine_tune`.

    settings: The section.
    seed: Decides the batches and the dropout.
    title: The title of the progress bar.
    """
    return {
        "epochs": settings.epochs,
        "batch_size": settings.batch_size,
        "learn_rate": settings.learn_rate,
        "plain_adam": settings.plain_adam,
        "seed": seed,
        "title": title,
    }
