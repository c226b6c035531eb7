"""Negation-aware pre-training, which sums three losses: masked words, cues, and rule labels."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn import functional

from ...ml.devices import mixed_precision
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...ml.optimizer import make_optimizer
from ...training.loop import fit
from ...training.mention_items import item_length, to_items
from ...training.negation_labellers import model_labeller, rule_labeller, score_rows
from ...types import NEGATED
from ..settings import PretrainingSettings
from ..work_files import PRETRAINED_FOLDER
from ..workspace import StepSummary, Workspace
from .fitting import loop_arguments, trainable_copy
from .items import class_counts, item_scores, negation_labels, relabelled
from .masking import IGNORED, mask_batch
from .stage_data import StageData

_WARM_UP_STEPS = 20
_WARM_UP_BATCH_SIZE = 32
_WARM_UP_RATE = 4e-3
_HEAD_LEARN_RATE = 5e-4
# How far a source's F1 on the check set must exceed the rule's before it may veto the rule.
_VETO_MARGIN = 0.1
# How sure the source must then be of the opposite label, to strike out one of the rule's labels.
_SURE_TO_VETO = 0.9


def pretrain_source(workspace: Workspace) -> StepSummary:
    """Pre-train a copy of the source on the pseudo data, and save it.

    workspace: A working folder that has pseudo data.
    RETURNS: The summary, whose `history` has the losses of each update.
    """
    data = StageData(workspace)
    settings = workspace.settings.pretraining
    counts = {}
    items = to_items(data.rule_labelled_rows, workspace.lexicon, [NEGATED], gate=False)
    if workspace.settings.data.source_may_veto and _source_beats_rule(workspace, data):
        # If the source vetoes every label, its vetoes are ignored.
        kept = _without_vetoed(data.source, items) or items
        struck_out = class_counts(items).total() - class_counts(kept).total()
        counts["Rule's labels that the source struck out"] = struck_out
        items = kept
    replayed = data.replayed(settings.replay, draw=0)
    counts["Examples replayed in pre-training"] = len(replayed)

    network, history = _pretrain(
        data.source,
        data.holding_other_attributes(items),
        data.holding_other_attributes(replayed),
        settings,
        seed=workspace.seed,
    )
    network.to_disk(workspace.new_folder(PRETRAINED_FOLDER))
    return {"counts": counts, "history": history}


def _source_beats_rule(workspace: Workspace, data: StageData) -> bool:
    check = data.written.check
    if not check:
        # With nothing to compare them on, a trained model is trusted above a rule.
        return True
    classifier = workspace.classifier_with(workspace.source, [NEGATED])
    source_score = score_rows(model_labeller(classifier), check)
    rule_score = score_rows(rule_labeller(workspace.lexicon), check)
    return source_score.f1 > rule_score.f1 + _VETO_MARGIN


def _without_vetoed(source: MentionNetwork, items: Sequence[TrainingItem]) -> list[TrainingItem]:
    """Drop the rule's labels that the source is sure are wrong."""
    labels = []
    for item, scores in zip(items, item_scores(source, items), strict=True):
        its_labels = []
        for label, score in zip(negation_labels(item), scores, strict=True):
            chance_of_opposite = 1 - score if label else score
            its_labels.append(None if chance_of_opposite > _SURE_TO_VETO else label)
        labels.append(its_labels)
    return relabelled(items, labels)


class _PretrainingHeads(torch.nn.Module):
    """The heads that predict masked words and cues. A classifier has neither, so they are new.

    width: The size of a hidden state.
    embeddings: The encoder's word embeddings, which also serve as the word head's last layer.
    piece_counts: How often the notes have each wordpiece, which is the word head's first guess.
    """

    def __init__(self, width: int, embeddings: torch.Tensor, piece_counts: torch.Tensor) -> None:
        super().__init__()
        _, embedding_width = embeddings.shape
        self.transform = torch.nn.Sequential(
            torch.nn.Linear(width, embedding_width),
            torch.nn.GELU(),
            torch.nn.LayerNorm(embedding_width),
        )
        self.word_bias = torch.nn.Parameter(((piece_counts + 0.1) / piece_counts.sum()).log())
        self.cue = torch.nn.Linear(width, 2)
        self._embeddings = embeddings.detach()

    def language_loss(self, states: torch.Tensor, word_targets: torch.Tensor) -> torch.Tensor:
        is_masked = word_targets != IGNORED
        with mixed_precision(states.device, training=True):
            logits = functional.linear(self.transform(states[is_masked]), self._embeddings)
        return _mean_loss(logits.float() + self.word_bias, word_targets[is_masked])

    def cue_loss(self, states: torch.Tensor, cue_targets: torch.Tensor) -> torch.Tensor:
        return _mean_loss(self.cue(states), cue_targets)


def _mean_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    """PyTorch's own mean would be NaN for a batch in which every target is ignored."""
    total = functional.cross_entropy(logits, targets, ignore_index=IGNORED, reduction="sum")
    return total / (targets != IGNORED).sum().clamp(min=1)


def _pretrain(
    source: MentionNetwork,
    from_notes: Sequence[TrainingItem],
    replayed: Sequence[TrainingItem],
    settings: PretrainingSettings,
    *,
    seed: int,
) -> tuple[MentionNetwork, list[dict[str, float]]]:
    """Give a pre-trained copy of the source, and each update's losses before weighting.

    Only the items `from_notes` are masked. The `replayed` examples add to the loss of negation.
    """
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = trainable_copy(source, settings)
    heads = _new_heads(network, from_notes)
    _warm_up(network, heads, from_notes, rng)

    maskable = {item.context for item in from_notes}
    weights = {
        "language": settings.language_weight,
        "cue": settings.cue_weight,
        "negation": settings.negation_weight,
    }

    def losses(batch: list[TrainingItem]) -> dict[str, torch.Tensor]:
        masked = mask_batch(network, batch, maskable, rng)
        logits, states = network.forward(masked.encoded)
        parts = {
            "language": heads.language_loss(states, masked.word_targets),
            "cue": heads.cue_loss(states, masked.cue_targets),
            "negation": network.loss(logits, batch),
        }
        return {name: loss * weights[name] for name, loss in parts.items() if weights[name]}

    history = fit(
        network,
        [*from_notes, *replayed],
        losses,
        length=item_length,
        extra_groups=[{"params": list(heads.parameters()), "lr": _HEAD_LEARN_RATE}],
        **loop_arguments(settings, seed, "Pre-training"),
    )
    unweighted = [{name: loss / weights[name] for name, loss in step.items()} for step in history]
    return network, unweighted


def _new_heads(network: MentionNetwork, items: Sequence[TrainingItem]) -> _PretrainingHeads:
    embeddings = network.encoder.module.backbone.get_input_embeddings().weight
    pieces_by_context = network.to_pieces([item.context for item in items])
    ids = np.concatenate([pieces.ids for pieces in pieces_by_context])
    piece_counts = torch.from_numpy(np.bincount(ids, minlength=len(embeddings))).float()
    return _PretrainingHeads(network.encoder.width, embeddings, piece_counts).to(network.device)


def _warm_up(
    network: MentionNetwork,
    heads: _PretrainingHeads,
    items: Sequence[TrainingItem],
    rng: np.random.Generator,
) -> None:
    """Train the new heads alone first, or their noise would undo the source in a small run.

    The paper does not do this.
    """
    optimizer = make_optimizer([{"params": list(heads.parameters())}], lr=_WARM_UP_RATE)
    for _ in range(_WARM_UP_STEPS):
        batch = [items[index] for index in rng.integers(len(items), size=_WARM_UP_BATCH_SIZE)]
        masked = mask_batch(network, batch, {item.context for item in batch}, rng)
        hidden = network.encoder.predict(masked.encoded.inputs)
        states = torch.as_tensor(hidden, device=network.device)
        language_loss = heads.language_loss(states, masked.word_targets)
        cue_loss = heads.cue_loss(states, masked.cue_targets)
        (language_loss + cue_loss).backward()
        optimizer.step()
        optimizer.zero_grad()
