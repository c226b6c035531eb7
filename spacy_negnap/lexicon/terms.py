"""Finding the terms of a list in text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import NegnapError
from ..formats.tables import cell_text
from ..formats.term_files import Term, read_terms, terms_in_fields, terms_of
from ..lang import DEFAULT_LANGUAGE, LanguageSetting, languages, load_language
from ..types import DEFAULT_LABEL, Row
from .capitals import Capitals
from .entries import SECTION_KINDS
from .matching import default_lexicon
from .wordings import Wording, WordingIndex, term_key

__all__ = ["TermList", "TermMatcher", "as_terms", "longest_spans", "term_key"]

TermList = Iterable[str | Sequence[Any] | Mapping[str, Any] | Term] | Mapping[str, str]
"""Strings, (term, label) pairs, rows with a table's names or `Term`s; or each term's label."""


def as_terms(terms: TermList) -> list[Term]:
    """The terms, with each one's `sections` checked and given as kinds of section."""
    if isinstance(terms, str):
        raise NegnapError("Give a list of terms, or use TermMatcher.from_file for a path.")
    entries = terms.items() if isinstance(terms, Mapping) else terms
    found = (term for entry in entries for term in _terms_in(entry) if term.text)
    return [_with_section_kinds(term) if term.sections else term for term in found]


def _terms_in(entry: Any) -> Iterable[Term]:
    if isinstance(entry, Term):
        return [entry]
    if isinstance(entry, str):
        return terms_of(entry)
    if isinstance(entry, Mapping):
        if terms := terms_in_fields(entry):
            return terms
    elif isinstance(entry, Sequence) and 1 <= len(entry) <= 3 and isinstance(entry[0], str):
        return terms_of(*map(cell_text, entry))
    raise NegnapError(
        f"{entry!r} is not a term. Give a string, a pair of a term and its label, or a row such "
        'as {"term": "fever", "label": "SYMPTOM"}.'
    )


def _with_section_kinds(term: Term) -> Term:
    return replace(term, sections=tuple(_section_kind(name, term) for name in term.sections))


def _section_kind(name: str, term: Term) -> str:
    """A kind's own name, or one of its headings."""
    if (kind := name.lower().replace(" ", "_")) in SECTION_KINDS:
        return kind
    for language in dict.fromkeys([DEFAULT_LANGUAGE, *languages()]):
        if known := default_lexicon(language).headings.meaning(name, True).kind:
            return known
    raise NegnapError(
        f"The term {term.text!r} is limited to {name!r}, which is not a kind of section. Use one "
        f"of {', '.join(SECTION_KINDS)}. If the list's `section` means something else, rename it."
    )


class TermMatcher:
    """Finds terms by their spelling. `TermFinder` adds what needs a note's sections.

    Case, accents, spacing, hyphens, line wrapping and number do not matter, but an abbreviation
    in capitals does not match the ordinary word of `language` that it spells.
    """

    def __init__(self, terms: TermList, language: LanguageSetting = DEFAULT_LANGUAGE) -> None:
        self.terms, self.language = as_terms(terms), load_language(language)
        self._index = WordingIndex(self.terms, self.language)
        self._capitals = Capitals(self.terms, self.language)

    @classmethod
    def from_file(cls, path: str | Path) -> "TermMatcher":
        """Read `term` or `term<TAB>label` lines, a table, or spaCy phrase patterns."""
        return cls(read_terms(path))

    def __reduce__(self) -> tuple[object, ...]:
        return TermMatcher, (self.terms, self.language)

    def __call__(self, text: str) -> list[Row]:
        return longest_spans(text, self.wordings(text))

    def wordings(self, text: str) -> list[Wording]:
        """Every match, in order of start, with those that overlap and those of exclusions."""
        found = self._index.find(text)
        return [one for one in found if not self._capitals.spells_another_word(text, one)]


def longest_spans(text: str, wordings: Sequence[Wording]) -> list[Row]:
    """The leftmost wording wins, and then the longest, with a span for each label and concept."""
    spans, free_from = [], 0
    for start, starting in groupby(_not_excluded(wordings), key=lambda wording: wording.start):
        if start < free_from:
            continue
        rivals = list(starting)
        free_from = max(wording.end for wording in rivals)
        longest = [wording for wording in rivals if wording.end == free_from]
        for term in _closest(longest, text[start:free_from]):
            concept = {"concept_id": term.concept_id} if term.concept_id else {}
            place = {"start": start, "end": free_from}
            spans.append({**place, "label": term.label, **concept, "term": term.text})
    return spans


def _not_excluded(wordings: Sequence[Wording]) -> Iterator[Wording]:
    hidden_until: dict[str, int] = {}
    for wording in sorted(wordings, key=lambda one: (one.start, not one.term.excluded)):
        label = wording.term.label
        if wording.term.excluded:
            hidden_until[label] = max(wording.end, hidden_until.get(label, 0))
        elif wording.end > max(hidden_until.get(label, 0), hidden_until.get(DEFAULT_LABEL, 0)):
            yield wording


def _closest(wordings: list[Wording], written: str) -> list[Term]:
    """A term for each label and concept, from among those that match one range."""
    if len(wordings) == 1:
        return [wordings[0].term]
    plain = _with_same_accents([w.term for w in wordings if not w.is_inflected], written)
    # A plural counts for a label that does not list it.
    labels = {term.label for term in plain}
    inflected = [w.term for w in wordings if w.is_inflected and w.term.label not in labels]
    chosen: dict[tuple[str, str | None], Term] = {}
    for term in [*plain, *inflected]:
        chosen.setdefault((term.label, term.concept_id), term)
    coded = {label for label, concept in chosen if concept}
    return [term for (label, concept), term in chosen.items() if concept or label not in coded]


def _with_same_accents(terms: list[Term], written: str) -> list[Term]:
    """Of "côte" and "côté" the one that is written, or else the first. "Cote" may be either."""
    listed = [marks for term in terms if (marks := _accents(term.text))]
    wanted = _accents(written) if _accents(written) in listed else "".join(listed[:1])
    fitting = [term for term in terms if _accents(term.text) in ("", wanted)]
    return sorted(fitting, key=lambda term: _accents(term.text) != _accents(written))


def _accents(text: str) -> str:
    return "".join(letter for letter in text.lower() if letter.isalpha() and not letter.isascii())
