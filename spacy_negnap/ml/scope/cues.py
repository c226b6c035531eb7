"""Cues as one tag for each word, which is how `ScopeTransformer` finds them.

A tag says only that a word has a prefix or a suffix. The affixes come from the training data.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...types import Cells, Sentence
from .cells import affix_start, instances

# WORD is a cue's first word. FURTHER is a later one, such as the "nor" of "neither ... nor".
CUE_TAGS = range(5)
NONE, WORD, FURTHER, PREFIX, SUFFIX = CUE_TAGS

_SHORTEST_STEM = 3
_LONGEST_ENDING = len("ness")


@dataclass(frozen=True)
class Affixes:
    """The negating affixes that a network knows. Each list is in lower case, longest first.

    prefixes: Affixes that start a word, such as "un".
    suffixes: Affixes that follow a stem, such as "less".
    """

    prefixes: list[str]
    suffixes: list[str]

    def extended(self, sentences: Iterable[Sentence]) -> "Affixes":
        """A copy that also has the affixes of some training data.

        sentences: Sentences with their gold cues.
        """
        prefixes = set(self.prefixes)
        suffixes = set(self.suffixes)
        for sentence, negation in instances(sentences):
            for i, cell in negation.cue.items():
                word = sentence.words[i]
                if cell == word:
                    continue
                if affix_start(word, cell) == 0:
                    prefixes.add(cell.lower())
                else:
                    suffixes.add(cell.lower())
        return Affixes(_longest_first(prefixes), _longest_first(suffixes))

    def prefix(self, word: str) -> str:
        """The longest known prefix of a word, in the word's own case, or "" if it has none.

        word: Any word. Enough of it must be left over to be a stem.
        """
        for prefix in self.prefixes:
            opening = word[: len(prefix)]
            if len(word) >= len(prefix) + _SHORTEST_STEM and opening.lower() == prefix:
                return opening
        return ""

    def suffix(self, word: str) -> str:
        """The longest known suffix of a word, in the word's own case, or "" if it has none.

        word: Any word. A short ending may follow the suffix, as in "helplessly".
        """
        tail = word[_SHORTEST_STEM:]
        for suffix in self.suffixes:
            start = tail.lower().rfind(suffix, -len(suffix) - _LONGEST_ENDING)
            if start >= 0:
                return tail[start : start + len(suffix)]
        return ""


def cue_tags(sentence: Sentence) -> list[int]:
    """Give each word one of `CUE_TAGS`.

    sentence: A sentence with its gold cues.
    """
    tags = [NONE] * len(sentence.words)
    for negation in sentence.negations:
        for i, cell in negation.cue.items():
            word = sentence.words[i]
            if cell == word:
                tags[i] = WORD if i == min(negation.cue) else FURTHER
            else:
                tags[i] = PREFIX if affix_start(word, cell) == 0 else SUFFIX
    return tags


def cues_from_tags(words: Sequence[str], tags: Sequence[int], affixes: Affixes) -> list[Cells]:
    """Read cues from their tags. This undoes `cue_tags`.

    words: The sentence's words.
    tags: One of `CUE_TAGS` for each word. A FURTHER with no cue before it starts a cue.
    affixes: The known affixes. A word that is tagged as having one, but has none, is no cue.
    """
    cues: list[Cells] = []
    latest_word_cue = None
    for i, (word, tag) in enumerate(zip(words, tags, strict=True)):
        if tag == FURTHER and latest_word_cue:
            latest_word_cue[i] = word
        elif tag in (WORD, FURTHER):
            latest_word_cue = {i: word}
            cues.append(latest_word_cue)
        elif tag in (PREFIX, SUFFIX):
            affix = affixes.prefix(word) if tag == PREFIX else affixes.suffix(word)
            if affix:
                cues.append({i: affix})
    return cues


def _longest_first(affixes: set[str]) -> list[str]:
    return sorted(affixes, key=lambda affix: (-len(affix), affix))
