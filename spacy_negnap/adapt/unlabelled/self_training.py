"""Train the pre-trained encoder, under the source's head, on the source's labels."""

from collections.abc import Sequence

import torch

from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..settings import SelfTrainingSettings
from ..workspace import Run, Summary
from .fitting import loop_settings, trainable_copy
from .items import class_counts, item_scores, named_counts, relabelled
from .stage_data import Material
from .threshold_search import Thresholds


def self_train_source(run: Run) -> Summary:
    """The step. It saves the network, and its summary has each update's loss as `history`."""
    material = Material(run)
    settings, network = run.settings.self_training, run.network("pretrained")
    thresholds = Thresholds(**run.summary("search")["thresholds"])
    items = pseudo_label(
        material.start, network, material.near_cues, thresholds, settings.agreement
    )
    counts, notices = named_counts("Source's", items), []
    if len(class_counts(items)) < 2:
        items = []
        notices.append("The pseudo labels held one class only, so none of them was trained on.")
    replayed = material.replayed(settings.replay, draw=1)
    counts["Examples replayed in self-training"] = len(replayed)
    history: list[dict[str, float]] = []
    if items := material.keeping_other_attributes(items + replayed):
        network, history = self_train(material.start, network, items, settings, seed=run.seed)
    network.to_disk(run.new_folder("self-trained"))
    return {"counts": counts, "notices": notices, "history": history}


def pseudo_label(
    source: MentionNetwork,
    pretrained: MentionNetwork,
    items: Sequence[TrainingItem],
    thresholds: Thresholds,
    agreement: float | None,
) -> list[TrainingItem]:
    """The items with those of the source's labels that pass the thresholds.

    agreement: how sure the pre-trained model must be of the same label. With None it is not
        asked, and a weak source teaches its own misses back.
    """
    scores = item_scores(source, items)
    if agreement is None:
        return thresholds.select(items, scores)
    second = Thresholds(agreement, agreement)

    def agreed(score: float, other: float) -> bool | None:
        label = thresholds.label(score)
        return label if label == second.label(other) else None

    pairs = zip(scores, item_scores(pretrained, items), strict=True)
    return relabelled(items, (list(map(agreed, *pair)) for pair in pairs))


def self_train(
    source: MentionNetwork,
    pretrained: MentionNetwork,
    items: Sequence[TrainingItem],
    settings: SelfTrainingSettings,
    *,
    seed: int,
) -> tuple[MentionNetwork, list[dict[str, float]]]:
    """A copy of `pretrained` with the source's head, trained on `items`, and each step's loss."""
    network = trainable_copy(pretrained, settings)
    head = network.head_parameters()
    with torch.no_grad():
        for parameter, original in zip(head, source.head_parameters(), strict=True):
            parameter.copy_(original)

    def freeze_head_at_first(epoch: int) -> None:
        for parameter in head:
            parameter.requires_grad_(epoch >= settings.frozen_epochs)

    loop = loop_settings(settings, seed, "Self-training")
    return network, fine_tune(network, items, before_epoch=freeze_head_at_first, **loop)
