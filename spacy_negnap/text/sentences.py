"""Sentence ends within a run of text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..types import Range
from .line_rules import Rules

# This and the next are matched backwards from a stop.
_TOKEN = re.compile(r"""(?:[^\s";*:@'(){}\[\]‘’“”«»!]|\b['’]\b)*""")
_WORD = re.compile(r"[^\W_]*")
_NUMBER_OR_INITIAL = re.compile(r"[-,&#`]*(?:\d\d?|[^\W\d])|.*[^\d],\d\d?")
_DOTTED_LETTERS = re.compile(r"(?:.*[^\w.])?(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_GOES_ON = re.compile(r"\s*(?:[^\W\d_]|[;:,.!?])")
_NEXT_WORD = re.compile(r"[^\S\n]*(?:(?P<sign>[-–(:?+/&])|\s*(?P<word>[^\W\d_]+))")
_LIST_NUMBER = re.compile(r"\W*\d{1,2}\.")
_GLUED_WORD = re.compile(r"[A-Z](?<=[^\W_].)[a-z]+")
_GLUED_TEXT = re.compile(r":? [^\W\d_]")
_SHORTEST_BEFORE_GLUE = 4
_LONGEST_TOKEN = 24


def sentence_ranges(text: str, lowered: str, start: int, end: int, rules: Rules) -> list[Range]:
    """Split part of a text, which is also given in lower case.

    Case counts only where nothing else can tell, so that a note in capitals reads the same.
    """
    ranges = []
    for first, last in pairwise([start, *_lost_line_breaks(text, start, end, rules), end]):
        for stop in rules.stop.finditer(lowered, first, last):
            if stop["after_word"] is not None or _ends_sentence(text, stop, first, rules):
                ranges.append((first, stop.start("gap")))
                first = stop.end()
        if first < last:
            ranges.append((first, last))
    return ranges


def _lost_line_breaks(text: str, start: int, end: int, rules: Rules) -> Iterator[int]:
    """Exports that drop line breaks leave "clearNo wheeze". Names such as "NovoLog" stay whole."""
    for word in _GLUED_WORD.finditer(text, start + 1, end):
        at = word.start()
        before = _WORD.findall(text[max(start, at - _LONGEST_TOKEN) : at][::-1])[0][::-1]
        # With nothing after it, as in "coughNo", the word is an answer.
        if not _GLUED_TEXT.match(text, word.end(), end):
            continue
        is_whole_word = len(before) >= _SHORTEST_BEFORE_GLUE and before.islower()
        if word[0].lower() in rules.openers or is_whole_word and before not in rules.word_parts:
            yield at


def _ends_sentence(text: str, stop: re.Match[str], start: int, rules: Rules) -> bool:
    lowered, at = stop.string, stop.start()
    backwards = lowered[max(start, at - _LONGEST_TOKEN) : at][::-1]
    if stop["comma"]:
        word = _WORD.findall(backwards)[0][::-1]
        return word not in rules.before_comma
    if lowered[at] == "!":
        return True
    token = _TOKEN.findall(backwards)[0][::-1]
    if token.endswith(".") or token.lstrip(",&#`").rpartition("-")[2] in rules.abbreviations:
        return False
    if _NUMBER_OR_INITIAL.fullmatch(token) and _GOES_ON.match(lowered, at + 1):
        return False
    if _DOTTED_LETTERS.fullmatch(token) and _goes_on_after_letters(text, at + 1, rules):
        return False
    is_near_start = at - start <= _LONGEST_TOKEN
    return not (is_near_start and _LIST_NUMBER.fullmatch(lowered, start, stop.start("gap")))


def _goes_on_after_letters(text: str, position: int, rules: Rules) -> bool:
    """The last stop of "D.V.T." may end its sentence too. What follows it tells."""
    if not (following := _NEXT_WORD.match(text, position)):
        return False
    if not (word := following["word"]):
        return True
    if word.islower() and text[position - 2].isupper():
        return True
    # One capital, such as the "Y" of a Spanish note in capitals, is no sign of a new sentence.
    is_title = word.istitle() and len(word) > 1
    return not is_title and word.lower() in rules.after_letters
