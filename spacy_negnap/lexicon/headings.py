"""Tell which kind of section a heading's name opens."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..lang import LanguageData
from ..lang.spelling import plain, without_accents
from .entries import HEADING, SUBHEADING, Entry

_LETTER = r"[^\W\d_]"
# A run of letters and digits.
_WORD = re.compile(r"[^\W_]+")
# The "(brief)" of "history (brief)", and the "'s" of "patient's history".
_BRACKETS_OR_POSSESSIVE = re.compile(r"\([^()]*\)|'s\b")
# The first two dots of "p.m.h.".
_DOT_BETWEEN_INITIALS = re.compile(rf"(?<=\b{_LETTER})\.(?={_LETTER}\b)")
_CACHE_SIZE = 4096


class HeadingMeaning(NamedTuple):
    """What a heading's name means. A name that is not known has neither field set.

    kind: The kind of section that the name opens, or None if it opens none.
    within: The kinds of section in which the name is only a sub-heading.
    """

    kind: str | None
    within: frozenset[str]


class Headings:
    """The headings of a lexicon. Call `meaning(name, has_colon)` to look a name up.

    entries: The HEADING and SUBHEADING entries. Where two give one name, the later entry wins.
    language: The language that gives the forms of words, and the filler words to ignore.
    """

    def __init__(self, entries: Iterable[Entry], language: LanguageData) -> None:
        self._fillers = set(language.words("heading_fillers"))
        self._kind_by_key: dict[str, str] = {}
        self._within_by_key: dict[str, set[str]] = {}
        # The latest entry comes first.
        self._regexes: list[tuple[re.Pattern[str], Entry]] = []
        # A sub-heading has an entry for each kind of section, so its keys are made once and kept.
        keys_by_pattern: dict[str, list[str]] = {}
        for entry in entries:
            if entry.regex:
                regex = re.compile(without_accents(entry.regex), re.IGNORECASE)
                self._regexes.insert(0, (regex, entry))
                continue
            if entry.pattern not in keys_by_pattern:
                keys = [self._key(phrase) for phrase in entry.phrases(language)]
                keys_by_pattern[entry.pattern] = [key for key in keys if key]
            for key in keys_by_pattern[entry.pattern]:
                if entry.label == HEADING:
                    self._kind_by_key[key] = entry.attribute
                    self._within_by_key.pop(key, None)
                else:
                    self._within_by_key.setdefault(key, set()).add(entry.attribute)
        self.meaning = lru_cache(_CACHE_SIZE)(self._meaning)

    def _meaning(self, name: str, has_colon: bool) -> HeadingMeaning:
        """Look up a heading's name.

        name: The name as the note has it, without any colon.
        has_colon: Whether a colon follows the name, which a /regex/ entry may require.
        """
        key = self._key(name)
        regex_entries = [
            entry
            for regex, entry in self._regexes
            if regex.fullmatch(key) or (has_colon and regex.fullmatch(key + ":"))
        ]
        return HeadingMeaning(
            self._kind(name, key, regex_entries), self._within(key, regex_entries)
        )

    def _key(self, name: str) -> str:
        """Reduce a name to the words that it is looked up by: "P.M.H. (brief)" gives "pmh"."""
        undotted = _DOT_BETWEEN_INITIALS.sub("", plain(name).text)
        words = _WORD.findall(_BRACKETS_OR_POSSESSIVE.sub(" ", undotted))
        return " ".join(word for word in words if word not in self._fillers)

    def _kind(self, name: str, key: str, regex_entries: list[Entry]) -> str | None:
        """Give the kind of section that a name opens."""
        if key in self._kind_by_key:
            return self._kind_by_key[key]
        for entry in regex_entries:
            if entry.label == HEADING:
                return entry.attribute
        # "PMH/PSH" is made of known headings, and opens the same kind of section as the first.
        part_keys = [self._key(part) for part in name.split("/")]
        if all(len(part) > 1 and part in self._kind_by_key for part in part_keys):
            return self._kind_by_key[part_keys[0]]
        return None

    def _within(self, key: str, regex_entries: list[Entry]) -> frozenset[str]:
        """Give the kinds of section in which a name is a sub-heading."""
        kinds = {entry.attribute for entry in regex_entries if entry.label == SUBHEADING}
        kinds |= self._within_by_key.get(key, set())
        if key:
            # "Head and neck" is a sub-heading wherever both "head" and "neck" are.
            kinds_of_words = [self._within_by_key.get(word, set()) for word in key.split()]
            kinds |= set.intersection(*kinds_of_words)
        return frozenset(kinds)
