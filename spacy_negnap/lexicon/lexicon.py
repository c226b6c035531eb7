"""A lexicon: the cues and headings of a language, with the user's own on top."""

from collections.abc import Iterable
from functools import cache, cached_property

from ..lang import DEFAULT_LANGUAGE, LanguageData, LanguageSetting, load_language
from ..types import NEGATED
from .entries import Entry, parse_entries
from .headings import Headings
from .matching import Cue, CueMatcher


class Lexicon:
    """Finds cues and knows headings. Making one is quick, as its matchers are built at first use.

    entries: The user's entries, which are added to the language's own.
    default_cues: Whether to use the language's own cues. Its headings are used either way.
    language: The language of the notes.
    """

    def __init__(
        self,
        entries: Iterable[Entry] = (),
        *,
        default_cues: bool = True,
        language: LanguageSetting = DEFAULT_LANGUAGE,
    ) -> None:
        self.entries = list(entries)
        self.default_cues = default_cues
        self.language = load_language(language)

    def __getstate__(self) -> dict[str, object]:
        # The matchers and the headings are left out. Another process builds them at first use.
        return {
            "entries": self.entries,
            "default_cues": self.default_cues,
            "language": self.language,
        }

    def find(self, text: str, start: int = 0, end: int | None = None) -> list[Cue]:
        """Find the negation cues in a text, or in a part of it.

        text: The text as it was written.
        start: The offset at which to start searching.
        end: The offset at which to stop. None means the end of the text.
        RETURNS: The cues in order, with offsets in the whole text. They do not overlap.
        """
        return self._negation_matcher.find(text[start:end], start)

    def find_all(self, text: str, start: int = 0, end: int | None = None) -> list[Cue]:
        """Find the cues of every attribute in a text, or in a part of it.

        text: The text as it was written.
        start: The offset at which to start searching.
        end: The offset at which to stop. None means the end of the text.
        RETURNS: The cues in order, with offsets in the whole text. Two cues overlap only if they
            are for different attributes.
        """
        return self._all_attributes_matcher.find(text[start:end], start)

    @cached_property
    def headings(self) -> Headings:
        """The language's headings and the user's. Where both give a name, the user's wins."""
        entries = default_entries(self.language) + self.entries
        return Headings((entry for entry in entries if entry.is_heading), self.language)

    @cached_property
    def _negation_matcher(self) -> CueMatcher:
        built_in = [entry for entry in default_entries(self.language) if entry.attribute == NEGATED]
        custom = [entry for entry in self.entries if entry.attribute == NEGATED]
        return CueMatcher(built_in, custom, self.language, use_built_in=self.default_cues)

    @cached_property
    def _all_attributes_matcher(self) -> CueMatcher:
        built_in = [entry for entry in default_entries(self.language) if not entry.is_heading]
        custom = [entry for entry in self.entries if not entry.is_heading]
        return CueMatcher(built_in, custom, self.language, use_built_in=self.default_cues)


@cache
def default_entries(language: LanguageData) -> list[Entry]:
    """Read a language's own cues and headings. Callers share the list, and must not change it.

    language: The language whose files to read.
    """
    entries = []
    for path in language.lexicon_files:
        entries += parse_entries(path.read_text("utf8").splitlines(), path, check=False)
    return entries


def default_lexicon(language: LanguageSetting = DEFAULT_LANGUAGE) -> Lexicon:
    """Give a language's own lexicon, which is built once in each process.

    language: The language, or its code.
    """
    return _default_lexicon(load_language(language))


@cache
def _default_lexicon(language: LanguageData) -> Lexicon:
    return Lexicon(language=language)
