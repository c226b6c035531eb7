"""Singulars and plurals, by the endings in a language's `terms.txt`.

A rule may give a form that is no word. That does no harm, since no list of terms holds it.
"""

from itertools import chain

from ..lang import LanguageData

_SHORTEST_STEM = 2


class Plurals:
    """Its words are in plain spelling."""

    def __init__(self, language: LanguageData) -> None:
        self._endings = [_pair(rule) for rule in language.words("plural_endings")]
        self._any_ending = frozenset(chain.from_iterable(self._endings))
        self._ending_lengths = sorted(set(map(len, self._any_ending)), reverse=True)
        self._not_plurals = frozenset(language.words("not_plurals"))
        self._irregular: dict[str, list[str]] = {}
        for singular, plural in map(_pair, language.words("irregular_plurals")):
            self._irregular.setdefault(singular, []).append(plural)
            self._irregular.setdefault(plural, []).append(singular)

    def other_forms(self, word: str) -> list[str]:
        """What the word would be in the singular, and in the plural."""
        if word in self._not_plurals or word.isdigit():
            return []
        forms = list(self._irregular.get(word, ()))
        for singular, plural in self._endings:
            for ending, other in ((plural, singular), (singular, plural)):
                if word.endswith(ending) and _takes(word.removesuffix(ending), singular, plural):
                    forms.append(word.removesuffix(ending) + other)
        return [form for form in dict.fromkeys(forms) if form not in self._not_plurals]

    def stem(self, word: str) -> str:
        """Letters that the word and all its other forms start with. It is quicker than those."""
        if word in self._irregular:
            return word[:1] if all(form[0] == word[0] for form in self._irregular[word]) else ""
        for length in self._ending_lengths:
            if 0 < length <= len(word) - _SHORTEST_STEM and word[-length:] in self._any_ending:
                return word[:-length]
        return word


def _pair(rule: str) -> tuple[str, str]:
    singular, plural = rule.split(">")
    return singular, plural


def _takes(stem: str, singular: str, plural: str) -> bool:
    """The plural of "mas" is not "mass"."""
    return len(stem) >= _SHORTEST_STEM and bool(singular or not stem.endswith(plural))
