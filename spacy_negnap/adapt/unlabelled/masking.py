"""Hide words and the lexicon's tags from a network, so that it must predict them."""

import copy
from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
import torch

from ...lexicon import NEGATING_LABELS
from ...ml.arrays import Ints
from ...ml.encoder.wordpieces import EncoderInput, Wordpieces
from ...ml.mention.encoded import EncodedBatch
from ...ml.mention.features import (
    CUE_COLUMN,
    FIRST_FEATURES,
    GAP_COLUMN,
    MENTION_CLOSES,
    MENTION_OPENS,
    Features,
)
from ...ml.mention.items import TrainingItem
from ...ml.mention.network import MentionNetwork
from ...text.contexts import Context
from ...types import NEGATED

#: The target of a piece for which nothing is to be predicted.
IGNORED = -100
_MASKED_SHARE = 0.15
# The lexicon's tags would give cue prediction away, so every fourth sentence goes without.
_UNTAGGED_EVERY = 4


class Corrupted(NamedTuple):
    """What the network is shown, and for each piece its hidden word and whether it is a cue."""

    encoded: EncodedBatch
    words: torch.Tensor
    cues: torch.Tensor


def corrupt(
    network: MentionNetwork,
    batch: Sequence[TrainingItem],
    notes: Container[Context],
    rng: np.random.Generator,
) -> Corrupted:
    """Mask some of a batch's pieces, apart from cues and markers.

    Only the contexts in `notes` are masked: in a replayed example one word can decide the label.
    """
    # A network that reads no tags is lent them here, to tell where its cues and markers are.
    has_tags = any(network.settings["features"])
    tags = network.features if has_tags else Features(FIRST_FEATURES, [NEGATED])
    reader = copy.copy(network)
    reader.features = tags
    encoded = reader.encode(item.context for item in batch)

    wordpieces = network.encoder.wordpieces
    markers = [tags[MENTION_OPENS], tags[MENTION_CLOSES]]
    negating = [tags[f"{NEGATED} {label}"] for label in NEGATING_LABELS]
    from_notes = _are_from_notes(encoded, batch, notes)
    inputs, words, cues = [], [], []
    for number, (ids, features) in enumerate(encoded.inputs):
        is_text = from_notes[number] & ~np.isin(features[:, GAP_COLUMN], markers)
        is_text[: len(wordpieces.prefix)] = False
        is_text[len(ids) - len(wordpieces.suffix) :] = False
        is_drawn = rng.random(len(ids)) < _MASKED_SHARE
        is_masked = is_text & is_drawn & (features[:, CUE_COLUMN] == 0)
        words.append(np.where(is_masked, ids, IGNORED))

        predicts_cues = not has_tags or (from_notes[number] and number % _UNTAGGED_EVERY == 0)
        is_cue = np.isin(features[:, CUE_COLUMN], negating)
        cues.append(np.where(is_text & predicts_cues, is_cue, IGNORED))

        shown = features.copy() if has_tags else np.zeros_like(features)
        if predicts_cues:
            shown[:, CUE_COLUMN] = 0
        inputs.append(EncoderInput(np.where(is_masked, _masks(ids, wordpieces, rng), ids), shown))

    def joined(targets: list[np.ndarray]) -> torch.Tensor:
        return torch.from_numpy(np.concatenate(targets)).to(network.device)

    return Corrupted(encoded._replace(inputs=inputs), joined(words), joined(cues))


def _are_from_notes(
    encoded: EncodedBatch, batch: Sequence[TrainingItem], notes: Container[Context]
) -> np.ndarray:
    """For each input of the encoder. An item may have several, so its mentions lead to them."""
    ends = np.cumsum([len(one.ids) for one in encoded.inputs])
    holders = ends.searchsorted([start for start, _ in encoded.mentions], side="right")
    from_notes = np.zeros(len(ends), bool)
    from_notes[holders] = [item.context in notes for item in batch for _ in item.targets]
    return from_notes


def _masks(ids: Ints, wordpieces: Wordpieces, rng: np.random.Generator) -> Ints:
    """As RoBERTa does: the mask eight times in ten, else a random piece or the piece itself."""
    draws, others = rng.random(len(ids)), rng.integers(len(wordpieces), size=len(ids))
    return np.select([draws < 0.8, draws < 0.9], [wordpieces.mask_id, others], ids)
