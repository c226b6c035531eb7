"""Plain spelling: text without the differences that typing makes, such as case and accents."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from ..types import Range

_UNUSUAL = re.compile("[^\x00-\x5f\x61-\x7f]")
_SAME = dict(zip("’‘`´ʼ‐‑ºª", "'''''--ºª", strict=True)) | {"œ": "oe", "æ": "ae"}
# A macron or an overline that is typed apart from its letter is shorthand, and no accent.
_SAME["\u0305"] = "\u0304"
_ACCENT = re.compile("[\u0300-\u0303\u0306-\u036f]")


class Plain(NamedTuple):
    """`changes` has each character that changed in length: its range here, and its old offset."""

    text: str
    changes: list[tuple[int, int, int]]

    def original(self, start: int, end: int) -> Range:
        """The range that a part came from, with any accent that follows it."""
        first = bisect_left(self.changes, (start + 1,))
        last = bisect_right(self.changes, (end, end + 1))
        if first:
            _, new_end, old = self.changes[first - 1]
            start = max(old, old + 1 + start - new_end)
        if last:
            _, new_end, old = self.changes[last - 1]
            end = old + 1 + max(0, end - new_end)
        return start, end


@lru_cache(4096)
def _plain_letter(letter: str) -> str:
    if letter in _SAME or not letter.isalnum():
        return _SAME.get(letter, _ACCENT.sub("", letter))
    parts = unicodedata.normalize("NFKD", letter.casefold()).lower().replace("\u0304", "")
    plain = unicodedata.normalize("NFC", _ACCENT.sub("", parts))
    return plain if plain.isalnum() else letter


def _lower_case(text: str) -> str:
    return text.replace("İ", "I").lower()  # "İ".lower() is two characters.


def plain(text: str) -> Plain:
    """A text in lower case, with no accents or ligatures and one kind of apostrophe."""
    if text.isascii():
        return Plain(text.lower().replace("`", "'"), [])
    changes: list[tuple[int, int, int]] = []

    def replace(found: re.Match[str]) -> str:
        letters = _plain_letter(found[0])
        if len(letters) != 1:
            start = found.start() + (changes[-1][1] - changes[-1][2] - 1 if changes else 0)
            changes.append((start, start + len(letters), found.start()))
        return letters

    return Plain(_UNUSUAL.sub(replace, _lower_case(text)), changes)


def lower(text: str) -> str:
    """As plain as a text can be made with every offset kept."""
    return text.lower() if text.isascii() else without_accents(_lower_case(text))


def without_accents(text: str) -> str:
    def replace(found: re.Match[str]) -> str:
        letters = _plain_letter(found[0])
        return letters if len(letters) == 1 else found[0]

    return _UNUSUAL.sub(replace, text)
