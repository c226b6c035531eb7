"""Tell when notes are plainly in another language, by their commonest words and their letters."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from ..lang import languages, load_language
from ..lang.spelling import plain

UNKNOWN = ""

_WORD = re.compile(r"[^\W\d_]+")
_CUT_WORD = re.compile(r"\A[a-zA-Z]+|(?<![a-zA-Z])[a-zA-Z]+\Z")
# No language that has a folder is written with these.
_ALIEN_LETTER = re.compile(r"[^\W\x00-\xffœŒαβγδμ]")
_NOTES_COUNTED = 256
_STRETCHES, _STRETCH_LENGTH = 5, 160
_FEWEST_WORDS, _FEWEST_LETTERS, _LEAST_ALIEN_SHARE = 2, 4, 0.025


class LanguageGuesser:
    """Gives the language of a note. Where that is not plain, it is the one that is expected.

    expected: a language's code.
    stop_words: by these a language with no folder is known.
    """

    def __init__(self, expected: str, stop_words: Iterable[str] = ()) -> None:
        self.expected = expected
        self._common = {code: set(load_language(code).words("common")) for code in languages()}
        self._has_folder = expected in self._common
        self._own = self._common.pop(expected, set()) or {plain(word).text for word in stop_words}

    def __call__(self, text: str) -> str:
        """A code, or `UNKNOWN` for letters that no language with a folder has."""
        if not self._own:
            return self.expected
        sample = _sample(text)
        if self._has_folder and not sample.isascii():
            aliens = len(_ALIEN_LETTER.findall(sample))
            if aliens >= max(_FEWEST_LETTERS, _LEAST_ALIEN_SHARE * len(sample)):
                return UNKNOWN
        words = set(_WORD.findall(plain(sample).text))
        code = max(self._common, key=lambda code: len(words & self._common[code]))
        theirs, ours = words & self._common[code], words & self._own
        # A single letter may be an initial or a unit.
        evidence = sum(len(word) > 1 for word in theirs - ours)
        return code if evidence >= _FEWEST_WORDS + 2 * len(ours - theirs) else self.expected


def _sample(text: str) -> str:
    """Stretches from all over a long note, since one part may be in another language."""
    if len(text) <= _STRETCHES * _STRETCH_LENGTH:
        return text
    step = (len(text) - _STRETCH_LENGTH) // (_STRETCHES - 1)
    stretches = (text[n * step : n * step + _STRETCH_LENGTH] for n in range(_STRETCHES))
    return " ".join(_CUT_WORD.sub("", stretch) for stretch in stretches)


class LanguageCount:
    """Counts the languages of the first notes of a run, as `guess` gives them."""

    def __init__(self, guess: LanguageGuesser) -> None:
        self._guess, self._counts = guess, Counter[str]()
        self._most_notes = _NOTES_COUNTED

    def other_language(self, texts: Iterable[str]) -> str | None:
        """Count more notes. The first time that most are in other languages, give the commonest."""
        if (room := self._most_notes - self._counts.total()) <= 0:
            return None
        self._counts.update(map(self._guess, islice(filter(str.strip, texts), room)))
        expected = self._guess.expected
        if 2 * self._counts[expected] >= self._counts.total():
            return None
        self._most_notes = 0
        return next(code for code, _ in self._counts.most_common() if code != expected)
