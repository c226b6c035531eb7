"""Where a term serves as a heading with another meaning, as "PE:" does for an examination."""

import re

from ..lang.spelling import lower
from ..lexicon import Lexicon
from ..lexicon.wordings import Wording
from .labels import Label
from .layout import Layout

_LONGEST_HEADING = 3
_REACH = 80
# Under these, a label names a part of the body or a test.
_BODY_KINDS = ("examination", "review_of_systems")
# Under these, a label names a problem.
_PROBLEM_KINDS = ("assessment", "plan", "problem_list", "diagnoses", "differential")
_VALUE = re.compile(r"[\s,*_]*([^\n.;]*)")
_RUNS_IN = re.compile(r"[^\W\d_] ")
# "MS:" and "MS - ", and not "MS-related".
_SEPARATOR = re.compile(r"[*_]*[^\S\n]*(?::|\t|[-–—=]\s)")


class TermHeadings:
    def __init__(self, lexicon: Lexicon) -> None:
        self._headings, language = lexicon.headings, lexicon.language
        self._other_headings = frozenset(language.words("short_headings"))
        self._literal_headings = frozenset(language.words("literal_headings"))
        self._observations = language.pattern(r"\b%observations%\b")
        self._management = language.pattern(r"\b%management%\b")
        self._answer = language.pattern(r"%choices%\W*\Z")
        self._shows = language.pattern(r"[^\S\n]%showing%\b")

    def is_heading(self, wording: Wording, layout: Layout) -> bool:
        """A longer heading, such as "Cancer:" or "Smoker:", means what the term does."""
        name, text = wording.word, layout.text
        written = text[wording.start : wording.end].replace(".", "")
        if len(written) > _LONGEST_HEADING or name in self._literal_headings:
            return False
        meaning = self._headings.meaning(name, True)
        if not (meaning.kind or meaning.within or name in self._other_headings):
            return False
        after = lower(text[wording.end : wording.end + _REACH])
        if meaning.kind == "examination" and self._shows.match(after):
            return True
        label = layout.label_at(wording.start)
        if label and label.name != written and (label.meaning.kind or label.meaning.within):
            return True  # "PE findings:"
        if label and label.name == written and not label.mark:
            return self._heads_lines(label, layout)
        separator = _SEPARATOR.match(after)
        # An export that lost its line breaks runs a heading into the words before it.
        if not separator or not label and ":" not in separator[0]:
            return False
        value = _VALUE.findall(after[separator.end() :])[0]
        starts_label = label is not None and label.at == wording.start
        if _RUNS_IN.fullmatch(text[max(0, wording.start - 2) : wording.start]):
            starts_label = False  # "r/o PE: CT ordered"
        return self._reads_as_heading(value, label if starts_label else None, wording, layout)

    def _reads_as_heading(
        self, value: str, label: Label | None, wording: Wording, layout: Layout
    ) -> bool:
        """Tells "PE: alert, lungs clear" from "PE: on apixaban", by what follows and by where."""
        outer = self._kind_before(label.start if label else wording.start, layout)
        observed = self._observations.search(value)
        if self._answer.match(value):
            return False
        if outer in _BODY_KINDS and (label or observed):
            return True
        if self._is_of_a_problem(value):
            return False
        if observed:
            return True
        if label is None:
            return False
        is_item = label.bullet or layout.text[label.start] == "#" and not label.alone
        return not is_item and outer not in _PROBLEM_KINDS

    def _is_of_a_problem(self, value: str) -> bool:
        observed, managed = self._observations.search(value), self._management.search(value)
        return managed is not None and (not observed or managed.start() < observed.start())

    def _kind_before(self, position: int, layout: Layout) -> str | None:
        """What follows "PE: on apixaban" is more problems, and no examination."""
        if (section := layout.section_at(position - 1)) is None:
            return None
        start, end = section.heading
        if section.kind == "examination" and end - start <= _LONGEST_HEADING:
            value = _VALUE.findall(lower(layout.text[end + 1 : end + _REACH]))[0]
            is_listed = layout.kind_at(start - 1) in _PROBLEM_KINDS
            if self._is_of_a_problem(value) or is_listed and not self._observations.search(value):
                return "problem_list"
        return section.kind

    def _heads_lines(self, label: Label, layout: Layout) -> bool:
        """A name alone on its line is an item of a list, unless it is ruled or heads findings."""
        below = _VALUE.findall(lower(layout.text[label.end : label.end + _REACH]))[0]
        # "#PE" is how many people start a problem.
        if label.ruled and layout.text[label.start : label.at].strip() != "#":
            is_listed = layout.kind_at(label.start - 1) in _PROBLEM_KINDS
            return not is_listed and not self._is_of_a_problem(below)
        return not label.bullet and bool(self._observations.search(below))
