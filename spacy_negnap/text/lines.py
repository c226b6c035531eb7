"""Line ends: which of them only wrap the text."""

import re
from itertools import pairwise

#: Stands for a line break that was undone. It is white space, but never a wide gap.
WRAP = "\u2009"

#: What starts a list item: a sign, a box, or a number or letter such as "1." or "(a)".
BULLET = re.compile(
    r"(?:(?!\*\*)[-*+−–—•·▪◦‣●○◯◉■□▢❏❑⬜◻◼>☐☑☒✓✔✅✗✘❌\uf0b7]|\[.?\]|\(.?\)"
    r"|\(?(?:\d{1,2}|[a-hA-H]|[ivx]{1,4}|[IVX]{1,4})[.)](?!\d)|o\s)"
)
#: The name of a form field: up to six words, and then a colon, a tab or a question mark.
FIELD = re.compile(r"[^\W\d_][^\s:,.;]*(?:[^\S\n]{1,2}[^\s:,.;]+){0,5}?[^\S\n]?(?::(?!\d\d)|\t|\?)")
#: The dash of a field that has nothing after it, as in "Pallor -".
OPEN_FIELD = re.compile(r" [-–—](?= *$)", re.MULTILINE)

_OTHER_LINE_END = re.compile("[\r\x0b\x0c\x85\u2028\u2029]")
_STARTS_ITEM = re.compile(f"{BULLET.pattern}|{FIELD.pattern}")
_PUNCTUATION = re.compile("[.,;]")
_NARROWEST_PAGE = 36
_FEWEST_WRAPS = 3


def unwrap(text: str) -> str:
    """Make every line end a newline, and replace those that only wrap the text with `WRAP`.

    A line was wrapped if the next line's first word would not have fitted on it. That test is
    trusted only in a note with several such lines. The model sees the other breaks and decides.

    text: A note, with any kind of line end.
    RETURNS: A text of the same length, so offsets into the note stay right.
    """
    text = _OTHER_LINE_END.sub("\n", text.replace("\r\n", WRAP + "\n"))
    lines = text.split("\n")
    wrapped = _wrapped_lines(lines)
    if len(wrapped) < _FEWEST_WRAPS or _is_list(lines, wrapped):
        return text

    parts = []
    for index, line in enumerate(lines):
        # The spaces on both sides of a wrap become WRAP too, or they would look like a wide gap.
        if index - 1 in wrapped:
            line = line.lstrip().rjust(len(line), WRAP)
        if index in wrapped:
            parts.append(line.rstrip().ljust(len(line) + 1, WRAP))
        else:
            parts.append(line + "\n")
    return "".join(parts)[: len(text)]


def starts_in_title_case(line: str) -> bool:
    """Whether a line starts with a capital that no second capital follows.

    line: The line, or its first two characters, with no indent.
    """
    return line[:1].isupper() and not line[1:2].isupper()


def _wrapped_lines(lines: list[str]) -> set[int]:
    """The indices of the lines that seem to go on in the next."""
    lengths = [len(line.rstrip()) for line in lines]
    page_width = max(lengths)
    if len(lines) <= _FEWEST_WRAPS or page_width < _NARROWEST_PAGE:
        return set()
    wrapped = set()
    for index, (line, following) in enumerate(pairwise(lines)):
        words = following.split(maxsplit=1)
        if not words or lengths[index] + 1 + len(words[0]) <= page_width:
            continue
        if _STARTS_ITEM.match(following.lstrip()) or line.rstrip().endswith(":"):
            continue
        if not _may_be_heading(following.strip(), above=line.rstrip()):
            wrapped.add(index)
    return wrapped


def _may_be_heading(line: str, above: str) -> bool:
    return above.endswith(".") and len(line) < _NARROWEST_PAGE and line[-1].isalpha()


def _is_list(lines: list[str], wrapped: set[int]) -> bool:
    """Items of much the same length look wrapped, but start with capitals or lack punctuation."""
    item_count = 0
    for index in wrapped:
        ends_sentence = lines[index].rstrip().endswith(".")
        if not ends_sentence and starts_in_title_case(lines[index + 1].lstrip()):
            item_count += 1
    if 2 * item_count > len(wrapped):
        return True
    return not any(_PUNCTUATION.search(line) for line in lines)
