"""Where a term serves as a heading with another meaning, as "PE:" does for an examination."""

import re

from ..lang.spelling import lower
from ..lexicon import Lexicon
from ..lexicon.wordings import Wording
from .heading_candidates import HeadingCandidate
from .layout import NoteLayout

# A longer heading, such as "Cancer:" or "Smoker:", means what the term does.
_LONGEST_HEADING = 3
# How many characters after a name are read.
_REACH = 80
# In these sections, a name before a colon is a part of the body or a test.
_BODY_KINDS = ("examination", "review_of_systems")
# In these sections, a name before a colon is a problem.
_PROBLEM_KINDS = ("assessment", "plan", "problem_list", "diagnoses", "differential")
_VALUE = re.compile(r"[\s,*_]*([^\n.;]*)")
_LETTER_AND_SPACE = re.compile(r"[^\W\d_] ")
# "MS:" and "MS - ", and not "MS-related".
_SEPARATOR = re.compile(r"[*_]*[^\S\n]*(?::|\t|[-–—=]\s)")


class TermHeadings:
    """Tells a short term that is a heading from a mention of the term.

    lexicon: Gives the known headings and the language's word lists.
    """

    def __init__(self, lexicon: Lexicon) -> None:
        language = lexicon.language
        self._headings = lexicon.headings
        self._short_headings = frozenset(language.words("short_headings"))
        self._literal_headings = frozenset(language.words("literal_headings"))
        self._observations = language.pattern(r"\b%observations%\b")
        self._management = language.pattern(r"\b%management%\b")
        self._answer = language.pattern(r"%choices%\W*\Z")
        self._shows = language.pattern(r"[^\S\n]%showing%\b")

    def is_heading(self, wording: Wording, layout: NoteLayout) -> bool:
        """Whether a match of a term is a heading that means something else.

        wording: The match.
        layout: The note that it is in.
        """
        text = layout.text
        written = text[wording.start : wording.end].replace(".", "")
        if len(written) > _LONGEST_HEADING or wording.word in self._literal_headings:
            return False
        meaning = self._headings.meaning(wording.word, has_colon=True)
        if not (meaning.kind or meaning.within or wording.word in self._short_headings):
            return False

        after = lower(text[wording.end : wording.end + _REACH])
        if meaning.kind == "examination" and self._shows.match(after):
            return True  # "PE revealed a rash"
        candidate = layout.heading_candidate_at(wording.start)
        if candidate and candidate.name != written and candidate.is_known:
            return True  # "PE findings:"
        if candidate and candidate.name == written and not candidate.separator:
            return self._heads_lines(candidate, layout)

        separator = _SEPARATOR.match(after)
        if not separator:
            return False
        # An export that lost its line breaks runs a heading into the words before it. So a colon
        # counts even where the name is not set out as a heading.
        if not candidate and ":" not in separator.group():
            return False
        starts_candidate = candidate is not None and candidate.name_start == wording.start
        # In "r/o PE: CT ordered" the term is the end of a phrase.
        follows_word = _LETTER_AND_SPACE.fullmatch(text[max(0, wording.start - 2) : wording.start])
        if follows_word or not starts_candidate:
            candidate = None
        return self._reads_as_heading(_value(after[separator.end() :]), candidate, wording, layout)

    def _reads_as_heading(
        self, value: str, candidate: HeadingCandidate | None, wording: Wording, layout: NoteLayout
    ) -> bool:
        """Tell "PE: alert, lungs clear" from "PE: on apixaban", by the value and by the section."""
        if self._answer.match(value):
            return False
        outer_kind = self._kind_before(candidate.start if candidate else wording.start, layout)
        has_observation = self._observations.search(value)
        if outer_kind in _BODY_KINDS and (candidate or has_observation):
            return True
        if self._describes_problem(value):
            return False
        if has_observation:
            return True
        if candidate is None:
            return False
        is_problem_item = layout.text[candidate.start] == "#" and not candidate.is_alone
        return not (candidate.has_bullet or is_problem_item or outer_kind in _PROBLEM_KINDS)

    def _describes_problem(self, value: str) -> bool:
        """Whether a value speaks of managing something before it speaks of any observation."""
        management = self._management.search(value)
        if not management:
            return False
        observation = self._observations.search(value)
        return not observation or management.start() < observation.start()

    def _kind_before(self, position: int, layout: NoteLayout) -> str | None:
        """The kind of section before a position.

        "PE: on apixaban" seems to open an examination, but what follows it is more problems.
        """
        section = layout.section_at(position - 1)
        if section is None:
            return None
        start, end = section.heading
        if section.kind == "examination" and end - start <= _LONGEST_HEADING:
            value = _value(lower(layout.text[end + 1 : end + _REACH]))
            if self._describes_problem(value):
                return "problem_list"
            is_among_problems = layout.kind_at(start - 1) in _PROBLEM_KINDS
            if is_among_problems and not self._observations.search(value):
                return "problem_list"
        return section.kind

    def _heads_lines(self, candidate: HeadingCandidate, layout: NoteLayout) -> bool:
        """A name alone on its line is a list item, unless it is decorated or heads findings."""
        below = _value(lower(layout.text[candidate.end : candidate.end + _REACH]))
        marks = layout.text[candidate.start : candidate.name_start].strip()
        # "#PE" is how many people start a problem.
        if candidate.is_decorated and marks != "#":
            is_among_problems = layout.kind_at(candidate.start - 1) in _PROBLEM_KINDS
            return not is_among_problems and not self._describes_problem(below)
        return not candidate.has_bullet and bool(self._observations.search(below))


def _value(after_name: str) -> str:
    """What is said of a name: the text after it, up to the end of the sentence or line."""
    return _VALUE.findall(after_name)[0]
