"""What stands around a place in a note: sections, heading candidates and definitions."""

import re
from bisect import bisect_right
from functools import cached_property
from operator import attrgetter

from ..lexicon import Lexicon
from .heading_candidates import HeadingCandidate, find_heading_candidates
from .line_rules import rules_of
from .lines import unwrap
from .sections import Section, find_sections, section_at

_IN_BRACKETS = re.compile(r"\((?P<letters>[A-Z]{2,5})s?\)")
_CLAUSE_BREAK = re.compile(r"[.,;:()]")
# How many characters, and of them how many words, before an abbreviation may define it.
_REACH = 120
_MOST_WORDS = 6


class NoteLayout:
    """Answers the term finder's questions about a note.

    Few notes need the answers, so each is worked out when it is first asked for.

    text: The whole note.
    lexicon: The headings of the note's language, with any of the user's.
    """

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self._lexicon = lexicon

    def section_at(self, position: int) -> Section | None:
        """The section that a character is in, or None if no heading governs it.

        position: The character's offset in the note.
        """
        return section_at(self._sections, position)

    def kind_at(self, position: int) -> str | None:
        """The kind of section that a character is in, or None if no heading governs it.

        position: The character's offset in the note.
        """
        section = self.section_at(position)
        return section.kind if section else None

    def heading_candidate_at(self, position: int) -> HeadingCandidate | None:
        """The heading candidate whose name holds a character, or None.

        position: The character's offset in the note.
        """
        candidates = self._heading_candidates
        index = bisect_right(candidates, position, key=attrgetter("name_start")) - 1
        if index >= 0 and position < candidates[index].name_end:
            return candidates[index]
        return None

    @cached_property
    def definitions(self) -> dict[str, set[str]]:
        """For each abbreviation that stands in brackets, the words that come before it."""
        found: dict[str, set[str]] = {}
        for bracket in _IN_BRACKETS.finditer(self.text):
            before = self.text[max(0, bracket.start() - _REACH) : bracket.start()]
            clause = _CLAUSE_BREAK.split(before)[-1]
            words = clause.split()[-_MOST_WORDS:]
            found.setdefault(bracket["letters"], set()).add(" ".join(words))
        return found

    @cached_property
    def _sections(self) -> list[Section]:
        return find_sections(unwrap(self.text), self._lexicon)

    @cached_property
    def _heading_candidates(self) -> list[HeadingCandidate]:
        rules = rules_of(self._lexicon.language)
        return find_heading_candidates(unwrap(self.text), self._lexicon.headings, rules)
