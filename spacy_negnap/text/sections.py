"""The sections of a note: which heading governs each part of it."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from ..lexicon import Lexicon
from ..types import Range
from .heading_candidates import (
    COLON,
    INSIDE_SENTENCE,
    SPACE,
    STARTS_LINE,
    HeadingCandidate,
    find_heading_candidates,
)
from .line_rules import LineRules, rules_of
from .lines import BULLET

# The kind of a section whose heading the lexicon does not know.
_OTHER = "other"
# These run over several paragraphs even when the first starts on the heading's line.
_NARRATIVE_KINDS = frozenset(
    "present_illness examination results assessment plan procedure hospital_course".split()
)
# These have more sub-headings than any list could hold.
_ITEMIZED_KINDS = frozenset("examination review_of_systems results assessment plan".split())

_LONGEST_FIELD = 120
_LONGEST_TERSE_SECTION = 4 * _LONGEST_FIELD
_MOST_WORDS = 5
_LONGEST_ABBREVIATION = 4

# A blank line that no list item follows.
_BLANK_LINE = re.compile(rf"\n[^\S\n]*\n\s*(?!\s|{BULLET.pattern})")
_LINE_START = re.compile(r"\n(?P<indent>[^\S\n]*)(?=\S)")
_SENTENCE_END = re.compile(r"[.!]\s|\n")
_NEXT_LINE = re.compile(r"\s*(?P<line>[^\n]{0,200})")
_WORD = re.compile(r"[^\W_]+")


class Section(NamedTuple):
    """The text that one heading governs. Offsets index the note.

    A section that a nested one interrupts goes on as a second `Section` with the same heading.

    start: Its first character, which for the first part is its heading's.
    end: The character after its last.
    kind: One of the lexicon's `SECTION_KINDS`.
    heading: The start and end of the heading's name.
    """

    start: int
    end: int
    kind: str
    heading: Range


def find_sections(text: str, lexicon: Lexicon) -> list[Section]:
    """Find a note's sections.

    text: The whole note, as `lines.unwrap` leaves it.
    lexicon: The headings of the note's language, with any of the user's.
    RETURNS: The sections in order, with gaps where no heading governs.
    """
    rules = rules_of(lexicon.language)
    candidates = find_heading_candidates(text, lexicon.headings, rules)
    has_letter_headings = _has_letter_headings(candidates)
    outline = _Outline(text, rules)
    for candidate in candidates:
        if len(candidate.name) <= 1:
            is_set_out_as_heading = candidate.place == STARTS_LINE and candidate.separator
            if not (has_letter_headings and is_set_out_as_heading):
                continue
        outline.read(candidate)
    outline.write_up_to(len(text))
    return outline.sections


def section_at(sections: Sequence[Section], position: int) -> Section | None:
    """The section that a character is in, or None if no heading governs it.

    sections: A note's sections, in order.
    position: The character's offset in the note.
    """
    index = bisect_right(sections, position, key=attrgetter("start")) - 1
    if index >= 0 and position < sections[index].end:
        return sections[index]
    return None


def _has_letter_headings(candidates: list[HeadingCandidate]) -> bool:
    """A lone "A:" is an answer. It is a heading only beside another of "S:", "O:" and "P:"."""
    letters = {
        candidate.name
        for candidate in candidates
        if len(candidate.name) == 1 and candidate.meaning.kind and candidate.place == STARTS_LINE
    }
    return len(letters) > 1


class _OpenSection(NamedTuple):
    """A section that has begun. It ends at `limit`, if no heading comes first."""

    heading: HeadingCandidate
    kind: str
    limit: int


class _Style(NamedTuple):
    """How a name is set out. The headings of one level tend to share a style."""

    is_upper: bool
    is_alone: bool


def _style_of(candidate: HeadingCandidate) -> _Style:
    return _Style(candidate.name.isupper(), candidate.is_alone)


class _Outline:
    """Reads a note's heading candidates in order, and writes `sections`."""

    def __init__(self, text: str, rules: LineRules) -> None:
        self.sections: list[Section] = []
        self._text = text
        self._rules = rules
        # The outer section, and then any that is nested in it.
        self._open: list[_OpenSection] = []
        self._written_up_to = 0
        # The style of the sub-headings that the current section has had.
        self._inner_style: _Style | None = None
        self._paragraph_ends = [blank.start() for blank in _BLANK_LINE.finditer(text)]
        self._paragraph_ends.append(len(text))
        self._lines = list(_LINE_START.finditer(text))
        self._line_starts = [line.start() for line in self._lines]

    def read(self, candidate: HeadingCandidate) -> None:
        """Open a section at a candidate, unless it is a sub-heading or no heading at all."""
        while self._open and self._open[-1].limit <= candidate.start:
            self.write_up_to(max(self._open[-1].limit, self._written_up_to))

        current = self._open[-1] if self._open else None
        if current and current.kind in candidate.meaning.within:
            if current.kind in _ITEMIZED_KINDS and candidate.place == STARTS_LINE:
                self._inner_style = _style_of(candidate)
            return
        kind = candidate.meaning.kind
        if kind is None and not self._is_unknown_heading(candidate, current):
            return

        self.write_up_to(max(candidate.start, self._written_up_to))
        is_nested = False
        if self._open and kind is not None:
            is_nested = _is_under(candidate, self._open[0].heading)
        self._open = self._open[:1] if is_nested else []
        limit = self._limit(candidate, is_nested)
        self._open.append(_OpenSection(candidate, kind or _OTHER, limit))
        self._inner_style = None

    def write_up_to(self, position: int) -> None:
        """Write out the open sections as far as a position, and close those that end by then."""
        while self._open:
            heading, kind, limit = self._open[-1]
            end = min(limit, position)
            if self._written_up_to < end:
                name = heading.name_start, heading.name_end
                self.sections.append(Section(self._written_up_to, end, kind, name))
                self._written_up_to = end
            if limit > position:
                break
            self._open.pop()
        self._written_up_to = position

    def _limit(self, heading: HeadingCandidate, is_nested: bool) -> int:
        """Where a section ends if no other heading comes first.

        A field such as "PMH: asthma" governs less than a heading on a line of its own.
        """
        if heading.separator == SPACE:
            farthest = min(len(self._text), heading.end + _LONGEST_TERSE_SECTION)
            stop = _SENTENCE_END.search(self._text, heading.end, farthest)
            return stop.end() if stop else farthest
        if is_nested and (heading.has_bullet or heading.indent):
            return self._next_outdent(heading)
        if heading.is_alone:
            return len(self._text)
        paragraph_end = self._paragraph_ends[bisect_left(self._paragraph_ends, heading.end)]
        is_long = paragraph_end - heading.end > _LONGEST_FIELD
        if is_long and heading.meaning.kind in _NARRATIVE_KINDS and not is_nested:
            return len(self._text)
        return paragraph_end

    def _next_outdent(self, heading: HeadingCandidate) -> int:
        """The start of the next line that is not set out under a heading, or the note's end."""
        may_head_bullets = heading.is_alone and not heading.has_bullet
        for index in range(bisect_left(self._line_starts, heading.end), len(self._lines)):
            line = self._lines[index]
            indent = len(line["indent"].expandtabs(4))
            if indent < heading.indent:
                return line.start()
            is_item = may_head_bullets and BULLET.match(self._text, line.end())
            if indent == heading.indent and not is_item:
                return line.start()
        return len(self._text)

    def _is_unknown_heading(
        self, candidate: HeadingCandidate, current: _OpenSection | None
    ) -> bool:
        """Whether a name that the lexicon lacks is set out as this note's headings are.

        If it is set out as a sub-heading, its style is remembered.
        """
        if not self._could_be_heading(candidate):
            return False
        if current is None:
            return self._opens_section_alone(candidate)
        heading = current.heading
        comes_straight_after = not _WORD.search(self._text, heading.end, candidate.start)
        if comes_straight_after or _is_under(candidate, heading):
            if _style_of(candidate) != _style_of(heading):
                self._inner_style = _style_of(candidate)
            return False
        return self._ranks_with(candidate, current)

    def _could_be_heading(self, candidate: HeadingCandidate) -> bool:
        """Whether a name is short, and is no part of a sentence."""
        if candidate.place == INSIDE_SENTENCE or candidate.name.count(" ") >= _MOST_WORDS:
            return False
        name = candidate.name.lower()
        return not self._rules.prose.search(name) and not self._rules.leads_in.search(name)

    def _opens_section_alone(self, candidate: HeadingCandidate) -> bool:
        """Whether an unknown name is plainly a heading, with no open section to compare it to."""
        if candidate.is_decorated:
            return True
        if not _is_in_capitals(candidate) or candidate.meaning.within:
            return False
        return candidate.separator == COLON or self._stands_apart(candidate)

    def _ranks_with(self, candidate: HeadingCandidate, current: _OpenSection) -> bool:
        """Whether an unknown name is set out as no less than the current section's heading."""
        heading = current.heading
        if candidate.is_decorated:
            return True
        if heading.is_decorated and not heading.separator:
            return False

        has_inner_style = _style_of(candidate) == self._inner_style
        if current.kind in _ITEMIZED_KINDS:
            if heading.name.isupper() and heading.is_alone and not candidate.name.isupper():
                return False
            if has_inner_style and not self._after_blank(candidate):
                return False
        if not candidate.separator:
            return heading.is_alone and not candidate.has_bullet and self._stands_apart(candidate)
        if has_inner_style:
            return False

        if heading.is_alone and not candidate.is_alone:
            both_in_capitals = _is_in_capitals(candidate) and heading.name.isupper()
            return both_in_capitals or self._after_blank(candidate)
        is_same_case = candidate.name.isupper() == heading.name.isupper()
        return is_same_case or _is_in_capitals(candidate) or _may_be_abbreviation(heading)

    def _after_blank(self, candidate: HeadingCandidate) -> bool:
        before = self._text[max(0, candidate.start - _LONGEST_FIELD) : candidate.start]
        gap = before[len(before.rstrip()) :]
        return not before.strip() or gap.count("\n") > 1

    def _stands_apart(self, candidate: HeadingCandidate) -> bool:
        """Whether a name alone on its line heads some text, and is not just an item of a list."""
        if not candidate.name[0].isupper() or not self._after_blank(candidate):
            return False
        following = _NEXT_LINE.match(self._text, candidate.end)
        assert following
        line = following["line"].rstrip()
        if not line:
            return False
        is_directly_below = following.group().count("\n") == 1
        return is_directly_below or line.endswith(".") or bool(BULLET.match(line))


def _is_in_capitals(candidate: HeadingCandidate) -> bool:
    """Whether a name is in capitals, and too long to be so only as an abbreviation."""
    return candidate.name.isupper() and len(candidate.name) > _LONGEST_ABBREVIATION


def _may_be_abbreviation(heading: HeadingCandidate) -> bool:
    """The case of so short a heading says nothing of how the note writes its headings."""
    return len(heading.name) <= _LONGEST_ABBREVIATION + 1


def _is_under(candidate: HeadingCandidate, heading: HeadingCandidate) -> bool:
    """Whether a candidate is set out as something less than a heading."""
    if candidate.indent == heading.indent:
        is_set_in = candidate.has_bullet and not heading.has_bullet
    else:
        is_set_in = candidate.indent > heading.indent
    if candidate.place == STARTS_LINE and is_set_in:
        return not (candidate.is_alone and candidate.name.isupper())
    is_title = heading.name.isupper() and not _may_be_abbreviation(heading)
    return is_title and not candidate.name.isupper() and not candidate.meaning.kind
