"""Line ends: which of them only wrap the text."""

import re
from itertools import pairwise

# Stands for a line break that was undone. It is white space, but never a wide gap.
WRAP = "\u2009"

BULLET = re.compile(
    r"(?:(?!\*\*)[-*+−–—•·▪◦‣●○◯◉■□▢❏❑⬜◻◼>☐☑☒✓✔✅✗✘❌\uf0b7]|\[.?\]|\(.?\)"
    r"|\(?(?:\d{1,2}|[a-hA-H]|[ivx]{1,4}|[IVX]{1,4})[.)](?!\d)|o\s)"
)
FIELD = re.compile(r"[^\W\d_][^\s:,.;]*(?:[^\S\n]{1,2}[^\s:,.;]+){0,5}?[^\S\n]?(?::(?!\d\d)|\t|\?)")
# A field whose dash has nothing after it.
OPEN_FIELD = re.compile(r" [-–—](?= *$)", re.MULTILINE)

_OTHER_LINE_END = re.compile("[\r\x0b\x0c\x85\u2028\u2029]")
_STARTS_ITEM = re.compile(f"{BULLET.pattern}|{FIELD.pattern}")
_NARROWEST_PAGE = 36
_FEWEST_WRAPS = 3
_PUNCTUATION = re.compile("[.,;]")


def unwrap(text: str) -> str:
    """The text at the same offsets, with "\\n" for every line end, less those that only wrap.

    A line was wrapped if the next line's first word would not have fitted on it. That is trusted
    only in a note with several such lines; the model sees the other breaks and decides.
    """
    text = _OTHER_LINE_END.sub("\n", text.replace("\r\n", WRAP + "\n"))
    lines = text.split("\n")
    lengths = [len(line.rstrip()) for line in lines]
    width = max(lengths)
    if len(lines) <= _FEWEST_WRAPS or width < _NARROWEST_PAGE:
        return text
    wraps = {
        index
        for index, (line, following) in enumerate(pairwise(lines))
        if (words := following.split(None, 1))
        and lengths[index] + 1 + len(words[0]) > width
        and not _STARTS_ITEM.match(following.lstrip())
        and not line.rstrip().endswith(":")
        and not _may_be_heading(line.rstrip(), following.strip())
    }
    if len(wraps) < _FEWEST_WRAPS or _is_list(lines, wraps):
        return text
    parts = []
    for index, line in enumerate(lines):
        if index - 1 in wraps:
            line = line.lstrip().rjust(len(line), WRAP)
        parts += [line.rstrip().ljust(len(line) + 1, WRAP)] if index in wraps else [line, "\n"]
    return "".join(parts)[: len(text)]


def starts_title(line: str) -> bool:
    return line[:1].isupper() and not line[1:2].isupper()


def _may_be_heading(above: str, line: str) -> bool:
    return above.endswith(".") and len(line) < _NARROWEST_PAGE and line[-1].isalpha()


def _is_list(lines: list[str], wraps: set[int]) -> bool:
    """Items of much the same length look wrapped, but start with capitals or lack punctuation."""
    items = sum(
        starts_title(lines[index + 1].lstrip()) and not lines[index].rstrip().endswith(".")
        for index in wraps
    )
    return 2 * items > len(wraps) or not any(map(_PUNCTUATION.search, lines))
