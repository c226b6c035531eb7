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
# The lexicon's tags would give the cues away, so cues are predicted in one sentence of this many,
# whose tags are hidden.
_UNTAGGED_EVERY = 4


class MaskedBatch(NamedTuple):
    """A batch for pre-training. The targets have a value for each piece, which may be `IGNORED`.

    encoded: What the network is shown.
    word_targets: The id of the piece that was hidden.
    cue_targets: 1 if the piece is part of a negation cue, and 0 if it is not.
    """

    encoded: EncodedBatch
    word_targets: torch.Tensor
    cue_targets: torch.Tensor


def mask_batch(
    network: MentionNetwork,
    batch: Sequence[TrainingItem],
    maskable: Container[Context],
    rng: np.random.Generator,
) -> MaskedBatch:
    """Encode a batch, and hide some of its pieces. Cues and markers are never masked.

    network: The network that will read the batch.
    batch: The items.
    maskable: The contexts that come from the notes. A written example is left whole, since one of
        its words can decide its label.
    rng: Draws the pieces.
    """
    # The tags tell where the cues and markers are. So a network that reads no tags is given some
    # for encoding, and they are removed again below.
    reads_tags = any(network.settings["features"])
    tags = network.features if reads_tags else Features(FIRST_FEATURES, [NEGATED])
    tagging_network = copy.copy(network)
    tagging_network.features = tags
    encoded = tagging_network.encode(item.context for item in batch)

    wordpieces = network.encoder.wordpieces
    marker_tags = [tags[MENTION_OPENS], tags[MENTION_CLOSES]]
    cue_tags = [tags[f"{NEGATED} {label}"] for label in NEGATING_LABELS]
    is_maskable = _maskable_inputs(encoded, batch, maskable)
    inputs = []
    word_targets = []
    cue_targets = []
    for number, (ids, features) in enumerate(encoded.inputs):
        # Markers and the encoder's special tokens are not words of the note.
        is_word = is_maskable[number] & ~np.isin(features[:, GAP_COLUMN], marker_tags)
        is_word[: len(wordpieces.prefix)] = False
        is_word[len(ids) - len(wordpieces.suffix) :] = False
        is_drawn = rng.random(len(ids)) < _MASKED_SHARE
        is_masked = is_word & is_drawn & (features[:, CUE_COLUMN] == 0)
        word_targets.append(np.where(is_masked, ids, IGNORED))

        predicts_cues = not reads_tags or (is_maskable[number] and number % _UNTAGGED_EVERY == 0)
        is_cue = np.isin(features[:, CUE_COLUMN], cue_tags)
        cue_targets.append(np.where(is_word & predicts_cues, is_cue, IGNORED))

        shown_ids = np.where(is_masked, _replacements(ids, wordpieces, rng), ids)
        shown_features = features.copy() if reads_tags else np.zeros_like(features)
        if predicts_cues:
            shown_features[:, CUE_COLUMN] = 0
        inputs.append(EncoderInput(shown_ids, shown_features))

    return MaskedBatch(
        encoded._replace(inputs=inputs),
        torch.from_numpy(np.concatenate(word_targets)).to(network.device),
        torch.from_numpy(np.concatenate(cue_targets)).to(network.device),
    )


def _maskable_inputs(
    encoded: EncodedBatch, batch: Sequence[TrainingItem], maskable: Container[Context]
) -> np.ndarray:
    """For each input of the encoder, whether its context is maskable."""
    # An item may have several inputs, so each input is matched to its item through a mention.
    input_ends = np.cumsum([len(encoder_input.ids) for encoder_input in encoded.inputs])
    mention_starts = [start for start, _ in encoded.mentions]
    input_of_mention = input_ends.searchsorted(mention_starts, side="right")
    is_maskable = np.zeros(len(encoded.inputs), bool)
    is_maskable[input_of_mention] = [
        item.context in maskable for item in batch for _ in item.targets
    ]
    return is_maskable


def _replacements(ids: Ints, wordpieces: Wordpieces, rng: np.random.Generator) -> Ints:
    """As RoBERTa does: the mask eight times in ten, else a random piece or the piece itself."""
    draws = rng.random(len(ids))
    random_ids = rng.integers(len(wordpieces), size=len(ids))
    return np.select([draws < 0.8, draws < 0.9], [wordpieces.mask_id, random_ids], ids)
