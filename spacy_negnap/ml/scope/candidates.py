"""The cheap pass: the words of a passage that could be a cue, by the lexicon or their spelling."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ...lang import LanguageData
from ...lexicon import Cue
from ...types import Cells, Sentence

#: What cues, scopes and events mean: as in clinical notes, or as in the *SEM 2012 task.
CONVENTIONS = NOTES, SEM = "notes", "sem"
_WORDS_REMEMBERED = 50_000


@dataclass(frozen=True)
class Passage(Sentence):
    """A sentence or list item after its headers, with the white space before each word.

    `matches` are the lexicon's, counted in words, and `possible` those that could negate.
    """

    gaps: list[str] = field(default_factory=list)
    matches: list[Cue] = field(default_factory=list)
    possible: list[Cue] = field(default_factory=list)
    default_cues: bool = True
    convention: str = NOTES


class CandidateFinder:
    """`phrases` are the cues of the training data that nothing else would find."""

    def __init__(self, language: LanguageData, phrases: Iterable[str]) -> None:
        self._pairs = language.words("cue_pairs")
        self._affixes = []
        for name, stems in language.affixes.items():
            affix, stem = name.strip("-"), f"(?:{'|'.join(stems)})"
            word = affix + stem if name.endswith("-") else stem + affix
            self._affixes.append((name, language.pattern(f"{word}%affix_endings%?")))
        self._phrases: dict[str, list[list[str]]] = {}
        for words in sorted(map(str.split, phrases), key=len, reverse=True):
            self._phrases.setdefault(words[0], []).append(words)
        self._affix = lru_cache(_WORDS_REMEMBERED)(self._find_affix)

    def __call__(self, passage: Passage) -> list[Cells]:
        words = passage.words
        users = {i for cue in passage.matches if cue.custom for i in range(cue.start, cue.end)}
        spelled = self._by_spelling(words) if passage.default_cues else ()
        found = [cells for cells in spelled if users.isdisjoint(cells)]
        taken = {i for cells in found for i in cells}
        for cue in passage.possible:
            if taken.isdisjoint(range(cue.start, cue.end)):
                found.append({i: words[i] for i in range(cue.start, cue.end)})
        return self._paired(sorted(found, key=min))

    def _paired(self, candidates: list[Cells]) -> list[Cells]:
        joined: list[Cells] = []
        for cells in candidates:
            names = (normal(part[min(part)]) for part in (*joined[-1:], cells))
            if ":".join(names) in self._pairs:
                joined[-1] |= cells
            else:
                joined.append(cells)
        return joined

    def _by_spelling(self, words: list[str]) -> Iterator[Cells]:
        lowered = [normal(word) for word in words]
        for i, word in enumerate(lowered):
            for phrase in self._phrases.get(word, ()):
                if lowered[i : i + len(phrase)] == phrase:
                    yield {j: words[j] for j in range(i, i + len(phrase))}
                    break
            else:
                if affix := self._affix(word):
                    yield {i: words[i][affix]}

    def _find_affix(self, word: str) -> slice | None:
        for name, pattern in self._affixes if word.isascii() else ():
            if pattern.fullmatch(word):
                start = 0 if name.endswith("-") else word.rfind(name[1:])
                return slice(start, start + len(name) - 1)
        return None


def normal(word: str) -> str:
    return word.lower().replace("’", "'")
