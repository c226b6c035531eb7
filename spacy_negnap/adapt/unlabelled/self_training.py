"""The step that trains the pre-trained encoder, under the source's head, on the source's labels."""

from collections.abc import Sequence

import torch

from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...training.mention_items import fine_tune
from ..settings import SelfTrainingSettings
from ..work_files import PRETRAINED_FOLDER, SEARCH_FOLDER, SELF_TRAINED_FOLDER
from ..workspace import StepSummary, Workspace
from .fitting import loop_arguments, trainable_copy
from .items import has_both_classes, item_scores, relabelled, titled_class_counts
from .stage_data import StageData
from .threshold_search import Thresholds


def self_train_source(workspace: Workspace) -> StepSummary:
    """Self-train the pre-trained network, and save the result.

    workspace: A working folder that has the pre-trained network and the thresholds.
    RETURNS: The summary, whose `history` has the loss of each update.
    """
    data = StageData(workspace)
    settings = workspace.settings.self_training
    network = workspace.load_network(PRETRAINED_FOLDER)
    thresholds = Thresholds(**workspace.summary(SEARCH_FOLDER)["thresholds"])
    items = pseudo_label(data.source, network, data.items_with_cues, thresholds, settings.agreement)
    counts = titled_class_counts("Source's", items)
    notices = []
    if not has_both_classes(items):
        items = []
        notices.append("The pseudo labels held one class only, so none of them was trained on.")
    replayed = data.replayed(settings.replay, draw=1)
    counts["Examples replayed in self-training"] = len(replayed)

    items = data.holding_other_attributes(items + replayed)
    history: list[dict[str, float]] = []
    if items:
        network, history = self_train(data.source, network, items, settings, seed=workspace.seed)
    network.to_disk(workspace.new_folder(SELF_TRAINED_FOLDER))
    return {"counts": counts, "notices": notices, "history": history}


def pseudo_label(
    source: MentionNetwork,
    pretrained: MentionNetwork,
    items: Sequence[TrainingItem],
    thresholds: Thresholds,
    agreement: float | None,
) -> list[TrainingItem]:
    """Label the mentions that the source is sure of, and leave out the rest.

    source: The network that gives the labels.
    pretrained: The network that must agree with them.
    items: Unlabelled mentions.
    thresholds: How sure the source must be.
    agreement: How sure the pre-trained network must be of the same label. With None it is not
        asked, and then a weak source teaches its own mistakes back.
    """
    source_scores = item_scores(source, items)
    if agreement is None:
        return thresholds.select(items, source_scores)

    agreement_thresholds = Thresholds(agreement, agreement)
    labels = []
    for scores, second_scores in zip(source_scores, item_scores(pretrained, items), strict=True):
        its_labels = []
        for score, second_score in zip(scores, second_scores, strict=True):
            label = thresholds.label(score)
            is_agreed = label == agreement_thresholds.label(second_score)
            its_labels.append(label if is_agreed else None)
        labels.append(its_labels)
    return relabelled(items, labels)


def self_train(
    source: MentionNetwork,
    pretrained: MentionNetwork,
    items: Sequence[TrainingItem],
    settings: SelfTrainingSettings,
    *,
    seed: int,
) -> tuple[MentionNetwork, list[dict[str, float]]]:
    """Train a new network that starts from one network's encoder and another's head.

    source: Gives the head, which stays frozen for the first epochs.
    pretrained: Gives the encoder.
    items: The labelled items to train on.
    settings: The config's `[self_training]`.
    seed: Decides the batches and the dropout.
    RETURNS: The new network, and the loss of each update.
    """
    network = trainable_copy(pretrained, settings)
    head = network.head_parameters()
    with torch.no_grad():
        for parameter, original in zip(head, source.head_parameters(), strict=True):
            parameter.copy_(original)

    def freeze_head_at_first(epoch: int) -> None:
        for parameter in head:
            parameter.requires_grad_(epoch >= settings.frozen_epochs)

    arguments = loop_arguments(settings, seed, "Self-training")
    history = fine_tune(network, items, before_epoch=freeze_head_at_first, **arguments)
    return network, history
