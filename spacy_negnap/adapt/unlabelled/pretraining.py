"""Negation-aware pre-training. Three losses are summed over the pseudo data."""

import copy
from collections.abc import Container, Sequence

import numpy as np
import torch
from torch.nn import functional

from ...lexicon import NEGATING_LABELS
from ...ml.devices import mixed_precision
from ...ml.encoder.wordpieces import EncoderInput, Ints, Wordpieces
from ...ml.mention.features import (
    CUE_COLUMN,
    FIRST_FEATURES,
    GAP_COLUMN,
    MENTION_CLOSES,
    MENTION_OPENS,
    Features,
)
from ...ml.mention.items import Item
from ...ml.mention.network import Encoded, MentionNetwork
from ...ml.optimizer import make_optimizer
from ...text.contexts import Context
from ...training.loop import fit
from ...training.mention_items import item_length, to_items
from ...types import NEGATED
from ..run import Run, Summary
from ..settings import PretrainingSettings
from .fitting import loop_settings, trainable_copy
from .items import item_scores, negation_labels, relabelled
from .material import Material
from .search import class_counts
from .stage_choice import model_labeller, rule_labeller, score_rows

MASKED_SHARE = 0.15
_IGNORED = -100
# The lexicon's tags would give cue prediction away, so every fourth sentence goes without.
_UNTAGGED_EVERY = 4
_WARM_UP_STEPS, _WARM_UP_BATCH, _HEAD_LEARN_RATE = 20, 32, 4e-3
_SURE = 0.9
# How far a source's F1 on the check set must exceed the rule's before it may overrule it.
_VETO_MARGIN = 0.1


def pretrain_source(run: Run) -> Summary:
    material = Material(run)
    items = to_items(material.rows("pseudo.jsonl"), run.lexicon, [NEGATED], gate=False)
    settings, counts = run.settings.pretraining, {}
    if run.settings.data.source_may_veto and _source_beats_rule(run, material):
        before, items = class_counts(items).total(), without_vetoed(material.start, items) or items
        counts["Rule's labels that the source struck out"] = before - class_counts(items).total()
    replayed = material.replayed(settings.replay, 0)
    counts["Examples replayed in pre-training"] = len(replayed)
    notes, replayed = map(material.keeping_other_attributes, (items, replayed))
    network, history = pretrain(material.start, notes, replayed, settings, seed=run.seed)
    network.to_disk(run.new_folder("pretrained"))
    return {"counts": counts, "history": history}


def _source_beats_rule(run: Run, material: Material) -> bool:
    """With no check set, a trained model is trusted above a rule."""
    source = score_rows(model_labeller(run.install(run.source, [NEGATED])), material.check)
    rule = score_rows(rule_labeller(run.lexicon), material.check)
    return not material.check or source.f1 > rule.f1 + _VETO_MARGIN


class _Heads(torch.nn.Module):
    """Used only here. A classifier is saved with no language-model head, so this one is new."""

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
        chosen = words != _IGNORED
        with mixed_precision(states.device, training=True):
            logits = functional.linear(self.transform(states[chosen]), self._embeddings)
        return _mean_loss(logits.float() + self.word_bias, words[chosen])


def _mean_loss(logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    total = functional.cross_entropy(logits, targets, ignore_index=_IGNORED, reduction="sum")
    return total / (targets != _IGNORED).sum().clamp(min=1)


def corrupt(
    network: MentionNetwork,
    batch: Sequence[Item],
    notes: Container[Context],
    rng: np.random.Generator,
) -> tuple[Encoded, torch.Tensor, torch.Tensor]:
    """Mask pieces outside cues. Also gives each piece's word target and its cue target.

    Only the contexts of `notes` are masked: in a replayed example one word can decide the label.
    """
    # A network that reads no tags is lent them here, to tell where its cues and markers are.
    reader, has_tags = copy.copy(network), any(network.settings["features"])
    tags = reader.features = network.features if has_tags else Features(FIRST_FEATURES, [NEGATED])
    encoded, wordpieces = reader.encode(item.context for item in batch), network.encoder.wordpieces
    ends = np.cumsum([len(item.ids) for item in encoded.inputs])
    from_notes = np.zeros(len(ends), bool)
    holders = ends.searchsorted([start for start, _ in encoded.mentions], side="right")
    from_notes[holders] = [item.context in notes for item in batch for _ in item.targets]
    negating = [tags[f"{NEGATED} {label}"] for label in NEGATING_LABELS]
    inputs, words, cues = [], [], []
    for number, (ids, features) in enumerate(encoded.inputs):
        is_text = ~np.isin(features[:, GAP_COLUMN], (tags[MENTION_OPENS], tags[MENTION_CLOSES]))
        is_text[: len(wordpieces.prefix)] = is_text[len(ids) - len(wordpieces.suffix) :] = False
        is_text &= from_notes[number]
        masked = is_text & (features[:, CUE_COLUMN] == 0) & (rng.random(len(ids)) < MASKED_SHARE)
        untagged = not has_tags or from_notes[number] and number % _UNTAGGED_EVERY == 0
        is_cue = np.isin(features[:, CUE_COLUMN], negating)
        words.append(np.where(masked, ids, _IGNORED))
        cues.append(np.where(is_text & untagged, is_cue, _IGNORED))
        shown = features * has_tags
        shown[:, CUE_COLUMN] *= not untagged
        inputs.append(EncoderInput(np.where(masked, _masks(ids, wordpieces, rng), ids), shown))
    targets = (torch.from_numpy(np.concatenate(t)).to(network.device) for t in (words, cues))
    return encoded._replace(inputs=inputs), next(targets), next(targets)


def _masks(ids: Ints, wordpieces: Wordpieces, rng: np.random.Generator) -> Ints:
    """As RoBERTa does: the mask eight times in ten, else a random piece or the piece itself."""
    draws, others = rng.random(len(ids)), rng.integers(len(wordpieces), size=len(ids))
    return np.select([draws < 0.8, draws < 0.9], [wordpieces.mask_id, others], ids)


def without_vetoed(source: MentionNetwork, items: Sequence[Item]) -> list[Item]:
    """Drop the rule's labels that the source is sure are wrong."""

    def kept(score: float, label: bool) -> bool | None:
        return None if abs(score - label) > _SURE else label

    pairs = zip(item_scores(source, items), map(negation_labels, items), strict=True)
    return relabelled(items, (list(map(kept, *pair)) for pair in pairs))


def pretrain(
    source: MentionNetwork,
    notes: Sequence[Item],
    replayed: Sequence[Item],
    settings: PretrainingSettings,
    *,
    seed: int,
) -> tuple[MentionNetwork, list[dict[str, float]]]:
    """A pre-trained copy of the source, and each step's losses before weighting."""
    torch.manual_seed(seed)
    network, rng = trainable_copy(source, settings), np.random.default_rng(seed)
    maskable = {item.context for item in notes}
    embeddings = network.encoder.module.backbone.get_input_embeddings().weight
    ids = np.concatenate([network.read(item.context).ids for item in notes])
    counts = torch.from_numpy(np.bincount(ids, minlength=len(embeddings))).float()
    heads = _Heads(network.encoder.width, embeddings, counts).to(network.device)
    _warm_up(network, heads, notes, rng)
    weights = {
        "language": settings.language_weight,
        "cue": settings.cue_weight,
        "negation": settings.negation_weight,
    }

    def losses(batch: list[Item]) -> dict[str, torch.Tensor]:
        encoded, words, cues = corrupt(network, batch, maskable, rng)
        tables, states = network.score(encoded)
        parts = {
            "language": heads.language_loss(states, words),
            "cue": _mean_loss(heads.cue(states), cues),
            "negation": network.loss(tables, batch),
        }
        return {name: loss * weights[name] for name, loss in parts.items() if weights[name]}

    new_heads = [{"params": list(heads.parameters()), "lr": _HEAD_LEARN_RATE / 8}]
    loop = loop_settings(settings, seed, "Pre-training")
    loop["extra_groups"] = new_heads
    history = fit(network, [*notes, *replayed], losses, length=item_length, **loop)
    return network, [{name: loss / weights[name] for name, loss in s.items()} for s in history]


def _warm_up(
    network: MentionNetwork, heads: _Heads, items: Sequence[Item], rng: np.random.Generator
) -> None:
    """Train the new heads alone first, or their noise would undo what the encoder knows."""
    optimizer = make_optimizer([{"params": list(heads.parameters())}], lr=_HEAD_LEARN_RATE)
    for _ in range(_WARM_UP_STEPS):
        batch = [items[index] for index in rng.integers(len(items), size=_WARM_UP_BATCH)]
        encoded, words, cues = corrupt(network, batch, {item.context for item in batch}, rng)
        states = torch.as_tensor(network.encoder.predict(encoded.inputs), device=network.device)
        (heads.language_loss(states, words) + _mean_loss(heads.cue(states), cues)).backward()
        optimizer.step()
        optimizer.zero_grad()
