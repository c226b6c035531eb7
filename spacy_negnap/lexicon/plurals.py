"""Singulars and plurals, by the endings in a language's `terms.txt`.

A rule may give a form that is not a real word. That does no harm, since no term will match it.
"""

from itertools import chain

from ..lang import LanguageData

_SHORTEST_STEM = 2


class Plurals:
    """Turns a singular into its plurals, and a plural into its singulars.

    language: The language whose endings and exceptions to use.
    """

    def __init__(self, language: LanguageData) -> None:
        self._ending_pairs = [_read_rule(rule) for rule in language.words("plural_endings")]
        self._endings = frozenset(chain.from_iterable(self._ending_pairs))
        self._ending_lengths = sorted(set(map(len, self._endings)), reverse=True)
        self._not_plurals = frozenset(language.words("not_plurals"))
        self._irregular_forms: dict[str, list[str]] = {}
        for rule in language.words("irregular_plurals"):
            singular, plural = _read_rule(rule)
            self._irregular_forms.setdefault(singular, []).append(plural)
            self._irregular_forms.setdefault(plural, []).append(singular)

    def other_forms(self, word: str) -> list[str]:
        """List what a word's singular could be, and what its plural could be.

        word: A word in plain spelling. It need not be known whether it is singular or plural.
        """
        if word in self._not_plurals or word.isdigit():
            return []
        forms = list(self._irregular_forms.get(word, ()))
        for singular, plural in self._ending_pairs:
            for ending, other_ending in ((plural, singular), (singular, plural)):
                if word.endswith(ending):
                    stem = word.removesuffix(ending)
                    if _rule_applies(stem, singular, plural):
                        forms.append(stem + other_ending)
        return [form for form in dict.fromkeys(forms) if form not in self._not_plurals]

    def stem(self, word: str) -> str:
        """Give letters that a word and all its other forms start with, which may be none.

        This is quicker than `other_forms`, so a search can use it to rule most words out.

        word: A word in plain spelling.
        """
        if word in self._irregular_forms:
            first_letter = word[0]
            if all(form.startswith(first_letter) for form in self._irregular_forms[word]):
                return first_letter
            return ""
        for length in self._ending_lengths:
            if 0 < length <= len(word) - _SHORTEST_STEM and word[-length:] in self._endings:
                return word[:-length]
        return word


def _read_rule(rule: str) -> tuple[str, str]:
    """Split a rule such as "y>ies" or "foot>feet" into its singular and its plural."""
    singular, plural = rule.split(">")
    return singular, plural


def _rule_applies(stem: str, singular_ending: str, plural_ending: str) -> bool:
    if len(stem) < _SHORTEST_STEM:
        return False
    # A rule that only adds an ending does not add it twice: the plural of "mas" is not "mass".
    return singular_ending != "" or not stem.endswith(plural_ending)
