"""The sentence that each mention lies in, for a page to show or for a table's `sentence`."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable

from ..types import Range, Row
from .lines import unwrap
from .segments import find_segments

# The most characters on each side of a mention. A note with no full stops is one sentence, which
# every mention would otherwise repeat.
_MARGIN = 500


def sentence_ranges(text: str, spans: Iterable[Row], language: str) -> list[Range]:
    """Find the sentence, list item or form field that holds each mention.

    text: The whole note.
    spans: The mentions. One that runs over several sentences gets them all.
    language: The code of the note's language.
    RETURNS: A start and an end for each mention, in characters.
    """
    segments = find_segments(unwrap(text), language)
    starts = [0, *(segment.start for segment in segments)]
    ends = [*(segment.end for segment in segments), len(text)]
    ranges = []
    for span in spans:
        start = starts[bisect_right(starts, span["start"]) - 1]
        end = ends[bisect_left(ends, span["end"])]
        ranges.append((max(start, span["start"] - _MARGIN), min(end, span["end"] + _MARGIN)))
    return ranges
