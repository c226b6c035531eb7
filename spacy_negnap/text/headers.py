"""Headers: the lines that a list item is read after, such as "Denies:" above "- fever"."""

from collections.abc import Iterator
from typing import NamedTuple

from ..types import Range
from .line_groups import Line
from .line_rules import LineRules
from .lines import OPEN_FIELD

#: Of a longer header, only this many of its last characters are read.
LONGEST_HEADER = 200

_MOST_HEADERS = 4
_DASHES = "-−–"
_FARTHEST_SIBLING = 12
_LONGEST_SIBLING = 60
_SHORTEST_BARE_HEADER = 5
_UP, _DOWN = -1, 1


class _Block(NamedTuple):
    """The lines under a header."""

    header: Range
    header_line: Line
    first_item: Line
    is_lead_in: bool

    def holds(self, line: Line) -> bool:
        """Whether a line is set out as one more of this block's items."""
        first = self.first_item
        if line is first:
            return True
        if line.after_blank:
            is_next_bullet = first.has_bullet and line.has_bullet
            is_spaced_list = first.after_blank and first.is_fragment and line.is_fragment
            if not is_next_bullet and not is_spaced_list:
                return False
        if first.indent > self.header_line.indent:
            return line.indent > self.header_line.indent
        if first.has_bullet:
            return line.has_bullet or line.indent > first.indent
        return not line.is_field or first.is_field

    def gives_way_to(self, header: Line, is_lead_in: bool) -> bool:
        """Whether a new header replaces this one, instead of opening a block inside it."""
        # "Denies:" goes on over "GI:" and "Resp:", up to "Reports:".
        if self.is_lead_in and not is_lead_in and self.first_item.text.endswith(":"):
            return False
        if header.has_bullet and not self.header_line.has_bullet:
            return False
        return header.indent <= self.header_line.indent


class HeaderStack:
    """The headers that are in force while a note's groups of lines are read from top to bottom.

    rules: The patterns of the note's language.
    """

    def __init__(self, rules: LineRules) -> None:
        self._rules = rules
        self._blocks: list[_Block] = []

    def clear(self) -> None:
        """End every header, as a new section does."""
        self._blocks.clear()

    def advance(self, group: list[Line], is_header: bool) -> tuple[Range, ...]:
        """End the headers that do not govern the next group of lines.

        group: The next group.
        is_header: Whether that group is itself a header.
        RETURNS: The headers that govern the group, the outermost first.
        """
        line = group[0]
        while self._blocks:
            block = self._blocks[-1]
            is_replaced = is_header and block.gives_way_to(line, self._is_lead_in(group))
            if block.holds(line) and not is_replaced:
                break
            self._blocks.pop()
        return tuple(block.header for block in self._blocks[-_MOST_HEADERS:])

    def push(self, group: list[Line], sentence: Range, first_item: Line) -> None:
        """Add a header, which governs the lines below it.

        group: The group of lines that ends in the header.
        sentence: The start and end of the group's last sentence, which is the header.
        first_item: The line below the group.
        """
        start, end = sentence
        header = max(start, end - LONGEST_HEADER), end
        self._blocks.append(_Block(header, group[0], first_item, self._is_lead_in(group)))

    def _is_lead_in(self, group: list[Line]) -> bool:
        """Whether a header is part of a sentence, like "Denies:", and not a name, like "GI:"."""
        return bool(self._rules.prose.search(group[-1].text[-LONGEST_HEADER:]))


def is_header_of(group: list[Line], following: Line, rules: LineRules) -> bool:
    """Whether a group of lines ends in a header that governs the next line.

    group: The group.
    following: The first line of the next group.
    rules: The patterns of the note's language.
    """
    first, last = group[0], group[-1]
    if last.is_heading or last.opens_list(rules) or last.heads_columns(rules):
        return True
    if last.ends_sentence:
        return False
    is_indented = following.indent > first.indent
    if following.has_bullet:
        return is_indented or not first.has_bullet

    # What is left is a header with no colon, such as "Denies" above "GI: nausea".
    if len(group) > 1 or not last.is_fragment or last.has_bullet or not following.is_field:
        return False
    if is_indented:
        return True
    return len(last.text) >= _SHORTEST_BARE_HEADER and bool(rules.prose.fullmatch(last.text))


def sibling_to_show(groups: list[list[Line]], index: int) -> Range | None:
    """Find a nearby item that tells the model what a line's dash means.

    groups: All the note's groups of lines.
    index: The index of the group that may start or end with a dash.
    RETURNS: The start and end of the item, which is then read as a header. None if none is needed.
    """
    return _plus_item_beside(groups, index) or _field_beside(groups, index)


def _plus_item_beside(groups: list[list[Line]], index: int) -> Range | None:
    """A dash is a bullet in most lists, and a minus sign in a list that also has a plus."""
    item = groups[index][0]
    if item.text[0] not in _DASHES:
        return None
    for step in (_UP, _DOWN):
        for line in _neighbours(groups, index, step):
            if line.text[0] == "+" and line.indent == item.indent:
                return line.start, min(line.end, line.start + _LONGEST_SIBLING)
            if line.text[0] not in _DASHES:
                break
    return None


def _field_beside(groups: list[list[Line]], index: int) -> Range | None:
    """The dash of "Pallor -" is a minus sign near a plus, and a blank near other such fields."""
    if not groups[index][0].is_open_field:
        return None
    lines = [*_neighbours(groups, index, _UP), *_neighbours(groups, index, _DOWN)]
    fields = [line for line in lines if line.is_fragment]
    for line in fields:
        if line.text.endswith("+"):
            return line.start, line.end
    for line in fields:
        if OPEN_FIELD.search(line.text):
            return line.start, line.end
    return None


def _neighbours(groups: list[list[Line]], index: int, step: int) -> Iterator[Line]:
    """The first lines of the groups on one side, as far as a blank line."""
    for other in range(index + step, index + step * _FARTHEST_SIBLING, step):
        if not 0 <= other < len(groups):
            return
        lower_of_the_two = max(other, other - step)
        if groups[lower_of_the_two][0].after_blank:
            return
        yield groups[other][0]
