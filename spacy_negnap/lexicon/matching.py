"""Find cues in characters, so that no tokenizer can hide one."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from ..text.lines import lower
from .entries import Entry, parse_entries

ENGLISH_FILE = Path(__file__).with_name("english.txt")

_LETTER = r"[^\W_]"
# A word or one symbol. A hyphen between words counts as a space, except in "HIV-ve".
_ATOM = re.compile(rf"{_LETTER}+|(?!(?<={_LETTER})-(?!(?:ve|nt)\b){_LETTER})\S")
_SAME_MARKS = str.maketrans("’‘`´ʼ‐‑", "'''''--")
_MINUS_VE = re.compile(r"[−–](?=ve\b)")
_END = ""


class Cue(NamedTuple):
    """Character offsets. `custom` marks a user's wording that the English lexicon lacks."""

    start: int
    end: int
    label: str
    custom: bool = False


@cache
def english_entries() -> list[Entry]:
    return parse_entries(ENGLISH_FILE.read_text("utf8").splitlines(), ENGLISH_FILE)


def _normalize(text: str) -> str:
    text = lower(text)
    if text.isascii() and "`" not in text:
        return text
    return _MINUS_VE.sub("-", text.translate(_SAME_MARKS))


def _phrase_labels(entries: Iterable[Entry]) -> dict[tuple[str, ...], str]:
    phrases = ((p, e.label) for e in entries if e.regex is None for p in e.phrases())
    return {tuple(_ATOM.findall(_normalize(phrase))): label for phrase, label in phrases}


@cache
def _english_labels() -> dict[tuple[str, ...], str]:
    return _phrase_labels(english_entries())


class Lexicon:
    """The user's entries, on top of the English ones unless `default_cues` is false."""

    def __init__(self, entries: Iterable[Entry] = (), *, default_cues: bool = True) -> None:
        self.entries = list(entries)
        english = _english_labels()
        self._trie: dict[str, Any] = {}
        for atoms, label in (
            (english if default_cues else {}) | _phrase_labels(self.entries)
        ).items():
            node = self._trie
            for atom in atoms:
                node = node.setdefault(atom, {})
            node[_END] = (label, english.get(atoms) != label)
        self._trie.pop(_END, None)
        self._patterns = [
            (re.compile(entry.regex, re.IGNORECASE), entry.label, entry not in english_entries())
            for entry in (english_entries() if default_cues else []) + self.entries
            if entry.regex is not None
        ]

    def find(self, text: str, start: int = 0, end: int | None = None) -> list[Cue]:
        """The cues in part of a text, in order and without overlaps."""
        part = _normalize(text[start:end])
        found = [*self._pattern_matches(part), *self._phrase_matches(part)]
        if len(found) > 1:
            found = _without_overlaps(found, len(part))
        return [Cue(cue.start + start, cue.end + start, cue.label, cue.custom) for cue in found]

    def _pattern_matches(self, text: str) -> Iterator[Cue]:
        for pattern, label, custom in self._patterns:
            for match in pattern.finditer(text):
                start, end = match.span(match.lastindex or 0)
                if start < end:
                    yield Cue(start, end, label, custom)

    def _phrase_matches(self, text: str) -> Iterator[Cue]:
        words = _ATOM.findall(text)
        firsts = [index for index, word in enumerate(words) if word in self._trie]
        atoms: list[re.Match[str]] = []
        for first in firsts:
            node: Any = self._trie
            for last in range(first, len(words)):
                if (node := node.get(words[last])) is None:
                    break
                if _END in node:
                    atoms = atoms or list(_ATOM.finditer(text))
                    yield Cue(atoms[first].start(), atoms[last].end(), *node[_END])


def _without_overlaps(cues: list[Cue], length: int) -> list[Cue]:
    """A user's pseudo-cue wins, and then the longest. The sort is stable, so patterns win ties."""
    taken = bytearray(length)
    kept = []
    for cue in sorted(
        cues, key=lambda c: (not (c.custom and c.label == "PSEUDO"), c.start - c.end)
    ):
        if not any(taken[cue.start : cue.end]):
            taken[cue.start : cue.end] = b"\1" * (cue.end - cue.start)
            kept.append(cue)
    return sorted(kept)
