"""Cut a note into segments: sentences, list items and form fields, each with its header."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from .lines import BULLET, FIELD, lower
from .sentences import sentence_ranges

_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_BULLET = re.compile(BULLET)
_FIELD = re.compile(FIELD)
_UNFINISHED = re.compile(
    r"(?:[,/&(]|\b(?:and|or|nor|of|for|with|without|any|the|an|to|in|is|are|was|were|been|be"
    r"|has|have|had|but|than|by|from))\Z"
)
_ANSWER = re.compile(
    r"(?:(?:a|ans|answer|response|result|pt|patient)\s?[:.-]\s*)?"
    r"(?:[-–>*•\"“]|\[.?\]|\(.?\)|[☐☑☒□■])?\s*"
    r"(?:(?:yes|no|y|n|nope|none|nil|never|denie[sd]|neg|negative|absent|false|true|present"
    r"|positive|not (?:\w+ ){0,2}\w+|(?:none|non)[ -]?\w+)\W*"
    r"(?:(?:yes|no|y|n|unknown|unsure)\W*){0,2}(?:[\d/ ]+\))?\Z"
    r"|(?:yes|no|nope)[,.])"
)
_REPLY = re.compile(r"(?:a|ans|answer|response|pt|patient)\s?:")
_OPENS_LIST = re.compile(r"(?::|:\s?-|\bfollowing\.?)[*_\s]*\Z")
_ANSWER_COLUMNS = re.compile(
    r"(?:\A|[\t|]|\w\s\s)\s*(?:yes[\s|]+no|no[\s|]+yes|present[\s|]+absent|y[\s|]+n)[\s|]*\Z"
)
_ENDS_SENTENCE = re.compile(r"[.!][\"')\]]*\Z")
_LONGEST_BARE_HEADER = 60
_FARTHEST_SIBLING = 12


class Segment(NamedTuple):
    """Character offsets. `header` is the line that governs this one, such as "Denies:"."""

    start: int
    end: int
    header: tuple[int, int] | None = None


class _Line(NamedTuple):
    start: int
    end: int
    text: str
    indent: int
    after_blank: bool
    bullet: bool


@dataclass
class _Block:
    """The lines under a header."""

    header: tuple[int, int]
    header_line: _Line
    first_item: _Line

    def holds(self, line: _Line) -> bool:
        first = self.first_item
        if line is first:
            return True
        if line.after_blank and not (first.bullet and line.bullet):
            return False
        if first.indent > self.header_line.indent:
            return line.indent > self.header_line.indent
        if first.bullet:
            return line.bullet or line.indent > first.indent
        return not _is_field(line) or _is_field(first)


def find_segments(text: str) -> list[Segment]:
    """Segments in order. `text` comes from `lines.unwrap`. Letter case plays no part."""
    lowered = lower(text)
    runs = list(_runs(list(_lines(lowered))))
    segments = []
    blocks: list[_Block] = []
    for index, run in enumerate(runs):
        following = runs[index + 1][0] if index + 1 < len(runs) else None
        opens = following is not None and _opens_block(run, following)
        while blocks and (not blocks[-1].holds(run[0]) or opens and _is_peer(run[0], blocks[-1])):
            blocks.pop()
        header = _plus_item_beside(runs, index) or (blocks[-1].header if blocks else None)
        sentences = list(sentence_ranges(lowered, run[0].start, run[-1].end))
        # A header governs a line's first sentence, or each of several one-line sentences.
        for start, end in sentences:
            starts_line = start == run[0].start or text[max(0, start - 8) : start].count("\n") > 0
            segments.append(Segment(start, end, header if starts_line else None))
        if opens and following and sentences:
            start, end = sentences[-1]
            blocks.append(_Block((max(start, end - 200), end), run[0], following))
    return segments


def _lines(lowered: str) -> Iterator[_Line]:
    previous_end = 0
    for match in _LINE.finditer(lowered):
        gap = lowered[previous_end : match.start()]
        indent = len(gap.rpartition("\n")[2].expandtabs(4))
        line = match.group()
        yield _Line(*match.span(), line, indent, gap.count("\n") > 1, bool(_BULLET.match(line)))
        previous_end = match.end()


def _runs(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Groups of lines that have to be read together."""
    run: list[_Line] = []
    for line in lines:
        if run and not _continues(run, line):
            yield run
            run = []
        run.append(line)
    if run:
        yield run


def _continues(run: list[_Line], line: _Line) -> bool:
    previous = run[-1]
    ending = previous.text[-24:]
    if line.after_blank:
        return False
    if ending.endswith("?") and _REPLY.match(line.text):
        return True
    if _ANSWER_COLUMNS.search(previous.text[-40:]):
        return False
    is_answer = len(line.text) < 80 and _ANSWER.match(line.text)
    is_asked = not previous.bullet or ending[-1] in "?:" or line.indent > previous.indent
    if is_answer and is_asked and not _ENDS_SENTENCE.search(ending):
        return True
    if line.bullet or _OPENS_LIST.search(ending):
        return False
    if _UNFINISHED.search(ending):
        return True
    if _is_field(line) or _ENDS_SENTENCE.search(ending):
        return False
    # A list item runs on in an indented line, or in a line after one long enough to have wrapped.
    if run[0].bullet:
        return line.indent > run[0].indent or len(previous.text) > 30
    return line.indent >= previous.indent or len(previous.text) > 30


def _is_field(line: _Line) -> bool:
    return bool(_FIELD.match(line.text))


def _opens_block(run: list[_Line], following: _Line) -> bool:
    last = run[-1]
    ending = last.text[-24:]
    if _OPENS_LIST.search(ending) or _ANSWER_COLUMNS.search(last.text[-40:]):
        return True
    if not following.bullet or _ENDS_SENTENCE.search(ending):
        return False
    if run[0].bullet:
        return following.indent > run[0].indent
    return len(last.text) <= _LONGEST_BARE_HEADER or bool(_UNFINISHED.search(ending))


def _is_peer(header: _Line, block: _Block) -> bool:
    """Whether a new header replaces the block's, instead of opening a block inside it."""
    return header.indent <= block.header_line.indent and header.bullet <= block.header_line.bullet


def _plus_item_beside(runs: list[list[_Line]], index: int) -> tuple[int, int] | None:
    """A dash is a bullet in most lists, and a minus sign in one that has a plus: show that."""
    if runs[index][0].text[0] not in "-−–":
        return None
    for step in (-1, 1):
        for other in range(index + step, index + step * _FARTHEST_SIBLING, step):
            if not 0 <= other < len(runs) or runs[max(other, other - step)][0].after_blank:
                break
            line = runs[other][0]
            if line.text[0] == "+" and line.indent == runs[index][0].indent:
                return line.start, min(line.end, line.start + _LONGEST_BARE_HEADER)
            if line.text[0] not in "-−–":
                break
    return None
