"""Negation-aware pre-training. Three losses are summed over the pseudo data."""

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
from ...types import NEGATED
from ..settings import PretrainingSettings
from ..workspace import Run, Summary
from .fitting import loop_settings, trainable_copy
from .items import class_counts, item_scores, negation_labels, relabelled
from .masking import IGNORED, corrupt
from .stage_choice import model_labeller, rule_labeller, score_rows
from .stage_data import Material

_WARM_UP_STEPS, _WARM_UP_BATCH, _WARM_UP_RATE = 20, 32, 4e-3
_HEAD_LEARN_RATE = 5e-4
# How sure a source must be of the opposite label to strike out the rule's.
_SURE = 0.9
# How far a source's F1 on the check set must exceed the rule's before it may overrule it.
_VETO_MARGIN = 0.1


def pretrain_source(run: Run) -> Summary:
    """The step. It saves the network, and its summary has each update's losses as `history`."""
    material, settings, counts = Material(run), run.settings.pretraining, {}
    items = to_items(material.pseudo, run.lexicon, [NEGATED], gate=False)
    if run.settings.data.source_may_veto and _source_beats_rule(run, material):
        kept = _without_vetoed(material.start, items) or items
        struck_out = class_counts(items).total() - class_counts(kept).total()
        counts["Rule's labels that the source struck out"] = struck_out
        items = kept
    replayed = material.replayed(settings.replay, draw=0)
    counts["Examples replayed in pre-training"] = len(replayed)
    network, history = pretrain(
        material.start,
        material.keeping_other_attributes(items),
        material.keeping_other_attributes(replayed),
        settings,
        seed=run.seed,
    )
    network.to_disk(run.new_folder("pretrained"))
    return {"counts": counts, "history": history}


def _source_beats_rule(run: Run, material: Material) -> bool:
    """With no check set, a trained model is trusted above a rule."""
    source = score_rows(model_labeller(run.install(run.source, [NEGATED])), material.check)
    rule = score_rows(rule_labeller(run.lexicon), material.check)
    return not material.check or source.f1 > rule.f1 + _VETO_MARGIN


class _Heads(torch.nn.Module):
    """The heads for words and cues. A classifier is saved with neither, so they are new.

    embeddings: the encoder's, with which words are predicted too.
    counts: how often the notes have each piece, which is the first guess.
    """

    def __init__(self, width: int, embeddings: torch.Tensor, counts: torch.Tensor) -> None:
        super().__init__()
        inner = embeddings.shape[1]
        self.transform = torch.nn.Sequential(
            torch.nn.Linear(width, inner), torch.nn.GELU(), torch.nn.LayerNorm(inner)
        )
        self.word_bias = torch.nn.Parameter(((counts + 0.1) / counts.sum()).log())
        self.cue = torch.nn.Linear(width, 2)
        self._embeddings = embeddings.detach()

    def language_loss(self, states: torch.Tensor, words: torch.Tensor) -> torch.Tensor:
        chosen = words != IGNORED
        with mixed_precision(states.device, training=True):
            logits = functional.linear(self.transform(states[chosen]), self._embeddings)
        return _mean_loss(logits.float() + self.word_bias, words[chosen])


def _mean_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    total = functional.cross_entropy(logits, targets, ignore_index=IGNORED, reduction="sum")
    return total / (targets != IGNORED).sum().clamp(min=1)


def _without_vetoed(source: MentionNetwork, items: Sequence[TrainingItem]) -> list[TrainingItem]:
    """Drop the rule's labels that the source is sure are wrong."""

    def kept(score: float, label: bool) -> bool | None:
        return None if abs(score - label) > _SURE else label

    pairs = zip(item_scores(source, items), map(negation_labels, items), strict=True)
    return relabelled(items, (list(map(kept, *pair)) for pair in pairs))


def pretrain(
    source: MentionNetwork,
    notes: Sequence[TrainingItem],
    replayed: Sequence[TrainingItem],
    settings: PretrainingSettings,
    *,
    seed: int,
) -> tuple[MentionNetwork, list[dict[str, float]]]:
    """A pre-trained copy of the source, and each step's losses before weighting.

    notes: the pseudo data.
    replayed: labelled examples, which add to the loss of negation alone.
    """
    torch.manual_seed(seed)
    network, rng = trainable_copy(source, settings), np.random.default_rng(seed)
    maskable = {item.context for item in notes}
    embeddings = network.encoder.module.backbone.get_input_embeddings().weight
    contexts = network.to_pieces([item.context for item in notes])
    ids = np.concatenate([pieces.ids for pieces in contexts])
    counts = torch.from_numpy(np.bincount(ids, minlength=len(embeddings))).float()
    heads = _Heads(network.encoder.width, embeddings, counts).to(network.device)
    _warm_up(network, heads, notes, rng)
    weights = {
        "language": settings.language_weight,
        "cue": settings.cue_weight,
        "negation": settings.negation_weight,
    }

    def losses(batch: list[TrainingItem]) -> dict[str, torch.Tensor]:
        encoded, words, cues = corrupt(network, batch, maskable, rng)
        logits, states = network.forward(encoded)
        parts = {
            "language": heads.language_loss(states, words),
            "cue": _mean_loss(heads.cue(states), cues),
            "negation": network.loss(logits, batch),
        }
        return {name: loss * weights[name] for name, loss in parts.items() if weights[name]}

    new_heads = [{"params": list(heads.parameters()), "lr": _HEAD_LEARN_RATE}]
    loop = loop_settings(settings, seed, "Pre-training")
    loop["extra_groups"] = new_heads
    history = fit(network, [*notes, *replayed], losses, length=item_length, **loop)
    unweighted = [{name: loss / weights[name] for name, loss in step.items()} for step in history]
    return network, unweighted


def _warm_up(
    network: MentionNetwork, heads: _Heads, items: Sequence[TrainingItem], rng: np.random.Generator
) -> None:
    """Train the new heads alone first, or their noise would undo what the encoder knows."""
    optimizer = make_optimizer([{"params": list(heads.parameters())}], lr=_WARM_UP_RATE)
    for _ in range(_WARM_UP_STEPS):
        batch = [items[index] for index in rng.integers(len(items), size=_WARM_UP_BATCH)]
        encoded, words, cues = corrupt(network, batch, {item.context for item in batch}, rng)
        states = torch.as_tensor(network.encoder.predict(encoded.inputs), device=network.device)
        (heads.language_loss(states, words) + _mean_loss(heads.cue(states), cues)).backward()
        optimizer.step()
        optimizer.zero_grad()
