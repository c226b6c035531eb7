"""What goes between the pieces of a split note: nothing, a space or a line break.

A database splits a note in one of two ways. Either each piece is a line of the note, or the text
is *cut* wherever it fills the column's *width*, even inside a word. Cuts are recognised by their
length, which many of a file's pieces then share.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from .rtf_text import HL7_ESCAPED_RTF_START, is_rtf

# A longer piece cannot be one line of a page, so no line break follows it.
_LONGEST_LINE = 200
_NARROWEST_WIDTH = 20
# Lines that are wrapped between words differ in length by up to about this much.
_WRAPPING_SPREAD = 15
# Pieces of one length are not from a template if they end in this many different ways.
_ENOUGH_ENDINGS = 3
_ENDING_CHARS = 6
# Words that often end a line, and are too common to be the first part of a longer word.
_WHOLE_WORDS = set(
    """a an and any are as at but by denied denies for from had has have in is negative no nor not
    of on or reports she the to was were with without""".split()
)
# The end of one sentence and the start of the next, with no space between them: ".T"
_SENTENCE_BOUNDARY = re.compile(r"[.:;!?][A-Z]")
_WORD = re.compile(r"[^\W\d]+")
_LAST_WORD = re.compile(r"[^\W\d]+\Z")


class _PieceLengths:
    """The lengths of the pieces that have another piece after them, in characters or in bytes."""

    def __init__(self, measure: Callable[[str], int]) -> None:
        self._measure = measure
        self._counts: Counter[int] = Counter()
        self._endings: dict[int, set[str]] = defaultdict(set)
        self._longest = 0

    def add(self, piece: str) -> None:
        # Padding would make every line as long as the column is wide.
        unpadded = piece.rstrip(" ") if _is_padded(piece) else piece
        length = self._measure(unpadded)
        self._counts[length] += 1
        self._longest = max(self._longest, length)
        if len(self._endings[length]) < _ENOUGH_ENDINGS:
            self._endings[length].add(piece[-_ENDING_CHARS:])

    def is_width(self, length: int) -> bool:
        """Whether pieces of this length were cut where their column ended."""
        if length < _NARROWEST_WIDTH or not self._counts[length] or self._counts[length + 1]:
            return False
        # A full piece is one shorter if it ended in a space that was trimmed.
        full_pieces = self._count_between(length - 1, length)
        similar_pieces = self._count_between(length - _WRAPPING_SPREAD, length + _WRAPPING_SPREAD)
        if 3 * full_pieces < 2 * similar_pieces:
            return False
        # Lines from one template are all as long as each other too, but they end alike.
        if len(self._endings[length]) >= _ENOUGH_ENDINGS:
            return length > _LONGEST_LINE or 2 * self._counts[length] > similar_pieces
        return _is_round(length) and length == self._longest and length >= _LONGEST_LINE

    def may_be_width(self, length: int) -> bool:
        """Whether this is the longest length, in a file with too few long pieces to be sure."""
        if length != self._longest or length <= _LONGEST_LINE:
            return False
        # Slightly shorter pieces would show that the text was wrapped between words.
        return self._count_between(length - _WRAPPING_SPREAD, length - 2) == 0

    def _count_between(self, shortest: int, longest: int) -> int:
        return sum(self._counts[length] for length in range(shortest, longest + 1))


class PieceJoiner:
    """Learns from all of a file's split notes at what width they were cut, and then joins them."""

    def __init__(self) -> None:
        # A database column's width counts either characters or bytes.
        self._in_characters = _PieceLengths(len)
        self._in_bytes = _PieceLengths(_utf8_length)

    def learn(self, pieces: Sequence[str]) -> None:
        """Count the lengths of one note's pieces. Call this for every note before joining any.

        pieces: The note's pieces in order. The last is ignored, since it was not cut.
        """
        for piece in pieces[:-1]:
            self._in_characters.add(piece)
            self._in_bytes.add(piece)

    def join(self, pieces: Sequence[str], *, are_lines: bool = False) -> str:
        """Join one note's pieces into its text.

        pieces: The note's pieces in order. There must be at least one.
        are_lines: Whether every piece that was not cut ends a line, as in HL7. Otherwise a piece
            whose sentence seems to go on is followed by a space.
        """
        if is_rtf(pieces[0]) or pieces[0].startswith(HL7_ESCAPED_RTF_START):
            return "".join(pieces)
        parts = [pieces[0]]
        for before, after in pairwise(pieces):
            separator = self._separator_at_cut(before, after, pieces)
            if separator is None:
                separator = "\n" if are_lines else _separator_of_lines(before, after)
            parts += [separator, after]
        return "".join(parts)

    def _separator_at_cut(self, before: str, after: str, pieces: Sequence[str]) -> str | None:
        """What goes between two pieces if the first was cut, or None if it was not."""
        if _is_padded(before):
            return None
        length = len(before)
        byte_length = _utf8_length(before)
        if self._in_characters.is_width(length) or self._in_bytes.is_width(byte_length):
            return " " if _SENTENCE_BOUNDARY.fullmatch(before[-1] + after[:1]) else ""
        # The next character may have had more bytes than there was room for.
        for spare_bytes in range(1, _utf8_length(after[:1])):
            if self._in_bytes.is_width(byte_length + spare_bytes):
                return ""
        # A piece that is one short of the width ended in a space that was trimmed.
        if self._in_characters.is_width(length + 1) or self._in_bytes.is_width(byte_length + 1):
            return " "
        if self._in_characters.may_be_width(length) and _splits_a_word(before, after, pieces):
            return ""
        return None


def _utf8_length(text: str) -> int:
    return len(text.encode(errors="replace"))


def _is_padded(piece: str) -> bool:
    return piece.endswith("  ")


def _is_round(width: int) -> bool:
    """Whether a column is likely to have been given this width, such as 4000, 256 or 255."""
    return width % 50 == 0 or width.bit_count() == 1 or (width + 1).bit_count() == 1


def _splits_a_word(before: str, after: str, pieces: Sequence[str]) -> bool:
    """Whether one piece ends, and the next starts, with halves of the same word.

    This decides where a file has too few split notes to show its width.
    """
    last_word = _LAST_WORD.search(before[-50:])
    next_word = _WORD.match(after)
    if not last_word or not next_word:
        return False
    left, right = last_word.group(), next_word.group()
    if not right.islower() and not (left + right).isupper():
        return False
    left, right = left.lower(), right.lower()
    word_counts = Counter(_WORD.findall(" ".join(pieces).lower()))
    if left + right in word_counts:
        return True

    def is_whole_word(half: str) -> bool:
        # Each half is counted once where it stands, so a second use shows that it is a word.
        return len(half) > 1 and (half in _WHOLE_WORDS or word_counts[half] > 1)

    return not is_whole_word(left) and not is_whole_word(right)


def _separator_of_lines(before: str, after: str) -> str:
    """What goes between two pieces if the first was not cut."""
    if before.endswith(("\n", "\r")) or after.startswith(("\n", "\r")):
        return ""
    is_too_long_for_a_line = len(before.rstrip(" ")) > _LONGEST_LINE
    sentence_goes_on = bool(before.strip()) and after.lstrip()[:1].islower()
    if not is_too_long_for_a_line and not sentence_goes_on:
        return "\n"
    has_space = before[-1].isspace() or after[:1].isspace()
    return "" if has_space else " "
