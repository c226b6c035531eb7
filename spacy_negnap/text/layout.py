"""What stands around a place in a note: its section, and any label that it is part of."""

from bisect import bisect_right
from functools import cached_property

from ..lexicon import Lexicon
from .labels import Label, find_labels
from .line_rules import rules_of
from .lines import unwrap
from .sections import Section, find_sections


class Layout:
    """A note's labels and sections. Few notes need them, so they are found when asked for."""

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
    def _sections(self) -> list[Section]:
        return find_sections(unwrap(self.text), self._lexicon)

    @cached_property
    def _labels(self) -> list[Label]:
        rules = rules_of(self._lexicon.language)
        return find_labels(unwrap(self.text), self._lexicon.headings, rules)
