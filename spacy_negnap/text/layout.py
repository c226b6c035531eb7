"""What stands around a place in a note: sections, labels and definitions."""

import re
from bisect import bisect_right
from functools import cached_property

from ..lexicon import Lexicon
from .labels import Label, find_labels
from .line_rules import rules_of
from .lines import unwrap
from .sections import Section, find_sections

_IN_BRACKETS = re.compile(r"\(([A-Z]{2,5})s?\)")
_CLAUSE_BREAK = re.compile(r"[.,;:()]")
_MOST_WORDS, _REACH = 6, 120


class Layout:
    """Few notes need these, so each is found when it is first asked for."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text, self._lexicon = text, lexicon

    def kind_at(self, position: int) -> str | None:
        """The kind of section that a character is in."""
        section = self.section_at(position)
        return section.kind if section else None

    def section_at(self, position: int) -> Section | None:
        index = bisect_right(self._sections, position, key=lambda section: section.start) - 1
        is_inside = index >= 0 and position < self._sections[index].end
        return self._sections[index] if is_inside else None

    def label_at(self, position: int) -> Label | None:
        """The label in whose name a character is."""
        index = bisect_right(self._labels, position, key=lambda label: label.at) - 1
        label = self._labels[index] if index >= 0 else None
        return label if label and position < label.at + len(label.name) else None

    @cached_property
    def definitions(self) -> dict[str, set[str]]:
        """For each abbreviation that stands in brackets, the words that come before it."""
        found: dict[str, set[str]] = {}
        for short in _IN_BRACKETS.finditer(self.text):
            before = self.text[max(0, short.start() - _REACH) : short.start()]
            words = _CLAUSE_BREAK.split(before)[-1].split()[-_MOST_WORDS:]
            found.setdefault(short[1], set()).add(" ".join(words))
        return found

    @cached_property
    def _sections(self) -> list[Section]:
        return find_sections(unwrap(self.text), self._lexicon)

    @cached_property
    def _labels(self) -> list[Label]:
        rules = rules_of(self._lexicon.language)
        return find_labels(unwrap(self.text), self._lexicon.headings, rules)
