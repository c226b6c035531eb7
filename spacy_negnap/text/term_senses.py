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
from .layout import NoteLayout

_LONGEST_ABBREVIATION = 4
# How many characters are read on each side of an abbreviation.
_REACH = 60
_ABBREVIATIONS_REMEMBERED = 4096
# Two words that start with so many of the same letters are taken for one: "embolus", "embolism".
_STEM_LENGTH = 4

_NAME = r"[A-Z][a-z]{2,}"
# A word with a capital beside the abbreviation, as in "Robitussin DM".
_BRAND_BEFORE = re.compile(rf"(?:(?P<verb>\w+) )?(?P<brand>{_NAME})[ -]\Z")
_BRAND_AFTER = re.compile(rf"[ -](?P<brand>{_NAME})\b(?!:)")
# "Signed by Ann Lee, MD"
_SIGNED_BEFORE = re.compile(rf"\b(?:Dr\.?|[Bb]y:? {_NAME})(?: [A-Z]\.)?(?: {_NAME}){{1,2}},? \Z")
# "Fresno, CA 93650"
_TOWN_BEFORE = re.compile(r"[A-Za-z], ?\Z")
_POSTCODE_AFTER = re.compile(r",? +\d{5}\b")


class AbbreviationSenses:
    """Tells where a listed abbreviation is a degree, a state, a brand or another phrase.

    terms: The whole list, whose longer terms tell what its abbreviations stand for.
    language: Gives the word lists.
    """

    def __init__(self, terms: Sequence[Term], language: LanguageData) -> None:
        self._terms = terms
        self._function_words = frozenset(language.words("function_words"))
        self._degrees = frozenset(language.words("degrees"))
        self._verbs_of_taking = frozenset(language.words("taking"))
        self._disease_ending = language.pattern(r"%disease_endings%\b")
        self._thing_after = language.pattern(r"[ -]%things%\b")
        self._qualifier = language.pattern("%qualifiers%")
        self._measurement_before = language.pattern(r"%readings%\s?\Z")
        self._long_forms = lru_cache(_ABBREVIATIONS_REMEMBERED)(self._find_long_forms)

    def has_other_sense(self, wording: Wording, layout: NoteLayout) -> bool:
        """Whether the note uses an abbreviation in another sense than its term's.

        wording: A match of any term. Only an abbreviation can have another sense.
        layout: The note that it is in.
        """
        letters = wording.term.text.removesuffix("s").replace(".", "")
        is_capitals = letters.isupper() and letters.isalpha()
        if not is_capitals or not 1 < len(letters) <= _LONGEST_ABBREVIATION:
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

        # The other rules are for diseases: a PEG tube is a PEG, but no disease is a tube or a drug.
        if not any(self._disease_ending.search(" ".join(words)) for words in long_forms):
            return False
        if self._thing_after.match(lower(after)) or self._measurement_before.search(lower(before)):
            return True
        return self._is_in_a_brand(before, after, wording, layout)

    def _find_long_forms(self, letters: str, label: str) -> list[list[str]]:
        """The words of each of the label's terms that the letters could be short for."""
        letters_in_order = re.compile(".*?".join(letters))
        long_forms = []
        for phrase in self._phrases_by_initials.get((letters[0], letters[-1], label), ()):
            words = self._content_words(phrase)
            if _initials(words) == letters:
                long_forms.append(words)
            elif len(words) == len(letters) - 1:
                # A word before the last may give two letters, as "cerebrovascular" does in CVA.
                up_to_last_initial = "".join(words[:-1]) + words[-1][0]
                if letters_in_order.match(up_to_last_initial):
                    long_forms.append(words)
        return long_forms

    @cached_property
    def _phrases_by_initials(self) -> dict[tuple[str, str, str], list[str]]:
        """The list's short phrases, by the initials of their first and last words, and by label."""
        phrases: dict[tuple[str, str, str], list[str]] = {}
        for term in self._terms:
            if 0 < term.text.count(" ") <= _LONGEST_ABBREVIATION and not term.excluded:
                _, _, last_word = term.text.rpartition(" ")
                initials = lower(term.text[0] + last_word[:1])
                phrases.setdefault((initials[0], initials[-1], term.label), []).append(term.text)
        return phrases

    def _content_words(self, text: str) -> list[str]:
        words = lower(text).replace("-", " ").split()
        return [word for word in words if word not in self._function_words]

    def _is_defined_otherwise(
        self, letters: str, long_forms: list[list[str]], layout: NoteLayout
    ) -> bool:
        """After "pleural effusion (PE)", the note's PE is no embolism."""
        defining_words = []
        for phrase in layout.definitions.get(letters, ()):
            words = self._content_words(phrase)[-len(letters) :]
            if _initials(words) == letters.lower():
                defining_words += words
        if not defining_words:
            return False
        listed_stems = {word[:_STEM_LENGTH] for words in long_forms for word in words}
        return listed_stems.isdisjoint(word[:_STEM_LENGTH] for word in defining_words)

    def _is_in_a_brand(self, before: str, after: str, wording: Wording, layout: NoteLayout) -> bool:
        """Whether the abbreviation adjoins a name, among the medications or after "takes"."""
        if named := _BRAND_BEFORE.search(before):
            verb = named["verb"] or ""
        elif named := _BRAND_AFTER.match(after):
            words_before = before.split()
            verb = words_before[-1] if words_before else ""
        else:
            return False
        brand = lower(named["brand"])
        if brand in self._function_words or self._qualifier.fullmatch(brand):
            return False
        if verb.lower() in self._verbs_of_taking:
            return True
        return layout.kind_at(wording.start) == "medications"


def _initials(words: list[str]) -> str:
    return "".join(word[0] for word in words)
