"""A note cut into sections and segments, with its cues found where they are asked for."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from ..lexicon import Cue, Lexicon, default_lexicon
from ..types import NEGATED, SECTION_ATTRIBUTES, Range
from .lines import unwrap
from .sections import find_sections, section_at
from .segments import Segment, find_segments

# A user's own heading of one of these kinds is also read as a cue.
_KINDS_READ_AS_CUES = ("family_history", "past_history", "differential", "risks")


class SegmentedNote:
    """A note with its `sections` and `segments`.

    Its `text` has the note's offsets, with the line ends as `lines.unwrap` leaves them.

    text: The whole note.
    lexicon: The cues and headings of the note's language.
    negation_cues: Cues that were found already, in order. `cues_in` gives them in place of the
        lexicon's negation cues.
    around: If given, only the segments that touch these ranges are sure to be right.
    """

    def __init__(
        self,
        text: str,
        lexicon: Lexicon,
        *,
        negation_cues: Sequence[Cue] | None = None,
        around: Sequence[Range] | None = None,
    ) -> None:
        self.text = unwrap(text)
        self.sections = find_sections(self.text, lexicon)
        self.segments = find_segments(self.text, lexicon.language, self.sections, around=around)
        self._lexicon = lexicon
        self._given_cues = negation_cues
        self._segment_ends = [segment.end for segment in self.segments]
        self._cues_by_part: dict[Range, list[Cue]] = {}

    def segment_of(self, start: int, end: int) -> Segment:
        """The segment that a mention is read in.

        A mention that runs over several segments joins them. A mention in a heading or before a
        colon, as in "Allergies:", also gets the next segment, which answers it.

        start: The mention's first character.
        end: The character after its last.
        """
        count = len(self.segments)
        first = min(bisect_right(self._segment_ends, start), count - 1)
        segment = self.segments[first]
        last = first
        while last + 1 < count and self.segments[last + 1].start < end:
            last += 1
        if last + 1 < count and self._is_answered(segment, self.segments[last + 1]):
            last += 1
        if first == last and segment.start <= start and end <= segment.end:
            return segment
        joined_end = max(end, self.segments[last].end)
        return Segment(min(start, segment.start), joined_end, segment.headers)

    def _is_answered(self, segment: Segment, following: Segment) -> bool:
        """Whether a segment is a heading or ends in a colon, and is the header of the next."""
        if not following.headers or following.headers[-1] != segment.offsets:
            return False
        section = section_at(self.sections, segment.start)
        if section is not None:
            heading_start, _ = section.heading
            if segment.start <= heading_start < segment.end:
                return True
        return self.text[segment.end - 1] == ":"

    def negation_cues(self) -> list[Cue]:
        """The lexicon's negation cues in every segment, in order."""
        cues = []
        for segment in self.segments:
            cues += self._lexicon.find(self.text, segment.start, segment.end)
        return cues

    def cues_in(self, part: Range) -> list[Cue]:
        """The cues of every attribute in some of the note, in order.

        part: The start and end of a segment or a header.
        """
        if part not in self._cues_by_part:
            self._cues_by_part[part] = self._find_cues(*part)
        return self._cues_by_part[part]

    def _find_cues(self, start: int, end: int) -> list[Cue]:
        cues = self._lexicon.find_all(self.text, start, end)
        if self._given_cues is not None:
            others = (cue for cue in cues if cue.attribute != NEGATED)
            cues = sorted({*others, *cues_within(self._given_cues, start, end)})
        if not self._lexicon.entries:
            return cues
        heading = self._users_heading(start, end)
        if heading is None:
            return cues
        outside = (cue for cue in cues if cue.end <= heading.start or cue.start >= heading.end)
        return sorted([heading, *outside])

    def _users_heading(self, start: int, end: int) -> Cue | None:
        """Make a cue of a heading in this range that only the user's lexicon knows.

        The model reads a user's cue as a word that it knows, so the heading then works at once.
        """
        section = section_at(self.sections, end - 1)
        if not section or section.kind not in _KINDS_READ_AS_CUES:
            return None
        heading_start, heading_end = section.heading
        if heading_start < start or heading_end > end:
            return None
        name = self.text[heading_start:heading_end]
        built_in = default_lexicon(self._lexicon.language).headings
        if built_in.meaning(name, has_colon=True).kind == section.kind:
            return None
        attribute = SECTION_ATTRIBUTES[section.kind]
        return Cue(heading_start, heading_end, "PREN", custom=True, attribute=attribute)


def cues_within(cues: Sequence[Cue], start: int, end: int) -> list[Cue]:
    """The cues that lie wholly inside a range.

    cues: Cues in order of their start.
    start: The range's first character.
    end: The character after its last.
    """
    starting_inside = cues[bisect_left(cues, (start,)) : bisect_left(cues, (end,))]
    return [cue for cue in starting_inside if cue.end <= end]
