"""Split a text into words and pick some out, without a Python loop over every word."""

import re
from collections.abc import Container, Iterator
from itertools import compress, count

# A character outside ASCII that is not a letter or a digit, such as "☐" or "–".
_NON_ASCII_SYMBOL = re.compile(r"[^\x00-\x7f\w]")
# A table for `bytes.translate`. It keeps the bytes above 127, which are parts of letters in UTF-8.
_ASCII_SYMBOLS_TO_SPACES = bytes(
    byte if byte > 127 or chr(byte).isalnum() else ord(" ") for byte in range(256)
)


def split_at_symbols(text: str) -> list[str]:
    """Split a text at every character that is not a letter or a digit.

    text: Any text.
    RETURNS: The runs of letters and digits. Exactly one character lies between each item and the
        next, so offsets can be counted from the lengths, and "a, b" gives ["a", "", "b"].
    """
    if not text.isascii():
        text = _NON_ASCII_SYMBOL.sub(" ", text)
    return text.encode().translate(_ASCII_SYMBOLS_TO_SPACES).decode().split(" ")


def places_of(wanted: Container[object], words: list[str]) -> Iterator[tuple[int, int]]:
    """Find some words among many. The search runs in C, so the other words cost almost nothing.

    wanted: The words to find, as a set or the keys of a dict.
    words: The words of a text, as `split_at_symbols` gives them.
    YIELDS: The index in `words` of each wanted word, and its offset in the text, in order.
    """
    start = 0
    previous_index = 0
    for index in compress(count(), map(wanted.__contains__, words)):
        passed = words[previous_index:index]
        start += len("".join(passed)) + len(passed)  # One separator follows each word.
        previous_index = index
        yield index, start
