"""A note's mentions of a term list: the one finder of the command and of `clinical_terms`."""

from ..lexicon import Lexicon, default_lexicon
from ..lexicon.terms import TermList, TermMatcher, longest_spans
from ..lexicon.wordings import Wording
from ..types import Row
from .layout import NoteLayout
from .term_headings import TermHeadings
from .term_senses import AbbreviationSenses


class TermFinder:
    """Finds terms where they mean what is listed, and in the sections that they are limited to.

    terms: The terms, in any form that `TermMatcher` takes.
    lexicon: Gives the language and the headings. None means the built-in English one.
    """

    def __init__(self, terms: TermList, lexicon: Lexicon | None = None) -> None:
        self._lexicon = lexicon or default_lexicon()
        self._matcher = TermMatcher(terms, self._lexicon.language)
        self.terms = self._matcher.terms
        self._senses = AbbreviationSenses(self.terms, self._lexicon.language)
        self._headings = TermHeadings(self._lexicon)

    def __reduce__(self) -> tuple[object, ...]:
        return TermFinder, (self.terms, self._lexicon)

    def __call__(self, text: str) -> list[Row]:
        """Find the mentions in a note.

        text: The whole note.
        RETURNS: Spans with `start`, `end`, `label`, `term` and any `concept_id`, in order. They do
            not overlap, but a term that has several labels or concepts has a span for each.
        """
        layout = NoteLayout(text, self._lexicon)
        wordings = self._matcher.wordings(text)
        kept = [wording for wording in wordings if self._is_kept(wording, layout)]
        return longest_spans(text, kept)

    def _is_kept(self, wording: Wording, layout: NoteLayout) -> bool:
        sections = wording.term.sections
        if sections and layout.kind_at(wording.start) not in sections:
            return False
        # An exclusion is kept here so that it can hide the shorter terms inside it.
        if wording.term.excluded:
            return True
        if self._headings.is_heading(wording, layout):
            return False
        return not self._senses.has_other_sense(wording, layout)
