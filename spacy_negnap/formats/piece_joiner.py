"""What goes between the pieces of a split note: nothing, a space or a line break."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import pairwise

from .rtf_text import is_rtf

# A longer piece is no line of a page, so its end is no line break.
_LONGEST_LINE = 200
_NARROWEST_COLUMN = 20
# Lines that are wrapped between words differ in length by up to about this much.
_WRAPPING_SPREAD = 15
_ENOUGH_ENDINGS = 3
# Words that often end a line, and are too common to be the first part of a longer word.
_WHOLE_WORDS = set(
    """a an and any are as at but by denied denies for from had has have in is negative no nor not
    of on or reports she the to was were with without""".split()
)


class _Lengths:
    """The lengths of the pieces that have another after them, by one way of measuring."""

    def __init__(self, measure: Callable[[str], int]) -> None:
        self.measure = measure
        self._counts = Counter[int]()
        self._endings: dict[int, set[str]] = defaultdict(set)
        self.longest = 0

    def add(self, piece: str) -> None:
        # Padding with spaces makes every line as long as the column.
        length = self.measure(piece.rstrip(" ") if piece.endswith("  ") else piece)
        self._counts[length] += 1
        self.longest = max(self.longest, length)
        if len(self._endings[length]) < _ENOUGH_ENDINGS:
            self._endings[length].add(piece[-6:])

    def _between(self, least: int, most: int) -> int:
        return sum(self._counts[length] for length in range(least, most + 1))

    def may_be_width(self, length: int) -> bool:
        """Whether this is the longest of too few long pieces to tell."""
        is_alone = not self._between(length - _WRAPPING_SPREAD, length - 2)
        return length == self.longest > _LONGEST_LINE and is_alone

    def is_width(self, length: int) -> bool:
        """Whether pieces of this length were cut where their column ended."""
        if length < _NARROWEST_COLUMN or not self._counts[length] or self._counts[length + 1]:
            return False
        # A piece is one shorter if it ended in a space, which was trimmed.
        full = self._between(length - 1, length)
        near = self._between(length - _WRAPPING_SPREAD, length + _WRAPPING_SPREAD)
        if 3 * full < 2 * near:
            return False
        # Lines from one template are all as long as each other too, but they end alike.
        if len(self._endings[length]) >= _ENOUGH_ENDINGS:
            return length > _LONGEST_LINE or 2 * self._counts[length] > near
        is_round = length % 50 == 0 or 1 in (length.bit_count(), (length + 1).bit_count())
        return is_round and length == self.longest >= _LONGEST_LINE


class Seams:
    """Learns from all of a file's split notes at what width they were cut, and then joins them."""

    def __init__(self) -> None:
        # A column's size counts either characters or bytes.
        self._lengths = [_Lengths(len), _Lengths(lambda text: len(text.encode(errors="replace")))]

    def learn(self, pieces: Sequence[str]) -> None:
        for piece in pieces[:-1]:
            for lengths in self._lengths:
                lengths.add(piece)

    def join(self, pieces: Sequence[str], *, are_lines: bool = False) -> str:
        """One note's text. With `are_lines`, a piece that was not cut ends a line."""
        if is_rtf(pieces[0]) or pieces[0].startswith("{\\E\\rtf"):
            return "".join(pieces)
        parts = [pieces[0]]
        for before, after in pairwise(pieces):
            seam = self._seam_of_a_cut(before, after, pieces)
            if seam is None:
                seam = "\n" if are_lines else _seam_of_lines(before, after)
            parts += [seam, after]
        return "".join(parts)

    def _seam_of_a_cut(self, before: str, after: str, pieces: Sequence[str]) -> str | None:
        if before.endswith("  "):
            return None
        for lengths in self._lengths:
            if lengths.is_width(lengths.measure(before)):
                return " " if re.fullmatch(r"[.:;!?][A-Z]", before[-1] + after[:1]) else ""
        by_characters, by_bytes = self._lengths
        # The next character may have had more bytes than there was room for.
        size = by_bytes.measure(before)
        if any(by_bytes.is_width(size + spare) for spare in range(1, by_bytes.measure(after[:1]))):
            return ""
        if by_characters.is_width(len(before) + 1) or by_bytes.is_width(size + 1):
            return " "
        if by_characters.may_be_width(len(before)) and _parts_a_word(before, after, pieces):
            return ""
        return None


def _parts_a_word(before: str, after: str, pieces: Sequence[str]) -> bool:
    """For a file with too few split notes to show its width."""
    end, start = re.search(r"[^\W\d]+\Z", before[-50:]), re.match(r"[^\W\d]+", after)
    if not end or not start or not (start[0].islower() or (end[0] + start[0]).isupper()):
        return False
    words = Counter(re.findall(r"[^\W\d]+", " ".join(pieces).lower()))
    halves = end[0].lower(), start[0].lower()
    if "".join(halves) in words:
        return True
    return not any(len(half) > 1 and (half in _WHOLE_WORDS or words[half] > 1) for half in halves)


def _seam_of_lines(before: str, after: str) -> str:
    if before.endswith(("\n", "\r")) or after.startswith(("\n", "\r")):
        return ""
    goes_on = after.lstrip()[:1].islower() and before.strip()
    if len(before.rstrip(" ")) > _LONGEST_LINE or goes_on:
        return "" if before[-1].isspace() or after[:1].isspace() else " "
    return "\n"
