"""Typing noise that is the same in both rows of a pair and never misspells a cue."""

import re
from random import Random

_CUE = re.compile("«[^»]*»")
_LONG_WORD = re.compile(r"\b[a-z]{6,}\b")
# (chance, pattern, replacement)
_HABITS = (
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


def add_noise(first: str, second: str, random: Random) -> tuple[str, str]:
    edits = [(pattern, new) for chance, pattern, new in _HABITS if random.random() < chance]
    cues = " ".join(_CUE.findall(first + second))
    shared = set(_LONG_WORD.findall(first)) & set(_LONG_WORD.findall(second))
    if words := sorted(word for word in shared if word not in cues):
        if random.random() < _TYPO_CHANCE:
            word = random.choice(words)
            edits.append((rf"\b{word}\b", _misspell(word, random)))
        if random.random() < _DOUBLE_SPACE_CHANCE:
            edits.append((rf" (?={random.choice(words)}\b)", "  "))
    for pattern, new in edits:
        first, second = re.sub(pattern, new, first), re.sub(pattern, new, second)
    return first, second


def _misspell(word: str, random: Random) -> str:
    # The first three letters stay: they can carry the meaning, as in "non" and "un".
    at = random.randrange(3, len(word) - 1)
    this, following = word[at], word[at + 1]
    slip = random.choice((following, following + this, this * 2 + following))
    return word[:at] + slip + word[at + 2 :]
