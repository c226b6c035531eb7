"""What the name of a heading means."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..lang import LanguageData
from ..lang.spelling import plain, without_accents
from .entries import HEADING, SUBHEADING, Entry

_WORD = re.compile(r"[^\W_]+")
_ASIDE = re.compile(r"\([^()]*\)|'s\b")
_STOP_BETWEEN_LETTERS = re.compile(r"(?<=\b[^\W\d_])\.(?=[^\W\d_]\b)")
_NAMES_REMEMBERED = 4096


class Meaning(NamedTuple):
    """The kind of section that a name opens, and the kinds in which it is a sub-heading."""

    kind: str | None
    within: frozenset[str]


class Headings:
    """Where two entries give one name, the later wins."""

    def __init__(self, entries: Iterable[Entry], language: LanguageData) -> None:
        self._fillers = set(language.words("heading_fillers"))
        self._kinds: dict[str, str] = {}
        self._within: dict[str, set[str]] = {}
        self._patterns: list[tuple[re.Pattern[str], Entry]] = []
        keys: dict[str, list[str]] = {}
        for entry in entries:
            if entry.pattern not in keys:
                keys[entry.pattern] = list(map(self._key, entry.phrases(language)))
            if entry.regex:
                pattern = re.compile(without_accents(entry.regex), re.IGNORECASE)
                self._patterns.insert(0, (pattern, entry))
            for key in filter(None, keys[entry.pattern]):
                if entry.label == HEADING:
                    self._kinds[key] = entry.attribute
                    self._within.pop(key, None)
                else:
                    self._within.setdefault(key, set()).add(entry.attribute)
        self.meaning = lru_cache(_NAMES_REMEMBERED)(self._meaning)

    def _key(self, name: str) -> str:
        undotted = _STOP_BETWEEN_LETTERS.sub("", plain(name).text)
        words = _WORD.findall(_ASIDE.sub(" ", undotted))
        return " ".join(word for word in words if word not in self._fillers)

    def _meaning(self, name: str, has_colon: bool) -> Meaning:
        key = self._key(name)
        matching = [
            entry
            for pattern, entry in self._patterns
            if pattern.fullmatch(key) or has_colon and pattern.fullmatch(key + ":")
        ]
        # "PMH/PSH" and "Head and neck" mean what their parts do.
        parts = [self._key(part) for part in name.split("/")]
        kinds = [self._kinds.get(key), *(e.attribute for e in matching if e.label == HEADING)]
        if all(len(part) > 1 and part in self._kinds for part in parts):
            kinds.append(self._kinds[parts[0]])
        within = {entry.attribute for entry in matching if entry.label == SUBHEADING}
        within |= self._within.get(key, set())
        if key:
            within |= set.intersection(*(self._within.get(word, set()) for word in key.split()))
        return Meaning(next(filter(None, kinds), None), frozenset(within))
