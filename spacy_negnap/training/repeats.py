"""Find texts that repeat, or nearly repeat, a part of an evaluation row."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..text.lines import unwrap
from ..text.segments import find_segments

_WORD = re.compile(r"[^\W_]+")
NEAR = 0.8


def _word_sets(text: str) -> Iterator[frozenset[str]]:
    """The whole text, and each of its sentences or lines of two words or more."""
    yield frozenset(_WORD.findall(text.lower()))
    for segment in find_segments(unwrap(text)):
        words = frozenset(_WORD.findall(text[segment.start : segment.end].lower()))
        if len(words) > 1:
            yield words


class OverlapIndex:
    """Two texts overlap if their sets of words have a Jaccard similarity of `NEAR` or more."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._by_word: dict[str, list[frozenset[str]]] = defaultdict(list)
        for words in {words for text in texts for words in _word_sets(text)}:
            for word in words:
                self._by_word[word].append(words)

    def __contains__(self, text: object) -> bool:
        return any(map(self._has_neighbour, set(_word_sets(str(text)))))

    def _has_neighbour(self, words: frozenset[str]) -> bool:
        # A neighbour lacks at most a fifth of the words, so it has one of the rarest few.
        rarest = sorted(words, key=lambda word: len(self._by_word.get(word, ())))
        return any(
            len(words & other) >= NEAR * len(words | other)
            for word in rarest[: int(len(words) * (1 - NEAR) + 1e-9) + 1]
            for other in self._by_word.get(word, ())
        )
