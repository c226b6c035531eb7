"""Find the words that could be a cue, by the lexicon or by their spelling. No network is used."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from ...lang import LanguageData
from ...lexicon import Cue
from ...types import Cells, Sentence

#: A convention says what counts as a cue, a scope and an event. This one is for clinical notes.
NOTES = "notes"
#: The convention of the *SEM 2012 shared task.
SEM = "sem"
CONVENTIONS = (NOTES, SEM)

_WORDS_REMEMBERED = 50_000


@dataclass(frozen=True)
class Passage(Sentence):
    """A sentence or list item after the headers that govern it, with its layout and cues.

    gaps: The white space before each word.
    matches: The lexicon's matches of every label. Their offsets count words, not characters.
    negating_matches: Those of `matches` that could negate something.
    default_cues: Whether the language's own cues are in use. If False, only the user's are.
    convention: The convention to read the passage by: `NOTES` or `SEM`.
    """

    gaps: list[str] = field(default_factory=list)
    matches: list[Cue] = field(default_factory=list)
    negating_matches: list[Cue] = field(default_factory=list)
    default_cues: bool = True
    convention: str = NOTES


class _AffixRule(NamedTuple):
    affix: str
    is_prefix: bool
    # Matches a whole word in which the affix may negate.
    pattern: re.Pattern[str]


class CandidateFinder:
    """Finds a passage's candidates: the words, phrases and affixes that a network must judge.

    language: Gives the affixes with their stems, and pairs of cues such as "neither ... nor".
    phrases: The cues of the training data that nothing else would find, each `normalized`.
    """

    def __init__(self, language: LanguageData, phrases: Iterable[str]) -> None:
        self._pairs = language.words("cue_pairs")
        self._affix_rules = _affix_rules(language)
        self._phrases_by_first_word: dict[str, list[list[str]]] = {}
        # The longest come first, so that the first phrase to match is the longest that does.
        for words in sorted(map(str.split, phrases), key=len, reverse=True):
            self._phrases_by_first_word.setdefault(words[0], []).append(words)
        self._cached_affix = lru_cache(_WORDS_REMEMBERED)(self._find_affix)
        self._may_start_cue = lru_cache(_WORDS_REMEMBERED)(self._starts_phrase_or_has_affix)

    def __call__(self, passage: Passage) -> list[Cells]:
        """Find the candidates, in order.

        Where candidates overlap, a user's cue wins over one that is found by spelling, and that
        wins over a cue of the language's own lexicon.

        passage: The passage, with the lexicon's matches.
        """
        words = passage.words
        candidates = []
        if passage.default_cues:
            in_users_cues: set[int] = set()
            for cue in passage.matches:
                if cue.custom:
                    in_users_cues.update(range(cue.start, cue.end))
            candidates = [
                cells for cells in self._by_spelling(words) if in_users_cues.isdisjoint(cells)
            ]
        taken = {i for cells in candidates for i in cells}
        for cue in passage.negating_matches:
            indices = range(cue.start, cue.end)
            if taken.isdisjoint(indices):
                candidates.append({i: words[i] for i in indices})
        return self._join_pairs(sorted(candidates, key=min))

    def _join_pairs(self, candidates: list[Cells]) -> list[Cells]:
        """Make one candidate of two that follow each other and are a pair, as "neither ... nor"."""
        joined: list[Cells] = []
        for cells in candidates:
            if joined and f"{_first_word(joined[-1])}:{_first_word(cells)}" in self._pairs:
                joined[-1] |= cells
            else:
                joined.append(cells)
        return joined

    def _by_spelling(self, words: list[str]) -> Iterator[Cells]:
        """For each word, the learned phrase that starts there, or else the word's affix."""
        if not any(map(self._may_start_cue, words)):
            return
        lowered = [normalized(word) for word in words]
        for i, word in enumerate(lowered):
            for phrase in self._phrases_by_first_word.get(word, ()):
                end = i + len(phrase)
                if lowered[i:end] == phrase:
                    yield {j: words[j] for j in range(i, end)}
                    break
            else:
                if affix_slice := self._cached_affix(word):
                    yield {i: words[i][affix_slice]}

    def _starts_phrase_or_has_affix(self, word: str) -> bool:
        lowered = normalized(word)
        return lowered in self._phrases_by_first_word or self._cached_affix(lowered) is not None

    def _find_affix(self, word: str) -> slice | None:
        """The characters of a normalized word that may be a negating affix."""
        if not word.isascii():
            return None
        for rule in self._affix_rules:
            if rule.pattern.fullmatch(word):
                start = 0 if rule.is_prefix else word.rfind(rule.affix)
                return slice(start, start + len(rule.affix))
        return None


def normalized(word: str) -> str:
    """Spell a word as cues are compared: in lower case, and with a straight apostrophe.

    word: A word as the text has it.
    """
    return word.lower().replace("’", "'")


def _first_word(cells: Cells) -> str:
    return normalized(cells[min(cells)])


def _affix_rules(language: LanguageData) -> list[_AffixRule]:
    rules = []
    # The language names a prefix as "un-", and a suffix as "-less".
    for name, stems in language.affixes.items():
        affix = name.strip("-")
        is_prefix = name.endswith("-")
        any_stem = f"(?:{'|'.join(stems)})"
        word = affix + any_stem if is_prefix else any_stem + affix
        rules.append(_AffixRule(affix, is_prefix, language.pattern(f"{word}%affix_endings%?")))
    return rules
