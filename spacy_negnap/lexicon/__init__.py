"""Finding cues and terms in a text, by its characters and with no tokenizer.

Cues and headings:
    lexicon    `Lexicon`, the place to start: a language's entries with the user's on top.
    entries    One entry, and the file format that holds entries.
    importers  Other tools' lists of cues, read as entries.
    matching   Finds the cues, with the trie in `phrases`.
    headings   Tells which kind of section a heading opens.

Terms:
    terms      `TermMatcher`, the place to start.
    wordings   Finds every spelling of every term, with `atoms` and `plurals`.
    capitals   Tells an abbreviation from the ordinary word that it spells.
"""

from .entries import LABELS, NEGATING_LABELS, SECTION_KINDS, Entry
from .lexicon import Lexicon, default_lexicon
from .matching import Cue

__all__ = [
    "LABELS",
    "NEGATING_LABELS",
    "SECTION_KINDS",
    "Cue",
    "Entry",
    "Lexicon",
    "default_lexicon",
]
