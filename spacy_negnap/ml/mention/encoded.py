"""A batch of contexts as the encoder and the heads take it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...text.contexts import Context
from ...types import Range
from ..arrays import Ints, rows_in
from ..encoder.backbone import Encoder
from .cue_head import CandidateRanges
from .features import ContextPieces


class EncodedBatch(NamedTuple):
    """The encoder's inputs, and which of the hidden states the heads are to read.

    Ranges count pieces through all the inputs end to end, so they index the hidden states.

    inputs: An `EncoderInput` for each window. A listener has a feature id for each token instead.
    mentions: Each mention's range.
    candidates: For each attribute that is asked for, the ranges of each mention's candidate cues.
    """

    inputs: Any
    mentions: list[Range]
    candidates: dict[str, CandidateRanges]

    def pieces_read(self) -> Ints:
        """The pieces whose states the heads read. A piece may be listed more than once."""
        ranges = list(self.mentions)
        for by_mention in self.candidates.values():
            for cues in by_mention:
                ranges += filter(None, cues)
        starts, ends = np.array(ranges).T
        return rows_in(starts, ends)


def encode_windows(
    contexts: Sequence[Context],
    windows: Sequence[Sequence[ContextPieces]],
    attributes: Sequence[str],
    encoder: Encoder,
) -> EncodedBatch:
    """Lay the windows of some contexts end to end, each between the encoder's special tokens.

    contexts: The contexts.
    windows: Each context's windows, which together have each of its mentions once, in order.
    attributes: The attributes whose candidate cues are listed.
    encoder: The encoder that will read them.
    """
    batch = EncodedBatch([], [], {attribute: [] for attribute in attributes})
    shift = len(encoder.wordpieces.prefix)  # From a window's first piece to its row of states.
    for context, its_windows in zip(contexts, windows, strict=True):
        # For each mention, where all the context's cues are in that mention's window.
        cues_by_mention = []
        for window in its_windows:
            cues = [_shifted(cue, shift) if cue else None for cue in window.cues]
            cues_by_mention += [cues] * len(window.mentions)
            batch.mentions.extend([(start + shift, end + shift) for start, end in window.mentions])
            encoder_input = encoder.make_input(window.ids, window.features)
            batch.inputs.append(encoder_input)
            shift += len(encoder_input.ids)

        attributes_with_cues = {cue.attribute for cue in context.cues}
        for attribute, candidates in batch.candidates.items():
            if attribute not in attributes_with_cues:
                candidates += [[]] * len(context.mentions)
                continue
            for cues, indices in zip(
                cues_by_mention, context.candidates_for(attribute), strict=True
            ):
                candidates.append([cues[index] for index in indices])
    return batch


def _shifted(pieces: Range, shift: int) -> Range:
    start, end = pieces
    return start + shift, end + shift
