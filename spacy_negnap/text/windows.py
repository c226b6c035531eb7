"""A long segment is read in windows, so that the time taken grows in step with its length."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..lexicon import Cue
from ..types import Range
from .cue_candidates import is_in_other_brackets
from .segmented_note import cues_within

# All in characters. A window has some text before its mentions, and less after them.
_LONGEST_WINDOW = 640
_BEFORE_MENTIONS = 280
_AFTER_MENTIONS = 120
_ROOM_FOR_MENTIONS = _LONGEST_WINDOW - _BEFORE_MENTIONS - _AFTER_MENTIONS


class ContextPart(NamedTuple):
    """A stretch of a note that goes into a context: a header, a segment, or some of a segment.

    start: Its first character in the note.
    end: The character after its last.
    cues: The cues inside it, in order, with the note's offsets.
    """

    start: int
    end: int
    cues: list[Cue]


def segment_windows(
    text: str, segment: ContextPart, mentions: Sequence[Range], indices: list[int]
) -> Iterator[tuple[list[ContextPart], list[int]]]:
    """Cut a segment into windows around its mentions. A short segment is one window.

    text: The whole note.
    segment: The segment, with its cues.
    mentions: All the note's mentions.
    indices: The indices of the mentions in this segment, in order of position.
    YIELDS: Each window's parts, and the indices of its mentions, which are in the last part.
    """
    if segment.end - segment.start <= _LONGEST_WINDOW:
        yield [segment], indices
        return

    # A list can run on far beyond its cue, so each attribute's last forward cue comes along.
    carried: dict[str, Cue] = {}
    cues_passed = 0
    for group in _nearby_groups(mentions, indices):
        first = min(mentions[index][0] for index in group)
        last = max(mentions[index][1] for index in group)
        start, end = _window_around(text, segment, first, last)

        cues_before_window = max(cues_passed, bisect_left(segment.cues, (start,)))
        for cue in segment.cues[cues_passed:cues_before_window]:
            if cue.label == "PREN":
                carried[cue.attribute] = cue
            elif _ends_scope(text, cue, (first, last)):
                carried.pop(cue.attribute, None)
        cues_passed = cues_before_window

        ranges = [(cue.start, cue.end) for cue in carried.values()]
        ranges.append((start, end))
        parts = [ContextPart(*part, cues_within(segment.cues, *part)) for part in _merged(ranges)]
        yield parts, group


def _nearby_groups(mentions: Sequence[Range], indices: list[int]) -> list[list[int]]:
    """Group the mentions that are near enough to share a window."""
    groups: list[list[int]] = []
    group_start = 0
    for index in indices:
        start, end = mentions[index]
        if groups and end - group_start <= _ROOM_FOR_MENTIONS:
            groups[-1].append(index)
        else:
            groups.append([index])
            group_start = start
    return groups


def _window_around(text: str, segment: ContextPart, first: int, last: int) -> Range:
    """The text to read around the characters from `first` to `last`, cut at spaces."""
    start = max(segment.start, first - _BEFORE_MENTIONS)
    if start > segment.start:
        space = text.find(" ", start, first)
        if space >= 0:
            start = space + 1
    end = min(segment.end, last + _AFTER_MENTIONS)
    if end < segment.end:
        space = text.rfind(" ", last, end)
        if space >= 0:
            end = space
    return start, end


def _ends_scope(text: str, cue: Cue, mentions: Range) -> bool:
    return cue.label in ("TERM", "SHIFT") and not is_in_other_brackets(text, cue, mentions)


def _merged(ranges: list[Range]) -> list[Range]:
    """The ranges in order, with those that touch joined into one."""
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            previous_start, previous_end = merged.pop()
            merged.append((previous_start, max(end, previous_end)))
        else:
            merged.append((start, end))
    return merged
