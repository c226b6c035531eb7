"""Typing noise that is the same in both rows of a pair and never misspells a cue."""

import re
from random import Random

_CUE = re.compile("«[^»]*»")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
# (chance, pattern, replacement)
_TYPING_HABITS = (
    (0.3, r"(?<=[a-z])'(?=[a-z])", ""),
    (0.2, r"(?<=[a-z])'(?=[a-z])", "\u2019"),
    (0.25, r"\.$", ""),
    (0.04, r", ", ","),
    (0.04, r"\. ", "."),
    (0.04, r": ", ":"),
    (0.12, r"([.:]) (?=\S)", r"\1  "),
    (0.02, r"([,.:;])(?=\s)", r" \1"),
    (0.04, r" and ", " & "),
    (0.04, r"\n", " \n"),
)
_TYPO_CHANCE = 0.12
_DOUBLE_SPACE_CHANCE = 0.05


def add_noise(first: str, second: str, rng: Random) -> tuple[str, str]:
    """Draw some slips and habits of typing, and apply the same ones to both texts of a pair.

    first: The markup of the pair's first row.
    second: The markup of its second row.
    rng: The generator for every draw.
    """
    edits = []
    for chance, pattern, replacement in _TYPING_HABITS:
        if rng.random() < chance:
            edits.append((pattern, replacement))

    words = _words_safe_to_change(first, second)
    if words and rng.random() < _TYPO_CHANCE:
        word = rng.choice(words)
        edits.append((rf"\b{word}\b", _misspell(word, rng)))
    if words and rng.random() < _DOUBLE_SPACE_CHANCE:
        word = rng.choice(words)
        edits.append((rf" (?={word}\b)", "  "))

    for pattern, replacement in edits:
        first = re.sub(pattern, replacement, first)
        second = re.sub(pattern, replacement, second)
    return first, second


def _words_safe_to_change(first: str, second: str) -> list[str]:
    """The long words that are in both texts and in none of their cues."""
    cues = " ".join(_CUE.findall(first + second))
    in_both = set(_LONG_WORD.findall(first)) & set(_LONG_WORD.findall(second))
    return sorted(word for word in in_both if word not in cues)


def _misspell(word: str, rng: Random) -> str:
    # The first three letters stay: they can carry the meaning, as in "non" and "un".
    index = rng.randrange(3, len(word) - 1)
    letter = word[index]
    following = word[index + 1]
    dropped = following
    swapped = following + letter
    doubled = letter + letter + following
    return word[:index] + rng.choice((dropped, swapped, doubled)) + word[index + 2 :]
