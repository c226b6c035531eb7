"""Plain spelling: text without the differences that typing makes, such as case and accents."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from functools import lru_cache
from typing import NamedTuple

from ..types import Range

# A character that may have a plainer spelling: any outside ASCII, such as "é", and the backtick.
_UNUSUAL_CHARACTER = re.compile("[^\x00-\x5f\x61-\x7f]")
# A macron or an overline that is typed as a character of its own is shorthand, as over the "s"
# that means "without". So the two are not accents, and both become the macron.
_MACRON = "\u0304"
_OVERLINE = "\u0305"
# An accent that is a character of its own, such as the second character of "e\u0301".
_ACCENT = re.compile("[\u0300-\u0303\u0306-\u036f]")
# The characters for which Unicode's normalization does not give the spelling that we want.
_FIXED_SPELLINGS = {
    **dict.fromkeys("’‘`´ʼ", "'"),
    "\u2010": "-",  # Hyphen
    "\u2011": "-",  # Non-breaking hyphen
    "º": "º",
    "ª": "ª",
    "œ": "oe",
    "æ": "ae",
    _OVERLINE: _MACRON,
}

# One character that became none or several: the start and the end of what it became in the plain
# text, and its offset in the original text.
_LengthChange = tuple[int, int, int]


class PlainText(NamedTuple):
    """A text in plain spelling, which can lead an offset back to the original text.

    text: The text in plain spelling.
    changes: The characters whose length changed, in order. If there are none, offsets are the
        same in both texts.
    """

    text: str
    changes: list[_LengthChange]

    def original(self, start: int, end: int) -> Range:
        """Find the part of the original text that a part of the plain text came from.

        start: The offset in the plain text at which the part starts.
        end: The offset in the plain text at which the part ends.
        RETURNS: Offsets in the original text, which take in any accent on the last letter.
        """
        # The changes that start at or before `start`.
        changes_up_to_start = bisect_left(self.changes, (start + 1,))
        # The changes that start before `end`, and any accents that were removed right at `end`.
        changes_up_to_end = bisect_right(self.changes, (end, end + 1))
        # Each offset is counted on from the last change before it. An offset inside a change, such
        # as between the letters that "œ" became, moves outwards to the edge of that character.
        if changes_up_to_start:
            _, change_end, original_offset = self.changes[changes_up_to_start - 1]
            start = max(original_offset, original_offset + 1 + start - change_end)
        if changes_up_to_end:
            _, change_end, original_offset = self.changes[changes_up_to_end - 1]
            end = original_offset + 1 + max(0, end - change_end)
        return start, end


def plain(text: str) -> PlainText:
    """Put a text in lower case, with no accents or ligatures and one kind of apostrophe.

    text: Any text. Its length may change, since "œ" becomes "oe". `lower` keeps the length.
    """
    if text.isascii():
        return PlainText(text.lower().replace("`", "'"), [])
    changes: list[_LengthChange] = []
    growth = 0  # How much longer the plain text is than the original, so far.

    def replace(match: re.Match[str]) -> str:
        nonlocal growth
        letters = _plain_character(match[0])
        if len(letters) != 1:
            start = match.start() + growth
            changes.append((start, start + len(letters), match.start()))
            growth += len(letters) - 1
        return letters

    return PlainText(_UNUSUAL_CHARACTER.sub(replace, _lower_case(text)), changes)


def lower(text: str) -> str:
    """Put a text in lower case and remove its accents, while every offset stays the same.

    text: Any text. A character that `plain` would remove or expand, such as "œ", is kept.
    """
    if text.isascii():
        return text.lower()
    return without_accents(_lower_case(text))


def without_accents(text: str) -> str:
    """Replace each character whose plain spelling is one character, so that offsets are kept.

    text: Any text. ASCII letters keep their case, so the text may be a regular expression.
    """

    def replace(match: re.Match[str]) -> str:
        letters = _plain_character(match[0])
        return letters if len(letters) == 1 else match[0]

    return _UNUSUAL_CHARACTER.sub(replace, text)


@lru_cache(4096)
def _plain_character(character: str) -> str:
    """Give a character's plain spelling, which may be no letters or several."""
    if character in _FIXED_SPELLINGS:
        return _FIXED_SPELLINGS[character]
    if not character.isalnum():
        return _ACCENT.sub("", character)
    # A macron that is part of a letter, as in "ā", is an accent like any other.
    decomposed = unicodedata.normalize("NFKD", character.casefold()).lower().replace(_MACRON, "")
    letters = unicodedata.normalize("NFC", _ACCENT.sub("", decomposed))
    return letters if letters.isalnum() else character


def _lower_case(text: str) -> str:
    return text.replace("İ", "I").lower()  # "İ".lower() is two characters.
