"""Find the terms of a list in a text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from ..errors import NegnapError
from ..formats.tables import cell_text
from ..formats.term_files import Term, read_terms, terms_in_cells, terms_in_fields
from ..lang import DEFAULT_LANGUAGE, LanguageSetting, languages, load_language
from ..types import DEFAULT_LABEL, Row
from .atoms import term_key
from .capitals import Capitals
from .entries import SECTION_KINDS
from .lexicon import default_lexicon
from .wordings import Wording, WordingIndex

__all__ = ["TermList", "TermMatcher", "as_terms", "longest_spans", "term_key"]

#: The forms in which a program may give terms. Each item of a list is a string, a pair of a term
#: and its label (with a concept id as an optional third), a dict with the columns of a table of
#: terms, or a `Term`. In place of a list, one dict may map each term to its label.
TermList = Iterable[str | Sequence[Any] | Mapping[str, Any] | Term] | Mapping[str, str]


class TermMatcher:
    """Finds terms by their spelling. `TermFinder` adds the rules that need a note's sections.

    Case, accents, spacing, hyphens, line wrapping and number do not matter. But an abbreviation
    in capitals does not match the ordinary word that it spells.

    terms: The terms to find, and any phrases to exclude.
    language: The language that gives the plural endings and the ordinary words.
    """

    def __init__(self, terms: TermList, language: LanguageSetting = DEFAULT_LANGUAGE) -> None:
        self.terms = as_terms(terms)
        self.language = load_language(language)
        self._index = WordingIndex(self.terms, self.language)
        self._capitals = Capitals(self.terms, self.language)

    @classmethod
    def from_file(cls, path: str | Path) -> "TermMatcher":
        """Make a matcher for the default language from a file of terms.

        path: A file of `term` or `term<TAB>label` lines, a table, or spaCy phrase patterns.
        """
        return cls(read_terms(path))

    def __reduce__(self) -> tuple[object, ...]:
        # The index holds caches that cannot be pickled, so another process builds its own.
        return TermMatcher, (self.terms, self.language)

    def __call__(self, text: str) -> list[Row]:
        """Find the mentions of the terms.

        text: The text as it was written.
        RETURNS: Spans of mention JSON, as `longest_spans` gives them.
        """
        return longest_spans(text, self.wordings(text))

    def wordings(self, text: str) -> list[Wording]:
        """Find every match, also the matches that overlap and the matches of excluded phrases.

        text: The text as it was written.
        RETURNS: The matches in order of their starts.
        """
        return [
            wording
            for wording in self._index.find(text)
            if not self._capitals.spells_another_word(text, wording)
        ]


def as_terms(terms: TermList) -> list[Term]:
    """Turn terms that are given in any accepted form into `Term`s, and leave out empty ones.

    terms: The terms. A term's `sections` may be kinds of section or headings, such as "PMH".
    RETURNS: The terms, with all their `sections` checked and given as kinds of section.
    """
    if isinstance(terms, str):
        raise NegnapError("Give a list of terms, or use TermMatcher.from_file for a path.")
    items = terms.items() if isinstance(terms, Mapping) else terms
    checked = []
    for item in items:
        for term in _terms_in(item):
            if not term.text:
                continue
            if term.sections:
                kinds = tuple(_section_kind(name, term) for name in term.sections)
                term = replace(term, sections=kinds)
            checked.append(term)
    return checked


def _terms_in(item: object) -> Iterable[Term]:
    """Give the term of one item of a `TermList`, and any phrases that the item excludes."""
    if isinstance(item, Term):
        return [item]
    if isinstance(item, str):
        return terms_in_cells(item)
    if isinstance(item, Mapping):
        if terms := terms_in_fields(item):
            return terms
    elif isinstance(item, Sequence) and 1 <= len(item) <= 3 and isinstance(item[0], str):
        # The term, and then any label and concept id.
        return terms_in_cells(*map(cell_text, item))
    raise NegnapError(
        f"{item!r} is not a term. Give a string, a pair of a term and its label, or a row such "
        'as {"term": "fever", "label": "SYMPTOM"}.'
    )


def _section_kind(name: str, term: Term) -> str:
    """Give the kind of section that a name means: the kind itself, or a heading in any language."""
    as_kind = name.lower().replace(" ", "_")
    if as_kind in SECTION_KINDS:
        return as_kind
    other_languages = [code for code in languages() if code != DEFAULT_LANGUAGE]
    for language in [DEFAULT_LANGUAGE, *other_languages]:
        if kind := default_lexicon(language).headings.meaning(name, has_colon=True).kind:
            return kind
    raise NegnapError(
        f"The term {term.text!r} is limited to {name!r}, which is not a kind of section. Use one "
        f"of {', '.join(SECTION_KINDS)}. If the list's `section` means something else, rename it."
    )


def longest_spans(text: str, wordings: Sequence[Wording]) -> list[Row]:
    """Choose the mentions among overlapping wordings: the leftmost wins, and then the longest.

    text: The text that the wordings were found in.
    wordings: The matches. A match of an excluded phrase hides the terms inside it.
    RETURNS: Spans with `start`, `end`, `label`, `term` and any `concept_id`, in order. A mention
        has one span for each of its labels and concepts.
    """
    spans = []
    end = 0  # Where the latest mention ends.
    for start, group in groupby(_not_excluded(wordings), key=lambda wording: wording.start):
        if start < end:
            continue
        candidates = list(group)
        end = max(wording.end for wording in candidates)
        longest = [wording for wording in candidates if wording.end == end]
        for term in _best_terms(longest, text[start:end]):
            span: Row = {"start": start, "end": end, "label": term.label}
            if term.concept_id:
                span["concept_id"] = term.concept_id
            span["term"] = term.text
            spans.append(span)
    return spans


def _not_excluded(wordings: Sequence[Wording]) -> Iterator[Wording]:
    """Leave out the excluded phrases and the wordings that they hide. Give the rest in order."""
    # For each label, the offset at which its exclusions so far end. An exclusion that has the
    # default label hides the terms of every label.
    hidden_until: dict[str, int] = {}
    for wording in sorted(wordings, key=_by_start_with_exclusions_first):
        label = wording.term.label
        if wording.term.excluded:
            hidden_until[label] = max(wording.end, hidden_until.get(label, 0))
        elif wording.end > max(hidden_until.get(label, 0), hidden_until.get(DEFAULT_LABEL, 0)):
            yield wording


def _by_start_with_exclusions_first(wording: Wording) -> tuple[int, bool]:
    return wording.start, not wording.term.excluded


def _best_terms(wordings: list[Wording], written: str) -> list[Term]:
    """Choose one term for each label and concept, among the wordings of the same characters."""
    if len(wordings) == 1:
        return [wordings[0].term]
    uninflected = [wording.term for wording in wordings if not wording.is_inflected]
    terms = _with_fitting_accents(uninflected, written)
    # A term in another number counts only if its label does not list the word as it is written.
    uninflected_labels = {term.label for term in terms}
    for wording in wordings:
        if wording.is_inflected and wording.term.label not in uninflected_labels:
            terms.append(wording.term)

    first_terms: dict[tuple[str, str | None], Term] = {}
    for term in terms:
        first_terms.setdefault((term.label, term.concept_id), term)
    # A term with no concept adds nothing to a label that has a term with one.
    labels_with_concept = {term.label for term in terms if term.concept_id}
    return [
        term
        for term in first_terms.values()
        if term.concept_id or term.label not in labels_with_concept
    ]


def _with_fitting_accents(terms: list[Term], written: str) -> list[Term]:
    """Of terms such as "côte" and "côté", keep the one that is written, or else the first.

    A term with no accents, such as "cote", may mean either, and so is always kept. The terms
    whose accents are exactly as written come first.
    """
    written_accents = _accented_letters(written)
    listed_accents = [_accented_letters(term.text) for term in terms]
    listed_accents = [accents for accents in listed_accents if accents]
    wanted_accents = written_accents
    if listed_accents and written_accents not in listed_accents:
        wanted_accents = listed_accents[0]
    fitting = [term for term in terms if _accented_letters(term.text) in ("", wanted_accents)]
    return sorted(fitting, key=lambda term: _accented_letters(term.text) != written_accents)


def _accented_letters(text: str) -> str:
    return "".join(letter for letter in text.lower() if letter.isalpha() and not letter.isascii())
