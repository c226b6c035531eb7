"""Groups of lines that are read together, such as a wrapped sentence, or a question and answer."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .line_rules import LineRules
from .lines import BULLET, FIELD, OPEN_FIELD, starts_in_title_case

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_LETTER = re.compile(r"[^\W_]")
_UNDERLINE = re.compile(r"[-=_~*─━]{3,}")
_SENTENCE_END = re.compile(r"[.!;](?:\s|\Z)")
_CELL_GAP = re.compile(r"[|\t]|  ")

# Only so many of a line's last characters are searched, which keeps long lines quick.
_LINE_END = 48
_LINE_END_FOR_COLUMNS = 40
_LINE_END_FOR_A_WORD = 16

_LONGEST_TABLE_HEAD = 120
_LONGEST_FRAGMENT = 48
_LONGEST_ANSWER = 79
_SHORTEST_WRAPPED = 30


class Line(NamedTuple):
    """A line that is not blank, without the white space around it.

    start: Its first character in the note.
    end: The character after its last.
    text: Its text, in lower case.
    indent: The columns of white space before it.
    after_blank: Whether a blank line comes before it.
    has_bullet: Whether it starts with a bullet or a list number.
    is_fragment: Whether it is short and holds no end of a sentence.
    is_title_case: Whether it starts with a single capital.
    is_heading: Whether it holds a section's heading and no other word.
    """

    start: int
    end: int
    text: str
    indent: int
    after_blank: bool
    has_bullet: bool
    is_fragment: bool
    is_title_case: bool
    is_heading: bool

    @property
    def is_field(self) -> bool:
        """Whether it starts with the name of a form field, as "Pulse: 80" does."""
        return bool(FIELD.match(self.text))

    @property
    def is_open_field(self) -> bool:
        """Whether it ends in a dash that stands alone, as "Pallor -" does."""
        return bool(OPEN_FIELD.search(self.text[-2:]))

    @property
    def ends_sentence(self) -> bool:
        """Whether it ends in a stop, before any closing quotes or brackets."""
        return self.text[-_LINE_END:].rstrip("\"')]").endswith((".", "!"))

    def opens_list(self, rules: LineRules) -> bool:
        """Whether it ends in a colon, or in a word that introduces a list.

        rules: The patterns of the note's language.
        """
        return bool(rules.opens_list.search(self.text, max(0, len(self.text) - _LINE_END)))

    def heads_columns(self, rules: LineRules) -> bool:
        """Whether it is the head of a table, or of a form's columns of boxes.

        rules: The patterns of the note's language.
        """
        if self.text[-1] in ".:":
            return False
        if rules.answer_columns.search(self.text[-_LINE_END_FOR_COLUMNS:]):
            return True
        if len(self.text) > _LONGEST_TABLE_HEAD or not _CELL_GAP.search(self.text):
            return False
        cells = [cell for cell in _CELL_GAP.split(self.text) if cell.strip()]
        names = [cell for cell in cells if rules.column_name.fullmatch(cell)]
        return len(names) >= 2 and 2 * len(names) > len(cells)

    def ends_in(self, words: re.Pattern[str]) -> bool:
        """Whether its last word is one of some words.

        words: A pattern that matches only at the end of a text.
        """
        return bool(words.search(self.text, max(0, len(self.text) - _LINE_END_FOR_A_WORD)))


def find_line_groups(
    text: str, lowered: str, heading_ends: Mapping[int, int], rules: LineRules
) -> list[list[Line]]:
    """Group each line with the lines that go on from it.

    text: The whole note, as `lines.unwrap` leaves it.
    lowered: The note in lower case, at the same offsets.
    heading_ends: For the start of each section's heading, where the heading's name ends.
    rules: The patterns of the note's language.
    """
    lines = list(_lines(text, lowered, heading_ends))
    groups: list[list[Line]] = []
    for index, line in enumerate(lines):
        nearby = lines[max(0, index - 2) : index + 2]
        may_continue = bool(groups) and line.start not in heading_ends
        if may_continue and _continues(groups[-1], line, nearby, rules):
            groups[-1].append(line)
        else:
            groups.append([line])
    return groups


def _lines(text: str, lowered: str, heading_ends: Mapping[int, int]) -> Iterator[Line]:
    """The note's lines, less the blank ones and those that only underline a heading."""
    previous_end = 0
    after_heading = False
    for match in _LINE.finditer(lowered):
        start, end = match.span()
        line = match.group()
        gap = lowered[previous_end:start]
        previous_end = end
        if after_heading and _UNDERLINE.fullmatch(line):
            continue
        is_heading = start in heading_ends and not _LETTER.search(lowered, heading_ends[start], end)
        _, _, indent = gap.rpartition("\n")
        yield Line(
            start,
            end,
            line,
            indent=len(indent.expandtabs(4)),
            after_blank=gap.count("\n") > 1,
            has_bullet=bool(BULLET.match(line)),
            is_fragment=len(line) <= _LONGEST_FRAGMENT and not _SENTENCE_END.search(line),
            is_title_case=starts_in_title_case(text[start : start + 2]),
            is_heading=is_heading,
        )
        after_heading = is_heading


def _continues(group: list[Line], line: Line, nearby: list[Line], rules: LineRules) -> bool:
    """Whether a line goes on from the group above it. `nearby` are the lines around it."""
    previous = group[-1]
    if line.after_blank:
        return False
    if previous.text.endswith("?") and rules.reply.match(line.text):
        return True
    if previous.heads_columns(rules):
        return False
    if _answers(line, previous, rules):
        return True
    if line.has_bullet or previous.is_heading or previous.opens_list(rules):
        return False
    if previous.ends_in(rules.unfinished):
        return True
    if previous.is_open_field and line.is_open_field:
        return False
    if line.is_field or previous.ends_sentence or _is_next_item(group, line, nearby, rules):
        return False

    # A list item runs on in an indented line, or in a line after one long enough to have wrapped.
    if len(previous.text) > _SHORTEST_WRAPPED:
        return True
    if group[0].has_bullet:
        return line.indent > group[0].indent
    return line.indent >= previous.indent


def _answers(line: Line, previous: Line, rules: LineRules) -> bool:
    """Whether a line such as "No." is the answer to the line above."""
    if len(line.text) > _LONGEST_ANSWER or line.text[-1] == ":":
        return False
    if not rules.answer.match(line.text) or previous.ends_sentence:
        return False
    # In "Not tremor\nNot chorea" the second line is no answer to the first.
    if " " in line.text and _first_word(line) == _first_word(previous):
        return False
    return not previous.has_bullet or previous.text[-1] in "?:" or line.indent > previous.indent


def _first_word(line: Line) -> str:
    return line.text.split(maxsplit=1)[0]


def _is_next_item(group: list[Line], line: Line, nearby: list[Line], rules: LineRules) -> bool:
    """Whether short lines are a list with no bullets, and not a sentence on a narrow page."""
    previous = group[-1]
    if not (previous.is_fragment and line.is_fragment and line.indent == previous.indent):
        return False
    if group[0].ends_in(rules.leads_in) or previous.ends_in(rules.leads_in):
        return False
    if previous.is_title_case or line.is_title_case:
        return line.is_title_case
    all_short = all(other.is_fragment and len(other.text) < _SHORTEST_WRAPPED for other in nearby)
    return len(nearby) > 2 and all_short
