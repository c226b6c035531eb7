"""Sentence ends within a stretch of text."""

import re
from collections.abc import Iterator
from itertools import pairwise

from ..types import Range
from .line_rules import LineRules

# These two are matched backwards from a stop.
_TOKEN = re.compile(r"""(?:[^\s";*:@'(){}\[\]‘’“”«»!]|\b['’]\b)*""")
_WORD = re.compile(r"[^\W_]*")
_LONGEST_TOKEN = 24

_NUMBER_OR_INITIAL = re.compile(r"[-,&#`]*(?:\d\d?|[^\W\d])|.*[^\d],\d\d?")
_DOTTED_LETTERS = re.compile(r"(?:.*[^\w.])?(?:[^\W\d_]{1,2}\.)+[^\W\d_]")
_GOES_ON = re.compile(r"\s*(?:[^\W\d_]|[;:,.!?])")
_NEXT_WORD = re.compile(r"[^\S\n]*(?:(?P<sign>[-–(:?+/&])|\s*(?P<word>[^\W\d_]+))")
_LIST_NUMBER = re.compile(r"\W*\d{1,2}\.")

# A word with a capital and no space before it, as "No" in "clearNo wheeze".
_GLUED_WORD = re.compile(r"[A-Z](?<=[^\W_].)[a-z]+")
_TEXT_AFTER_GLUED_WORD = re.compile(r":? [^\W\d_]")
_SHORTEST_BEFORE_GLUE = 4


def sentence_ranges(text: str, lowered: str, start: int, end: int, rules: LineRules) -> list[Range]:
    """Split part of a note into sentences.

    Case counts only where nothing else can tell, so that a note in capitals reads the same.

    text: The whole note.
    lowered: The note in lower case, at the same offsets.
    start: The first character of the part to split.
    end: The character after its last.
    rules: The patterns of the note's language.
    RETURNS: The start and end of each sentence, in order.
    """
    ranges = []
    breaks = _lost_line_breaks(text, start, end, rules)
    for line_start, line_end in pairwise([start, *breaks, end]):
        sentence_start = line_start
        for stop in rules.stop.finditer(lowered, line_start, line_end):
            if stop["after_word"] is not None or _ends_sentence(text, stop, sentence_start, rules):
                ranges.append((sentence_start, stop.start("gap")))
                sentence_start = stop.end()
        if sentence_start < line_end:
            ranges.append((sentence_start, line_end))
    return ranges


def _lost_line_breaks(text: str, start: int, end: int, rules: LineRules) -> Iterator[int]:
    """Exports that drop line breaks leave "clearNo wheeze". Names such as "NovoLog" stay whole."""
    for word in _GLUED_WORD.finditer(text, start + 1, end):
        # With nothing after it, as in "coughNo", the word is an answer.
        if not _TEXT_AFTER_GLUED_WORD.match(text, word.end(), end):
            continue
        before = _match_backwards(_WORD, text, start, word.start())
        follows_whole_word = (
            len(before) >= _SHORTEST_BEFORE_GLUE
            and before.islower()
            and before not in rules.word_parts
        )
        if follows_whole_word or word.group().lower() in rules.sentence_openers:
            yield word.start()


def _ends_sentence(text: str, stop: re.Match[str], sentence_start: int, rules: LineRules) -> bool:
    """Judge a stop that follows something other than an ordinary word."""
    lowered = stop.string
    position = stop.start()
    if stop["comma"]:
        word = _match_backwards(_WORD, lowered, sentence_start, position)
        return word not in rules.abbreviations_before_comma
    if lowered[position] == "!":
        return True

    token = _match_backwards(_TOKEN, lowered, sentence_start, position)
    _, _, after_hyphen = token.lstrip(",&#`").rpartition("-")
    if token.endswith(".") or after_hyphen in rules.abbreviations:
        return False
    if _NUMBER_OR_INITIAL.fullmatch(token) and _GOES_ON.match(lowered, position + 1):
        return False
    if _DOTTED_LETTERS.fullmatch(token) and _goes_on_after_letters(text, position + 1, rules):
        return False
    if position - sentence_start > _LONGEST_TOKEN:
        return True
    return not _LIST_NUMBER.fullmatch(lowered, sentence_start, stop.start("gap"))


def _match_backwards(pattern: re.Pattern[str], text: str, earliest: int, end: int) -> str:
    """The text before `end` that a pattern matches when it is read from right to left."""
    before = text[max(earliest, end - _LONGEST_TOKEN) : end]
    return pattern.findall(before[::-1])[0][::-1]


def _goes_on_after_letters(text: str, position: int, rules: LineRules) -> bool:
    """The last stop of "D.V.T." may end its sentence too. The text at `position` tells."""
    following = _NEXT_WORD.match(text, position)
    if not following:
        return False
    if following["sign"]:
        return True
    word = following["word"]
    last_letter = text[position - 2]
    if word.islower() and last_letter.isupper():
        return True
    # One capital, such as the "Y" of a Spanish note in capitals, is no sign of a new sentence.
    is_title = word.istitle() and len(word) > 1
    return not is_title and word.lower() in rules.after_dotted_letters
