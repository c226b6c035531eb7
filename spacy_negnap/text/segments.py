"""Cut a note into segments: sentences, list items and form fields, each with its headers."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..lang import DEFAULT_LANGUAGE, LanguageSetting, load_language
from ..lang.spelling import lower
from ..lexicon import default_lexicon
from ..types import Range
from .headers import LONGEST_HEADER, HeaderStack, is_header_of, sibling_to_show
from .line_groups import Line, find_line_groups
from .line_rules import LineRules, rules_of
from .lines import BULLET
from .sections import Section, find_sections
from .sentences import sentence_ranges

# The colon before a list that runs on in its line: "RISKS:,1. Bleeding.,2. Infection."
_INLINE_LIST = re.compile(rf":(?:[\s,]*(?P<bullet>{BULLET.pattern})|\s*,)")
_LONGEST_INLINE_ITEM = 60
# A sentence starts a line if a line break is within so many characters before it.
_DEEPEST_INDENT = 8


class Segment(NamedTuple):
    """A sentence, a list item or a form field.

    start: Its first character in the note.
    end: The character after its last.
    headers: The ranges that govern it, such as "Denies:". The outermost comes first.
    """

    start: int
    end: int
    headers: tuple[Range, ...] = ()

    @property
    def offsets(self) -> Range:
        """Its start and end."""
        return self.start, self.end


def find_segments(
    text: str,
    language: LanguageSetting = DEFAULT_LANGUAGE,
    sections: Sequence[Section] | None = None,
    *,
    around: Sequence[Range] | None = None,
) -> list[Segment]:
    """Cut a note into segments. Each section's heading starts a new one.

    text: The whole note, as `lines.unwrap` leaves it.
    language: The note's language.
    sections: The note's sections. With None, they are found by the language's own headings.
    around: If given, a stretch that touches none of these ranges may be left as one segment.
    RETURNS: The segments, in order.
    """
    language = load_language(language)
    rules = rules_of(language)
    if sections is None:
        sections = find_sections(text, default_lexicon(language))
    heading_ends = _heading_ends(sections)
    heading_starts = list(heading_ends)
    is_wanted = _wanted_characters(len(text), around)
    lowered = lower(text)
    groups = find_line_groups(text, lowered, heading_ends, rules)

    segments: list[Segment] = []
    stack = HeaderStack(rules)
    for index, group in enumerate(groups):
        line = group[0]
        if line.start in heading_ends and not line.indent and not line.has_bullet:
            stack.clear()
        is_header = index + 1 < len(groups) and is_header_of(group, groups[index + 1][0], rules)
        headers = stack.advance(group, is_header)
        sibling = sibling_to_show(groups, index)
        if sibling and sibling not in headers:
            headers += (sibling,)

        for start, end in _cut_at_headings(group, heading_starts, lowered):
            # A header is its group's last sentence, and the answer is the next group's first.
            # So both groups are split even where they hold no wanted character.
            if is_header or headers or is_wanted.find(1, start, end) >= 0:
                segments += _sentences(text, lowered, start, end, headers, rules)
            else:
                segments.append(Segment(start, end))
            headers = ()
        if is_header:
            stack.push(group, segments[-1].offsets, first_item=groups[index + 1][0])
    return segments


def _heading_ends(sections: Sequence[Section]) -> dict[int, int]:
    """For the start of each section that opens with its heading, where the heading's name ends."""
    ends = {}
    for section in sections:
        heading_start, heading_end = section.heading
        if section.start <= heading_start:
            ends[section.start] = heading_end
    return ends


def _wanted_characters(length: int, around: Sequence[Range] | None) -> bytearray:
    """A byte for each character: 1 inside one of the ranges and 0 elsewhere. None wants all."""
    if around is None:
        return bytearray(b"\1") * length
    is_wanted = bytearray(length)
    for start, end in around:
        is_wanted[start:end] = b"\1" * (end - start)
    return is_wanted


def _cut_at_headings(group: list[Line], heading_starts: list[int], lowered: str) -> Iterator[Range]:
    """A group's range, cut before each heading inside it, with no white space at a part's end."""
    group_start, group_end = group[0].start, group[-1].end
    first = bisect_right(heading_starts, group_start)
    last = bisect_left(heading_starts, group_end)
    for start, end in pairwise([group_start, *heading_starts[first:last], group_end]):
        yield start, start + len(lowered[start:end].rstrip())


def _sentences(
    text: str, lowered: str, first: int, last: int, headers: tuple[Range, ...], rules: LineRules
) -> Iterator[Segment]:
    """The sentences of the characters from `first` to `last`.

    `headers` govern each sentence that starts a line. The words before an inline list's colon
    also govern each of that list's items.
    """
    inline_list: re.Match[str] | None = None
    item_headers = headers
    for start, end in sentence_ranges(text, lowered, first, last, rules):
        governing: tuple[Range, ...] = ()
        if headers and (start == first or _starts_line(lowered, start)):
            governing = headers
        has_colon = lowered.find(":", start, end) >= 0
        if inline_list and inline_list["bullet"]:
            if BULLET.match(lowered, start, end):
                governing = item_headers
        elif inline_list and end - start <= _LONGEST_INLINE_ITEM and lowered[start - 1] == ",":
            if not has_colon:
                governing = item_headers
        else:
            inline_list = None
        yield Segment(start, end, governing)

        opening = _INLINE_LIST.search(lowered, start, end) if has_colon else None
        if opening:
            inline_list = opening
            after_colon = opening.start() + 1
            item_headers = (*headers, (max(start, after_colon - LONGEST_HEADER), after_colon))


def _starts_line(text: str, position: int) -> bool:
    return "\n" in text[max(0, position - _DEEPEST_INDENT) : position]
