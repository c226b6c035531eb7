"""Tell when notes are plainly in another language, by their commonest words and their letters."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from ..lang import languages, load_language
from ..lang.spelling import plain

#: The guess for a note whose letters belong to no language that has a folder in `lang/`.
UNKNOWN = ""

_WORD = re.compile(r"[^\W\d_]+")
_WORD_CUT_AT_AN_EDGE = re.compile(r"\A[a-zA-Z]+|(?<![a-zA-Z])[a-zA-Z]+\Z")
# No language that has a folder is written with these.
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\xffœŒαβγδμ]")
_FEWEST_FOREIGN_LETTERS = 4
_LEAST_FOREIGN_SHARE = 0.025
_FEWEST_FOREIGN_WORDS = 2
_NOTES_COUNTED = 256
_STRETCHES = 5
_STRETCH_LENGTH = 160


class LanguageGuesser:
    """Guesses the language of a note. Where that is not plain, it gives the expected one.

    expected: The code of the language that the notes should be in.
    stop_words: Common words of that language, which are used if it has no folder in `lang/`.
    """

    def __init__(self, expected: str, stop_words: Iterable[str] = ()) -> None:
        self.expected = expected
        common_words = {code: set(load_language(code).words("common")) for code in languages()}
        self._has_folder = expected in common_words
        self._expected_words = common_words.pop(expected, set())
        if not self._expected_words:
            self._expected_words = {plain(word).text for word in stop_words}
        self._words_of_others = common_words

    def __call__(self, text: str) -> str:
        """Guess one note's language.

        text: The whole note.
        RETURNS: A language's code, or `UNKNOWN`.
        """
        if not self._expected_words:
            return self.expected
        sample = _sample(text)
        if self._has_folder and _has_foreign_letters(sample):
            return UNKNOWN

        words = set(_WORD.findall(plain(sample).text))
        found = {code: words & common for code, common in self._words_of_others.items()}
        other = max(found, key=lambda code: len(found[code]))
        of_expected = words & self._expected_words
        # A single letter may be an initial or a unit.
        only_other = [word for word in found[other] - of_expected if len(word) > 1]
        only_expected = of_expected - found[other]
        if len(only_other) >= _FEWEST_FOREIGN_WORDS + 2 * len(only_expected):
            return other
        return self.expected


def _sample(text: str) -> str:
    """Stretches from all over a long note, since one part may be in another language."""
    if len(text) <= _STRETCHES * _STRETCH_LENGTH:
        return text
    step = (len(text) - _STRETCH_LENGTH) // (_STRETCHES - 1)
    starts = (index * step for index in range(_STRETCHES))
    stretches = (text[start : start + _STRETCH_LENGTH] for start in starts)
    return " ".join(_WORD_CUT_AT_AN_EDGE.sub("", stretch) for stretch in stretches)


def _has_foreign_letters(sample: str) -> bool:
    if sample.isascii():
        return False
    count = len(_FOREIGN_LETTER.findall(sample))
    return count >= max(_FEWEST_FOREIGN_LETTERS, _LEAST_FOREIGN_SHARE * len(sample))


class LanguageCount:
    """Counts the languages of the first notes of a run.

    guess: Gives each note's language, and knows which language is expected.
    """

    def __init__(self, guess: LanguageGuesser) -> None:
        self._guess = guess
        self._counts = Counter[str]()
        self._has_reported = False

    def other_language(self, texts: Iterable[str]) -> str | None:
        """Count more notes.

        texts: The next notes. Blank ones are not counted.
        RETURNS: The commonest other language, the first time that most of the notes so far are
            not in the expected one. At any other time, None.
        """
        room = _NOTES_COUNTED - self._counts.total()
        if self._has_reported or room <= 0:
            return None
        notes = (text for text in texts if text.strip())
        self._counts.update(self._guess(note) for note in islice(notes, room))
        expected = self._guess.expected
        if 2 * self._counts[expected] >= self._counts.total():
            return None
        self._has_reported = True
        return next(code for code, _ in self._counts.most_common() if code != expected)
