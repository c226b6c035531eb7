"""A note's mentions of a term list: the one finder of the command and of `clinical_terms`."""

from ..lexicon import Lexicon, default_lexicon
from ..lexicon.terms import TermList, TermMatcher, longest_spans
from ..lexicon.wordings import Wording
from ..types import Row
from .layout import Layout
from .term_headings import TermHeadings
from .term_senses import Senses


class TermFinder:
    """Finds `terms` where they mean what is listed, and in the sections that they are limited to.

    `lexicon` gives the language and the headings, and is English by default.
    """

    def __init__(self, terms: TermList, lexicon: Lexicon | None = None) -> None:
        self._lexicon = lexicon or default_lexicon()
        self._matcher = TermMatcher(terms, self._lexicon.language)
        self.terms = self._matcher.terms
        self._senses = Senses(self.terms, self._lexicon.language)
        self._headings = TermHeadings(self._lexicon)

    def __reduce__(self) -> tuple[object, ...]:
        return TermFinder, (self.terms, self._lexicon)

    def __call__(self, text: str) -> list[Row]:
        """Spans with `start`, `end`, `label`, `term` and any `concept_id`, in order.

        They do not overlap, but a term that has several labels or concepts has a span for each.
        """
        layout = Layout(text, self._lexicon)
        wordings = [one for one in self._matcher.wordings(text) if self._counts(one, layout)]
        return longest_spans(text, wordings)

    def _counts(self, wording: Wording, layout: Layout) -> bool:
        sections = wording.term.sections
        if sections and layout.kind_at(wording.start) not in sections:
            return False
        if wording.term.excluded:
            return True
        is_heading = self._headings.is_heading(wording, layout)
        return not is_heading and not self._senses.is_another(wording, layout)
