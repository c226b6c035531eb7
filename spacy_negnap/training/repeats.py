"""Find texts that repeat, or nearly repeat, a part of an evaluation row."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..text.lines import unwrap
from ..text.segments import find_segments

_WORD = re.compile(r"[^\W_]+")
# Two sets of words are near repeats if their Jaccard similarity is this or more.
_LEAST_SIMILARITY = 0.8


class OverlapIndex:
    """`text in index` says whether a text nearly repeats one of the indexed texts.

    Texts are compared as sets of lower-case words, both whole and sentence by sentence. One near
    repeat among the sentences is enough.

    texts: The texts that must not be repeated, such as those of an evaluation set.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        distinct_sets: set[frozenset[str]] = set()
        for text in texts:
            distinct_sets.update(_word_sets(text))
        self._sets_by_word: dict[str, list[frozenset[str]]] = defaultdict(list)
        for words in distinct_sets:
            for word in words:
                self._sets_by_word[word].append(words)

    def __contains__(self, text: object) -> bool:
        return any(self._has_near_repeat(words) for words in set(_word_sets(str(text))))

    def _has_near_repeat(self, words: frozenset[str]) -> bool:
        # A near repeat lacks at most this many of the words. The 1e-9 makes up for rounding.
        most_lacking = int(len(words) * (1 - _LEAST_SIMILARITY) + 1e-9)
        # So it has at least one of any larger group of them, and the rarest are quickest to try.
        rarest_first = sorted(words, key=lambda word: len(self._sets_by_word.get(word, ())))
        for word in rarest_first[: most_lacking + 1]:
            for other in self._sets_by_word.get(word, ()):
                if len(words & other) >= _LEAST_SIMILARITY * len(words | other):
                    return True
        return False


def _word_sets(text: str) -> Iterator[frozenset[str]]:
    """The words of the whole text, and of each sentence or line that has two words or more."""
    yield frozenset(_WORD.findall(text.lower()))
    for segment in find_segments(unwrap(text)):
        words = frozenset(_WORD.findall(text[segment.start : segment.end].lower()))
        if len(words) > 1:
            yield words
