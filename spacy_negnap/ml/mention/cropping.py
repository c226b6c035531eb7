"""A window of pieces around one mention, for a context that the encoder cannot read whole."""

import numpy as np

from ...types import Range
from ..arrays import Ints
from .features import CUE_COLUMN, ContextPieces


def crop_each(whole: ContextPieces, room: int) -> list[ContextPieces]:
    """A window for each of a context's mentions, as `crop` cuts it.

    whole: The context.
    room: The most pieces in a window.
    """
    return [crop(whole, mention, room) for mention in range(len(whole.mentions))]


def crop(whole: ContextPieces, mention: int, room: int) -> ContextPieces:
    """Cut out the pieces around one mention.

    Two thirds of the spare room lie before the mention. If the mention alone is too long, its
    two ends are kept. The last negation cue before the window is carried into it.

    whole: The context.
    mention: The mention's index among the context's mentions.
    room: The most pieces to keep.
    RETURNS: The window, which has that one mention.
    """
    if len(whole.ids) <= room:
        kept = np.arange(len(whole.ids))
    else:
        kept = _pieces_to_keep(whole, whole.mentions[mention], room)

    def in_window(start: int, end: int) -> Range:
        return int(kept.searchsorted(start)), int(kept.searchsorted(end))

    cues: list[Range | None] = []
    for cue in whole.cues:
        start, end = in_window(*cue) if cue else (0, 0)
        cues.append((start, end) if start < end else None)
    mentions = [in_window(*whole.mentions[mention])]
    return ContextPieces(whole.ids[kept], whole.features[kept], mentions, cues)


def _pieces_to_keep(whole: ContextPieces, mention: Range, room: int) -> Ints:
    """The indices of `room` pieces of a longer context, in order."""
    start, end = mention
    length = len(whole.ids)
    spare = max(room - (end - start), room // 4)
    size = end - start + spare
    first = max(0, min(start - 2 * spare // 3, length - size))
    kept = np.arange(first, min(length, first + size))

    excess = len(kept) - room
    if excess > 0:
        middle = (start + end - excess) // 2 - first
        kept = np.delete(kept, slice(middle, middle + excess))

    # The cue replaces the window's first pieces, if that leaves most of those before the mention.
    cue = _last_negation_cue_before(whole, first)
    if cue:
        cue_pieces = np.arange(*cue)
        if len(cue_pieces) < (start - first) // 2:
            kept[: len(cue_pieces)] = cue_pieces
    return kept


def _last_negation_cue_before(whole: ContextPieces, piece: int) -> Range | None:
    for start, end in filter(None, reversed(whole.cues)):
        if end <= piece and whole.features[start, CUE_COLUMN]:
            return start, end
    return None
