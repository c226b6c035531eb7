"""Where an abbreviation stands for something other than the listed term.

No rule knows any one condition. Each goes by the list itself, and by the words around a mention.
"""

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache

from ..formats.term_files import Term
from ..lang import LanguageData
from ..lang.spelling import lower
from ..lexicon.wordings import Wording
from .layout import Layout

_LONGEST_ABBREVIATION = 4
_REACH = 60
_REMEMBERED = 4096
# Two words that start with so many of the same letters are taken for one: "embolus", "embolism".
_STEM = 4
_NAME = r"[A-Z][a-z]{2,}"
# A word with a capital beside the abbreviation, as in "Robitussin DM".
_BRAND_BEFORE = re.compile(rf"(?:(?P<verb>\w+) )?(?P<brand>{_NAME})[ -]\Z")
_BRAND_AFTER = re.compile(rf"[ -](?P<brand>{_NAME})\b(?!:)")
_SIGNED_BEFORE = re.compile(rf"\b(?:Dr\.?|[Bb]y:? {_NAME})(?: [A-Z]\.)?(?: {_NAME}){{1,2}},? \Z")
_TOWN_BEFORE, _POSTCODE_AFTER = re.compile(r"[A-Za-z], ?\Z"), re.compile(r",? +\d{5}\b")


class Senses:
    """`terms` is the whole list, whose longer wordings tell what its abbreviations stand for."""

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        self._terms = terms
        self._function_words = frozenset(language.words("function_words"))
        self._degrees = frozenset(language.words("degrees"))
        self._taking = frozenset(language.words("taking"))
        self._disease = language.pattern(r"%disease_endings%\b")
        self._thing_after = language.pattern(r"[ -]%things%\b")
        self._qualifier = language.pattern("%qualifiers%")
        self._reading = language.pattern(r"%readings%\s?\Z")
        self._long_forms = lru_cache(_REMEMBERED)(self._find_long_forms)

    def is_another(self, wording: Wording, layout: Layout) -> bool:
        """Whether the note uses an abbreviation in another sense than its term's."""
        letters = wording.term.text.removesuffix("s").replace(".", "")
        if not (
            letters.isupper() and letters.isalpha() and 1 < len(letters) <= _LONGEST_ABBREVIATION
        ):
            return False
        before = layout.text[max(0, wording.start - _REACH) : wording.start]
        after = layout.text[wording.end : wording.end + _REACH]
        if wording.word in self._degrees and _SIGNED_BEFORE.search(before):
            return True
        if len(letters) == 2 and _TOWN_BEFORE.search(before) and _POSTCODE_AFTER.match(after):
            return True
        long_forms = self._long_forms(letters.lower(), wording.term.label)
        if long_forms and self._is_defined_otherwise(letters, long_forms, layout):
            return True
        # A PEG tube is a PEG, but no disease is a tube or a medicine.
        if not any(self._disease.search(" ".join(words)) for words in long_forms):
            return False
        is_thing = self._thing_after.match(lower(after)) or self._reading.search(lower(before))
        return bool(is_thing) or self._is_in_a_brand(before, after, wording, layout)

    def _find_long_forms(self, letters: str, label: str) -> list[list[str]]:
        """The words of the label's terms that the letters could be short for."""
        in_order = re.compile(".*?".join(letters))
        alike = map(self._content_words, self._by_ends.get((letters[0], letters[-1], label), ()))
        return [
            words
            for words in alike
            if _initials(words) == letters
            # One word may give two letters, as in CVA.
            or len(words) == len(letters) - 1
            and in_order.match("".join(words[:-1]) + words[-1][0])
        ]

    @cached_property
    def _by_ends(self) -> dict[tuple[str, str, str], list[str]]:
        """The short phrases of the list, by the initials of their first and last words."""
        found: dict[tuple[str, str, str], list[str]] = {}
        for term in self._terms:
            if 0 < term.text.count(" ") <= _LONGEST_ABBREVIATION and not term.excluded:
                ends = lower(term.text[0] + term.text.rpartition(" ")[2][:1])
                found.setdefault((ends[0], ends[-1], term.label), []).append(term.text)
        return found

    def _content_words(self, text: str) -> list[str]:
        words = lower(text).replace("-", " ").split()
        return [word for word in words if word not in self._function_words]

    def _is_defined_otherwise(
        self, letters: str, long_forms: list[list[str]], layout: Layout
    ) -> bool:
        """After "pleural effusion (PE)", the note's PE is no embolism."""
        phrases = layout.definitions.get(letters, ())
        last_words = (self._content_words(phrase)[-len(letters) :] for phrase in phrases)
        defined = [w for words in last_words if _initials(words) == letters.lower() for w in words]
        if not defined:
            return False
        stems = {word[:_STEM] for words in long_forms for word in words}
        return stems.isdisjoint(word[:_STEM] for word in defined)

    def _is_in_a_brand(self, before: str, after: str, wording: Wording, layout: Layout) -> bool:
        """It adjoins a name, among the medications or after a word such as "takes"."""
        if named := _BRAND_BEFORE.search(before):
            verb = named["verb"] or ""
        elif named := _BRAND_AFTER.match(after):
            verb = "".join(before.split()[-1:])
        else:
            return False
        brand = lower(named["brand"])
        if brand in self._function_words or self._qualifier.fullmatch(brand):
            return False
        return verb.lower() in self._taking or layout.kind_at(wording.start) == "medications"


def _initials(words: list[str]) -> str:
    return "".join(word[0] for word in words)
