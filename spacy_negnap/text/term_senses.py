"""Where an abbreviation means something other than the listed term, as "PE:" does."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import cached_property

from ..formats.term_files import Term
from ..lang.spelling import lower
from ..lexicon import Lexicon
from ..lexicon.wordings import Wording
from .labels import Label, find_labels
from .line_rules import rules_of
from .lines import unwrap
from .sections import Section, find_sections

_LONGEST_HEADING = 3
_REACH = 80
# Under these, a label names a part of the body or a test.
_BODY_KINDS = ("examination", "review_of_systems")
# Under these, a label names a problem.
_PROBLEM_KINDS = ("assessment", "plan", "problem_list", "diagnoses", "differential")
_VALUE = re.compile(r"[\s,*_]*([^\n.;]*)")
# "MS:" and "MS - ", and not "MS-related".
_SEPARATOR = re.compile(r"[*_]*[^\S\n]*(?::|\t|[-–—=]\s)")


class Layout:
    """A note's labels and sections. Few notes need them, so they are found when asked for."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self._lexicon = text, lexicon

    def kind_at(self, position: int) -> str | None:
        """The kind of section that a character is in."""
        index = bisect_right(self._sections, position, key=lambda section: section.start) - 1
        is_inside = index >= 0 and position < self._sections[index].end
        return self._sections[index].kind if is_inside else None

    def label_at(self, position: int) -> Label | None:
        """The label in whose name a character is."""
        index = bisect_right(self._labels, position, key=lambda label: label.at) - 1
        label = self._labels[index] if index >= 0 else None
        return label if label and position < label.at + len(label.name) else None

    @cached_property
    def _sections(self) -> list[Section]:
        return find_sections(unwrap(self.text), self._lexicon)

    @cached_property
    def _labels(self) -> list[Label]:
        rules = rules_of(self._lexicon.language)
        return find_labels(unwrap(self.text), self._lexicon.headings, rules)


class Senses:
    """The rules for other senses. None of them knows any one condition."""

    def __init__(self, terms: Sequence[Term], lexicon: Lexicon) -> None:
        self._terms, self._headings = terms, lexicon.headings
        language = lexicon.language
        self._other_headings = frozenset(language.words("short_headings"))
        self._literal_headings = frozenset(language.words("literal_headings"))
        self._observations = language.pattern(r"\b%observations%\b")
        self._management = language.pattern(r"\b%management%\b")
        self._answer = language.pattern(r"%choices%\W*\Z")
        self._shows = language.pattern(r"[^\S\n]%showing%\b")

    def is_another(self, wording: Wording, layout: Layout) -> bool:
        """Whether the note uses the wording in another sense than its term's."""
        return self._is_heading(wording, layout)

    def _is_heading(self, wording: Wording, layout: Layout) -> bool:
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
        return self._reads_as_heading(value, label if starts_label else None, wording, layout)

    def _reads_as_heading(
        self, value: str, label: Label | None, wording: Wording, layout: Layout
    ) -> bool:
        """Tells "PE: alert, lungs clear" from "PE: on apixaban", by what follows and by where."""
        outer = layout.kind_at((label.start if label else wording.start) - 1)
        observed, managed = self._observations.search(value), self._management.search(value)
        if self._answer.match(value):
            return False
        if outer in _BODY_KINDS and (label or observed):
            return True
        if observed or managed:
            return bool(observed) and (not managed or observed.start() < managed.start())
        if label is None:
            return False
        is_item = label.bullet or layout.text[label.start] == "#" and not label.alone
        return not is_item and outer not in _PROBLEM_KINDS

    def _heads_lines(self, label: Label, layout: Layout) -> bool:
        """A name alone on its line is an item of a list, unless observations follow it."""
        below = _VALUE.findall(lower(layout.text[label.end : label.end + _REACH]))[0]
        return not label.bullet and bool(self._observations.search(below))
