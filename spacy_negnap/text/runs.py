"""Runs: groups of lines that have to be read together."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .line_rules import Rules
from .lines import BULLET, FIELD, OPEN_FIELD, starts_title

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_LETTER = re.compile(r"[^\W_]")
_UNDERLINE = re.compile(r"[-=_~*─━]{3,}")
_PUNCTUATION = re.compile(r"[.!;](?:\s|\Z)")
_CELL_GAP = re.compile(r"[|\t]|  ")
_ENDING = 48
_LONGEST_TABLE_HEAD = 120
_LONGEST_FRAGMENT = 48
_SHORTEST_WRAPPED = 30


class Line(NamedTuple):
    """`text` is in lower case. A fragment is a short line that holds no end of a sentence."""

    start: int
    end: int
    text: str
    indent: int
    after_blank: bool
    bullet: bool
    is_fragment: bool
    is_titled: bool
    is_heading: bool

    @property
    def is_field(self) -> bool:
        return bool(FIELD.match(self.text))

    @property
    def ends_sentence(self) -> bool:
        return self.text[-_ENDING:].rstrip("\"')]").endswith((".", "!"))

    def opens_list(self, rules: Rules) -> bool:
        return bool(rules.opens_list.search(self.text, max(0, len(self.text) - _ENDING)))

    def heads_columns(self, rules: Rules) -> bool:
        if self.text[-1] in ".:":
            return False
        return bool(rules.answer_columns.search(self.text[-40:])) or self._names_columns(rules)

    def _names_columns(self, rules: Rules) -> bool:
        if len(self.text) > _LONGEST_TABLE_HEAD or not _CELL_GAP.search(self.text):
            return False
        cells = [cell for cell in _CELL_GAP.split(self.text) if cell.strip()]
        names = sum(bool(rules.column_name.fullmatch(cell)) for cell in cells)
        return names >= 2 and 2 * names > len(cells)

    def ends_in(self, words: re.Pattern[str]) -> bool:
        return bool(words.search(self.text, max(0, len(self.text) - 16)))


def find_runs(
    text: str, lowered: str, headings: Mapping[int, int], rules: Rules
) -> list[list[Line]]:
    """`headings` gives the end of each heading by its start."""
    lines = list(_lines(text, lowered, headings))
    runs: list[list[Line]] = []
    for index, line in enumerate(lines):
        nearby = lines[max(0, index - 2) : index + 2]
        if runs and line.start not in headings and _continues(runs[-1], line, nearby, rules):
            runs[-1].append(line)
        else:
            runs.append([line])
    return runs


def _lines(text: str, lowered: str, headings: Mapping[int, int]) -> Iterator[Line]:
    previous_end, is_heading = 0, False
    for match in _LINE.finditer(lowered):
        (start, end), line = match.span(), match[0]
        gap, previous_end = lowered[previous_end:start], end
        if is_heading and _UNDERLINE.fullmatch(line):
            continue
        is_heading = start in headings and not _LETTER.search(lowered, headings[start], end)
        yield Line(
            start,
            end,
            line,
            indent=len(gap.rpartition("\n")[2].expandtabs(4)),
            after_blank=gap.count("\n") > 1,
            bullet=bool(BULLET.match(line)),
            is_fragment=len(line) <= _LONGEST_FRAGMENT and not _PUNCTUATION.search(line),
            is_titled=starts_title(text[start : start + 2]),
            is_heading=is_heading,
        )


def _continues(run: list[Line], line: Line, nearby: list[Line], rules: Rules) -> bool:
    previous = run[-1]
    if line.after_blank:
        return False
    if previous.text.endswith("?") and rules.reply.match(line.text):
        return True
    if previous.heads_columns(rules):
        return False
    is_answer = len(line.text) < 80 and line.text[-1] != ":" and rules.answer.match(line.text)
    is_asked = not previous.bullet or previous.text[-1] in "?:" or line.indent > previous.indent
    # In "Not tremor\nNot chorea" the second line is no answer to the first.
    is_alike = " " in line.text and line.text.split()[0] == previous.text.split(None, 1)[0]
    if is_answer and is_asked and not is_alike and not previous.ends_sentence:
        return True
    if line.bullet or previous.is_heading or previous.opens_list(rules):
        return False
    if previous.ends_in(rules.unfinished):
        return True
    if OPEN_FIELD.search(previous.text[-2:]) and OPEN_FIELD.search(line.text[-2:]):
        return False
    if line.is_field or previous.ends_sentence or _is_next_item(run, line, nearby, rules):
        return False
    # A list item runs on in an indented line, or in a line after one long enough to have wrapped.
    if len(previous.text) > _SHORTEST_WRAPPED:
        return True
    return line.indent > run[0].indent if run[0].bullet else line.indent >= previous.indent


def _is_next_item(run: list[Line], line: Line, nearby: list[Line], rules: Rules) -> bool:
    """Whether short lines are a list with no bullets, and not a sentence on a narrow page."""
    previous = run[-1]
    if not (previous.is_fragment and line.is_fragment and line.indent == previous.indent):
        return False
    if run[0].ends_in(rules.leads_in) or previous.ends_in(rules.leads_in):
        return False
    if previous.is_titled or line.is_titled:
        return line.is_titled
    is_stack = all(other.is_fragment and len(other.text) < _SHORTEST_WRAPPED for other in nearby)
    return len(nearby) > 2 and is_stack
